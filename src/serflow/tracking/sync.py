"""Bringing MLflow up to date with the run folders. Doing it twice changes nothing."""

import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml
from filelock import FileLock

from serflow.files import read_json
from serflow.metrics.headline import headline_rows
from serflow.metrics.tidy import UNKNOWN, tabulate
from serflow.tracking.ledger import Entry, read_ledgers
from serflow.tracking.plots import plot_confusion
from serflow.tracking.store import TrackedExperiment
from serflow.workflow.digests import code_digest, digest
from serflow.workflow.evaluations import read_overlaps, read_predictions
from serflow.workflow.status import FAILED, FINISHED, RUNNING, read_status


class Snapshot(NamedTuple):
    """A run's folder at one moment."""

    entry: Entry
    status: dict[str, Any]
    history: list[dict[str, float]]
    predictions: Path | None


def sync(results: Path, uri: str) -> None:
    # One writer at a time: even creating a SQLite store races.
    with FileLock(results / "store" / "mlflow.lock"):
        for name, ledger in read_ledgers(results):
            begun = {key: seen for key, entry in ledger.items() if (seen := _look(results, entry))}
            if begun:
                experiment = TrackedExperiment(uri, name, results / "mlartifacts" / name)
                if not experiment.deleted:
                    _sync_experiment(experiment, begun)


def _look(results: Path, entry: Entry) -> Snapshot | None:
    folder, predictions = (results / entry["training"]).parent, results / entry["evaluation"]
    if not (status := read_status(folder)):
        return None
    evaluation = read_status(predictions.parent)
    if evaluation and evaluation["state"] == FAILED:
        status |= {"state": FAILED, "error": f"in the evaluation: {evaluation['error']}"}
    history = read_json(folder / "history.json") if (folder / "history.json").exists() else []
    if (results / entry["training"]).exists():
        status["summary"] = read_json(results / entry["training"])
    return Snapshot(entry, status, history, predictions if predictions.exists() else None)


def _sync_experiment(experiment: TrackedExperiment, begun: dict[str, Snapshot]) -> None:
    parents, children = {}, defaultdict(list)
    for key, seen in sorted(begun.items(), key=lambda item: item[1].status["started"]):
        entry, started, parent = seen.entry, seen.status["started"], None
        for level, (parent_key, name) in zip(("model", "condition", "division"), entry["parents"], strict=True):
            tags = {**entry["tags"], "serflow.level": level}
            parents[parent_key] = parent = experiment.run(parent_key, name, parent=parent, started=started, tags=tags)
            children[parent_key].append(seen)
        tags = {**entry["tags"], "serflow.level": "training"}
        _update_training(
            experiment, experiment.run(key, entry["name"], parent=parent, started=started, tags=tags), seen
        )
    for key, parent in parents.items():
        _update_parent(experiment, parent, children[key])


def _update_training(experiment: TrackedExperiment, run: Any, seen: Snapshot) -> None:
    entry, status = seen.entry, seen.status
    revision = digest(status, len(seen.history), seen.predictions and entry["evaluation"], code_digest(__name__))
    if experiment.is_current(run, revision):
        return
    experiment.log_params(run, entry["params"])
    experiment.log_curves(run, seen.history)
    summary = status.get("summary", {})
    experiment.log_figures(run, {name: value for name, value in summary.items() if not isinstance(value, str)})
    tags = {f"serflow.{name}": value for name, value in summary.items() if isinstance(value, str)}
    tags |= {"serflow.version": status["version"], "serflow.folder": str(Path(entry["training"]).parent)}
    if "error" in status or "serflow.error" in run.data.tags:
        tags["serflow.error"] = status.get("error", "")[:2000]
    with tempfile.TemporaryDirectory() as artifacts:
        Path(artifacts, "config.yaml").write_text(yaml.safe_dump(entry["config"], sort_keys=False))
        if seen.predictions:
            tags |= _log_scores(experiment, run, [seen.predictions], Path(artifacts))
        experiment.client.log_artifacts(run.info.run_id, artifacts)
    experiment.close(run, revision, status["state"], status.get("ended"), tags)


def _update_parent(experiment: TrackedExperiment, run: Any, children: list[Snapshot]) -> None:
    states = {child.status["state"] for child in children}
    state = next(state for state in (RUNNING, FAILED, FINISHED) if state in states)
    scored = [child for child in children if child.predictions] if run.data.tags["serflow.level"] == "division" else []
    revision = digest(state, len(children), [child.entry["evaluation"] for child in scored], code_digest(__name__))
    if experiment.is_current(run, revision):
        return
    params = children[0].entry["params"]
    identity = {"model": 1, "condition": 2, "division": 4}[run.data.tags["serflow.level"]]
    experiment.log_params(run, {name: params[name] for name in ("model", "condition", "division", "unit")[:identity]})
    tags = _log_scores(experiment, run, [child.predictions for child in scored if child.predictions]) if scored else {}
    ended = None if state == RUNNING else max(child.status.get("ended", child.status["started"]) for child in children)
    experiment.close(run, revision, state, ended, tags)


def _log_scores(
    experiment: TrackedExperiment, run: Any, paths: list[Path], plots: Path | None = None
) -> dict[str, str]:
    """Log the test figures; returns as tags those that are unknown."""
    figures = headline_rows(tabulate(read_predictions(paths), read_overlaps(paths)))
    logged, unknown = {}, {}
    for (condition, tested), rows in figures[figures["subset"] == "all"].groupby(["condition", "test_condition"]):
        prefix = "test" if tested == condition else f"test_{tested}"
        for row in rows[rows["predicted"] == ""].itertuples():
            name = "/".join(filter(None, [prefix, row.metric, row.emotion]))
            if pd.isna(row.value):
                unknown[f"serflow.{row.metric}"] = UNKNOWN
            else:
                logged[name] = row.value
        if plots:
            counts = rows[rows["metric"] == "confusion"].pivot(index="emotion", columns="predicted", values="value")
            plot_confusion(counts, f"{run.info.run_name}\ntested {tested}", plots / f"confusion-{tested}.png")
    experiment.log_figures(run, logged)
    return unknown
