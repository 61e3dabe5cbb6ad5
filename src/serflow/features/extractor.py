"""What a feature set provides."""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from serflow.audio import Floats

DENOISED = "serflow.features.denoised:Denoised"


class Extractor:
    """Built from its settings, as a mapping, and the keywords of `WINDOW_SETTINGS`."""

    columns: list[str]

    def __call__(self, samples: Floats) -> Floats:
        """The features of one clip at 16 kHz, of shape (steps, columns)."""
        raise NotImplementedError

    def each(self, clips: Iterable[Floats]) -> Iterator[Floats]:
        return map(self, clips)


def build_extractor(
    name: str, settings: Mapping[str, Any], denoising: Mapping[str, Any] | None, **keywords: Any
) -> Extractor:
    extractor = pkgutil.resolve_name(name)(settings, **keywords)
    return pkgutil.resolve_name(DENOISED)(extractor, denoising) if denoising else extractor
