"""Checking a saved model's folder before any of it is built.

It may come from anyone, so it can name only serflow's own parts and its own files, and its files must agree.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError, safe_open

from serflow.encoders.checkpoints import Checkpoint
from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS, WINDOW_SETTINGS
from serflow.features.extractor import build_extractor
from serflow.files import read_json
from serflow.models import FINE_TUNED, KERNEL_HEAD, NETWORKS
from serflow.models.spec import ModelSpec
from serflow.predictions.decisions import Decider
from serflow.saved.card import CARD, MLMODEL, PYFUNC, Card, Feature, encoder_folder
from serflow.settings.data import WindowSettings
from serflow.settings.features import DenoisingSettings, EncoderSettings
from serflow.sources.archives import crc_of
from serflow.store.run_files import DECISIONS, WEIGHTS


def checked_card(folder: Path) -> Card:
    """Reads no weights."""
    card = Card.read(folder)
    for name in [CARD, DECISIONS, *card.fixed_files]:
        if not (folder / name).is_file():
            raise SerflowError(f"{folder} lacks {name}. Copy the whole folder.")
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise SerflowError(f"{folder / name} is a link to a file outside the folder. Copy the file itself there.")
    with refusing(folder):
        with safe_open(folder / WEIGHTS, "numpy") as file:
            spec = ModelSpec(**json.loads(file.metadata()["spec"]))
        _check_names(folder, card, spec)
        decider = Decider.of(read_json(folder / DECISIONS))
        if wrong := next((what for what, agrees in _agreement(folder, card, spec, decider) if not agrees), None):
            raise SerflowError(f"The files of {folder} contradict each other about its {wrong}. Copy it again.")
    return card


def check_contents(folder: Path, card: Card) -> None:
    """Damaged weights still load, and give wrong answers."""
    for name, found in checksums(folder, card).items() if card.checksums else ():
        if found != card.checksums.get(name):
            raise SerflowError(f"{folder / name} is damaged, or belongs to another model. Copy it again.")


def checksums(folder: Path, card: Card) -> dict[str, int]:
    found = {}
    for name in card.fixed_files:
        with (folder / name).open("rb") as file:
            found[name] = crc_of(file)
    return found


@contextmanager
def refusing(folder: Path) -> Iterator[None]:
    """For building anything from what the folder says."""
    try:
        yield
    except (SafetensorError, yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise SerflowError(f"{folder} is damaged or incomplete ({error}). Copy it again.") from None


def _check_names(folder: Path, card: Card, spec: ModelSpec) -> None:
    networks = {spec.network, *(branch["network"] for branch in spec.settings.get("branches", {}).values())}
    kinds = {feature.kind for feature in card.features.values()}
    if unknown := sorted(networks - NETWORKS | kinds - set(FEATURE_SETS)):
        raise SerflowError(f"{folder} needs {unknown[0]}, which this serflow does not have.")
    for feature in card.features.values():
        if unknown := sorted(set(feature.windows) - WINDOW_SETTINGS[FEATURE_SETS[feature.kind].layout]):
            raise SerflowError(f"{folder / CARD} gives {feature.kind} a setting that it does not have: {unknown[0]}.")
        WindowSettings.model_validate(feature.windows | {"scoring_step": feature.windows.get("step", 1)})
        DenoisingSettings.model_validate(feature.denoising or {})
    mlmodel = folder / MLMODEL
    if mlmodel.exists() and yaml.safe_load(mlmodel.read_bytes())["flavors"] != {"python_function": PYFUNC}:
        raise SerflowError(f"{mlmodel} would have MLflow run code that is not serflow's. Do not serve this folder.")


def _agreement(folder: Path, card: Card, spec: ModelSpec, decider: Decider) -> Iterator[tuple[str, bool]]:
    count, calibration = len(card.emotions), decider.calibration
    yield "emotions", card.emotions == spec.emotions == decider.emotions and decider.columns == list(range(count))
    yield "task", card.multilabel == spec.multilabel == calibration.multilabel == bool(decider.thresholds)
    per_emotion = [calibration.scale, calibration.bias, *filter(None, [decider.thresholds, decider.tuned])]
    yield "calibration", all(len([float(value) for value in values]) == count for values in per_emotion)

    pooled = {name: feature.settings for name, feature in card.features.items() if feature.kind == KERNEL_HEAD.feature}
    used: Mapping[str, Any] = pooled
    if spec.network == FINE_TUNED.network:
        used = dict.fromkeys(list(card.encoders)[:1], spec.settings)
    yield "encoders", card.encoders == {name: settings["layers"] for name, settings in used.items()}
    yield "features", spec.columns == {name: _width(folder, name, feature) for name, feature in card.features.items()}
    steps = card.windows and {name: feature.window_steps(card.windows) for name, feature in card.features.items()}
    yield "windows", (steps or {}) == {name: tuple(pair) for name, pair in spec.windows.items()}
    shared = card.windows.model_dump() if card.windows else {}
    yield "windows", all(feature.windows.items() <= shared.items() for feature in card.features.values())


def _width(folder: Path, name: str, feature: Feature) -> int:
    if feature.kind != KERNEL_HEAD.feature:
        return len(
            build_extractor(FEATURE_SETS[feature.kind].extractor, feature.settings, None, **feature.windows).columns
        )
    EncoderSettings.model_validate(feature.settings)
    return feature.settings["layers"] * Checkpoint.open(encoder_folder(folder, name)).width
