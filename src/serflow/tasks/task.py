"""What a task provides. Arrays have the shape (clips, emotions). Planning uses tasks, so they import PyTorch late."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from serflow.tasks.labels import combinations, indicators

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")
Threshold = float | str | None


class Figure(NamedTuple):
    metric: str
    value: float
    emotion: str = ""
    """Empty for a figure over all emotions."""
    predicted: str = ""
    """The column of a confusion matrix."""
    note: str = ""


class Wording(NamedTuple):
    """How the report shows a task."""

    titles: dict[str, str]
    """The metrics of the main table, with their headings."""
    confusion_axes: tuple[str, str]
    confusion_columns: dict[str, str]
    """Empty if they are the emotions."""
    reliability_axis: str


class Task(ABC):
    name: ClassVar[str]
    main: ClassVar[str]
    """The metric that ranks models."""
    wording: ClassVar[Wording]
    has_classes: ClassVar[bool] = True
    """Whether it says which emotions a clip has, with their probabilities."""
    fewest_emotions: ClassVar[int] = 2
    usual_slope: ClassVar[float | None] = 0.15
    """From calibrated logits to the scale of the targets, if all corpora have the same scale."""
    loss_settings: ClassVar[tuple[str, ...]] = ()
    """The groups under `networks` that shape the loss of the fusion paper's models."""

    # Targets

    def relabel(self, table: pd.DataFrame) -> pd.DataFrame:
        """A corpus that was read for another task, with `labels` and `dropped` for this one."""
        return table

    def truth(self, table: pd.DataFrame, emotions: Sequence[str]) -> np.ndarray:
        return indicators(table["labels"], emotions)

    def soft_targets(self, table: pd.DataFrame, emotions: Sequence[str]) -> np.ndarray:
        """For the models that can learn from more than the truth."""
        return self.truth(table, emotions).astype(np.float32)

    def strata(self, table: pd.DataFrame) -> pd.Series:
        """What a stratified division spreads evenly."""
        return combinations(table["labels"])

    def weights(self, truth: np.ndarray) -> np.ndarray:
        """How much each clip counts towards the main metric."""
        return np.ones(len(truth))

    # Learning

    def complete(self, settings: Mapping[str, Any], truth: np.ndarray) -> dict[str, Any]:
        """A network's settings, with those of the loss that follow from the training examples."""
        return dict(settings)

    @abstractmethod
    def loss(self, scores: Tensor, targets: Tensor, settings: Mapping[str, Any]) -> Tensor:
        """Of each clip's logits, given the network's settings."""

    @abstractmethod
    def activate(self, scores: Tensor) -> Tensor:
        """From logits to probabilities."""

    def normalised(self, strengths: Array) -> Array:
        """From a number between 0 and 1 for each emotion to probabilities."""
        return strengths

    def questions(self, truth: np.ndarray) -> np.ndarray:
        """For estimators that give one answer: a row of right answers for each that is needed. Classes count from 0."""
        return truth.T.astype(int)

    def joined(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """Each emotion's score, from each question's scores of shape (clips, answers)."""
        return np.column_stack([one[:, 1] - one[:, 0] for one in scores])

    # Calibration and decisions

    @abstractmethod
    def logits(self, probabilities: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray: ...

    def relative(self, logits: np.ndarray) -> np.ndarray:
        """Without any part that makes no difference to the probabilities. It is linear."""
        return logits

    @abstractmethod
    def fit_scaling(self, scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each emotion's scale and bias that turn scores into the likeliest logits."""

    def threshold(self, asked: Threshold) -> Threshold:
        """The setting, if it means anything here."""
        return None

    def tune(self, probabilities: np.ndarray, truth: np.ndarray) -> list[float] | None:
        """Any thresholds that `decide` needs."""
        return None

    @abstractmethod
    def decide(self, probabilities: np.ndarray, thresholds: Sequence[float] | None) -> np.ndarray: ...

    def answer_columns(self, emotions: Sequence[str], probabilities: np.ndarray, answers: np.ndarray) -> dict[str, Any]:
        """`predicted` and `p_<emotion>`."""
        predicted = [list(itertools.compress(emotions, chosen)) for chosen in answers]
        names = (f"p_{emotion}" for emotion in emotions)
        return {"predicted": predicted, **dict(zip(names, probabilities.T, strict=True))}

    # Metrics

    def outcomes(self, predictions: pd.DataFrame) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The emotions, the truth and the answers."""
        emotions = [column.removeprefix("p_") for column in predictions if column.startswith("p_")]
        return emotions, self.truth(predictions, emotions), indicators(predictions["predicted"], emotions)

    @abstractmethod
    def tally(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """The counts of each clip that `overall` needs the sums of."""

    @abstractmethod
    def overall(self, totals: np.ndarray) -> dict[str, Any]:
        """Each metric, along the last axis."""

    def main_score(self, truth: np.ndarray, answers: np.ndarray) -> float:
        return float(self.overall(self.tally(truth, answers).sum(axis=0))[self.main])

    def each(self, totals: np.ndarray) -> dict[str, Any]:
        """As `overall`, the metrics that have an interval for each emotion."""
        return {}

    @abstractmethod
    def by_emotion(self, truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]: ...

    @abstractmethod
    def claims(self, truth: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """What calibration is judged on: probabilities, and whether what they speak of is so."""

    def mistakes(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return np.asarray(truth) != answers

    def baseline_columns(self, training: pd.DataFrame, emotions: Sequence[str]) -> dict[str, Any]:
        """What `baselines` needs to know of the training set, as columns of the predictions."""
        return {}

    @abstractmethod
    def baselines(self, predictions: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
        """The answers of models that do not listen."""
