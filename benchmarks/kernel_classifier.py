"""One fold of the kernel classifier, against scikit-learn's search over the same blocks, penalties and inner folds.

The values are random: they do not affect the time.
"""

import numpy as np
import pandas as pd

from benchmarks.timing import isolated, median_seconds, row
from serflow.estimators.settings import KernelSettings

WIDTH, EMOTIONS, SPEAKERS = 9216, 6, 50
"""The width is whisper-small's."""
SETTINGS = KernelSettings()


def inputs(count):
    rng = np.random.default_rng(0)
    truth = np.eye(EMOTIONS, dtype=bool)[rng.integers(EMOTIONS, size=count)]
    return rng.standard_normal((count, WIDTH), np.float32), truth, pd.Series(np.arange(count) % SPEAKERS)


def ours(count):
    from serflow.estimators.examples import Examples
    from serflow.estimators.networks.spec import ModelSpec
    from serflow.estimators.training import ridge

    values, truth, speakers = inputs(count)
    examples = Examples.of_arrays({"x": values[:, None]}, "cpu")
    examples.truth, examples.shares = truth, truth.astype("f")
    spec = ModelSpec("kernel", SETTINGS.model_dump(), {"x": WIDTH}, list("abcdef"), "classes")
    return median_seconds(
        lambda: ridge.fit(spec, {"x": [WIDTH // SETTINGS.blocks] * SETTINGS.blocks}, examples, speakers, seed=0),
        repeats=1,
    )


def plain(count):
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
    from sklearn.preprocessing import StandardScaler

    values, truth, speakers = inputs(count)
    search = GridSearchCV(KernelRidge(kernel="precomputed"), {"alpha": SETTINGS.penalties}, cv=GroupKFold(5))

    def fit():
        blocks = np.hsplit(StandardScaler().fit_transform(values), SETTINGS.blocks)
        first, *others = (rbf_kernel(block, gamma=SETTINGS.gamma / block.shape[1]) for block in blocks)
        chosen = search.fit(first, truth.astype("f"), groups=speakers).best_estimator_
        for kernel in others:
            cross_val_predict(chosen, kernel, truth.astype("f"), groups=speakers, cv=GroupKFold(5))
            chosen.fit(kernel, truth.astype("f"))

    return median_seconds(fit, repeats=1)


def compare(data, scratch):
    for count in (480, 4000, 6000):
        work = f"the kernel classifier, a fold of {count:,} clips, 1 thread; scikit-learn"
        yield row(work, isolated(ours, count), isolated(plain, count))
