"""The arguments of the jobs that gather an experiment's results."""

from pathlib import Path

from serflow.clips import Stretch
from serflow.common.specs import Spec, Unkeyed
from serflow.report.facts import Facts
from serflow.workflow.jobs.data_files import DataFiles


class TableArgs(Spec):
    table: str
    root: Path


class ScoresArgs(Spec):
    evaluations: list[str]
    task: str


class ModelsArgs(Spec):
    shows: dict[str, str]
    """The stored models, by their places in the experiment's folder."""


class ReportArgs(Spec):
    facts: Facts
    data: DataFiles
    noises: str | None
    stretches: dict[str, Stretch]
    """Of the test set, by unit."""
    test_share: float
    root: Unkeyed[Path]
    splits: str
    predictions: str
    metrics: str
    trainings: dict[str, dict[str, str]]
    """The model, condition and unit of each."""
    explanations: list[str]


class SyncArgs(Spec):
    experiment: str
    uri: Unkeyed[str]
    store: str
    """A digest of the address."""
