"""One model's trainings in an experiment, their evaluations, and the final model."""

import copy
import functools
import itertools
from typing import Any, NamedTuple

from serflow.clips import Stretch
from serflow.conditions import levels
from serflow.corpora.origins import ORIGINS
from serflow.features import FEATURE_SETS
from serflow.jobs.arguments import describe_fold, read_fold
from serflow.jobs.job import Job
from serflow.models import file_name
from serflow.splits.folds import TEST, TRAIN, Fold
from serflow.store.digests import digest
from serflow.workflow.config import Experiment
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.model_specs import PlannedModel
from serflow.workflow.plan import Plan
from serflow.workflow.version import code_version


class Run(NamedTuple):
    """A saved model has no training, and the final model no evaluation."""

    model: PlannedModel
    search: Job | None = None
    training: Job | None = None
    evaluation: Job | None = None
    final_model: Job | None = None
    explanation: Job | None = None

    @property
    def jobs(self) -> list[Job]:
        return [job for job in (self.training, self.evaluation, self.final_model) if job]


class RunJobs:
    def __init__(
        self, plan: Plan, data: DataJobs, experiment: Experiment, model: PlannedModel, device: dict[str, Any]
    ) -> None:
        self._plan, self._data, self._experiment, self._model = plan, data, experiment, model
        checkpoints = {name: str(checkpoint.folder) for name, checkpoint in model.checkpoints.items()}
        self._device = device
        self._context: dict[str, Any] = {"version": code_version(), "checkpoints": checkpoints}
        if model.saved:
            self._context["saved"] = str(model.saved.folder)
        self._origins = ORIGINS.dump_python(data.corpus.origins)
        self._features = functools.cache(self._plan_features)

    def tested(self, fold: Fold, condition: str, test_conditions: list[str]) -> Run:
        model, corpus = self._model, self._data.corpus
        if model.saved:
            run, after = Run(model), []
            origin = {"saved": model.saved.digest, "origins": self._origins, "side": {"clips": {}}}
        else:
            run = self._trained(condition, fold)
            assert run.training
            origin = {"training": run.training.output, "side": run.training.args["side"]}
            after = [run.training, *map(self._data.clips, run.training.args["side"]["clips"])]
        tests = {}
        for tested in test_conditions:
            tests[tested], inputs = self._side(tested, fold, TEST)
            after += inputs
        task = {"emotions": corpus.emotions, "multilabel": corpus.multilabel, "threshold": model.threshold}
        args = origin | task | {"corpus": corpus.title, "tests": tests}
        return run._replace(evaluation=self._add("evaluate", condition, fold, args, after))

    def explained(self, run: Run, clips: int) -> Run:
        """On test clips of its first test condition."""
        assert run.training
        assert run.evaluation
        condition, fold = run.training.args["identity"]["condition"], read_fold(run.training.args["fold"])
        side, inputs = self._side(next(iter(run.evaluation.args["tests"])), fold, TEST)
        layouts = {name: FEATURE_SETS[feature.kind].layout for name, feature in self._model.features.items()}
        args = {"training": run.training.output, "side": side, "layouts": layouts, "clips": clips}
        return run._replace(explanation=self._add("explain", condition, fold, args, [run.training, *inputs]))

    def final(self, condition: str, fold: Fold, tested: list[Run]) -> Run:
        model, corpus, run = self._model, self._data.corpus, self._trained(condition, fold)
        assert run.training
        evaluations = [other.evaluation for other in tested if other.evaluation]
        card = {
            "model": model.name,
            "emotions": corpus.emotions,
            "multilabel": corpus.multilabel,
            "features": {name: feature.model_dump() for name, feature in model.features.items()},
            "encoders": model.depths,
            "windows": run.training.args["windows"],
            "trim_db": self._experiment.screening.trim_db,
            "trained_on": {"corpus": corpus.title, "condition": condition, "synthetic": corpus.synthetic},
        }
        args = {
            "card": card,
            "training": run.training.output,
            "threshold": model.threshold,
            "utterances": self._data.utterances.output,
            "evaluations": [job.output for job in evaluations],
        }
        after = [run.training, self._data.utterances, *evaluations]
        # Not among the arguments, or moving the audio would replace the model.
        context = self._context | {"origins": self._origins}
        saving = self._plan.add("final_model", file_name(model.name), args, after=after, context=context)
        return run._replace(final_model=saving)

    def _trained(self, condition: str, fold: Fold) -> Run:
        model, corpus, search = self._model, self._data.corpus, None
        side, inputs = self._side(condition, fold, TRAIN)
        args: dict[str, Any] = {
            **model.fitting,
            "model": model.spec(corpus.emotions, multilabel=corpus.multilabel),
            "side": side,
        }
        if (ranges := self._experiment.search) and not model.is_light:
            args = copy.deepcopy(args)
            for chosen in ranges.model_dump():
                args["training"].pop(chosen, None)
                args["model"]["settings"].get("focal", {}).pop(chosen, None)
            # Without the number of trials, so that a longer search goes on from a shorter one.
            alike = [self._shared(condition, fold), args, ranges.model_dump(exclude={"trials"}), model.threshold]
            trials = f"store/trials/{digest(alike, self._plan.code_of('search', *model.code))}"
            searched = {"search": ranges.model_dump(), "threshold": model.threshold, "trials": trials}
            search = self._add("search", condition, fold, args | searched, inputs)
            args, inputs = args | {"choice": search.output}, [*inputs, search]
        return Run(model, search, self._add("train", condition, fold, args, inputs))

    def _add(self, stage: str, condition: str, fold: Fold, args: dict[str, Any], after: list[Job]) -> Job:
        model = self._model
        # These gain less from a GPU than they would lose waiting for one.
        on_cpu = "solver" in model.fitting or stage == "explain"
        return self._plan.add(
            stage,
            f"{file_name(model.name)}-{condition}-{fold.division.name}-{file_name(fold.unit)}-seed{fold.seed}-fold{fold.number}",
            self._shared(condition, fold) | args,
            after=[*after, self._data.utterances],
            code=model.code,
            context=self._context | {"device": {"name": "cpu"} if on_cpu else self._device},
            threads=model.fitting.get("training", {}).get("threads", 1),
        )

    def _shared(self, condition: str, fold: Fold) -> dict[str, Any]:
        return {
            "identity": {"model": self._model.name, "condition": condition},
            "fold": describe_fold(fold),
            "utterances": self._data.utterances.output,
            "windows": self._model.windows and self._model.windows.model_dump(),
        }

    def _side(self, condition: str, fold: Fold, role: str) -> tuple[dict[str, Any], list[Job]]:
        """The clip tables and feature shards behind one side of a fold, and the jobs that make them."""
        clips = {level: self._data.clips(level) for level in levels(condition, self._experiment.noise.snrs)}
        shards = {
            name: [job for level in clips for job in self._features(name, level, fold.stretch(role))]
            for name in self._model.features
        }
        side = {
            "clips": {level: job.output for level, job in clips.items()},
            "features": {name: [job.output for job in jobs] for name, jobs in shards.items()},
        }
        return side, [*clips.values(), *itertools.chain(*shards.values())]

    def _plan_features(self, name: str, level: str, stretch: Stretch) -> list[Job]:
        feature, encoder = self._model.features[name], self._model.checkpoints.get(name)
        return self._data.features(name, feature, level, stretch, encoder, self._device)
