"""Making probabilities mean what they say: a temperature for one label, Platt scaling for several."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

TINY = 1e-7
SCALES = (0.02, 100)
"""Always positive, so that calibration changes no ranking and no answer."""


@dataclass(frozen=True)
class Calibration:
    scale: list[float]
    bias: list[float]
    multilabel: bool

    @classmethod
    def fit(cls, probabilities: np.ndarray, truth: np.ndarray, *, multilabel: bool) -> "Calibration":
        """To a model's probabilities for clips that it was not trained on."""
        scale, bias = fit_logistic(_logits(probabilities, multilabel), truth, multilabel=multilabel)
        return cls(scale.tolist(), bias.tolist(), multilabel)

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        logits = _logits(probabilities, self.multilabel) * self.scale + self.bias
        return special.expit(logits) if self.multilabel else special.softmax(logits, axis=1)


def fit_logistic(scores: np.ndarray, truth: np.ndarray, *, multilabel: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each emotion's scale and bias that turn scores into the likeliest logits. One label has one scale, and no bias.

    Targets stop short of 0 and 1 as Platt's do, so that a small set without mistakes does not give certainty.
    """
    count, emotions = truth.shape
    scores = scores.astype(np.float64)
    if not multilabel:
        aimed = ((truth * count + 1 / emotions) / (count + 1) * scores).sum(axis=1).mean()
        scale = _root(
            lambda scale: (special.softmax(scale * scores, axis=1) * scores).sum(axis=1).mean() - aimed, *SCALES
        )
        return np.full(emotions, scale), np.zeros(emotions)
    scale, bias = np.array([_platt(column, present) for column, present in zip(scores.T, truth.T, strict=True)]).T
    return scale, bias


def _platt(scores: np.ndarray, present: np.ndarray) -> tuple[float, float]:
    aimed = np.where(present, 1 - 1 / (present.sum() + 2), 1 / ((~present).sum() + 2))

    def bias_for(scale: float) -> float:
        reach = scale * np.abs(scores).max() + 20
        return _root(lambda bias: (special.expit(scale * scores + bias) - aimed).mean(), -reach, reach)

    scale = _root(lambda scale: (special.expit(scale * scores + bias_for(scale)) - aimed) @ scores, *SCALES)
    return scale, bias_for(scale)


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where a rising function crosses 0, or the nearer bound."""
    from scipy.optimize import brentq  # Predicting needs none of it.

    return low if rising(low) >= 0 else high if rising(high) <= 0 else brentq(rising, low, high, xtol=1e-8)


def _logits(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    exact = probabilities.astype(np.float64)
    return special.logit(exact.clip(TINY, 1 - TINY)) if multilabel else np.log(exact.clip(TINY**4))
