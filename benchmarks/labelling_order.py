"""Which clips teach the ready model most: python -m benchmarks.labelling_order RESULTS

It reads the features of the experiment general-baseline. Each order picks clips from half of a corpus's speakers, and
the model that is adapted to them is tested on the other half.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

import serflow
from benchmarks.adapting import TASK, examples_of, halves
from serflow.estimators.fitted import Fitted
from serflow.estimators.training import adaptation
from serflow.labelling import order
from serflow.saved.estimator import Saved
from serflow.tasks.labels import emotions_of

LABELS, POOL, TESTED, DRAWS = 40, order.CANDIDATES, 150, 20
COMMONEST_SHARE = 0.7
"""Of a skewed pool, as in calls, where most speech is neutral."""


def least_sure(probabilities):
    second, first = np.sort(probabilities)[:, -2:].T
    return np.argsort(first - second)


def each_proposal_in_turn(probabilities):
    proposed = pd.Series(probabilities.argmax(axis=1))
    return np.argsort(proposed.groupby(proposed).cumcount().to_numpy(), kind="stable")


def most_different(probabilities):
    chosen = []
    while len(chosen) < LABELS:
        chosen.append(order.most_different(probabilities, probabilities[chosen]))
    return np.array(chosen)


ORDERS = {
    "random": lambda probabilities: np.arange(len(probabilities)),
    "least sure": least_sure,
    "each proposal in turn": each_proposal_in_turn,
    "most different": most_different,
}


def skewed(pool):
    emotions = pool["labels"].str[0]
    usual = emotions == ("neutral" if (emotions == "neutral").any() else emotions.iloc[0])
    counts = usual.groupby(usual).cumcount()
    size = min(POOL, usual.sum() / COMMONEST_SHARE)
    return pool[counts < size * np.where(usual, COMMONEST_SHARE, 1 - COMMONEST_SHARE)]


def scores(general, pool, tested):
    emotions, calibration = emotions_of(tested), general.decider.calibration
    test = examples_of(tested)
    probabilities = general.decider.probabilities(general.scorer.probabilities(examples_of(pool)))
    for name, ordered in ORDERS.items():
        own = pool.iloc[ordered(probabilities)[:LABELS]].reset_index(drop=True)
        # The page knows no speakers, and the new model knows only the emotions that were met.
        met = emotions_of(own)
        adapted = adaptation.corrected(
            general.scorer, calibration, TASK, met, examples_of(own), own["utterance"], seed=0
        )
        answers = np.array(met)[adapted.classifier.scores(test).argmax(axis=1)]
        yield name, 100 * recall_score(np.array(emotions)[test.truth.argmax(axis=1)], answers, average="macro")


def simulate(unheard):
    estimator, rng, rows = Saved.open("general")[0], np.random.default_rng(1), []
    general = Fitted.load(estimator, estimator.past.folder, "cpu")
    for corpus, table in unheard.groupby("corpus"):
        for _ in range(DRAWS):
            sets = [one.sample(frac=1, random_state=rng) for one in halves(table, rng)]
            pools = {"even": sets[0][:POOL], "skewed": skewed(sets[0]).sample(frac=1, random_state=rng)}
            for mix, pool in pools.items():
                rows.append({"mix": mix, "corpus": corpus, **dict(scores(general, pool, sets[1][:TESTED]))})
    return pd.DataFrame(rows).set_index(["mix", "corpus"])


def show(found):
    gains = found.sub(found["random"], axis=0)
    print(found.groupby(["mix", "corpus"]).mean().round(1), found.groupby("mix").mean().round(1), sep="\n")
    print("Gain over random, and its standard error:")
    print(gains.groupby("mix").agg(["mean", "sem"]).round(1).T)


if __name__ == "__main__":
    features = serflow.read_features(Path(sys.argv[1]) / "general-baseline", condition="clean")
    show(simulate(features[features["split"] == "test"]))
