"""An experiment's own tables, report and models."""

import itertools
from typing import Any

from serflow.conditions import CLEAN
from serflow.models import file_name
from serflow.noises import NOISE_SETS
from serflow.saved.card import CARD
from serflow.settings.config import Experiment
from serflow.splits.folds import TRAIN, VALIDATION
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.digests import digest
from serflow.workflow.job import Job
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
    plan.add("predictions_view", name, tested, after=scored)
    metrics = plan.add("metrics_view", name, {**tested, "multilabel": corpus.multilabel}, after=scored)
    if saving := {file_name(run.model.name): run.final_model for run in runs if run.final_model}:
        copies = {f"{name}/models/{model}/{CARD}": job.output for model, job in saving.items()}
        plan.add("models_view", name, {"copies": copies}, after=list(saving.values()))
    noises = [data.noises] if set(splits.args["clips"]) != {CLEAN} else []
    facts = {
        "metrics": metrics.output,
        "utterances": data.utterances.output,
        "corpus": corpus.name,
        "multilabel": corpus.multilabel,
        "noises": [job.output for job in noises],
        "unseen_noises": experiment.splitting.unseen_noises,
        "synthetic": corpus.synthetic or bool(noises and NOISE_SETS[experiment.noise.format].generate),
        "original": corpus.original,
    }
    return plan.add("report_view", name, facts, after=[metrics, splits, data.utterances, *noises, *scored])


def _plan_splits(plan: Plan, name: str, data: DataJobs, runs: list[Run]) -> Job:
    trained = [run for run in runs if run.training]
    # A saved model has no training side, so those that have one come last and prevail.
    evaluations = [run.evaluation for run in sorted(runs, key=lambda run: bool(run.training)) if run.evaluation]
    conditions: dict[str, Any] = {
        job.args["identity"]["condition"]: {
            "trained": list(job.args["side"]["clips"]),
            "tested": {condition: list(side["clips"]) for condition, side in job.args["tests"].items()},
        }
        for job in evaluations
    }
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
