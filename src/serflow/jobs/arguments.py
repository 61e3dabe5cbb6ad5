"""Folds, sides and windows as a job's arguments describe them."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from serflow.jobs.job import Job
from serflow.settings.data import SplittingSettings, WindowSettings
from serflow.splits.folds import FINAL, SETTINGS_USED, Divider, Division, Fold


def describe_fold(fold: Fold) -> dict[str, Any]:
    used = SETTINGS_USED[fold.division.scheme] | ({"unseen_noises"} if fold.division != FINAL else set())
    return {**asdict(fold), "settings": fold.settings.model_dump(include=used)}


def read_fold(description: Mapping[str, Any]) -> Fold:
    parts = {"division": Division(**description["division"]), "settings": SplittingSettings(**description["settings"])}
    return Fold(**{**description, **parts})


def windows_of(job: Job) -> WindowSettings | None:
    return WindowSettings(**job.args["windows"]) if job.args["windows"] else None


def divider_of(job: Job, *sides: Mapping[str, Any]) -> Divider:
    """For the job's fold, over the clips of these sides."""
    paths = {level: path for side in sides for level, path in side["clips"].items()}
    clips = {level: job.table(path) for level, path in paths.items()}
    return Divider(job.table(job.args["utterances"]), clips, read_fold(job.args["fold"]))


def shards_of(job: Job, side: Mapping[str, Any]) -> dict[str, list[Path]]:
    return {feature: [job.results / path for path in paths] for feature, paths in side["features"].items()}
