"""What a name under `models` stands for: its features, its network, and nothing that belongs to another model."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from serflow.encoders import ENCODERS
from serflow.encoders.checkpoints import Checkpoint, obtain
from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS, WINDOW_SETTINGS
from serflow.models import ENCODER_BRANCH, FINE_TUNED, FUSION, KERNEL_HEAD, MODELS, NETWORKS, file_name, parts_of
from serflow.saved.card import CARD, Card, Feature, encoder_folder
from serflow.saved.checks import check_contents, checked_card
from serflow.settings.data import WindowSettings
from serflow.sources.manifest import scan
from serflow.store.digests import digest
from serflow.workflow.config import Experiment

RIDGE = "serflow.training.ridge:fit"
PAPERS_THRESHOLD = 0.45
DEPTH_SHARE = 2 / 3
"""An encoder's top layers serve transcription, and add nothing about emotion."""


class Saved(NamedTuple):
    folder: Path
    digest: str
    condition: str
    """What it was trained on."""


@dataclass
class PlannedModel:
    name: str
    features: dict[str, Feature] = field(default_factory=dict)
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)
    depths: dict[str, int] = field(default_factory=dict)
    """The layers used of each checkpoint."""
    network: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    code: list[str] = field(default_factory=list)
    windows: WindowSettings | None = None
    window_steps: dict[str, tuple[int, int]] = field(default_factory=dict)
    fitting: dict[str, Any] = field(default_factory=dict)
    """Its part of a training job's arguments."""
    threshold: float | str | None = None
    saved: Saved | None = None

    @property
    def is_light(self) -> bool:
        """Whether a fold takes about as long as starting a job."""
        return bool(self.saved) or "solver" in self.fitting

    @property
    def can_be_explained(self) -> bool:
        return self.network not in ("", KERNEL_HEAD.network, FINE_TUNED.network)

    def spec(self, emotions: list[str], *, multilabel: bool) -> dict[str, Any]:
        """A `ModelSpec`'s fields, but for the columns, which the feature tables tell."""
        task = {"emotions": emotions, "multilabel": multilabel}
        return {"network": self.network, "settings": self.settings, "windows": self.window_steps, **task}


def saved_card(model: str) -> Card | None:
    folder = Path(model).expanduser()
    return checked_card(folder) if model not in MODELS | ENCODERS and (folder / CARD).exists() else None


def trimming_as_saved(experiment: Experiment) -> Experiment:
    """Unless it says otherwise, an experiment trims its utterances as its saved models do when they predict."""
    trims = {card.trim_db for card in map(saved_card, experiment.models) if card}
    if not trims or "trim_db" in experiment.screening.model_fields_set:
        return experiment
    if len(trims) > 1:
        raise SerflowError("Its saved models trim silence differently. Score them apart, or set screening.trim_db.")
    return experiment.model_copy(update={"screening": experiment.screening.model_copy(update={"trim_db": trims.pop()})})


def plan_model(name: str, experiment: Experiment, *, multilabel: bool) -> PlannedModel:
    if card := saved_card(name):
        return _saved(name, card)
    model, parts = PlannedModel(name), parts_of(name)
    for part in parts:
        if saved_card(part):
            raise SerflowError(f"The saved model {part} cannot be part of a fusion.")
        if part not in MODELS:
            _add_encoder(model, part, experiment)
    if not set(parts) & set(MODELS):
        (_fine_tuned if experiment.finetune else _kernel_head)(model, experiment)
    else:
        _papers_model(model, parts, experiment, multilabel)
    if multilabel:
        default = PAPERS_THRESHOLD if set(parts) & set(MODELS) else "tuned"
        model.threshold = experiment.threshold or default
    return model


def denoised(model: PlannedModel, experiment: Experiment) -> PlannedModel:
    change = {"denoising": experiment.features.denoising.model_dump()}
    features = {name: feature.model_copy(update=change) for name, feature in model.features.items()}
    return replace(model, name=f"{model.name} denoised", features=features)


def _saved(name: str, card: Card) -> PlannedModel:
    folder = Path(name).expanduser().absolute()
    check_contents(folder, card)
    checkpoints = {encoder: Checkpoint.open(encoder_folder(folder, encoder)) for encoder in card.encoders}
    code = [*sorted(NETWORKS), *(checkpoint.family for checkpoint in checkpoints.values())]
    saved = Saved(folder, digest(scan(folder).files), card.trained_on.condition)
    return PlannedModel(name, card.features, checkpoints, code=code, windows=card.windows, saved=saved)


def _add_encoder(model: PlannedModel, part: str, experiment: Experiment) -> None:
    name, checkpoint, settings = file_name(part), obtain(part), experiment.features.encoder
    layers = settings.layers or math.ceil(DEPTH_SHARE * checkpoint.layers)
    if layers > checkpoint.layers:
        raise SerflowError(f"features.encoder.layers is {layers}, and {part} has {checkpoint.layers}.")
    model.checkpoints[name], model.depths[name] = checkpoint, layers
    model.features[name] = Feature(kind="pooled", settings=settings.model_dump() | {"layers": layers}, windows={})


def _kernel_head(model: PlannedModel, experiment: Experiment) -> None:
    model.network, model.settings = KERNEL_HEAD.network, experiment.networks.kernel.model_dump()
    model.code, model.fitting = [model.network, RIDGE], {"solver": RIDGE, "training": {}}


def _fine_tuned(model: PlannedModel, experiment: Experiment) -> None:
    assert experiment.finetune
    if len(model.checkpoints) > 1:
        raise SerflowError(f"finetune takes one encoder at a time, not {model.name}.")
    (checkpoint,), (pooled,) = model.checkpoints.values(), model.features.values()
    training = experiment.finetune.training.model_dump()
    model.network = FINE_TUNED.network
    model.settings = pooled.settings | experiment.finetune.model_dump(exclude={"layers", "training"})
    model.settings["tuned"] = min(experiment.finetune.layers, pooled.settings["layers"])
    model.features = {FINE_TUNED.feature: Feature(kind=FINE_TUNED.feature, settings={}, windows={})}
    model.code, model.fitting = (
        [model.network, checkpoint.family],
        {"training": training, "encoder": checkpoint.identity},
    )


def _papers_model(model: PlannedModel, parts: list[str], experiment: Experiment, multilabel: bool) -> None:
    networks, branches = experiment.networks.model_dump(by_alias=True), {}
    model.fitting = {"training": experiment.training.model_dump()}
    for part in parts:
        kind, name = MODELS.get(part, ENCODER_BRANCH), file_name(part)
        feature = kind.feature if part in MODELS else name
        if part in MODELS:
            windows = experiment.windows.model_dump(include=WINDOW_SETTINGS[FEATURE_SETS[feature].layout])
            settings = getattr(experiment.features, feature).model_dump()
            model.features[feature] = Feature(kind=feature, settings=settings, windows=windows)
        model.code.append(kind.network)
        branches[name] = {
            "network": kind.network,
            "feature": feature,
            "settings": networks[part if part in MODELS else "encoder"],
        }
    if not kind.is_branch:
        model.network, model.settings = kind.network, networks[part]
        return
    model.network, model.settings, model.windows = FUSION, {"branches": branches}, experiment.windows
    model.code.append(FUSION)
    model.window_steps = {name: feature.window_steps(experiment.windows) for name, feature in model.features.items()}
    if len(branches) > 1:
        model.settings["fusion"] = networks["fusion"]
    if multilabel:
        model.settings["focal"] = networks["focal"]
