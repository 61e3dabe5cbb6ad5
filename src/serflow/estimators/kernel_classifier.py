"""The kernel classifier as it is saved: a ridge regression with a Gaussian kernel on each block of features."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from serflow.audio import Floats
from serflow.common.array_files import write_arrays
from serflow.estimators.examples import Examples
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.run_files import WEIGHTS
from serflow.tasks import task_named

BATCH_SIZE = 512


@dataclass(frozen=True)
class Scaling:
    """From the first columns of each feature set to one vector."""

    means: Mapping[str, Floats]
    units: Mapping[str, Floats]

    def vectors(self, examples: Examples, rows: np.ndarray) -> Floats:
        parts = [
            (examples.array(name, rows)[0][:, : len(mean)] - mean) / self.units[name]
            for name, mean in self.means.items()
        ]
        return np.hstack(parts)

    def narrowed(self, columns: Mapping[str, int]) -> Scaling:
        means, units = ({name: part[name][:end] for name, end in columns.items()} for part in (self.means, self.units))
        return Scaling(means, units)


class Landmarks:
    """Some vectors in one block, usually those of training clips."""

    def __init__(self, vectors: np.ndarray, gamma: float) -> None:
        self.vectors, self._gamma = vectors.astype(np.float32), gamma
        self._squared_norms = np.einsum("ij,ij->i", self.vectors, self.vectors)

    def likeness(self, vectors: Floats) -> Floats:
        """The kernel, of shape (clips, landmarks)."""
        kernel = vectors @ self.vectors.T
        kernel -= np.einsum("ij,ij->i", vectors, vectors)[:, None] / 2
        kernel -= self._squared_norms / 2
        kernel *= 2 * self._gamma
        return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class KernelClassifier:
    """Scores a clip by its likeness to the landmarks. `training/ridge.py` fits it."""

    spec: ModelSpec
    """Its setting `widths` cuts the vectors into blocks."""
    scaling: Scaling
    landmarks: np.ndarray
    """In half precision."""
    coefficients: Floats
    """Shape (blocks, landmarks, emotions)."""
    bias: Floats

    def scores(self, examples: Examples) -> Floats:
        """Logits."""
        scores = np.tile(self.bias, (len(examples), 1))
        for rows in examples.batches(BATCH_SIZE):
            vectors = self.scaling.vectors(examples, rows)
            for (columns, landmarks), coefficients in zip(self._blocks, self.coefficients, strict=True):
                scores[rows] += landmarks.likeness(vectors[:, columns]) @ coefficients
        return scores

    def probabilities(self, examples: Examples) -> np.ndarray:
        return task_named(self.spec.task).probabilities(self.scores(examples).astype(float))

    def save(self, folder: Path) -> None:
        arrays = {f"network.{name}": getattr(self, name) for name in ("landmarks", "coefficients", "bias")}
        arrays |= {f"scalers.{name}.mean": mean for name, mean in self.scaling.means.items()}
        arrays |= {f"scalers.{name}.std": unit for name, unit in self.scaling.units.items()}
        spec = replace(self.spec, settings=self.spec.settings | {"landmarks": len(self.landmarks)})
        write_arrays(folder / WEIGHTS, arrays, spec.metadata)

    @classmethod
    def load(cls, folder: Path) -> Self:
        spec, arrays = ModelSpec.read(folder / WEIGHTS), safetensors.numpy.load_file(folder / WEIGHTS)

        def floats(name: str, *shape: int) -> Floats:
            return arrays[name].astype(np.float32).reshape(shape)

        means, units = (
            {name: floats(f"scalers.{name}.{part}", width) for name, width in spec.columns.items()}
            for part in ("mean", "std")
        )
        if "widths" not in spec.settings:
            # Format 1 has one block, in which each encoder counts the same.
            units = {name: unit * (len(unit) * len(units)) ** 0.5 for name, unit in units.items()}
            spec = replace(spec, settings=spec.settings | {"widths": [sum(spec.columns.values())]})
        widths, count, emotions = spec.settings["widths"], spec.settings["landmarks"], len(spec.emotions)
        if min(widths) < 1 or sum(widths) != sum(spec.columns.values()):
            raise ValueError("its blocks do not cover its features")
        landmarks = arrays["network.landmarks"].reshape(count, sum(widths))
        coefficients = floats("network.coefficients", len(widths), count, emotions)
        classifier = cls(spec, Scaling(means, units), landmarks, coefficients, floats("network.bias", emotions))
        classifier._blocks  # noqa: B018 - settings of a wrong type are refused now, and not when it predicts
        return classifier

    @cached_property
    def _blocks(self) -> list[tuple[slice, Landmarks]]:
        gamma = float(self.spec.settings["gamma"])
        return [(own, Landmarks(self.landmarks[:, own], gamma)) for own in slices_of(self.spec.settings["widths"])]


def slices_of(widths: list[int]) -> list[slice]:
    return [slice(first, end) for first, end in itertools.pairwise([0, *itertools.accumulate(widths)])]
