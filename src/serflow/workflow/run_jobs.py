"""An experiment's trainings and their evaluations."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from serflow.conditions import MATCHED, levels
from serflow.errors import SerflowError
from serflow.models import MODELS
from serflow.settings.config import Experiment
from serflow.splits.folds import TEST, TRAIN, Fold, count_folds
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.job import Job
from serflow.workflow.plan import Plan
from serflow.workflow.sources import LabelledCorpus


class Run(NamedTuple):
    training: Job
    evaluation: Job


def plan_runs(plan: Plan, data: DataJobs, experiment: Experiment, device: str) -> list[Run]:
    folds = list(_folds(experiment, data.corpus))
    runs = []
    for model, condition, fold in itertools.product(experiment.models, experiment.conditions, folds):
        training = _training(plan, data, experiment, model, condition, fold, device)
        runs.append(Run(training, _evaluation(plan, data, experiment, training, fold)))
    return runs


def _training(
    plan: Plan, data: DataJobs, experiment: Experiment, model: str, condition: str, fold: Fold, device: str
) -> Job:
    architecture = MODELS[model]
    side, inputs = _side(data, experiment, [architecture.feature], condition, fold, TRAIN)
    args = {
        "identity": {"model": model, "condition": condition},
        "fold": {**asdict(fold), "settings": fold.settings.model_dump()},
        "utterances": data.utterances.output,
        "side": side,
        "model": {
            "network": architecture.network,
            "settings": experiment.networks.model_dump(by_alias=True)[model],
            "emotions": data.corpus.emotions,
            "multilabel": data.corpus.multilabel,
        },
        "training": experiment.training.model_dump(),
    }
    return plan.add(
        "train",
        f"{model}-{condition}-{fold.division}-{fold.unit}-seed{fold.seed}-fold{fold.number}",
        args,
        after=[data.utterances, *inputs],
        code=[architecture.network],
        context={"device": device, "code": plan.code_of("train", architecture.network)},
        threads=experiment.training.threads,
    )


def _evaluation(plan: Plan, data: DataJobs, experiment: Experiment, training: Job, fold: Fold) -> Job:
    trained = training.args["side"]
    after = [training, data.utterances, *map(data.clips, trained["clips"])]
    tests = {}
    for name in experiment.test_conditions:
        condition = training.args["identity"]["condition"] if name == MATCHED else name
        tests[condition], inputs = _side(data, experiment, list(trained["features"]), condition, fold, TEST)
        after += inputs
    args = {key: training.args[key] for key in ("identity", "fold", "utterances", "side")}
    return plan.add(
        "evaluate",
        training.title,
        {**args, "training": training.output, "tests": tests},
        after=sorted(after, key=lambda job: job.output),
        context={"device": training.context["device"]},
        threads=training.threads,
    )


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


def _folds(experiment: Experiment, corpus: LabelledCorpus) -> Iterator[Fold]:
    speakers = corpus.groups.get("speaker", [])
    assert isinstance(speakers, list)
    sizes = {**corpus.groups, "clip": corpus.size} | ({"speaker": len(speakers)} if speakers else {})
    units = experiment.unit or ["speaker" if speakers else "utterance"]
    if unknown := [unit for unit in units if unit not in sizes]:
        raise SerflowError(f"This corpus does not give the unit {unknown[0]!r}. Choose from {', '.join(sizes)}.")
    if fixed := experiment.splitting.test_speakers:
        if units != ["speaker"]:
            raise SerflowError("splitting.test_speakers needs unit: speaker.")
        if absent := [speaker for speaker in fixed if speaker not in speakers]:
            raise SerflowError(
                f"splitting.test_speakers names {', '.join(absent)}, and the corpus has {', '.join(speakers)}. "
                "Quote names such as '03'."
            )

    most = 0
    for division in experiment.divisions:
        # Leaving out each clip or utterance in turn would be thousands of trainings.
        suitable = [unit for unit in units if division != "loso" or unit not in ("clip", "utterance")]
        if not suitable:
            raise SerflowError(f"loso leaves out speakers, so it cannot have the unit {units[0]}.")
        for unit, seed in itertools.product(suitable, experiment.seeds):
            groups = sizes[unit]
            assert isinstance(groups, int)
            count = count_folds(division, unit, groups, experiment.splitting)
            most = max(most, count)
            for number in range(1, count + 1):
                if not experiment.folds or number in experiment.folds:
                    yield Fold(division, unit, seed, number, experiment.splitting)
    if max(experiment.folds or [1]) > most:
        raise SerflowError(f"folds names {max(experiment.folds or [])}, but they are numbered from 1 to {most}.")
