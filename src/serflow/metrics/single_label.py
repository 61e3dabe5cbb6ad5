"""Figures for one emotion per clip. They follow scikit-learn's definitions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from serflow.metrics import Figure

MAIN = "uar"


def overall(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    """From 0/1 matrices of shape (clips, emotions). UAR leaves out the emotions that are not in the truth."""
    hits, support, given = (truth & answers).sum(axis=0), truth.sum(axis=0), answers.sum(axis=0)
    met = support + given > 0
    return {
        "accuracy": hits.sum() / len(truth),
        "uar": np.mean(hits[support > 0] / support[support > 0]),
        "macro_f1": np.mean(2 * hits[met] / (support + given)[met]),
    }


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
