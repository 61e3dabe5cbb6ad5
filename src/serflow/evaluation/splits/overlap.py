"""How much of a test set the training set has already met."""

import pandas as pd

from serflow.corpora.sentences import TEXT, sentence_keys
from serflow.corpora.units import VOICE, copies_of

COLUMNS = ("speaker", "utterance", "sentence")
PERHAPS_MORE = "perhaps_more_"
LEAKED = "leaked_sentences"
"""The shared sentences of a model that reads the words, if it has any."""


def verdicts_on(training: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """What `count_overlap` takes. `training` includes the validation clips, since they choose the epoch."""
    training, test = training.drop_duplicates("utterance"), test.drop_duplicates("utterance")
    copied = copies_of(test).isin(copies_of(training))
    verdicts = {"utterance": verdict(copied, doubtful=False)}
    for column in ("speaker", "sentence"):
        doubtful = _incomparable(training, test, column)
        if column == "speaker" and VOICE in test:
            doubtful |= test[VOICE].isin(training[VOICE])
        heard = copied | test[column].isin(training[column].dropna())
        if column == "sentence" and TEXT in test:
            heard |= sentence_keys(test[TEXT]).isin(sentence_keys(training[TEXT]).dropna())
            doubtful &= test[TEXT].isna() | training[TEXT].hasnans
        verdicts[column] = verdict(heard, doubtful=doubtful)
    return pd.DataFrame(verdicts).set_axis(test["utterance"])


def verdict(heard: pd.Series, *, doubtful: pd.Series | bool) -> pd.Series:
    """True, false, or null where it cannot be told."""
    return heard.astype("boolean").mask(~heard & doubtful)


def count_overlap(test: pd.DataFrame, verdicts: pd.DataFrame) -> dict[str, int | None]:
    """`test_speakers`, `shared_speakers` and so on, from a `verdict` for each utterance and column.

    What cannot be told is None, never 0. Where some are shared for certain and others cannot be told, the count is of
    the certain ones, and `perhaps_more_speakers` is 1.
    """
    test, counts = test.drop_duplicates("utterance"), dict[str, int | None]()
    for column in COLUMNS:
        names, heard = test[column], verdicts.loc[test["utterance"], column].set_axis(test.index)
        shared = names[heard.fillna(False)].dropna().unique()
        certain = not (names.isna() | (heard.isna() & ~names.isin(shared))).any()
        counts[f"test_{column}s"] = names.nunique() if names.count() else None
        counts[f"shared_{column}s"] = len(shared) if certain or len(shared) else None
        if len(shared) and not certain:
            counts[f"{PERHAPS_MORE}{column}s"] = 1
    return counts


def _incomparable(training: pd.DataFrame, test: pd.DataFrame, column: str) -> pd.Series:
    """The test rows that training may have met under another id, or under none."""
    if "population" not in test:
        return pd.Series(training[column].hasnans, test.index)
    doubtful = pd.Series(False, test.index)
    for (population, named), rows in training.groupby(["population", "population_named"]):
        others = ~(test["population_named"] & bool(named))
        doubtful |= others.mask(test["population"] == population, rows[column].hasnans)
    return doubtful
