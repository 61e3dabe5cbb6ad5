"""All the runs of an experiment."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from serflow.batching import batches_of
from serflow.conditions import MATCHED
from serflow.errors import SerflowError
from serflow.models import FINE_TUNED, MODELS, file_name
from serflow.splits.folds import FINAL
from serflow.workflow.config import Experiment
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.fold_selection import select_folds
from serflow.workflow.model_specs import PlannedModel, denoised, plan_model, saved_card
from serflow.workflow.plan import Plan
from serflow.workflow.run_jobs import Run, RunJobs

CLIPS_PER_BUNDLE = 10_000
"""Folds of a light model share a job until they have trained on so many clips in all."""


def plan_runs(plan: Plan, data: DataJobs, experiment: Experiment, device: dict[str, Any]) -> list[Run]:
    name, count = Counter(map(file_name, experiment.models)).most_common(1)[0]
    if count > 1:
        raise SerflowError(f"Two models would be stored as {name}. Rename one of their folders.")
    folds = list(select_folds(experiment, data.corpus, trains=not all(map(saved_card, experiment.models))))
    runs = []
    for model in _models(experiment, data):
        jobs = RunJobs(plan, data, experiment, model, device)
        tested = [jobs.tested(fold, *pair) for pair in _test_conditions(experiment, model).items() for fold in folds]
        if experiment.explain and model.can_be_explained:
            tested[0] = jobs.explained(tested[0], experiment.explain.clips)
        own = list(tested)
        if experiment.final_model and not model.saved:
            # A division by clip would choose epochs and calibrate on copies of training utterances.
            fold = replace(folds[0], unit="utterance") if folds[0].unit == "clip" else folds[0]
            own.append(jobs.final(experiment.conditions[0], replace(fold, division=FINAL, number=1), tested))
        if model.is_light:
            for bundled in batches_of(own, lambda run: _clips(run, data), CLIPS_PER_BUNDLE):
                plan.bundle(
                    file_name(model.name), [job for run in bundled for job in (run.training, run.evaluation) if job]
                )
        runs += own
    if experiment.finetune and not any(run.model.network == FINE_TUNED.network for run in runs):
        raise SerflowError("finetune needs a model that is one encoder, such as whisper-base.")
    if experiment.search and not any(run.search for run in runs):
        raise SerflowError("search has nothing to choose: the light head chooses its own penalty. Leave search out.")
    if experiment.explain and not any(run.explanation for run in runs):
        raise SerflowError(f"explain needs one of the models {', '.join(MODELS)}, alone or in a fusion.")
    return runs


def _models(experiment: Experiment, data: DataJobs) -> Iterator[PlannedModel]:
    for name in experiment.models:
        model = plan_model(name, experiment, multilabel=data.corpus.multilabel)
        # A saved model brings its own features.
        for denoise in [False] if model.saved else experiment.denoise:
            yield denoised(model, experiment) if denoise else model


def _test_conditions(experiment: Experiment, model: PlannedModel) -> dict[str, list[str]]:
    """By training condition. A saved model brings its own, and is tested wherever any other model would be."""
    tested = {
        condition: [condition if name == MATCHED else name for name in experiment.test_conditions]
        for condition in experiment.conditions
    }
    return {model.saved.condition: list(dict.fromkeys(itertools.chain(*tested.values())))} if model.saved else tested


def _clips(run: Run, data: DataJobs) -> int:
    return sum(map(data.count_clips, run.jobs[0].args["side"]["clips"]))
