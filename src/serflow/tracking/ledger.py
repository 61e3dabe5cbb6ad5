"""Which runs belong to which experiment. Runs stay listed when the configuration moves on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from serflow.files import read_json, write_json


class Entry(TypedDict):
    name: str
    parents: list[tuple[str, str]]
    """The key and name of the model, condition and division that the run is nested under."""
    training: str
    evaluation: str | None
    trials: str | None
    """The folder of the search that chooses the run's settings."""
    final_model: NotRequired[str]
    multilabel: bool
    scoring: dict[str, Any]
    """The settings that can change without a new training. They replace those in `config`."""
    params: dict[str, str]
    tags: dict[str, str]
    config: dict[str, Any]


def record_runs(results: Path, experiment: str, entries: dict[str, Entry]) -> None:
    """The runs recorded last come last."""
    path = results / "store" / "ledger" / f"{experiment}.json"
    ledger = read_json(path) if path.exists() else {}
    for key, entry in entries.items():
        # A run that has begun keeps the configuration that it began with.
        earlier = ledger.pop(key, None)
        begun = earlier and (results / entry["training"]).parent.exists()
        ledger[key] = {**entry, "config": earlier["config"], "params": earlier["params"]} if begun else entry
    write_json(path, ledger)


def read_ledgers(results: Path) -> Iterator[tuple[str, dict[str, Entry]]]:
    for path in sorted((results / "store" / "ledger").glob("*.json")):
        yield path.stem, read_json(path)
