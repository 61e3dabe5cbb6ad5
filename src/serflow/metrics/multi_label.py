"""Figures for any number of emotions per clip: the fusion paper's, per emotion and averaged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from serflow.metrics import Figure

MAIN = "macro_f1"


def tally(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """From 0/1 matrices of shape (clips, emotions), the counts of each clip that `overall` needs the sums of."""
    exact = (truth == answers).all(axis=1)
    return np.column_stack([truth & answers, truth, answers, exact, np.ones_like(exact)])


def overall(totals: np.ndarray) -> dict[str, np.ndarray]:
    """Along the last axis. A ratio of nothing counts as 0."""
    means = {name: values.mean(axis=-1) for name, values in _scores(totals).items()}
    accuracy = {"binary_accuracy": means.pop("binary_accuracy"), "exact_match": totals[..., -2] / totals[..., -1]}
    return {f"macro_{name}": value for name, value in means.items()} | accuracy


def claims(truth: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """What calibration is judged on: for each emotion, its probabilities and whether it is there."""
    return list(zip(probabilities.T, truth.T, strict=True))


def by_emotion(truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]:
    cells = {"tp": truth & answers, "fn": truth & ~answers, "fp": ~truth & answers, "tn": ~truth & ~answers}
    scores = {"support": truth.sum(axis=0), **_scores(tally(truth, answers).sum(axis=0))}
    for index, emotion in enumerate(emotions):
        yield from (Figure(name, values[index], emotion) for name, values in scores.items())
        yield from (Figure("confusion", cell[:, index].sum(), emotion, name) for name, cell in cells.items())


def baselines(rows: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
    yes = np.ones((len(rows), len(emotions)), bool)
    return {"always_no": ~yes, "always_yes": yes}


def _scores(totals: np.ndarray) -> dict[str, np.ndarray]:
    hits, support, given = np.split(totals[..., :-2], 3, axis=-1)
    return {
        "binary_accuracy": 1 - (support + given - 2 * hits) / totals[..., -1:],
        "precision": hits / np.maximum(given, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(support + given, 1),
    }
