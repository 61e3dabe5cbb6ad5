"""Bringing MLflow up to date with the run folders. Doing it twice changes nothing."""

import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from serflow.store.digests import code_digest, digest
from serflow.store.status import FAILED, FINISHED, RUNNING
from serflow.tracking.ledger import Entry, read_ledgers
from serflow.tracking.scores import as_metrics, figures_of, plot_confusions
from serflow.tracking.snapshots import Snapshot, begun
from serflow.tracking.store import TrackedExperiment, create_store

LEVEL = "serflow.level"
PARENTS = {
    "model": ["model"],
    "condition": ["model", "condition"],
    "division": ["model", "condition", "division", "unit"],
}
"""From the outermost, each with the params that its children share."""


def sync(results: Path, uri: str) -> None:
    # One writer at a time: even creating a SQLite store races.
    with FileLock(results / "store" / "mlflow.lock"):
        create_store(uri, results / "mlartifacts")
        for name, ledger in read_ledgers(results):
            if snapshots := begun(results, ledger):
                experiment = TrackedExperiment(uri, name, results / "mlartifacts" / name)
                if not experiment.deleted:
                    _sync_experiment(experiment, snapshots)
                    _sync_report(experiment, results / name, results / "store" / "views" / name / "report_view")


def _sync_experiment(experiment: TrackedExperiment, snapshots: dict[str, Snapshot]) -> None:
    parents, children = {}, defaultdict(list)
    for key, seen in sorted(snapshots.items(), key=lambda item: item[1].status["started"]):
        entry, started, parent = seen.entry, seen.status["started"], None
        for level, (parent_key, name) in zip(PARENTS, entry["parents"], strict=False):
            tags = {**entry["tags"], LEVEL: level}
            parents[parent_key] = parent = experiment.run(parent_key, name, parent=parent, started=started, tags=tags)
        run = experiment.run(
            key, entry["name"], parent=parent, started=started, tags={**entry["tags"], LEVEL: seen.level}
        )
        _update_training(experiment, run, seen)
    for seen in snapshots.values():
        for parent_key, _ in seen.entry["parents"]:
            children[parent_key].append(seen)
    for key, parent in parents.items():
        _update_parent(experiment, parent, children[key])


def _sync_report(experiment: TrackedExperiment, folder: Path, record: Path) -> None:
    """Each version is a run of its own, since MLflow would keep the figures that a later one no longer has."""
    if record.exists() and (page := folder / "report.html").exists():
        made, key = page.stat().st_mtime, record.read_text()
        run = experiment.run(key, "report", parent=None, started=made, tags={LEVEL: "report"})
        if not experiment.is_current(run, key):
            experiment.client.log_artifact(run.info.run_id, str(page))
            for path in [*folder.glob("figures/[!.]*"), *folder.glob("tables/[!.]*")]:
                experiment.client.log_artifact(run.info.run_id, str(path), path.parent.name)
            experiment.close(run, key, FINISHED, made, {})


def _update_training(experiment: TrackedExperiment, run: Any, seen: Snapshot) -> None:
    entry, status = seen.entry, seen.status
    scored = seen.predictions and entry["evaluation"]
    revision = digest(
        status,
        len(seen.history),
        seen.summary,
        scored,
        seen.final_model and seen.final_model.name,
        code_digest(__name__),
    )
    if experiment.is_current(run, revision):
        return
    experiment.log_params(run, entry["params"])
    experiment.log_curves(run, seen.history)
    metrics = {name: value for name, value in seen.summary.items() if not isinstance(value, str)}
    tags = {f"serflow.{name}": value for name, value in seen.summary.items() if isinstance(value, str)}
    tags |= {"serflow.version": status["version"], "serflow.folder": str(Path(entry["training"]).parent)}
    if "error" in status or "serflow.error" in run.data.tags:
        tags["serflow.error"] = status.get("error", "")[:2000]
    with tempfile.TemporaryDirectory() as artifacts:
        Path(artifacts, "config.yaml").write_text(yaml.safe_dump(entry["config"] | entry["scoring"], sort_keys=False))
        if seen.predictions:
            figures = figures_of([seen.predictions], entry["multilabel"])
            plot_confusions(figures, entry["multilabel"], entry["name"], Path(artifacts))
            scores, unknown = as_metrics(figures)
            metrics, tags = metrics | scores, tags | unknown | _scoring_tags(entry)
        experiment.client.log_artifacts(run.info.run_id, artifacts)
    if seen.final_model:
        tags["serflow.model_uri"] = experiment.log_model(run, seen.final_model)
    experiment.log_figures(run, metrics)
    experiment.close(run, revision, status["state"], status.get("ended"), tags)


def _update_parent(experiment: TrackedExperiment, run: Any, children: list[Snapshot]) -> None:
    level, entry = run.data.tags[LEVEL], children[-1].entry
    state = min((child.status["state"] for child in children), key=[RUNNING, FAILED, FINISHED].index)
    alike = [child for child in children if child.entry["scoring"]["threshold"] == entry["scoring"]["threshold"]]
    scored = [child.predictions for child in alike if child.predictions and level == "division"]
    revision = digest(state, len(children), sorted(path.parent.name for path in scored), code_digest(__name__))
    if experiment.is_current(run, revision):
        return
    experiment.log_params(run, {name: entry["params"][name] for name in PARENTS[level]})
    scores, unknown = as_metrics(figures_of(scored, entry["multilabel"])) if scored else ({}, {})
    experiment.log_figures(run, scores)
    ended = max(child.status.get("ended", child.status["started"]) for child in children)
    experiment.close(run, revision, state, None if state == RUNNING else ended, unknown | _scoring_tags(entry))


def _scoring_tags(entry: Entry) -> dict[str, str]:
    """Tags, since params cannot change."""
    tags = {"serflow.test_conditions": ", ".join(entry["scoring"]["test_conditions"])}
    return tags | ({"serflow.threshold": str(entry["scoring"]["threshold"])} if entry["multilabel"] else {})
