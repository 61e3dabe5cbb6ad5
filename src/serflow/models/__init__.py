"""The models by name. Their settings stand under the same name in `NetworkSettings`."""

import re
from dataclasses import dataclass
from pathlib import Path

from serflow.encoders import ENCODERS


@dataclass(frozen=True)
class Architecture:
    network: str
    """As `module:class`."""
    feature: str
    is_branch: bool = False
    """A `serflow.models.network.Branch`, which `FUSION` completes, alone or with others. Otherwise a `Network`."""


FUSION = "serflow.models.fusion:Fusion"
MODELS = {
    "a-capsnet": Architecture("serflow.models.capsnet:CapsNet", "frames"),
    "vit": Architecture("serflow.models.vit:StripViT", "log_mel", is_branch=True),
    "vit-square": Architecture("serflow.models.vit:SquareViT", "log_mel", is_branch=True),
    "cnn-lstm": Architecture("serflow.models.cnn_lstm:CnnLstm", "mfcc", is_branch=True),
    "dnn": Architecture("serflow.models.dnn:Dnn", "voice", is_branch=True),
}

# Any other name is a pretrained encoder's, which is put to work in one of these ways.
KERNEL_HEAD = Architecture("serflow.models.kernel_head:KernelHead", "pooled")
ENCODER_BRANCH = Architecture("serflow.models.encoder_branch:EncoderBranch", "pooled", is_branch=True)
FINE_TUNED = Architecture("serflow.models.fine_tuned:FineTuned", "samples")

NETWORKS = {FUSION, *(kind.network for kind in (*MODELS.values(), KERNEL_HEAD, ENCODER_BRANCH, FINE_TUNED))}
"""Saved models hold these names, so a class that moves needs a migration."""


def parts_of(model: str) -> list[str]:
    """Parts joined by `+` are a fusion."""
    return [model] if Path(model).expanduser().is_dir() else [part.strip() for part in model.split("+")]


def canonical_model(name: str) -> str:
    """A model's one name, whatever the order of its parts and the letter case of the built-in ones."""
    known = [*MODELS, *ENCODERS]
    parts = {part.lower() if part.lower() in known else part.rstrip("/") for part in parts_of(name)}
    for part in sorted(parts - set(known)):
        # A path need not exist until its experiment is run, since another may have to save the model first.
        if "/" not in part and not (part and Path(part).is_dir()):
            raise ValueError(
                f"unknown model {part!r}; choose from {', '.join(known)}, a fusion such as vit+dnn, "
                "an encoder's name on the hub, or the folder of an encoder or a saved model"
            )
    if len(parts) > 1 and (whole := [part for part in sorted(parts & set(MODELS)) if not MODELS[part].is_branch]):
        raise ValueError(f"{whole[0]} cannot be part of a fusion")
    return "+".join([*(part for part in known if part in parts), *sorted(parts - set(known))])


def file_name(model: str) -> str:
    """For a model that is named by a path or as on the hub."""
    return re.sub(r"[^\w+]+", "-", model)[-60:].strip("-")
