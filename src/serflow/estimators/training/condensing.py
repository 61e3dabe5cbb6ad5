"""A small kernel classifier that answers as a fitted one does, and holds no clip's features."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.cluster import KMeans

from serflow.estimators.examples import Examples
from serflow.estimators.kernel_classifier import KernelClassifier, Landmarks, slices_of

MAX_CLIPS = 4096
MIN_UTTERANCES = 8
"""The centre of a smaller cluster would be too like one of them."""
RIDGE = 1e-6


def condensed(
    classifier: KernelClassifier, examples: Examples, utterances: pd.Series, centres: int, *, seed: int
) -> KernelClassifier:
    """Its landmarks are up to so many cluster centres, and a pair for each emotion."""
    rows = np.sort(np.random.default_rng(seed).permutation(len(examples))[:MAX_CLIPS])
    vectors = classifier.scaling.vectors(examples, rows)
    clusters = KMeans(
        min(centres, max(1, len(rows) // MIN_UTTERANCES)), n_init=1, max_iter=20, random_state=seed % 2**32
    )
    sizes = utterances.iloc[rows].groupby(clusters.fit_predict(vectors)).nunique()
    common = clusters.cluster_centers_[sizes.index[sizes >= MIN_UTTERANCES]]

    settings, landmarks, coefficients, bias = classifier.spec.settings, [], [], classifier.bias.astype(float)
    for columns, own in zip(slices_of(settings["widths"]), classifier.coefficients, strict=True):
        fitted = Landmarks(classifier.landmarks[:, columns], settings["gamma"])
        directions = _directions(fitted, own)
        landmarks.append(np.vstack([common[:, columns], directions, -directions]).astype(np.float16))
        likeness = Landmarks(landmarks[-1], settings["gamma"]).likeness(vectors[:, columns]).astype(float)
        scores = fitted.likeness(vectors[:, columns]) @ own
        centred = likeness - likeness.mean(axis=0)
        system = centred.T @ centred + RIDGE * len(rows) * np.eye(centred.shape[1])
        coefficients.append(linalg.solve(system, centred.T @ scores, assume_a="pos"))
        bias += (scores - likeness @ coefficients[-1]).mean(axis=0)
    return replace(
        classifier,
        landmarks=np.hstack(landmarks),
        coefficients=np.array(coefficients, np.float32),
        bias=bias.astype(np.float32),
    )


def _directions(fitted: Landmarks, coefficients: np.ndarray) -> np.ndarray:
    """In which each emotion's score rises fastest from the mean clip. The kernel is so wide that they say most."""
    origin = np.zeros((1, fitted.vectors.shape[1]), np.float32)
    gradients = (fitted.likeness(origin) * coefficients.T) @ fitted.vectors
    return gradients / np.linalg.norm(gradients, axis=1, keepdims=True).clip(1e-20)
