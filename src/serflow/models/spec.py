"""All that is needed to build a model again."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelSpec:
    network: str
    settings: dict[str, Any]
    columns: dict[str, int]
    """The width of each feature set that the model reads."""
    emotions: list[str]
    multilabel: bool
    windows: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each feature set that is cut into windows: its steps from one grid position to the next, and per window."""
    checkpoints: dict[str, str] = field(default_factory=dict)
    """Where its pretrained encoders are on this machine. Never saved."""
