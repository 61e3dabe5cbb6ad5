"""What every kind of estimator provides. Planning uses estimators, so they import their libraries when they fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from serflow.common.errors import SerflowError
from serflow.common.partition import partition
from serflow.common.specs import Spec, Unkeyed
from serflow.corpora.sentences import sentence_groups
from serflow.corpora.units import copies_of
from serflow.estimators.names import Listed
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import ModelSettings
from serflow.features.featurizer import Featurizer, Pretrained
from serflow.features.settings import WindowSettings
from serflow.tasks.task import Task, Threshold

if TYPE_CHECKING:
    from serflow.estimators.examples import Examples

Part = Literal["train", "validation", "both"]
Choice = dict[str, Any]
"""Values of the settings that a search tries."""
INNER_FOLDS = 5


class Clips(NamedTuple):
    table: pd.DataFrame
    groups: pd.Series
    """What any further division of them must keep whole."""
    examples: Examples


def inner_folds(groups: pd.Series, truth: np.ndarray, seed: int, most: int = INNER_FOLDS) -> list[np.ndarray]:
    """The rows that are held out in turn, for cross-validation within a training set."""
    count = min(most, groups.nunique())
    strata = pd.Series(np.unique(truth > truth.mean(axis=0), axis=0, return_inverse=True)[1].ravel())
    fold_of = partition(groups, strata, [1 / count] * count, seed)
    return [np.flatnonzero(fold_of == fold) for fold in range(count)]


@dataclass(frozen=True)
class TrainingSet:
    """All that an estimator may learn from. The test set is not in it."""

    task: Task
    emotions: list[str]
    read: Callable[[Part], Clips]
    seed: int
    device: str
    final: bool = False
    """Whether the model is to end up trained on the validation clips too."""
    new_sentences: bool = False
    """Whether the model will meet only sentences that are not in it."""

    def groups_for(self, estimator: Estimator, clips: Clips) -> pd.Series:
        """What its inner folds keep whole."""
        groups = clips.groups
        # A model of the words must be judged on new sentences if it will meet those.
        if self.new_sentences and all(feature.transcription for feature in estimator.features.values()):
            groups = sentences if (sentences := sentence_groups(clips.table)).nunique() > 1 else groups
        # An emotion of one group alone is not learnt while it is held out. Training can do without a few such emotions.
        copies, present = copies_of(clips.table), clips.examples.truth.T != 0
        confined = np.mean([groups[own].nunique() == 1 < copies[own].nunique() for own in present])
        return copies if confined > (0 if estimator.past else 0.5) else groups


class Scorer(Protocol):
    """What an estimator has learnt."""

    @property
    def spec(self) -> ModelSpec: ...

    def probabilities(self, examples: Examples) -> np.ndarray:
        """Before calibration, of shape (examples, emotions)."""

    def save(self, folder: Path) -> None:
        """As the file `WEIGHTS`, with a `ModelSpec` as its metadata."""


class Learnt(NamedTuple):
    scorer: Scorer
    summary: dict[str, Any]
    probabilities: np.ndarray
    """For clips of the training set, from a model that was not trained on them."""
    truth: np.ndarray
    clips: pd.Series
    """Their names."""


class Past(Spec):
    """What a model that is trained already brings to an experiment."""

    folder: Unkeyed[Path]
    identity: str
    emotions: list[str]
    trim_db: float | None
    corpus: str
    condition: str
    synthetic: bool
    hears: bool
    """Whether it needs more than the words."""


class Estimator(Spec, ABC):
    """A model's features and settings. It holds none of another model's, so that those do not retrain it."""

    kind: str
    """Its name in `ESTIMATORS`."""
    name: str
    features: dict[str, Featurizer]
    encoders: dict[str, Pretrained] = {}  # noqa: RUF012
    """A pooled feature is named as its encoder is."""
    windows: WindowSettings | None = None
    past: Past | None = None

    learns: ClassVar[bool] = True
    """Unless it is used as it was saved."""
    quick: ClassVar[bool] = False
    """Whether a fold takes about as long as starting a process."""
    gains_from_gpu: ClassVar[bool] = True
    trained_on: ClassVar[Part] = "train"
    explainable: ClassVar[bool] = False
    fine_tunes: ClassVar[bool] = False
    usual_threshold: ClassVar[Threshold] = "tuned"

    @classmethod
    @abstractmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        """Whether this entry under `models` is of its kind."""

    @classmethod
    def past_of(cls, model: Any) -> Past | None:
        """Asked before the corpus is read, which must fit it."""
        return None

    @classmethod
    @abstractmethod
    def of(cls, model: Any, settings: ModelSettings, task: Task) -> Self:
        """For an entry that it claims."""

    @abstractmethod
    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        """`folder` is for its history, and for what lets it go on after an interruption."""

    @classmethod
    def load(cls, folder: Path, encoders: Mapping[str, Path], device: str) -> Scorer:
        """What its scorer has saved, which by default is a network. The folder may come from anyone."""
        from serflow.estimators.networks.recogniser import Recogniser

        return Recogniser.load(folder, encoders, device)

    def reopen(self, folder: Path, device: str) -> Scorer:
        """What this very estimator has learnt."""
        return self.load(folder, self.encoder_folders, device)

    def narrowed(self, scorer: Scorer) -> Self:
        """With no more features and layers than what it has learnt needs."""
        return self

    def columns_used(self, scorer: Scorer, examples: Examples) -> dict[str, int]:
        """How many of each feature set's first columns are left once it is `narrowed`."""
        return examples.columns

    def check_saving(self) -> None:
        """Raises if it could not become a saved model. Asked before training, and only if it is to be saved."""
        if any(feature.feature_set.input == "row" for feature in self.features.values()):
            raise SerflowError(
                f"{self.name} can be evaluated but not saved: serflow could not compute your features for a new "
                "recording. Evaluate it without final_model."
            )

    @property
    def code(self) -> list[str]:
        """What it loads by name, apart from its own class."""
        return []

    @property
    def threads(self) -> int:
        return 1

    @property
    def params(self) -> dict[str, Any]:
        """Its settings, as MLflow shows them."""
        return {}

    @property
    def searchable(self) -> list[str]:
        """The keys of `SearchSettings` that it has."""
        return []

    def with_choice(self, choice: Choice) -> Self:
        return self

    def denoised(self, settings: ModelSettings) -> Self:
        change = {"denoising": settings.features.denoising.model_dump()}
        features = {name: one.model_copy(update=change) if one.hears else one for name, one in self.features.items()}
        return self.model_copy(update={"name": f"{self.name} denoised", "features": features})

    @property
    def window_steps(self) -> dict[str, tuple[int, int]]:
        return {name: one.window_steps(self.windows) for name, one in self.features.items()} if self.windows else {}

    @property
    def encoder_folders(self) -> dict[str, Path]:
        return {name: encoder.folder for name, encoder in self.encoders.items()}
