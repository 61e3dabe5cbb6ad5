"""From a network's probabilities to calibrated ones, and to emotions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from serflow.training.calibration import Calibration

CANDIDATE_THRESHOLDS = sorted(np.arange(1, 100) / 100, key=lambda threshold: abs(threshold - 0.5))


@dataclass(frozen=True)
class Decider:
    """Thresholds are for calibrated probabilities. Without any, the most probable emotion is the answer."""

    emotions: list[str]
    calibration: Calibration
    columns: list[int]
    """Where each emotion is among the network's."""
    tuned: list[float] | None
    thresholds: list[float] | None

    @classmethod
    def fit(cls, raw: np.ndarray, truth: np.ndarray, emotions: list[str], *, multilabel: bool) -> Self:
        """To a network's probabilities for clips that it was not trained on."""
        calibration = Calibration.fit(raw, truth, multilabel=multilabel)
        tuned = tune_thresholds(calibration(raw), truth).tolist() if multilabel else None
        return cls(emotions, calibration, list(range(len(emotions))), tuned, tuned)

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "calibration": Calibration(**stored["calibration"])})

    def with_threshold(self, threshold: float | str | None) -> Self:
        """A number is for the network's own output, as in the fusion paper, and is calibrated along with it.

        Anything else keeps the thresholds that it has.
        """
        if not isinstance(threshold, float):
            return self
        return replace(self, thresholds=self.calibration(np.full((1, len(self.emotions)), threshold))[0].tolist())

    def for_corpus(self, emotions: list[str], *, multilabel: bool) -> Self:
        """Answers with these of its emotions only, and with exactly one if the corpus has one label."""
        columns = [self.emotions.index(emotion) for emotion in emotions]
        tuned, thresholds = (
            [values[column] for column in columns] if values and multilabel else None
            for values in (self.tuned, self.thresholds)
        )
        return replace(self, emotions=emotions, columns=columns, tuned=tuned, thresholds=thresholds)

    def probabilities(self, raw: np.ndarray) -> np.ndarray:
        chosen = self.calibration(raw)[:, self.columns]
        return chosen if self.thresholds else chosen / chosen.sum(axis=1, keepdims=True)


def decide(probabilities: np.ndarray, thresholds: float | Sequence[float] | None) -> np.ndarray:
    """Every emotion above its threshold, which may be none; without thresholds, the most probable one."""
    if thresholds is None:
        return np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)]
    return probabilities.astype(np.float64) > np.asarray(thresholds)


def tune_thresholds(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each emotion, the threshold with the best F1 on these (validation) clips; ties go towards one half."""
    scores = []
    for threshold in CANDIDATE_THRESHOLDS:
        answers = decide(probabilities, threshold)
        scores.append((truth & answers).sum(axis=0) / np.maximum(truth.sum(axis=0) + answers.sum(axis=0), 1))
    return np.array(CANDIDATE_THRESHOLDS)[np.argmax(scores, axis=0)]
