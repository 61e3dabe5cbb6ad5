"""Clips: an utterance, alone or in one noise at one SNR. A clip is stored as a recipe, never as audio."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from serflow import audio
from serflow.audio import Floats
from serflow.errors import SerflowError
from serflow.labels import kept
from serflow.seeding import seed_for

Stretch = Literal["train", "test", "whole"]
"""The part of each noise recording that excerpts are cut from."""

MIN_EXCERPT_POWER = 0.1
"""Relative to its stretch. A quieter excerpt would be amplified from next to nothing."""
MAX_DRAWS = 1000


def clean_clips(utterances: pd.DataFrame) -> pd.DataFrame:
    names = kept(utterances)["utterance"]
    table = pd.DataFrame({"clip": names, "utterance": names, "noise": None, "snr": np.nan, "bandwidth": np.nan})
    return table.astype({"noise": "str"})


def mixed_clips(
    utterances: pd.DataFrame, noises: pd.DataFrame, *, snr: float, test_share: float, seed: int
) -> pd.DataFrame:
    """Every kept utterance in every noise, with the excerpt's start in each stretch (`offset_<stretch>`)."""
    table = kept(utterances)[["utterance", "n_samples"]].merge(noises[["noise", "bandwidth"]], how="cross")
    table.insert(0, "clip", table["utterance"] + "+" + table["noise"] + f"@{snr:g}dB")
    table["snr"] = float(snr)
    for stretch in get_args(Stretch):
        offsets = np.zeros(len(table), np.int64)
        for noise, samples in _stretches(noises, stretch, test_share).items():
            energy = np.concatenate([[0], np.cumsum(np.square(samples, dtype=np.float64))])
            if not energy[-1] or not np.ptp(samples):
                raise SerflowError(f"The {stretch} stretch of the noise {noise} is silent. Cut its silence off.")
            rows = table[table["noise"] == noise]
            offsets[rows.index] = [
                _draw_offset(energy, length, f"{seed} {stretch} {clip}")
                for clip, length in zip(rows["clip"].tolist(), rows["n_samples"].tolist(), strict=True)
            ]
        table[f"offset_{stretch}"] = offsets
    return table.drop(columns="n_samples")


def render(
    clips: pd.DataFrame,
    utterances: pd.DataFrame,
    root: Path,
    *,
    noises: pd.DataFrame | None = None,
    stretch: Stretch = "whole",
    test_share: float = 0.0,
) -> Iterator[Floats]:
    """The audio of each clip in turn. Consecutive clips of one utterance read its file once."""
    stretches = {} if noises is None else _stretches(noises, stretch, test_share)
    current = None
    for clip in clips.merge(utterances[["utterance", "path", "first_sample", "n_samples"]]).itertuples():
        if clip.utterance != current:
            current = clip.utterance
            speech = audio.load(root / clip.path)[clip.first_sample :][: clip.n_samples]
        if pd.isna(clip.noise):
            yield speech
        else:
            offset = getattr(clip, f"offset_{stretch}")
            yield mix(speech, _excerpt(stretches[clip.noise], offset, len(speech)), clip.snr)


def mix(speech: Floats, noise: Floats, snr: float) -> Floats:
    """Add `noise`, scaled to `snr` dB below the speech over its whole length. Nothing is clipped."""
    gain = (float(speech @ speech) / float(noise @ noise) / 10 ** (snr / 10)) ** 0.5
    return speech + np.float32(gain) * noise


def _stretches(noises: pd.DataFrame, stretch: Stretch, test_share: float) -> dict[str, Floats]:
    parts = {}
    for noise, samples in zip(noises["noise"], noises["samples"], strict=True):
        cut = round(len(samples) * (1 - test_share))
        parts[noise] = {"train": samples[:cut], "test": samples[cut:], "whole": samples}[stretch]
    return parts


def _excerpt(samples: Floats, offset: int, length: int) -> Floats:
    if offset + length <= len(samples):
        return samples[offset : offset + length]
    return np.resize(np.roll(samples, -offset), length)


def _draw_offset(cumulative_energy: np.ndarray, length: int, key: str) -> int:
    available = len(cumulative_energy) - 1
    if length >= available:
        return seed_for(key) % available
    enough = MIN_EXCERPT_POWER * cumulative_energy[-1] * length / available
    for draw in range(MAX_DRAWS):
        offset = seed_for(key, draw) % (available - length + 1)
        if cumulative_energy[offset + length] - cumulative_energy[offset] >= enough:
            return offset
    return int(np.argmax(cumulative_energy[length:] - cumulative_energy[:-length]))
