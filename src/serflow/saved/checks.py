"""Checking a saved model's folder before any of it is built. It may come from anyone."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS
from serflow.models import NETWORKS
from serflow.saved.card import Card
from serflow.store.run_files import DECISIONS, HEARD, WEIGHTS


def checked_card(folder: Path) -> Card:
    card = Card.read(folder)
    if absent := [name for name in (WEIGHTS, DECISIONS, HEARD) if not (folder / name).is_file()]:
        raise SerflowError(f"{folder} lacks {absent[0]}. Copy the whole folder.")
    try:
        with safe_open(folder / WEIGHTS, "numpy") as file:
            spec = json.loads(file.metadata()["spec"])
        json.loads((folder / DECISIONS).read_bytes())
        named = {spec["network"], *(branch["network"] for branch in spec["settings"].get("branches", {}).values())}
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise SerflowError(f"{folder} is damaged or incomplete ({error}). Copy it again.") from None
    if unknown := sorted(named - NETWORKS | {feature.kind for feature in card.features.values()} - set(FEATURE_SETS)):
        raise SerflowError(f"{folder} needs {unknown[0]}, which this serflow does not have.")
    return card
