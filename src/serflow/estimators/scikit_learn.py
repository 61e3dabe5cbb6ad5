"""Any scikit-learn classifier or regressor, on one imputed and standardised row per clip."""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import safetensors.numpy

from serflow.common.array_files import write_arrays
from serflow.common.errors import SerflowError
from serflow.estimators.estimator import Estimator, Learnt, Part, TrainingSet, inner_folds
from serflow.estimators.names import BASELINES, Listed, OwnModel, own_features
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.own_code import OwnCode
from serflow.estimators.run_files import WEIGHTS
from serflow.estimators.settings import ModelSettings
from serflow.tasks import task_named
from serflow.tasks.task import Task

if TYPE_CHECKING:
    from serflow.estimators.examples import Examples

FLOOR = 0.01
"""Added to a classifier's own probabilities, since a single 0 would decide the calibration."""
TRUSTED = [
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
]
"""Beside those that skops trusts. Trees are left out, since compiled code follows their indices unchecked."""


class ScikitLearn(Estimator):
    """It is calibrated by cross-validation within the whole training set."""

    make: OwnCode

    quick: ClassVar[bool] = True
    gains_from_gpu: ClassVar[bool] = False
    trained_on: ClassVar[Part] = "both"

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return isinstance(model, OwnModel)

    @classmethod
    def of(cls, model: OwnModel, settings: ModelSettings, task: Task) -> Self:
        usual = model.estimator == BASELINES + "classifier" and not task.has_classes
        make = OwnCode.named(BASELINES + "regressor" if usual else model.estimator)
        features, encoders = own_features(model, settings)
        return cls(kind="scikit-learn", name=model.name, features=features, encoders=encoders, make=make)

    @property
    def params(self) -> dict[str, Any]:
        return self.make.params(self.features)

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        clips, _, examples = read = training_set.read("both")
        groups = training_set.groups_for(self, read)
        stepped = [name for name, feature in self.features.items() if feature.feature_set.layout != "clip"]
        settings = {"stepped": stepped, "seed": training_set.seed % 2**31}
        spec = ModelSpec(self.kind, settings, examples.columns, training_set.emotions, training_set.task.name)
        rows, truth = _rows(spec, examples), examples.truth
        scores = np.empty(truth.shape)
        with self.make.blamed():
            for held in inner_folds(groups, truth, training_set.seed):
                scores[held] = self._trained(spec, np.delete(rows, held, 0), np.delete(truth, held, 0)).scores(
                    rows[held]
                )
            model = self._trained(spec, rows, truth)
        if training_set.final:
            self._require_safe(model.classifiers)
        # Decision functions come in any unit.
        spread = scores.std() or 1
        scale, bias = training_set.task.fit_scaling(scores / spread, truth)
        model.arrays |= {"scale": scale / spread, "bias": bias}
        summary = {"train_examples": len(rows), "validation_examples": len(rows), "inputs": rows.shape[1]}
        return Learnt(model, summary, model.from_scores(scores), truth, clips["clip"])

    def check_saving(self) -> None:
        """Some types appear only in fitting, so it is tried on made-up rows: few, or more if it needs them."""
        super().check_saving()
        with self.make.blamed(), warnings.catch_warnings(action="ignore"):
            tried = self._new(0)
            for size in (64, 1024):
                answers = np.arange(size) % 2
                rows = np.random.default_rng(0).normal(answers, 0.1, (size, size)).T
                with suppress(ValueError, IndexError):
                    tried = self._fitted(rows, answers, 0)
                    break
        self._require_safe([tried])

    @classmethod
    def load(cls, folder: Path, encoders: Mapping[str, Path], device: str) -> _Model:
        import skops.io

        arrays = safetensors.numpy.load_file(folder / WEIGHTS)
        try:
            classifiers = skops.io.loads(arrays.pop("classifiers").tobytes(), trusted=TRUSTED)
        except zipfile.BadZipFile as error:
            raise ValueError(error) from None
        if odd := _odd_svms(classifiers):
            raise ValueError(f"it holds {odd[0]}")
        return _Model(ModelSpec.read(folder / WEIGHTS), classifiers, arrays)

    def reopen(self, folder: Path, device: str) -> _Model:
        if not (spec := ModelSpec.read(folder / WEIGHTS)).settings["refit"]:
            return self.load(folder, {}, device)
        arrays = safetensors.numpy.load_file(folder / WEIGHTS)
        with self.make.blamed():
            return _Model(spec, self._trained(spec, arrays["rows"], arrays["truth"]).classifiers, arrays)

    def _trained(self, spec: ModelSpec, rows: np.ndarray, truth: np.ndarray) -> _Model:
        from sklearn.base import is_regressor

        mean = np.nansum(rows, axis=0, dtype=float) / np.isfinite(rows).sum(axis=0).clip(1)
        std = np.where(np.isnan(rows), mean, rows).std(axis=0)
        arrays = {"mean": mean, "std": np.where(std > 1e-6 * abs(mean), std, 1), "rows": rows, "truth": truth}
        model, has_classes = _Model(spec, [], arrays), task_named(spec.task).has_classes
        if hasattr(tried := self._new(0), "__sklearn_tags__") and is_regressor(tried) == has_classes:
            wanted = "classifier, such as SVC" if has_classes else "regressor, such as SVR"
            raise SerflowError(f"The task is {spec.task}, so {self.make.name} must return a {wanted}.")
        for answers in task_named(spec.task).questions(truth):
            model.classifiers.append(self._fitted(model.standardised(rows), answers, spec.settings["seed"]))
        return model

    def _fitted(self, rows: np.ndarray, answers: np.ndarray, seed: int) -> Any:
        from sklearn.dummy import DummyClassifier

        # A rare emotion may be missing from an inner fold.
        classifier, before = (
            self._new(seed) if np.ptp(answers) or answers.dtype.kind == "f" else DummyClassifier(),
            np.random.get_state(),
        )
        np.random.seed(seed)  # For parts that have no random_state of their own.
        try:
            classifier.fit(rows, answers)
        finally:
            np.random.set_state(before)
        # Of a search, only its choice is needed, and only that is safe to load.
        return getattr(classifier, "best_estimator_", classifier)

    def _new(self, seed: int) -> Any:
        from sklearn.base import clone

        classifier = clone(self.make(), safe=False)
        if not hasattr(classifier, "fit"):
            raise SerflowError(
                f"{self.make.name} must return a scikit-learn estimator, and not {type(classifier).__name__}. "
                "A function that returns a PyTorch module takes the arguments (inputs, outputs)."
            )
        for key, value in getattr(classifier, "get_params", dict)().items():
            if key.endswith("random_state") and value is None:
                classifier.set_params(**{key: seed})
            elif key.endswith("decision_function_shape"):
                classifier.set_params(**{key: "ovr"})
        return classifier

    def _require_safe(self, classifiers: list[Any]) -> None:
        if unsafe := _packed(classifiers)[1]:
            raise SerflowError(
                f"{self.name} can be evaluated but not saved: it holds {unsafe}, which is not safe to load. "
                "Evaluate it without final_model, or save a linear model, an SVM or an MLP of scikit-learn's."
            )


@dataclass
class _Model:
    spec: ModelSpec
    classifiers: list[Any]
    """One for each of the task's questions."""
    arrays: dict[str, np.ndarray]

    def standardised(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num((rows - self.arrays["mean"]) / self.arrays["std"])

    def scores(self, rows: np.ndarray) -> np.ndarray:
        rows, count = self.standardised(rows), len(self.spec.emotions)
        task = task_named(self.spec.task)
        return task.joined(
            [_scores(one, rows, count) if task.has_classes else one.predict(rows) for one in self.classifiers]
        )

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        return task_named(self.spec.task).probabilities(scores * self.arrays["scale"] + self.arrays["bias"])

    def probabilities(self, examples: Examples) -> np.ndarray:
        return self.from_scores(self.scores(_rows(self.spec, examples)))

    def save(self, folder: Path) -> None:
        """Never as a pickle. What cannot be saved safely leaves its training rows, to be fitted again when tested."""
        (packed, unsafe), arrays = _packed(self.classifiers), self.arrays
        if not unsafe:
            arrays = {name: arrays[name] for name in ("mean", "std", "scale", "bias")}
            arrays["classifiers"] = np.frombuffer(packed, np.uint8)
        self.spec.settings["refit"] = bool(unsafe)
        write_arrays(folder / WEIGHTS, arrays, self.spec.metadata)


def _rows(spec: ModelSpec, examples: Examples) -> np.ndarray:
    """A feature set with several steps gives its means, and then its standard deviations. Missing values are NaN."""
    rows = []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for batch in examples.batches(64):
            blocks = []
            for name in spec.columns:
                values, lengths = examples.array(name, batch)
                clips = np.split(values.astype(float), lengths.cumsum()[:-1])
                summaries: Any = (np.nanmean, np.nanstd) if name in spec.settings["stepped"] else (np.mean,)
                blocks += [[summary(steps, axis=0) for steps in clips] for summary in summaries]
            rows.append(np.hstack(blocks, dtype=np.float32))
    return np.concatenate(rows)


def _scores(classifier: Any, rows: np.ndarray, count: int) -> np.ndarray:
    """A column for each of up to `count` answers. One that it never saw scores lowest."""
    if hasattr(classifier, "decision_function"):
        found = np.asarray(classifier.decision_function(rows))
        found = np.outer(found, [-0.5, 0.5]) if found.size == len(rows) else found
    elif hasattr(classifier, "predict_proba"):
        found = np.log(np.asarray(classifier.predict_proba(rows)) + FLOOR)
    else:
        raise SerflowError(f"{type(classifier).__name__} has neither decision_function nor predict_proba.")
    if not np.isfinite(found).all():
        raise SerflowError(f"{type(classifier).__name__} gives scores that are not finite.")
    scores = np.tile(found.min(axis=1, keepdims=True, initial=np.log(FLOOR)).astype(float), max(count, 2))
    scores[:, classifier.classes_] = found
    return scores


def _packed(classifiers: list[Any]) -> tuple[bytes, str]:
    """In the format of skops, and what in them is not safe to load."""
    import skops.io

    try:
        packed = skops.io.dumps(classifiers)
        unsafe = sorted(set(skops.io.get_untrusted_types(data=packed)) - set(TRUSTED))
        return packed, ", ".join(unsafe + _odd_svms(classifiers))
    except Exception as error:  # Another library's objects can fail in any way.
        return b"", f"something that skops cannot write ({error})"


def _parts(whole: Any, seen: set[int]) -> Iterator[Any]:
    if id(whole) not in seen:
        seen.add(id(whole))
        yield whole
        inner = whole if isinstance(whole, dict | list | tuple | set) else getattr(whole, "__dict__", ())
        if isinstance(whole, np.ndarray) and whole.dtype == object:
            inner = whole.flat
        for part in inner.values() if isinstance(inner, dict) else inner:
            yield from _parts(part, seen)


def _odd_svms(classifiers: list[Any]) -> list[str]:
    """skops checks only types, and libsvm reads past the end of an array that is too short."""
    odd = (part for part in _parts(classifiers, set()) if hasattr(part, "_n_support") and not _is_sound(part))
    return sorted({f"an unusual {type(part).__name__}" for part in odd})


def _is_sound(part: Any) -> bool:
    classes, vectors = len(part._n_support), len(part.support_)
    # A regressor has two places, and counts its vectors in one or both.
    counted = part._n_support.max() if part._impl.endswith("svr") else part._n_support.sum()
    pairs = classes * (classes - 1) // 2
    return (
        (part._n_support >= 0).all()
        and counted == vectors
        and part.support_vectors_.shape == (vectors, part.n_features_in_)
        and part._dual_coef_.shape == (classes - 1, vectors)
        and len(part._intercept_) == pairs
        and len(part._probA) == len(part._probB) in (0, pairs)
        and part.kernel in ("linear", "poly", "rbf", "sigmoid")
    )
