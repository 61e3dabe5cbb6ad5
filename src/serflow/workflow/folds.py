"""Rebuilding a fold from a job's description."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from serflow.settings.data import SplittingSettings
from serflow.splits.folds import Fold
from serflow.workflow.job import Job

WEIGHTS = "model.safetensors"


def read_fold(description: Mapping[str, Any]) -> Fold:
    return Fold(**{**description, "settings": SplittingSettings(**description["settings"])})


def fold_columns(fold: Fold) -> dict[str, str | int]:
    return {"division": fold.division, "unit": fold.unit, "seed": fold.seed, "fold": fold.number}


def shards_of(job: Job, side: Mapping[str, Any]) -> dict[str, list[Path]]:
    return {feature: [job.results / path for path in paths] for feature, paths in side["features"].items()}
