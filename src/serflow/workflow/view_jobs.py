"""An experiment's own tables, report and models."""

from typing import Any

from serflow.corpora import CORPORA
from serflow.corpora.corpus import TEST
from serflow.corpora.noises import NOISE_SETS
from serflow.corpora.noises.conditions import has_noise
from serflow.estimators.names import file_name
from serflow.evaluation.design import Design
from serflow.evaluation.fold_sets import FoldSets
from serflow.report.design_facts import design_facts
from serflow.report.facts import Facts
from serflow.tasks import TASKS
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.jobs.design_args import SplitsArgs
from serflow.workflow.jobs.job import Job
from serflow.workflow.jobs.view_args import ModelsArgs, ReportArgs, ScoresArgs, TableArgs
from serflow.workflow.plan import Plan
from serflow.workflow.run_jobs import RunJobs
from serflow.workflow.store.view_files import MODELS


class ViewJobs:
    def __init__(self, plan: Plan, name: str, design: Design, data: DataJobs) -> None:
        self._plan, self._name, self._design, self._data = plan, name, design, data
        self._code = [TASKS[design.task.name]]

    def table(self, source: Job[Any]) -> Job[TableArgs]:
        args = TableArgs(table=source.output, root=self._design.corpus.root)
        return self._plan.add(f"{source.stage}_view", self._name, args, after=[source])

    def splits(self, sets: FoldSets) -> Job[SplitsArgs]:
        files, after = self._data.files(sets.levels)
        return self._plan.add(
            "splits_view", self._name, SplitsArgs(sets=sets, data=files), after=after, code=self._code
        )

    def models(self, runs: list[RunJobs]) -> None:
        if saving := {file_name(one.run.estimator.name): one.final_model for one in runs if one.final_model}:
            shown = ModelsArgs(shows={f"{MODELS}/{model}": job.folder for model, job in saving.items()})
            self._plan.add("models_view", self._name, shown, after=saving.values())

    def report(self, runs: list[RunJobs], splits: Job[SplitsArgs]) -> Job[ReportArgs]:
        """With the predictions and the metrics."""
        plan, name, experiment, sets = self._plan, self._name, self._design.experiment, splits.args.sets
        tested = ScoresArgs(evaluations=[one.evaluation.output for one in runs if one.evaluation], task=sets.task)
        scored = [job for one in runs if one.evaluation for job in one.jobs]
        predictions = plan.add("predictions_view", name, tested, after=scored)
        metrics = plan.add("metrics_view", name, tested, after=scored, code=self._code)
        noises = self._data.noises if has_noise(sets.levels) else None
        explanations = [one.explanation for one in runs if one.explanation]
        trainings = {
            one.training.output: {**one.run.identity, "unit": one.run.fold.full_unit}
            for one in runs
            if one.training and one.evaluation
        }
        files, after = self._data.files(sets.levels)
        args = ReportArgs(
            facts=self._facts(noisy=bool(noises)),
            data=files,
            noises=noises.output if noises else None,
            stretches={fold.full_unit: fold.stretch(TEST) for fold in sets.folds},
            test_share=experiment.noise.test_share,
            root=self._design.corpus.root,
            splits=splits.output,
            predictions=predictions.output,
            metrics=metrics.output,
            trainings=trainings,
            explanations=[job.output for job in explanations],
        )
        after = [*after, metrics, predictions, splits, *scored, *explanations]
        return plan.add("report_view", name, args, after=[*after, noises], code=self._code)

    def _facts(self, *, noisy: bool) -> Facts:
        experiment, corpus = self._design.experiment, self._design.corpus
        noises = [NOISE_SETS[experiment.noise.format]] * noisy
        public = all(source.public for source in [*noises, *(CORPORA[one.format] for one in experiment.corpora)])
        shown: dict[str, Any] = experiment.report.model_dump()
        shown["audio"] = public if experiment.report.audio is None else experiment.report.audio
        return Facts(
            **shown,
            experiment=self._name,
            **design_facts(self._design),
            noise=experiment.noise.format * noisy,
            synthetic=corpus.synthetic or (noisy and experiment.noise.format == "synthetic"),
            original=(int(corpus.original[0]), corpus.original[1]) if corpus.original else None,
            unseen_noises=experiment.splitting.unseen_noises,
            absent=corpus.absent,
        )
