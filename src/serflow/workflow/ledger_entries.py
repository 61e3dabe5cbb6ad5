"""Describing planned runs for the ledger that MLflow is filled from."""

from pathlib import Path
from typing import Any

from serflow.jobs.arguments import read_fold
from serflow.store.digests import digest
from serflow.store.run_files import SUMMARY
from serflow.tracking.ledger import Entry
from serflow.workflow.config import Experiment
from serflow.workflow.run_jobs import Run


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
        entries[first.digest] = {
            "name": f"{model} {condition} {division} fold {fold['number']} seed {fold['seed']}",
            "parents": [
                (recipe, model),
                (data, f"{model} {condition}"),
                (series, f"{model} {condition} {division}"),
            ],
            "training": str(Path(first.output).with_name(SUMMARY)),
            "evaluation": run.evaluation.output if run.evaluation else None,
            "trials": search.args["trials"] if search else None,
            "multilabel": multilabel,
            "scoring": {"threshold": run.model.threshold, "test_conditions": experiment.test_conditions},
            "params": _flatten({**args["identity"], **read_fold(fold).columns, **own, "features": features}) | shared,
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


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if value is not None:
            flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: str(value)}
    return flat
