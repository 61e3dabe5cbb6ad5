"""Fitting the kernel head in closed form, with the penalty chosen by cross-validation inside the training side.

Beyond `landmarks` clips this is the Nyström approximation, whose time grows in step with the clips.
The algebra is SciPy's, whose BLAS is twice as fast as PyTorch's on some processors.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import linalg

from serflow.models.kernel_head import KernelHead
from serflow.models.recogniser import Recogniser
from serflow.models.spec import ModelSpec
from serflow.splits.partition import partition
from serflow.training.calibration import fit_logistic
from serflow.training.examples import Examples
from serflow.training.scaling import fit_scalers

INNER_FOLDS = 5
BLOCK = 2048
MAX_HELD_OUT = 20_000
"""More clips than this add nothing to the choice of penalty or to calibration, and would all be held in memory."""
JITTER = 1e-3


def fit(
    spec: ModelSpec, examples: Examples, groups: pd.Series, *, seed: int
) -> tuple[Recogniser, np.ndarray, np.ndarray, dict[str, Any]]:
    """The model, the examples that were held out in turn, their probabilities then, and a summary."""
    rng, count = np.random.default_rng(seed), min(len(examples), spec.settings["landmarks"])
    model = Recogniser(replace(spec, settings=spec.settings | {"landmarks": count}))
    fit_scalers(model, examples)
    basis = _Basis(model, examples, np.sort(rng.permutation(len(examples))[:count]))

    # With one label, each emotion weighs the same, as it does in the UAR.
    support = examples.truth.sum(axis=0)
    weights = np.ones(len(examples)) if spec.multilabel else 1 / (examples.truth @ support)
    weights = (weights / weights.mean()).astype(np.float32)
    prior = np.average(examples.shares, axis=0, weights=weights)
    targets = examples.shares - prior

    folds = min(INNER_FOLDS, groups.nunique())
    fold_of = partition(groups, None, [1 / folds] * folds, seed)
    kept = rng.permutation(len(examples)) < MAX_HELD_OUT
    grams, moments = np.zeros((folds, count, count), np.float32), np.zeros((folds, count, len(prior)), np.float32)
    held_out: list[tuple[int, np.ndarray, np.ndarray]] = []
    for fold in range(folds):
        for rows, coordinates in basis.blocks(np.flatnonzero(fold_of == fold)):
            weighted = coordinates * np.sqrt(weights[rows, None])
            grams[fold] += weighted.T @ weighted
            moments[fold] += coordinates.T @ (weights[rows, None] * targets[rows])
            held_out.append((fold, rows[kept[rows]], coordinates[kept[rows]]))
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)

    rows = np.concatenate([rows for _, rows, _ in held_out])
    answers = {}
    for penalty in spec.settings["penalties"]:
        solved = [_solve(gram - grams[fold], moment - moments[fold], penalty) for fold in range(folds)]
        answers[penalty] = np.concatenate([coordinates @ solved[fold] for fold, _, coordinates in held_out])
    errors = {
        penalty: float(weights[rows] @ np.square(found - targets[rows]).sum(axis=1))
        for penalty, found in answers.items()
    }
    penalty = min(errors, key=errors.__getitem__)

    # From shares of the votes to logits.
    scores = answers[penalty] + prior
    scale, bias = fit_logistic(scores, examples.truth[rows], multilabel=spec.multilabel)
    basis.head.coefficients[:] = torch.from_numpy(basis.coefficients(_solve(gram, moment, penalty)) * scale)
    basis.head.bias[:] = torch.from_numpy(prior * scale + bias)
    probabilities = basis.head.probabilities(torch.from_numpy(scores * scale + bias)).numpy()
    summary = {"penalty": penalty, "landmarks": count, "validation_error": errors[penalty] / float(weights[rows].sum())}
    return model, rows, probabilities, summary


class _Basis:
    """Coordinates in which the kernel is an inner product, so that the head is a linear ridge regression."""

    def __init__(self, model: Recogniser, examples: Examples, landmarks: np.ndarray) -> None:
        assert isinstance(model.network, KernelHead)
        self._model, self._examples, self.head = model, examples, model.network
        # Rounded so that they are saved in half the space.
        self.head.landmarks[:] = self._vectors(landmarks).half()
        self.head.squared_norms[:] = self.head.landmarks.square().sum(dim=1)
        kernel = self._kernel(self.head.landmarks)
        # Far above rounding, which grows with the vectors' norms, even if two landmarks are the same.
        kernel[np.diag_indices_from(kernel)] = 1 + JITTER
        self._root = linalg.cholesky(kernel, lower=True, overwrite_a=True, check_finite=False)

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
            kernel = self._kernel(self._vectors(block))
            yield block, linalg.solve_triangular(self._root, kernel.T, lower=True, check_finite=False).T

    def coefficients(self, solution: np.ndarray) -> np.ndarray:
        return linalg.solve_triangular(self._root, solution, lower=True, trans="T", check_finite=False)

    def _vectors(self, rows: np.ndarray) -> torch.Tensor:
        return self.head.vectors(self._model.scaled(self._examples.inputs(rows)))

    def _kernel(self, vectors: torch.Tensor) -> np.ndarray:
        return self.head.likeness(vectors, torch.from_numpy(vectors.numpy() @ self.head.landmarks.numpy().T)).numpy()


def _solve(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
    """Overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    return linalg.cho_solve(linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), moment, check_finite=False)
