"""What users give a saved model, as a stream of passages to answer for."""

import itertools
import numbers
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from serflow import audio
from serflow.audio import SAMPLE_RATE, Floats
from serflow.errors import SerflowError
from serflow.saved import speech
from serflow.sources.decoders import BrokenAudioError
from serflow.sources.manifest import AUDIO_SUFFIXES, printable, scan

MAX_CHANNELS = 32
MIN_SECONDS = 0.1
Recording = str | os.PathLike[str] | np.ndarray


class Passage(NamedTuple):
    path: str | None
    start: float
    end: float
    samples: Floats | None
    """None for silence."""


def passages(
    given: Recording | Iterable[Recording],
    rate: float | None,
    whole_seconds: float,
    on_error: Callable[[SerflowError], None],
) -> Iterator[Passage]:
    """A recording of up to `whole_seconds` is one passage. A longer one has one for each stretch of speech."""
    for recording in _listed(given):
        if not isinstance(recording, str | os.PathLike):
            samples = _mono(recording, rate)
            yield from _cut(None, iter(np.split(samples, range(2**16, len(samples), 2**16))), whole_seconds)
            continue
        try:
            paths = _files(Path(recording).expanduser())
        except (SerflowError, OSError) as error:
            on_error(SerflowError(str(error)))
            continue
        for path in paths:
            try:
                yield from _cut(printable(path), audio.stream(path), whole_seconds)
            except (BrokenAudioError, SerflowError) as error:
                on_error(SerflowError(f"{printable(path)}: {error}"))


def _listed(given: Any) -> Iterable[Recording]:
    is_array = hasattr(given, "shape") and np.asarray(given).dtype.kind not in "OUT"
    are_samples = isinstance(given, list | tuple) and given and isinstance(given[0], numbers.Real)
    return [given] if isinstance(given, str | os.PathLike) or is_array or are_samples else given


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := [path / file.name for file in scan(path, archives=False).files if file.suffix in AUDIO_SUFFIXES]:
        return found
    raise SerflowError(f"{path}: no audio files ({', '.join(AUDIO_SUFFIXES)})")


def _mono(array: Any, rate: float | None) -> Floats:
    samples = np.asarray(array)
    if rate is None or not 1000 <= rate <= 1e6:
        raise SerflowError("An array needs its sample rate in Hz, as in predict(samples, rate=16000).")
    if samples.dtype.kind in "iu":
        if samples.dtype.itemsize > 4:
            raise SerflowError("Samples must be floats, or integers of 8, 16 or 32 bits.")
        half = 2.0 ** (8 * samples.dtype.itemsize - 1)
        samples = samples / half - (samples.dtype.kind == "u")
    if samples.ndim == 2 and 0 < min(samples.shape) <= MAX_CHANNELS:
        samples = samples.mean(axis=int(np.argmin(samples.shape)))
    if samples.dtype.kind != "f" or samples.ndim != 1 or not len(samples) or not np.isfinite(samples).all():
        raise SerflowError("An array must hold finite samples, in one dimension or with channels as a second.")
    return audio.resample(samples.astype(np.float32), rate)


def _cut(path: str | None, blocks: Iterator[Floats], whole_seconds: float) -> Iterator[Passage]:
    length = 0

    def counted() -> Iterator[Floats]:
        nonlocal length
        for block in blocks:
            length += len(block)
            yield block

    rest, opening = counted(), []
    for block in rest:
        opening.append(block)
        if length > whole_seconds * SAMPLE_RATE:
            found = speech.segments(itertools.chain(opening, rest))
            break
    else:
        samples = np.concatenate(opening)
        found = iter([] if length < MIN_SECONDS * SAMPLE_RATE or speech.is_silent(samples) else [(0, samples)])
    silent = True
    for first, samples in found:
        silent = False
        yield Passage(path, first / SAMPLE_RATE, (first + len(samples)) / SAMPLE_RATE, samples)
    if silent:
        yield Passage(path, 0.0, length / SAMPLE_RATE, None)
