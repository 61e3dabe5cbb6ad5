"""Figures for any number of emotions per clip: the fusion paper's, per emotion and averaged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from serflow.metrics import Figure

MAIN = "macro_f1"


def overall(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    """From 0/1 matrices of shape (clips, emotions). A ratio of nothing counts as 0."""
    means = {name: values.mean() for name, values in _scores(truth, answers).items()}
    accuracy = {"binary_accuracy": means.pop("binary_accuracy"), "exact_match": (truth == answers).all(axis=1).mean()}
    return {f"macro_{name}": value for name, value in means.items()} | accuracy


def by_emotion(truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]:
    cells = {"tp": truth & answers, "fn": truth & ~answers, "fp": ~truth & answers, "tn": ~truth & ~answers}
    scores = {"support": truth.sum(axis=0), **_scores(truth, answers)}
    for index, emotion in enumerate(emotions):
        yield from (Figure(name, values[index], emotion) for name, values in scores.items())
        yield from (Figure("confusion", cell[:, index].sum(), emotion, name) for name, cell in cells.items())


def baselines(rows: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
    yes = np.ones((len(rows), len(emotions)), bool)
    return {"always_no": ~yes, "always_yes": yes}


def _scores(truth: np.ndarray, answers: np.ndarray) -> dict[str, np.ndarray]:
    hits, support, given = (truth & answers).sum(axis=0), truth.sum(axis=0), answers.sum(axis=0)
    return {
        "binary_accuracy": (truth == answers).mean(axis=0),
        "precision": hits / np.maximum(given, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(support + given, 1),
    }
