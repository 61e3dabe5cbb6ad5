"""An experiment's own tables, report and models."""

import itertools
from typing import Any

from serflow.conditions import CLEAN
from serflow.corpora import CORPORA
from serflow.jobs.arguments import read_fold
from serflow.jobs.job import Job
from serflow.models import file_name
from serflow.noises import NOISE_SETS
from serflow.splits.folds import TEST, TRAIN, VALIDATION
from serflow.store.digests import digest
from serflow.store.view_files import MODELS
from serflow.workflow.config import Experiment
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.plan import Plan
from serflow.workflow.run_jobs import Run


def plan_data_views(plan: Plan, name: str, data: DataJobs) -> None:
    root = str(data.corpus.root)
    plan.add("labels_view", name, {"table": data.corpus.labels, "root": root})
    plan.add("utterances_view", name, {"table": data.utterances.output, "root": root}, after=[data.utterances])


def plan_result_views(plan: Plan, name: str, experiment: Experiment, data: DataJobs, runs: list[Run]) -> Job:
    """Returns the report's job."""
    corpus, splits = data.corpus, _plan_splits(plan, name, data, runs)
    # Dividing finds what screening has made impossible, and no training starts before that.
    plan.hold_back([job for run in runs for job in (run.search, run.training) if job], until=splits)

    tested = {"evaluations": [run.evaluation.output for run in runs if run.evaluation]}
    scored = [job for run in runs if run.evaluation for job in run.jobs]
    predictions = plan.add("predictions_view", name, tested, after=scored)
    metrics = plan.add("metrics_view", name, {**tested, "multilabel": corpus.multilabel}, after=scored)
    if saving := {file_name(run.model.name): run.final_model for run in runs if run.final_model}:
        shown = {f"{MODELS}/{model}": str(job.result.relative_to(job.results)) for model, job in saving.items()}
        plan.add("models_view", name, {"shows": shown}, after=list(saving.values()))
    noises = [data.noises] if set(splits.args["clips"]) != {CLEAN} else []
    sources = [CORPORA[settings.format] for settings in [*experiment.corpus, *(experiment.test_corpus or [])]]
    public = all(source.public for source in sources + [NOISE_SETS[experiment.noise.format]] * len(noises))
    explanations, folds = [run.explanation for run in runs if run.explanation], map(read_fold, splits.args["folds"])
    facts = {
        **experiment.report.model_dump(),
        "audio": public if experiment.report.audio is None else experiment.report.audio,
        "predictions": predictions.output,
        "clips": splits.args["clips"],
        "stretches": {fold.unit: fold.stretch(TEST) for fold in folds},
        "test_share": experiment.noise.test_share,
        "trainings": {
            run.training.output: {**run.training.args["identity"], "unit": run.training.args["fold"]["unit"]}
            for run in runs
            if run.training and run.evaluation
        },
        "explanations": [job.output for job in explanations],
        "experiment": name,
        "splits": splits.output,
        "metrics": metrics.output,
        "utterances": data.utterances.output,
        "corpus": corpus.name,
        "multilabel": corpus.multilabel,
        "noises": noises[0].output if noises else None,
        "unseen_noises": experiment.splitting.unseen_noises,
        "synthetic": corpus.synthetic or bool(noises and NOISE_SETS[experiment.noise.format].generate),
        "original": corpus.original,
    }
    after = [
        metrics,
        predictions,
        splits,
        data.utterances,
        *map(data.clips, splits.args["clips"]),
        *noises,
        *scored,
        *explanations,
    ]
    return plan.add("report_view", name, facts, after=after, context={"root": str(corpus.root)})


def _plan_splits(plan: Plan, name: str, data: DataJobs, runs: list[Run]) -> Job:
    trained = [run for run in runs if run.training]
    evaluations = [run.evaluation for run in runs if run.evaluation]
    conditions: dict[str, Any] = {}
    for job in evaluations:
        levels = conditions.setdefault(job.args["identity"]["condition"], {"trained": [], "tested": {}})
        # A saved model has no training side.
        levels["trained"] = levels["trained"] or list(job.args["side"]["clips"])
        levels["tested"] |= {condition: list(side["clips"]) for condition, side in job.args["tests"].items()}
    clips = {
        level: data.clips(level)
        for sides in conditions.values()
        for level in itertools.chain(sides["trained"], *sides["tested"].values())
    }
    divided = {
        "utterances": data.utterances.output,
        "clips": {level: job.output for level, job in clips.items()},
        "folds": list({digest(job.args["fold"]): job.args["fold"] for job in evaluations}.values()),
        "conditions": conditions,
        "windows": next((run.model.windows.model_dump() for run in trained if run.model.windows), None),
        "emotions": data.corpus.emotions,
        "fitted_on": [TRAIN, VALIDATION] if all(run.model.is_light for run in trained) else [TRAIN],
    }
    return plan.add("splits_view", name, divided, after=[data.utterances, *clips.values()])
