"""From probabilities to emotions."""

import numpy as np

CANDIDATE_THRESHOLDS = np.arange(1, 100) / 100


def most_probable(probabilities: np.ndarray) -> np.ndarray:
    return np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)]


def decide(probabilities: np.ndarray, thresholds: float | np.ndarray | None) -> np.ndarray:
    """Every emotion above its threshold, which may be none; without thresholds, the most probable one."""
    return most_probable(probabilities) if thresholds is None else probabilities.astype(np.float64) > thresholds


def tune_thresholds(probabilities: np.ndarray, truth: np.ndarray, default: float) -> np.ndarray:
    """For each emotion, the threshold with the best F1 on these (validation) clips; ties go towards `default`."""
    candidates = np.array(sorted({default, *CANDIDATE_THRESHOLDS}, key=lambda threshold: abs(threshold - default)))
    scores = []
    for threshold in candidates:
        answers = decide(probabilities, threshold)
        scores.append((truth & answers).sum(axis=0) / np.maximum(truth.sum(axis=0) + answers.sum(axis=0), 1))
    return candidates[np.argmax(scores, axis=0)]
