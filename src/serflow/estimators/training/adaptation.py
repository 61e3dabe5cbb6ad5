"""Adapting a kernel classifier to new clips: its scores are the starting point, and a second ridge learns their error.

The second uses the first's scaling and kernel, so the two are one kernel classifier again.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from serflow.corpora.spellings import respell
from serflow.estimators.estimator import inner_folds
from serflow.estimators.examples import Examples
from serflow.estimators.kernel_classifier import KernelClassifier, Landmarks, slices_of
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import KernelSettings
from serflow.estimators.training.ridge import JITTER, MAX_HELD_OUT, Widths, draw_landmarks, example_weights, fit
from serflow.estimators.training.ridge_solvers import Exact, Nystrom, Problem
from serflow.tasks.decisions import Calibration
from serflow.tasks.task import Task

PENALTY = 0.1
"""Fixed, since a few dozen clips cannot choose one."""
OFFSET = 3
"""Added to the kernel, so that each emotion's mean error is learnt before all else."""
SLOPE_CLIPS = 20
"""The clips correct the task's usual slope, which counts for so many of them."""
MAX_LANDMARKS, MANY_CLIPS = 4096, 200


class Adaptation(NamedTuple):
    classifier: KernelClassifier
    rows: np.ndarray
    probabilities: np.ndarray
    """Of those rows, when they were held out."""


def adapt(
    classifier: KernelClassifier,
    calibration: Calibration,
    task: Task,
    emotions: list[str],
    examples: Examples,
    groups: pd.Series,
    *,
    widths: Widths,
    seed: int,
) -> Adaptation:
    """Many clips are also trained on alone, in blocks of these `widths`, since their own scaling may be better."""
    found = corrected(classifier, calibration, task, emotions, examples, groups, seed=seed)
    if len(examples) < MANY_CLIPS:
        return found
    spec = ModelSpec("kernel", KernelSettings().model_dump(), classifier.spec.columns, emotions, task.name)
    alone = Adaptation(*fit(spec, widths, examples, groups, seed=seed, narrow=False)[:3])

    def error(one: Adaptation) -> float:
        # On the same clips, since an emotion that one fold has alone is held out only when it is corrected for.
        both = np.isin(one.rows, np.intersect1d(found.rows, alone.rows))
        truth = examples.truth[one.rows[both]]
        return float(np.average(np.square(one.probabilities[both] - truth).sum(axis=1), weights=task.weights(truth)))

    return min(found, alone, key=error)


def corrected(
    classifier: KernelClassifier,
    calibration: Calibration,
    task: Task,
    emotions: list[str],
    examples: Examples,
    groups: pd.Series,
    *,
    seed: int,
) -> Adaptation:
    start = _for_emotions(classifier, calibration, task, emotions)
    logits, weights = start.scores(examples), example_weights(task, examples.truth)
    targets = examples.shares - np.average(examples.shares, axis=0, weights=weights)
    rng, folds = np.random.default_rng(seed), inner_folds(groups, examples.truth, seed)
    landmarks = draw_landmarks(classifier.scaling, examples, MAX_LANDMARKS, rng)
    # The ridge is linear, so it is fitted to the targets and the logits side by side, and any slope follows from both.
    solver = _solver(classifier, landmarks, examples, Problem(np.hstack([targets, logits]), weights, folds), rng)

    rows, slopes = solver.rows, np.zeros((len(examples), 1))
    for held in folds:
        rest = np.setdiff1d(np.arange(len(examples)), held)
        slopes[held] = _slope(task, logits[rest], targets[rest], weights[rest])
    of_targets, of_logits = np.hsplit(solver.held_out([PENALTY])[0], 2)
    scores = of_targets + slopes[rows] * (logits[rows] - of_logits)
    scale, bias = task.fit_scaling(scores, examples.truth[rows])

    slope, (of_targets, of_logits) = _slope(task, logits, targets, weights), np.hsplit(solver.coefficients(PENALTY), 2)
    learnt, blocks = of_targets - slope * of_logits, len(start.coefficients)
    coefficients = np.concatenate([slope * start.coefficients, np.tile(learnt / blocks, (blocks, 1, 1))], axis=1)
    adapted = replace(
        start,
        landmarks=np.vstack([start.landmarks, landmarks]),
        coefficients=(coefficients * scale).astype(np.float32),
        bias=((slope * start.bias + OFFSET * learnt.sum(axis=0)) * scale + bias).astype(np.float32),
    )
    return Adaptation(adapted, rows, task.probabilities(scores * scale + bias))


def _for_emotions(
    classifier: KernelClassifier, calibration: Calibration, task: Task, emotions: list[str]
) -> KernelClassifier:
    """It gives calibrated logits for the emotions that it knows, and 0 for new ones."""
    known = np.array(
        [[own == emotion for emotion in emotions] for own in respell(classifier.spec.emotions, emotions)], float
    )
    if (shared := known.any(axis=0)).any():
        known[:, shared] = task.relative(known[:, shared])
    return replace(
        classifier,
        spec=replace(classifier.spec, emotions=emotions, task=task.name),
        coefficients=(classifier.coefficients * calibration.scale @ known).astype(np.float32),
        bias=((classifier.bias * calibration.scale + calibration.bias) @ known).astype(np.float32),
    )


def _slope(task: Task, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """0 if the model's answers go against the labels."""
    centred = logits - np.average(logits, axis=0, weights=weights)
    if not (spread := weights @ np.square(centred).sum(axis=1)):
        return 0
    found = weights @ (centred * targets).sum(axis=1) / spread
    if task.usual_slope:
        found = np.average([found, task.usual_slope], weights=[len(logits), SLOPE_CLIPS])
    return max(0, float(found))


def _solver(
    classifier: KernelClassifier, landmarks: np.ndarray, examples: Examples, problem: Problem, rng: np.random.Generator
) -> Exact | Nystrom:
    settings = classifier.spec.settings
    blocks = [(own, Landmarks(landmarks[:, own], settings["gamma"])) for own in slices_of(settings["widths"])]

    def likeness(vectors: np.ndarray) -> np.ndarray:
        return OFFSET + np.mean([block.likeness(vectors[:, own]) for own, block in blocks], axis=0)

    kernel = likeness(landmarks.astype(np.float32))
    np.fill_diagonal(kernel, (1 + OFFSET) * (1 + JITTER))
    if len(kernel) == len(examples):
        return Exact(problem, kernel)
    answered = rng.permutation(len(examples)) < MAX_HELD_OUT
    return Nystrom(problem, kernel, lambda rows: likeness(classifier.scaling.vectors(examples, rows)), answered)
