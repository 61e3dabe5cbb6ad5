"""The models by name. Their settings stand under the same name in `NetworkSettings`."""

from dataclasses import dataclass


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


def canonical_model(name: str) -> str:
    """A model's one name. Branches joined by `+` are a fusion, in any order."""
    parts = {part.strip() for part in name.lower().split("+")}
    if unknown := sorted(parts - set(MODELS)):
        raise ValueError(f"unknown model {unknown[0]!r}; choose from {', '.join(MODELS)}, or a fusion such as vit+dnn")
    if len(parts) > 1 and (whole := [part for part in sorted(parts) if not MODELS[part].is_branch]):
        raise ValueError(f"{whole[0]} cannot be part of a fusion")
    return "+".join(part for part in MODELS if part in parts)
