"""An experiment's own tables and report."""

import itertools
from typing import Any

from serflow.noises import NOISE_SETS
from serflow.settings.config import Experiment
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
    corpus, evaluations = data.corpus, [run.evaluation for run in runs]
    folds = {digest(job.args["fold"]): job.args["fold"] for job in evaluations}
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
        "folds": list(folds.values()),
        "conditions": conditions,
        "windows": next((job.args["windows"] for job in evaluations if job.args["windows"]), None),
    }
    splits = plan.add("splits_view", name, divided, after=[data.utterances, *clips.values()])

    tested = {"evaluations": [job.output for job in evaluations]}
    scored = [job for run in runs for job in (run.training, run.evaluation)]
    plan.add("predictions_view", name, tested, after=scored)
    metrics = plan.add("metrics_view", name, {**tested, "multilabel": corpus.multilabel}, after=scored)
    noises = [data.noises] if any("noises" in job.args for job in clips.values()) else []
    facts = {
        "metrics": metrics.output,
        "utterances": data.utterances.output,
        "corpus": experiment.corpus.format,
        "multilabel": corpus.multilabel,
        "noises": [job.output for job in noises],
        "synthetic": corpus.synthetic or bool(noises and NOISE_SETS[experiment.noise.format].generate),
        "original": corpus.original,
    }
    return plan.add("report_view", name, facts, after=[metrics, splits, data.utterances, *noises, *scored])
