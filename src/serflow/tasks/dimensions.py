"""A rated number for each dimension, such as arousal. Every clip's `labels` are the dimensions' names.

What other tasks call probabilities and answers are here both the predicted numbers.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from serflow.tasks.labels import TRUE, dimensions_of
from serflow.tasks.task import Figure, Task, Wording

if TYPE_CHECKING:
    from torch import Tensor

PREDICTED, MEAN = "predicted_", "mean_"
STRATA = 4


class Dimensions(Task):
    name, main, has_classes, fewest_emotions, usual_slope = "dimensions", "ccc", False, 1, None
    wording = Wording(
        {"ccc": "CCC", "pearson": "Pearson", "rmse": "RMSE", "mean_ccc": "mean's CCC", "mean_rmse": "mean's RMSE"},
        confusion_axes=("predicted", "rated"),
        confusion_columns={},
        reliability_axis="",
    )

    def truth(self, table: pd.DataFrame, emotions: Sequence[str]) -> np.ndarray:
        return table[[TRUE + name for name in emotions]].to_numpy(float)

    def strata(self, table: pd.DataFrame) -> pd.Series:
        ranks = table[TRUE + dimensions_of(table)[0]].rank(pct=True)
        return np.ceil(STRATA * ranks).astype("str")

    def complete(self, settings: Mapping[str, Any], truth: np.ndarray) -> dict[str, Any]:
        """A network learns standardised numbers, which calibration brings back to their scale."""
        return {**settings, "targets": {"mean": truth.mean(axis=0).tolist(), "std": _spread(truth).tolist()}}

    def loss(self, scores: Tensor, targets: Tensor, settings: Mapping[str, Any]) -> Tensor:
        import torch

        # Column by column, since a recorded CUDA graph cannot copy a list to the device.
        columns = zip(targets.T, settings["targets"]["mean"], settings["targets"]["std"], strict=True)
        return (scores - torch.stack([(own - mean) / std for own, mean, std in columns], dim=1)).square().mean(dim=1)

    def activate(self, scores: Tensor) -> Tensor:
        return scores

    def questions(self, truth: np.ndarray) -> np.ndarray:
        return ((truth - truth.mean(axis=0)) / _spread(truth)).T

    def joined(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        return np.column_stack(scores)

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.astype(float)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def fit_scaling(self, scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """To the ratings' mean and spread, which gives the highest CCC."""
        scale = np.where(np.ptp(scores, axis=0) > 0, truth.std(axis=0) / _spread(scores), 0)
        return scale, truth.mean(axis=0) - scale * scores.mean(axis=0)

    def decide(self, probabilities: np.ndarray, thresholds: Sequence[float] | None) -> np.ndarray:
        return probabilities

    def answer_columns(self, emotions: Sequence[str], probabilities: np.ndarray, answers: np.ndarray) -> dict[str, Any]:
        return {PREDICTED + name: values for name, values in zip(emotions, answers.T, strict=True)}

    def outcomes(self, predictions: pd.DataFrame) -> tuple[list[str], np.ndarray, np.ndarray]:
        names = [column.removeprefix(PREDICTED) for column in predictions if column.startswith(PREDICTED)]
        return names, self.truth(predictions, names), predictions[[PREDICTED + name for name in names]].to_numpy(float)

    def tally(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return np.hstack([np.ones_like(truth), truth, answers, truth**2, answers**2, truth * answers], dtype=float)

    def overall(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values.mean(axis=-1) for name, values in self.each(totals).items()}

    def each(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        """Lin's concordance, and Pearson's correlation, which counts as 0 where either side is constant."""
        count, *sums = np.split(totals, 6, axis=-1)
        rated, given, rated_squares, given_squares, products = (total / count for total in sums)
        tiny = 1e-12 * (rated_squares + given_squares) + 1e-300
        variances, covariance = (rated_squares - rated**2, given_squares - given**2), products - rated * given
        covariance = np.where(np.minimum(*variances) > tiny, covariance, 0)
        return {
            "ccc": 2 * covariance / np.maximum(variances[0] + variances[1] + (rated - given) ** 2, tiny),
            "pearson": covariance / np.sqrt(np.maximum(variances[0], tiny)) / np.sqrt(np.maximum(variances[1], tiny)),
            "rmse": np.sqrt((rated_squares + given_squares - 2 * products).clip(0)),
        }

    def by_emotion(self, truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]:
        for metric, values in self.each(self.tally(truth, answers).sum(axis=0)).items():
            yield from (Figure(metric, value, name) for name, value in zip(emotions, values, strict=True))

    def claims(self, truth: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return []

    def baseline_columns(self, training: pd.DataFrame, emotions: Sequence[str]) -> dict[str, Any]:
        means = self.truth(training, emotions).mean(axis=0)
        return {MEAN + name: mean for name, mean in zip(emotions, means, strict=True)}

    def baselines(self, predictions: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
        """Always answering the mean of the training set."""
        return {"mean": predictions[[MEAN + name for name in emotions]].to_numpy(float)}


def _spread(values: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
