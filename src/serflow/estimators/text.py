"""The model `text`: ridge regression on the TF-IDF of a transcript's runs of up to four characters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import safetensors.numpy

from serflow.common.array_files import write_arrays
from serflow.corpora.sentences import TEXT
from serflow.estimators.estimator import Estimator, Learnt, Part, TrainingSet, inner_folds
from serflow.estimators.examples import Examples
from serflow.estimators.names import Listed
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.run_files import WEIGHTS
from serflow.estimators.settings import ModelSettings
from serflow.features.featurizer import Featurizer
from serflow.features.text import text_in
from serflow.tasks import task_named
from serflow.tasks.task import Task

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PENALTY, INNER_FOLDS = 3, 3


class TextModel(Estimator):
    quick: ClassVar[bool] = True
    gains_from_gpu: ClassVar[bool] = False
    trained_on: ClassVar[Part] = "both"

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return model == TEXT

    @classmethod
    def of(cls, model: str, settings: ModelSettings, task: Task) -> Self:
        return cls(kind=TEXT, name=model, features={TEXT: Featurizer.named(TEXT, settings.features, settings.windows)})

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        from serflow.estimators.training.ridge import example_weights

        clips = training_set.read("both")
        examples, counts = clips.examples, _counts(clips.examples)
        spec = ModelSpec(TEXT, {}, {TEXT: 1}, training_set.emotions, training_set.task.name)
        weights, scores = example_weights(training_set.task, examples.truth), np.empty(examples.truth.shape)
        for held in inner_folds(training_set.groups_for(self, clips), examples.truth, training_set.seed, INNER_FOLDS):
            rest = np.setdiff1d(np.arange(len(examples)), held)
            scores[held] = _Model.fit(spec, counts[rest], examples.shares[rest], weights[rest]).scores(counts[held])
        scale, bias = training_set.task.fit_scaling(scores, examples.truth)
        model = _Model.fit(spec, counts, examples.shares, weights)
        model = replace(
            model, coefficients=(model.coefficients * scale).astype(np.float32), bias=model.bias * scale + bias
        )
        summary = {"train_examples": len(examples), "validation_examples": len(examples), "inputs": len(model.ngrams)}
        return Learnt(
            model, summary, training_set.task.probabilities(scores * scale + bias), examples.truth, clips.table["clip"]
        )

    @classmethod
    def load(cls, folder: Path, encoders: Mapping[str, Path], device: str) -> _Model:
        from serflow.estimators.ngrams import BITS

        spec, arrays = ModelSpec.read(folder / WEIGHTS), safetensors.numpy.load_file(folder / WEIGHTS)
        count, emotions = len(arrays["ngrams"]), len(spec.emotions)
        shapes = {"ngrams": (count,), "rarity": (count,), "coefficients": (count, emotions), "bias": (emotions,)}
        if ((arrays["ngrams"] < 0) | (arrays["ngrams"] >= 2**BITS)).any():
            raise ValueError("it has n-grams that there cannot be")
        return _Model(spec, **{name: arrays[name].reshape(shape) for name, shape in shapes.items()})


@dataclass(frozen=True)
class _Model:
    spec: ModelSpec
    ngrams: np.ndarray
    rarity: np.ndarray
    """Their inverse document frequencies."""
    coefficients: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, spec: ModelSpec, counts: csr_array, targets: np.ndarray, weights: np.ndarray) -> _Model:
        from sklearn.linear_model import Ridge

        texts = np.bincount(counts.indices)
        ngrams = np.flatnonzero(texts >= min(2, int(texts.max())))
        rarity = (np.log((1 + len(targets)) / (1 + texts[ngrams])) + 1).astype(np.float32)
        ridge: Any = Ridge(PENALTY, solver="sparse_cg", tol=0.01).fit(_tf_idf(counts, ngrams, rarity), targets, weights)
        return cls(spec, ngrams, rarity, ridge.coef_.reshape(-1, len(ngrams)).T, np.ravel(ridge.intercept_))

    def scores(self, counts: csr_array) -> np.ndarray:
        return _tf_idf(counts, self.ngrams, self.rarity) @ self.coefficients + self.bias

    def probabilities(self, examples: Examples) -> np.ndarray:
        return task_named(self.spec.task).probabilities(self.scores(_counts(examples)).astype(float))

    def save(self, folder: Path) -> None:
        arrays = {name: values for name, values in vars(self).items() if name != "spec"}
        write_arrays(folder / WEIGHTS, arrays, self.spec.metadata)


def _counts(examples: Examples) -> csr_array:
    from serflow.estimators.ngrams import count_ngrams

    values, lengths = examples.array(TEXT, np.arange(len(examples)))
    return count_ngrams(list(map(text_in, np.split(values, lengths.cumsum()[:-1]))))


def _tf_idf(counts: csr_array, ngrams: np.ndarray, rarity: np.ndarray) -> csr_array:
    rows = counts[:, ngrams]
    rows.data = (1 + np.log(rows.data)) * rarity[rows.indices]
    rows.data /= np.sqrt((rows * rows).sum(axis=1)).repeat(np.diff(rows.indptr))
    return rows
