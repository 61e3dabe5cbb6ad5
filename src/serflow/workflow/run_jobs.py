"""An experiment's trainings and their evaluations."""

import functools
import itertools
from typing import Any, NamedTuple

from serflow.conditions import MATCHED, levels
from serflow.settings.config import Experiment
from serflow.splits.folds import TEST, TRAIN, Fold
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.digests import digest
from serflow.workflow.fold_selection import select_folds
from serflow.workflow.folds import describe_fold
from serflow.workflow.job import Job
from serflow.workflow.model_specs import code_of, describe_model, features_of
from serflow.workflow.plan import Plan
from serflow.workflow.version import code_version


class Run(NamedTuple):
    search: Job | None
    training: Job
    evaluation: Job


def plan_runs(plan: Plan, data: DataJobs, experiment: Experiment, device: str) -> list[Run]:
    folds = list(select_folds(experiment, data.corpus))
    return [
        _run(plan, data, experiment, model, condition, fold, device)
        for model, condition, fold in itertools.product(experiment.models, experiment.conditions, folds)
    ]


def _run(
    plan: Plan, data: DataJobs, experiment: Experiment, model: str, condition: str, fold: Fold, device: str
) -> Run:
    features, spec = features_of(model), describe_model(model, experiment, data.corpus)
    side, inputs = _side(data, experiment, features, condition, fold, TRAIN)
    inputs.append(data.utterances)
    shared = {
        "identity": {"model": model, "condition": condition},
        "fold": describe_fold(fold),
        "utterances": data.utterances.output,
        "side": side,
        "windows": experiment.windows.model_dump() if spec["windows"] else None,
    }
    fitting: dict[str, Any] = {**shared, "model": spec, "training": experiment.training.model_dump()}
    threshold = experiment.threshold if spec["multilabel"] else None
    add = functools.partial(
        plan.add,
        name=f"{model}-{condition}-{fold.division.name}-{fold.unit}-seed{fold.seed}-fold{fold.number}",
        context={"device": device, "version": code_version()},
        threads=experiment.training.threads,
    )

    search = None
    if experiment.search:
        for chosen in experiment.search.model_dump():
            fitting["training"].pop(chosen, None)
            spec["settings"].get("focal", {}).pop(chosen, None)
        # Without the number of trials, so that a longer search goes on from a shorter one.
        ranges = experiment.search.model_dump(exclude={"trials"})
        trials = f"store/trials/{digest(fitting, ranges, threshold, plan.code_of('search', *code_of(model)))}"
        args = {**fitting, "search": experiment.search.model_dump(), "threshold": threshold, "trials": trials}
        search = add("search", args=args, after=inputs, code=code_of(model))
        fitting["choice"] = search.output
    training = add("train", args=fitting, after=[*inputs, *filter(None, [search])], code=code_of(model))

    tests, after = {}, [training, *inputs]
    for name in experiment.test_conditions:
        tested = condition if name == MATCHED else name
        tests[tested], inputs = _side(data, experiment, features, tested, fold, TEST)
        after += inputs
    args = {**shared, "training": training.output, "tests": tests, "threshold": threshold}
    return Run(search, training, add("evaluate", args=args, after=after))


def _side(
    data: DataJobs, experiment: Experiment, features: list[str], condition: str, fold: Fold, role: str
) -> tuple[dict[str, Any], list[Job]]:
    """The clip tables and feature shards behind one side of a fold, and the jobs that make them."""
    clips = {level: data.clips(level) for level in levels(condition, experiment.noise.snrs)}
    shards = {
        feature: [job for level in clips for job in data.features(feature, level, fold.stretch(role))]
        for feature in features
    }
    side = {
        "clips": {level: job.output for level, job in clips.items()},
        "features": {feature: [job.output for job in jobs] for feature, jobs in shards.items()},
    }
    return side, [*clips.values(), *itertools.chain(*shards.values())]
