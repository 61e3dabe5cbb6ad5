"""Recordings as the pipeline holds them: mono float32 at 16 kHz."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr
from numpy.typing import NDArray

from serflow.sources import decoders
from serflow.sources.archives import DAMAGED, open_file
from serflow.sources.decoders import BrokenAudioError, Decoded

SAMPLE_RATE = 16_000
MAX_UTTERANCE_SECONDS = 600
MISSING, LFS_POINTER, EMPTY, NOT_FINITE = "missing file", "Git LFS pointer", "empty audio", "NaN or infinite samples"

Floats = NDArray[np.float32]


def decode(
    path: Path, start: float = 0, end: float = math.inf, *, max_seconds: float = MAX_UTTERANCE_SECONDS
) -> tuple[Floats, int]:
    """The mean of a file's channels from `start` to `end` seconds, and its own sample rate."""
    with _opened(path, start) as (rate, blocks):
        wanted = math.inf if end == math.inf else round(end * rate) - round(start * rate)
        parts, count = [], 0
        for block in blocks:
            parts.append(block[: int(min(len(block), wanted - count))])
            count += len(parts[-1])
            if count > max_seconds * rate:
                raise BrokenAudioError(f"longer than the limit of {max_seconds:g} s")
            if count >= wanted:
                break
    return np.concatenate(parts), rate


def resample(samples: Floats, rate: float) -> Floats:
    return samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE)


def load(path: Path, start: float = 0, end: float = math.inf) -> Floats:
    return resample(*decode(path, start, end))


def stream(path: Path) -> Iterator[Floats]:
    """What `load` gives, in blocks and without a limit on the length."""
    with _opened(path, 0) as (rate, blocks):
        if rate == SAMPLE_RATE:
            yield from blocks
        else:
            resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
            yield from map(resampler.resample_chunk, blocks)
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _opened(path: Path, start: float) -> Iterator[Decoded]:
    try:
        with open_file(path) as file:
            _refuse_placeholder(file)
            with decoders.decoding(file, start) as (rate, blocks):
                yield rate, _checked(blocks)
    except FileNotFoundError:
        raise BrokenAudioError(MISSING) from None
    except (OSError, *DAMAGED):
        raise BrokenAudioError(decoders.UNREADABLE) from None


def _refuse_placeholder(file: BinaryIO) -> None:
    if not (head := file.read(32)):
        raise BrokenAudioError(EMPTY)
    if head.startswith(b"version https://git-lfs"):
        raise BrokenAudioError(LFS_POINTER)
    file.seek(0)


def _checked(blocks: Iterator[Floats]) -> Iterator[Floats]:
    empty = True
    for block in blocks:
        if not np.isfinite(block).all():
            raise BrokenAudioError(NOT_FINITE)
        empty = False
        yield block
    if empty:
        raise BrokenAudioError(EMPTY)
