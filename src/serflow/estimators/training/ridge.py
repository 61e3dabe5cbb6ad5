"""Fitting the kernel classifier in closed form. Every choice is cross-validated inside the training set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from serflow.estimators.estimator import inner_folds
from serflow.estimators.examples import Examples
from serflow.estimators.kernel_classifier import BATCH_SIZE, KernelClassifier, Landmarks, Scaling, slices_of
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.training.block_weights import weigh_blocks
from serflow.estimators.training.ridge_solvers import Exact, Nystrom, Problem
from serflow.estimators.training.scaling import column_statistics
from serflow.tasks import task_named
from serflow.tasks.task import Task

MAX_HELD_OUT = 20_000
"""More clips than this add nothing to the choices or to calibration, and would all be held in memory."""
JITTER = 1e-3
"""Far above rounding, which grows with the vectors' norms, even if two landmarks are the same."""
LEAST_SPREAD = 0.01
"""Of an emotion's scores, on the targets' scale of 0 to 1, so that evening them out does not blow up mere rounding."""
Widths = Mapping[str, list[int]]
"""Cuts each feature set's columns into blocks, from its lowest layers up."""


class Fit(NamedTuple):
    classifier: KernelClassifier
    rows: np.ndarray
    """The examples that were held out in turn."""
    probabilities: np.ndarray
    """Theirs, then."""
    summary: dict[str, Any]


def fit(
    spec: ModelSpec,
    widths: Widths,
    examples: Examples,
    groups: pd.Series,
    *,
    seed: int,
    corpora: pd.Series | None = None,
    narrow: bool = True,
) -> Fit:
    """If `corpora` names each example's corpus, they all weigh alike. To `narrow` is to leave out idle top blocks."""
    task = task_named(spec.task)
    weights = example_weights(task, examples.truth, corpora)
    prior = np.average(examples.shares, axis=0, weights=weights)
    problem = Problem(examples.shares - prior, weights, inner_folds(groups, examples.truth, seed))
    tested = _tested_emotions(examples.truth, problem.folds)
    blocks = _Blocks(spec.settings, widths, examples, problem, seed)
    rows, penalty, answers, coefficients = blocks.solve()
    present = examples.truth[rows] != 0
    telling = (present <= tested).all(axis=1) | (present & tested).any(axis=1)
    rows, answers = rows[telling], answers[:, telling]

    counts = {name: len(own) for name, own in widths.items()}
    shares, depths, error = weigh_blocks(answers, problem.targets[rows], weights[rows], counts)
    scores = np.tensordot(shares, answers, 1)
    centre, spread = _evened(scores, weights[rows], tested)
    # The mean over a few held-out corpora shows only how those happen to differ from the rest.
    centre = centre if corpora is None else 0 * centre
    # From shares of the votes to logits.
    scale, bias = task.fit_scaling((scores - centre) / spread, examples.truth[rows])
    scale, bias = scale / spread, bias - scale * centre / spread

    classifier = blocks.classifier(
        spec, depths if narrow else counts, shares[:, None, None] * coefficients * scale, bias
    )
    summary = {"penalty": penalty, "landmarks": len(classifier.landmarks), "validation_error": error}
    for (name, number), share in zip(blocks.places, shares / shares.sum(), strict=True):
        summary[f"weight/{name.replace('+', '-')}/block{number + 1}"] = float(share)
    return Fit(classifier, rows, task.probabilities(scores * scale + bias), summary)


def example_weights(task: Task, truth: np.ndarray, corpora: pd.Series | None = None) -> np.ndarray:
    """With a mean of 1."""
    weights, codes = np.zeros(len(truth)), np.zeros(len(truth)) if corpora is None else pd.factorize(corpora)[0]
    for code in np.unique(codes):
        own = task.weights(truth[codes == code])
        weights[codes == code] = own / own.sum()
    return (weights / weights.mean()).astype(np.float32)


def _tested_emotions(truth: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """One that a single fold has is never learnt when it is held out, so its clips say nothing of the classifier."""
    tested = np.sum([truth[rows].any(axis=0) for rows in folds], axis=0) > 1
    return tested if tested.sum() > 1 else np.ones_like(tested)


class _Blocks:
    """A regression for each block, all with the same clips as landmarks."""

    def __init__(
        self, settings: Mapping[str, Any], widths: Widths, examples: Examples, problem: Problem, seed: int
    ) -> None:
        self._settings, self._widths, self._examples, self._problem = settings, widths, examples, problem
        self.places = [(name, number) for name, own in widths.items() for number in range(len(own))]
        self._columns = slices_of([widths[name][number] for name, number in self.places])
        self._scaling, rng = _scaling(examples, widths), np.random.default_rng(seed)
        self._landmarks = draw_landmarks(self._scaling, examples, settings["landmarks"], rng)
        self._answered = rng.permutation(len(examples)) < MAX_HELD_OUT

    def solve(self) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
        """The rows that were held out, the penalty, and each block's answers for them and its coefficients."""
        (targets, weights, _), penalties, solved = self._problem, self._settings["penalties"], {}
        # The scores barely depend on the penalty, so the first encoder's middle block chooses it for all.
        middle = len(next(iter(self._widths.values()))) // 2
        for block in sorted(range(len(self.places)), key=lambda block: block != middle):
            solver = self._solver(self._columns[block])
            rows, tried = solver.rows, solver.held_out(penalties)
            best = int((np.square(tried - targets[rows]).sum(axis=2) @ weights[rows]).argmin())
            penalties, solved[block] = [penalties[best]], (tried[best], solver.coefficients(penalties[best]))
            del solver
        answers, coefficients = zip(*(solved[block] for block in sorted(solved)), strict=True)
        return rows, penalties[0], np.array(answers), np.array(coefficients)

    def classifier(
        self, spec: ModelSpec, depths: Mapping[str, int], coefficients: np.ndarray, bias: np.ndarray
    ) -> KernelClassifier:
        """Of each encoder's lowest blocks, so many deep."""
        used = [block for block, (name, number) in enumerate(self.places) if number < depths[name]]
        columns = {name: sum(own[: depths[name]]) for name, own in self._widths.items() if depths[name]}
        landmarks = [self._landmarks[:, self._columns[block]] for block in used]
        settings = spec.settings | {"widths": [part.shape[1] for part in landmarks]}
        return KernelClassifier(
            replace(spec, settings=settings, columns=columns),
            self._scaling.narrowed(columns),
            np.hstack(landmarks),
            coefficients[used].astype(np.float32),
            bias.astype(np.float32),
        )

    def _solver(self, columns: slice) -> Exact | Nystrom:
        block = Landmarks(self._landmarks[:, columns], self._settings["gamma"])
        kernel = block.likeness(block.vectors)
        np.fill_diagonal(kernel, 1 + JITTER)
        if len(kernel) == len(self._examples):
            return Exact(self._problem, kernel)

        def of_rows(rows: np.ndarray) -> np.ndarray:
            return block.likeness(self._scaling.vectors(self._examples, rows)[:, columns])

        return Nystrom(self._problem, kernel, of_rows, self._answered)


def draw_landmarks(scaling: Scaling, examples: Examples, most: int, rng: np.random.Generator) -> np.ndarray:
    """Rounded so that they are saved in half the space."""
    chosen = np.sort(rng.permutation(len(examples))[:most])
    return np.vstack(
        [scaling.vectors(examples, rows).astype(np.float16) for rows in examples.batches(BATCH_SIZE, chosen)]
    )


def _scaling(examples: Examples, widths: Widths) -> Scaling:
    """Squared distances within a block become means over its standardised columns."""
    means, units = {}, {}
    for name, own in widths.items():
        means[name], deviations = column_statistics(examples, name)
        units[name] = (deviations * np.sqrt(own).repeat(own)).astype(np.float32)
    return Scaling(means, units)


def _evened(scores: np.ndarray, weights: np.ndarray, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each emotion's mean and spread. The regression shrinks a hard emotion's scores most, so it would seldom win."""
    centre = np.average(scores, axis=0, weights=weights)
    spread = np.sqrt(np.average(np.square(scores - centre), axis=0, weights=weights))
    return np.where(tested, centre, 0), np.where(tested, spread, spread[tested].mean()).clip(LEAST_SPREAD)
