"""Windows of one length on a fixed grid, for the models that cannot take a whole clip.

A selection of windows is a table of `row` (the clip's position in its table) and `position` on the grid.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from serflow.audio import SAMPLE_RATE, Floats
from serflow.features.settings import WindowSettings
from serflow.tasks.labels import combinations

NO_SHIFT = 0


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def count_windows(n_samples: np.ndarray | int, *, seconds: float, step: float) -> np.ndarray:
    """How many windows of the grid a clip has. One that is too short has one, which is padded."""
    return np.maximum(n_samples - to_samples(seconds), 0) // to_samples(step) + 1


def padded(samples: Floats, seconds: float, padding: str) -> Floats:
    missing = max(0, to_samples(seconds) - len(samples))
    return np.pad(samples, (0, missing), "wrap") if padding == "repeat" else np.pad(samples, (0, missing))


def regular_windows(clips: pd.DataFrame, settings: WindowSettings) -> pd.DataFrame:
    """A window every `scoring_step`, whatever the label."""
    return _every(_counts(clips, settings), np.full(len(clips), round(settings.scoring_step / settings.step)))


def balancing_shifts(training: pd.DataFrame, settings: WindowSettings) -> dict[str, int]:
    """For each combination of labels, the shift in grid steps that brings its windows nearest to the target.

    The target is `per_label`, or else the number of clips of the commonest combination, which is not shifted.
    """
    labels, counts = combinations(training["labels"]).to_numpy(), _counts(training, settings)
    target = settings.per_label or pd.Series(labels).value_counts().max()
    shifts = {}
    for label in np.unique(labels):
        own = counts[labels == label]
        totals = {NO_SHIFT: len(own)} | {shift: _taken(own, shift).sum() for shift in range(own.max() - 1, 0, -1)}
        shifts[str(label)] = min(totals, key=lambda shift: abs(totals[shift] - target))
    return shifts


def shifted_windows(clips: pd.DataFrame, shifts: Mapping[str, int], settings: WindowSettings) -> pd.DataFrame:
    """Each clip's windows at its labels' shift. On a test set, the selection gives the answers away."""
    own_shifts = combinations(clips["labels"]).map(shifts).fillna(NO_SHIFT).to_numpy(np.int64)
    return _every(_counts(clips, settings), own_shifts)


def training_windows(training: pd.DataFrame, settings: WindowSettings, seed: int) -> pd.DataFrame:
    if not settings.balance:
        return regular_windows(training, settings)
    windows = shifted_windows(training, balancing_shifts(training, settings), settings)
    if settings.per_label:
        windows = windows.iloc[np.random.default_rng(seed).permutation(len(windows))]
        labels = combinations(training["labels"]).to_numpy()[windows["row"]]
        windows = windows.groupby(labels).head(settings.per_label).sort_index()
    return windows.reset_index(drop=True)


def _counts(clips: pd.DataFrame, settings: WindowSettings) -> np.ndarray:
    return count_windows(clips["n_samples"].to_numpy(np.int64), seconds=settings.seconds, step=settings.step)


def _taken(counts: np.ndarray, shifts: np.ndarray | int) -> np.ndarray:
    return np.where(shifts == NO_SHIFT, 1, (counts - 1) // np.maximum(shifts, 1) + 1)


def _every(counts: np.ndarray, shifts: np.ndarray) -> pd.DataFrame:
    taken = _taken(counts, shifts)
    row = np.repeat(np.arange(len(counts)), taken)
    return pd.DataFrame({"row": row, "position": (np.arange(len(row)) - (np.cumsum(taken) - taken)[row]) * shifts[row]})
