"""Where in a recording there is something to listen to.

Speech at -10 dB SNR can be as steady as the noise alone, so loud sound is never taken for silence.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from serflow import spectra
from serflow.audio import Floats
from serflow.settings.features import SpectrumSettings

BANDS = SpectrumSettings(n_mels=16)
HOP = BANDS.hop_length
INAUDIBLE_DB, FAINT_DB, LOUD_DB = -80, -50, -40
"""Relative to full scale."""
UNSTEADY_DB, AUDIBLE_DB, CLEAR_DB = 5, 9, 20
"""A band's rise over its own floor. White noise stays below the first."""
# In frames of 10 ms.
SMOOTHING, NEARBY, MIN_PAUSE, MIN_SEGMENT, MAX_SEGMENT, CONTEXT = 15, 301, 20, 35, 1000, 3000


def is_silent(samples: Floats) -> bool:
    """Inaudible, or quiet and steady, as an empty room is."""
    return not _sounding(*_measure(samples)).any()


def segments(blocks: Iterable[Floats]) -> Iterator[tuple[int, Floats]]:
    """The first sample and the sound of each stretch between pauses. Only half a minute is held at a time."""
    held, offset = np.zeros(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= CONTEXT * HOP:
            # What starts later may go on beyond the part that is looked at.
            done = (CONTEXT - MAX_SEGMENT - MIN_PAUSE - SMOOTHING) * HOP
            spans = list(_spans(held[: CONTEXT * HOP]))
            finished = [(first, end) for first, end in spans if first < done]
            yield from ((offset + first, held[first:end]) for first, end in finished)
            done = max([done, *(end for _, end in finished)])
            held, offset = held[done:], offset + done
    yield from ((offset + first, held[first:end]) for first, end in _spans(held))


def _spans(samples: Floats) -> Iterator[tuple[int, int]]:
    if len(samples) < MIN_SEGMENT * HOP:
        return
    level, rise = _measure(samples)
    frames = np.flatnonzero(_sounding(level, rise))
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > MIN_PAUSE) + 1) if len(frames) else ():
        first, last = int(run[0]), int(run[-1]) + 1
        while last - first >= MIN_SEGMENT:
            end = last
            if last - first > MAX_SEGMENT:
                earliest, latest = first + MAX_SEGMENT // 3, min(first + MAX_SEGMENT, last - MAX_SEGMENT // 5)
                end = earliest + int(level[earliest:latest].argmin())
            if not is_silent(samples[first * HOP : end * HOP]):
                yield first * HOP, min(end * HOP, len(samples))
            first = end


def _sounding(level: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """The frames that stand out, and those in which speech may be drowned, unless clear speech nearby shows a pause."""
    nearby = _around(rise, NEARBY).max(axis=1)
    drowned = (level > LOUD_DB) | (level > FAINT_DB) & (nearby > UNSTEADY_DB)
    return (rise > AUDIBLE_DB) & (level > INAUDIBLE_DB) | drowned & (nearby < CLEAR_DB)


def _around(values: np.ndarray, frames: int) -> np.ndarray:
    """Each frame's neighbours, along a new last axis."""
    return sliding_window_view(values[np.pad(np.arange(len(values)), frames // 2, "symmetric")], frames, axis=0)


def _measure(samples: Floats) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, its level and the most that any band rises above that band's floor, in dB."""
    frames = spectra.centred_frames(samples - samples.mean(), BANDS.frame_length, HOP)
    filters = spectra.mel_filters(BANDS.n_fft, BANDS.n_mels, "htk").T.copy()
    # Not `@`, whose BLAS threads go on spinning and halve the speed of the model that runs next.
    bands = np.einsum("fk,bk->fb", spectra.power_spectrum(frames, BANDS.n_fft), filters)
    powers = np.column_stack([np.square(frames).mean(axis=1), bands])
    levels = 10 * np.log10(_around(powers, SMOOTHING).mean(axis=2) + 1e-20)
    return levels[:, 0], (levels[:, 1:] - np.quantile(levels[:, 1:], 0.1, axis=0)).max(axis=1)
