"""Listening conditions by name: `clean`, `snr-5`, `multi`, `room`, `telephone`, or several joined by `+`."""

import re
from collections.abc import Iterable, Sequence

from serflow.audio.alterations import ALTERATIONS

CLEAN = "clean"
MULTI = "multi"
MATCHED = "matched"

_LEVEL = re.compile(r"(?:snr)?([-+]?\d{1,2}(?:\.\d+)?)\s*(?:db)?")


def canonical(condition: str | float) -> str:
    """The one spelling of a condition: 10, "+10" and "10 dB" are all `snr10`."""
    parts = []
    for part in re.split(r"(?<=\w)(?<!snr)\s*\+\s*", str(condition).strip().lower()):
        if part in (CLEAN, MULTI, *ALTERATIONS):
            parts.append(part)
        elif level := _LEVEL.fullmatch(part):
            parts.append(f"snr{float(level[1]) + 0:g}")
        else:
            known = ", ".join([CLEAN, MULTI, *ALTERATIONS])
            raise ValueError(f"{condition!r} is no condition: use {known}, an SNR in dB, or several as in clean+multi")
    return "+".join(sorted(set(parts)))


def levels(condition: str, snrs: Sequence[float]) -> list[str]:
    """The levels that a condition pools: `clean`, alterations and single SNRs. `multi` stands for all of `snrs`."""
    pooled: set[str] = set()
    for part in condition.split("+"):
        pooled |= {canonical(snr) for snr in snrs} if part == MULTI else {part}
    return sorted(pooled)


def snr_of(level: str) -> float | None:
    """The SNR in dB; None unless it is a single level of noise."""
    return float(found[1]) if (found := _LEVEL.fullmatch(level)) else None


def has_noise(levels: Iterable[str]) -> bool:
    return any(snr_of(level) is not None for level in levels)
