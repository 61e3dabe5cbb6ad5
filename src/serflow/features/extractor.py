"""What a feature set provides."""

from typing import Protocol

from serflow.audio import Floats


class Extractor(Protocol):
    """Built from its settings, as a mapping, and the keywords of `WINDOW_SETTINGS`."""

    columns: list[str]

    def __call__(self, samples: Floats) -> Floats:
        """The features of one clip at 16 kHz, of shape (steps, columns)."""
