"""Which runs belong to which experiment. Runs stay listed when the configuration moves on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from serflow.files import read_json, write_json
from serflow.settings.config import Experiment
from serflow.workflow.digests import digest
from serflow.workflow.run_jobs import Run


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


def describe_runs(experiment: Experiment, runs: list[Run], *, multilabel: bool, synthetic: bool) -> dict[str, Entry]:
    config = experiment.model_dump(by_alias=True)
    if len(config["corpus"]) == 1:
        (config["corpus"],) = config["corpus"]
    shared = _flatten({key: config[key] for key in ("corpus", "test_corpus", "screening", "noise", "splitting")})
    entries: dict[str, Entry] = {}
    for run in runs:
        first, search = run.jobs[0], run.search
        args, fold = first.args, first.args["fold"]
        model, condition = args["identity"]["model"], args["identity"]["condition"]
        division = f"{fold['division']['name']} by {fold['unit']}"
        own = {
            "network": args.get("model", {}).get("settings"),
            "training": args.get("training"),
            "windows": args["windows"],
            "search": search and search.args["search"],
        }
        features = {name: feature.settings for name, feature in run.model.features.items()}
        # Runs share a parent only if they could be folds of one evaluation.
        recipe = digest(
            own, model, [args.get(key) for key in ("model", "saved", "encoder", "utterances")], first.code_digest
        )
        data = digest(recipe, condition, features)
        series = digest(data, division, args["side"], fold["settings"])
        place = {
            "division": fold["division"]["name"],
            "unit": fold["unit"],
            "seed": fold["seed"],
            "fold": fold["number"],
        }
        entries[first.digest] = {
            "name": f"{model} {condition} {division} fold {fold['number']} seed {fold['seed']}",
            "parents": [
                (recipe, model),
                (data, f"{model} {condition}"),
                (series, f"{model} {condition} {division}"),
            ],
            "training": str(Path(first.output).with_name("training.json")),
            "evaluation": run.evaluation.output if run.evaluation else None,
            "trials": search.args["trials"] if search else None,
            "multilabel": multilabel,
            "scoring": {"threshold": run.model.threshold, "test_conditions": experiment.test_conditions},
            "params": _flatten({**args["identity"], **place, **own, "features": features}) | shared,
            "tags": {"serflow.code": first.code_digest, "serflow.synthetic": str(synthetic).lower()},
            "config": config,
        }
        if run.final_model:
            entry = entries[first.digest]
            entry |= {
                "name": f"{model} {condition} final model",
                "parents": entry["parents"][:2],
                "final_model": run.final_model.output,
            }
    return entries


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


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if value is not None:
            flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: str(value)}
    return flat
