"""Which runs belong to which experiment. Runs stay listed when the configuration moves on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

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
    multilabel: bool
    scoring: dict[str, Any]
    """The settings that can change without a new training. They replace those in `config`."""
    params: dict[str, str]
    tags: dict[str, str]
    config: dict[str, Any]


def describe_runs(experiment: Experiment, runs: list[Run], *, synthetic: bool) -> dict[str, Entry]:
    config = experiment.model_dump(by_alias=True)
    shared = _flatten({key: config[key] for key in ("corpus", "screening", "noise", "splitting")})
    entries: dict[str, Entry] = {}
    for search, training, evaluation in runs:
        args, fold = training.args, training.args["fold"]
        model, condition = args["identity"]["model"], args["identity"]["condition"]
        division = f"{fold['division']['name']} by {fold['unit']}"
        # Runs share a parent only if they could be folds of one evaluation.
        searched = search.args["search"] if search else {}
        recipe = digest(
            [args[key] for key in ("model", "training", "windows", "utterances")], searched, training.code_digest
        )
        data = digest(recipe, condition, experiment.features.model_dump(include=set(args["side"]["features"])))
        series = digest(data, division, args["side"], fold["settings"])
        own = {
            "network": args["model"]["settings"],
            "training": args["training"],
            "windows": args["windows"],
            "search": searched,
        }
        own["features"] = {feature: config["features"][feature] for feature in args["side"]["features"]}
        place = {
            "division": fold["division"]["name"],
            "unit": fold["unit"],
            "seed": fold["seed"],
            "fold": fold["number"],
        }
        entries[training.digest] = {
            "name": f"{model} {condition} {division} fold {fold['number']} seed {fold['seed']}",
            "parents": [
                (recipe, model),
                (data, f"{model} {condition}"),
                (series, f"{model} {condition} {division}"),
            ],
            "training": training.output,
            "evaluation": evaluation.output,
            "trials": search.args["trials"] if search else None,
            "multilabel": args["model"]["multilabel"],
            "scoring": {key: config[key] for key in ("threshold", "test_conditions")},
            "params": _flatten({**args["identity"], **place, **own}) | shared,
            "tags": {"serflow.code": training.code_digest, "serflow.synthetic": str(synthetic).lower()},
            "config": config,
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
