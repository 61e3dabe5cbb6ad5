"""An experiment's own tables and report."""

import itertools
from typing import Any

from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.digests import digest
from serflow.workflow.job import Job
from serflow.workflow.plan import Plan
from serflow.workflow.run_jobs import Run


def plan_views(plan: Plan, name: str, data: DataJobs, runs: list[Run], synthetic: bool) -> Job:
    """Add the views; returns the report's job."""
    corpus, evaluations = data.corpus, [run.evaluation for run in runs]
    plan.add("labels_view", name, {"table": corpus.labels, "root": str(corpus.root)})
    utterances = plan.add(
        "utterances_view",
        name,
        {"table": data.utterances.output, "root": str(corpus.root)},
        after=[data.utterances],
    )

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
    }
    plan.add("splits_view", name, divided, after=[data.utterances, *clips.values()])

    tested = {"evaluations": [job.output for job in evaluations]}
    plan.add("predictions_view", name, tested, after=evaluations)
    metrics = plan.add("metrics_view", name, tested, after=evaluations)
    noises = [data.noises] if any("noises" in job.args for job in clips.values()) else []
    facts = {
        "metrics": metrics.output,
        "utterances": utterances.output,
        "noises": [job.output for job in noises],
        "synthetic": corpus.synthetic or (synthetic and bool(noises)),
        "original": corpus.original,
    }
    return plan.add("report_view", name, facts, after=[metrics, utterances, *noises])
