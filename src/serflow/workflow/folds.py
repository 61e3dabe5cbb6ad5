"""A fold as a job describes it."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from serflow.settings.data import SplittingSettings
from serflow.splits.folds import FINAL, SETTINGS_USED, Division, Fold
from serflow.workflow.job import Job


def describe_fold(fold: Fold) -> dict[str, Any]:
    used = SETTINGS_USED[fold.division.scheme] | ({"unseen_noises"} if fold.division != FINAL else set())
    return {**asdict(fold), "settings": fold.settings.model_dump(include=used)}


def read_fold(description: Mapping[str, Any]) -> Fold:
    parts = {"division": Division(**description["division"]), "settings": SplittingSettings(**description["settings"])}
    return Fold(**{**description, **parts})


def fold_columns(fold: Fold) -> dict[str, str | int]:
    return {"division": fold.division.name, "unit": fold.unit, "seed": fold.seed, "fold": fold.number}


def shards_of(job: Job, side: Mapping[str, Any]) -> dict[str, list[Path]]:
    return {feature: [job.results / path for path in paths] for feature, paths in side["features"].items()}
