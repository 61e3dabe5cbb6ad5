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
INAUDIBLE_DB, LOUD_DB = -80, -40
"""Relative to full scale."""
AUDIBLE_RISE_DB, CLEAR_RISE_DB = 9, 20
"""Of a band over its own floor."""
# In frames of 10 ms.
SMOOTHING, MIN_PAUSE, MIN_SEGMENT, MAX_SEGMENT, CONTEXT = 15, 20, 35, 1000, 3000


def is_silent(samples: Floats) -> bool:
    """Inaudible, or quiet and steady, as an empty room is."""
    if samples.std() > 10 ** (LOUD_DB / 20):
        return False
    level, rise = _measure(samples)
    return not (rise[level > INAUDIBLE_DB] > AUDIBLE_RISE_DB).any()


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
    sounding = (rise > AUDIBLE_RISE_DB) & (level > INAUDIBLE_DB)
    if rise.max() < CLEAR_RISE_DB:
        sounding |= level > LOUD_DB
    frames = np.flatnonzero(sounding)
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


def _measure(samples: Floats) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, its level and the most that any band rises above that band's floor, in dB."""
    frames = spectra.centred_frames(samples - samples.mean(), BANDS.frame_length, HOP)
    bands = spectra.power_spectrum(frames, BANDS.n_fft) @ spectra.mel_filters(BANDS.n_fft, BANDS.n_mels, "htk")
    powers = np.column_stack([np.square(frames).mean(axis=1), bands])
    padded = np.pad(powers, ((SMOOTHING // 2, SMOOTHING // 2), (0, 0)), "symmetric")
    smooth = sliding_window_view(padded, SMOOTHING, axis=0).mean(axis=2)
    levels = 10 * np.log10(smooth + 1e-20)
    return levels[:, 0], (levels[:, 1:] - np.quantile(levels[:, 1:], 0.1, axis=0)).max(axis=1)
