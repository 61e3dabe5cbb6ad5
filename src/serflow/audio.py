"""Recordings as the pipeline holds them: mono float32 at 16 kHz."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from serflow.sources.archives import DAMAGED, open_file

SAMPLE_RATE = 16_000
UNREADABLE = (OSError, soundfile.SoundFileError, *DAMAGED)

Floats = NDArray[np.float32]


def decode(path: Path) -> tuple[Floats, int]:
    """The mean of a file's channels, and its own sample rate."""
    with open_file(path) as file:
        channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    return channels.mean(axis=1), rate


def resample(samples: Floats, rate: float) -> Floats:
    return samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE)


def load(path: Path) -> Floats:
    return resample(*decode(path))
