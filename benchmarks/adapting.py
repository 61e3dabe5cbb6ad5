"""Adapting the ready model, against training on the same clips alone: python -m benchmarks.adapting RESULTS

It reads the features of the experiments general and general-baseline, which hold all the layers of whisper-small.
It also measures how well unfamiliar speech is told.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score, roc_auc_score

import serflow
from serflow.estimators.estimator import Clips
from serflow.estimators.examples import Examples
from serflow.estimators.familiarity import Familiarity
from serflow.estimators.fitted import Fitted
from serflow.estimators.kernel import block_widths
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import KernelSettings
from serflow.estimators.training import adaptation, ridge
from serflow.saved.estimator import Saved
from serflow.tasks import task_named
from serflow.tasks.labels import emotions_of

NAME, TASK = "whisper-small", task_named("classes")
COUNTS, DRAWS = (8, 20, 40, None), 6


def examples_of(table, emotions=(), width=None):
    values = table[table.attrs["features"][:width]].to_numpy(np.float32)[:, None]
    return Examples.of_arrays({NAME: values}, "cpu").labelled(table[["labels"]], TASK, emotions or emotions_of(table))


def scores(general, pool, tested, count, rng):
    emotions = emotions_of(pool)
    shuffled = pool.sample(frac=1, random_state=rng)
    # As even over the emotions as the pool allows.
    own = shuffled.iloc[shuffled.groupby(shuffled["labels"].str[0]).cumcount().argsort(kind="stable")[:count]]
    groups = own["speaker" if own["speaker"].nunique() > 1 else "utterance"].reset_index(drop=True)
    learnt, test = examples_of(own, emotions), examples_of(tested, emotions)
    spec = ModelSpec("kernel", KernelSettings().model_dump(), learnt.columns, emotions, TASK.name)
    narrow = examples_of(own, emotions, general.scorer.spec.columns[NAME])
    widths = block_widths(general.estimator.encoders, KernelSettings().blocks)
    classifiers = {
        "alone": ridge.fit(spec, {NAME: [learnt.columns[NAME] // 3] * 3}, learnt, groups, seed=0).classifier,
        "adapted": adaptation.adapt(
            general.scorer, general.decider.calibration, TASK, emotions, narrow, groups, widths=widths, seed=0
        ).classifier,
    }
    answers = {name: classifier.scores(test) for name, classifier in classifiers.items()}
    answers["as it was"] = general.decider.for_corpus(TASK, emotions).probabilities(general.scorer.probabilities(test))
    truth = test.truth.argmax(axis=1)
    return {name: 100 * recall_score(truth, one.argmax(axis=1), average="macro") for name, one in answers.items()}


def halves(table, rng):
    """Of the speakers, each with every emotion."""
    speakers, sets = table["speaker"].unique(), []
    while not sets or any(emotions_of(one) != emotions_of(table) for one in sets):
        first = table["speaker"].isin(rng.permutation(speakers)[: len(speakers) // 2])
        sets = [table[first], table[~first]]
    return sets


def adapting(general, unheard, rng):
    rows = []
    for corpus, table in unheard.groupby("corpus"):
        for _ in range(DRAWS):
            sets = halves(table, rng)
            rows += [{"corpus": corpus, "clips": n or np.inf, **scores(general, *sets, n, rng)} for n in COUNTS]
    return pd.DataFrame(rows)


def familiarity(columns, trained, unheard, rng):
    """For the ready model's recipe, without a quarter of its speakers."""
    speakers = trained["speaker"].unique()
    held = trained["speaker"].isin(rng.permutation(speakers)[: len(speakers) // 4])
    examples = examples_of(own := trained[~held].reset_index(drop=True))
    fitted = Familiarity.fit(Clips(own[["speaker", "utterance"]], own["speaker"], examples), columns, 0)
    usual = fitted.distances(examples_of(trained[held]), columns)
    yield "new speakers of its corpora", 100 * np.mean(usual > 1), np.nan
    for corpus, table in unheard.groupby("corpus"):
        found = fitted.distances(examples_of(table), columns)
        is_new = np.arange(len(usual) + len(found)) >= len(usual)
        yield corpus, 100 * np.mean(found > 1), roc_auc_score(is_new, np.concatenate([usual, found]))


if __name__ == "__main__":
    results, rng, estimator = Path(sys.argv[1]), np.random.default_rng(0), Saved.open("general")[0]
    unheard = serflow.read_features(results / "general-baseline", condition="clean")
    unheard = unheard[unheard["split"] == "test"]
    general = Fitted.load(estimator, estimator.past.folder, "cpu")
    found = adapting(general, unheard, rng)
    print(found.groupby(["clips", "corpus"]).mean().round(1), found.groupby("clips").mean(numeric_only=True).round(1))
    trained = serflow.read_features(results / "general")
    print(
        pd.DataFrame(
            familiarity(general.scorer.spec.columns, trained, unheard, rng), columns=["speech", "% unfamiliar", "AUC"]
        ).round(3)
    )
