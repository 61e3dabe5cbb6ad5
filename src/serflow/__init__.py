"""Speech emotion recognition, from raw corpora to figures measured on unseen speakers."""

import os
from typing import TYPE_CHECKING

from serflow.errors import SerflowError

if TYPE_CHECKING:
    from serflow.saved.model import SavedModel

__all__ = ["SerflowError", "load"]


def load(folder: str | os.PathLike[str], device: str = "auto") -> "SavedModel":
    """The model that an experiment with `final_model: true` saved in this folder."""
    from serflow.saved.model import SavedModel

    return SavedModel(folder, device)
