"""Figures for one emotion per clip. They follow scikit-learn's definitions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from serflow.metrics import Figure

MAIN = "uar"


def tally(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """From 0/1 matrices of shape (clips, emotions), the counts of each clip that `overall` needs the sums of."""
    return np.hstack([truth & answers, truth, answers])


def overall(totals: np.ndarray) -> dict[str, np.ndarray]:
    """Along the last axis. UAR leaves out the emotions that are not in the truth."""
    hits, support, given = np.split(totals, 3, axis=-1)
    return {
        "accuracy": hits.sum(axis=-1) / support.sum(axis=-1),
        "uar": np.mean(hits / np.maximum(support, 1), axis=-1, where=support > 0),
        "macro_f1": np.mean(2 * hits / np.maximum(support + given, 1), axis=-1, where=support + given > 0),
    }


def claims(truth: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """What calibration is judged on: the probability of each clip's answer, and whether that is right."""
    return [(probabilities.max(axis=1), truth[np.arange(len(truth)), probabilities.argmax(axis=1)])]


def by_emotion(truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]:
    confusion = truth.T.astype(float) @ answers
    for row, emotion in enumerate(emotions):
        hits, support, given = confusion[row, row], confusion[row].sum(), confusion[:, row].sum()
        yield Figure("support", support, emotion)
        if support:
            yield Figure("recall", hits / support, emotion)
            yield Figure("precision", hits / given if given else 0, emotion)
            yield Figure("f1", 2 * hits / (support + given), emotion)
        for column, predicted in enumerate(emotions):
            yield Figure("confusion", confusion[row, column], emotion, predicted)


def baselines(rows: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
    """Always answering the commonest emotion of the training side."""
    return {"majority": rows["majority"].to_numpy()[:, None] == np.array(emotions, dtype=object)}
