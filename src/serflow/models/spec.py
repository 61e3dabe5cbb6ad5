"""All that is needed to build a model again."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ModelSpec:
    network: str
    settings: dict[str, Any]
    columns: dict[str, int]
    """The width of each feature set that the model reads."""
    emotions: list[str]
    multilabel: bool
