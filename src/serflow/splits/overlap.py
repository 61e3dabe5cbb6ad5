"""How much of a test side the training side has already met."""

import pandas as pd

from serflow.seeding import seed_for

COLUMNS = ("speaker", "utterance", "sentence")


def measure_overlap(training: pd.DataFrame, test: pd.DataFrame) -> dict[str, int | None]:
    """`test_speakers`, `shared_speakers` and so on; None where the corpus does not say.

    `training` includes the validation clips, since they choose the epoch.
    """
    counts: dict[str, int | None] = {}
    for column in COLUMNS:
        known = training[column].notna().all() and test[column].notna().all()
        tested = set(test[column].unique())
        counts[f"test_{column}s"] = len(tested) if known else None
        counts[f"shared_{column}s"] = len(tested & set(training[column].unique())) if known else None
    return counts


def describe_heard(utterances: pd.DataFrame, corpus: str) -> pd.DataFrame:
    """What a saved model keeps of its training utterances. Names are hashed, since they may be people's."""
    names = _qualified(utterances, corpus)
    return names.assign(fingerprint=utterances["fingerprint"], labels=utterances["labels"])


def recognise(heard: pd.DataFrame, utterances: pd.DataFrame, corpus: str) -> pd.DataFrame:
    """A saved model's training side, in the names that another corpus uses for whatever the two share.

    They share a name if the same kind of corpus gave it, and all about a recording whose audio is the same.
    """
    names, same_audio = _qualified(utterances, corpus), utterances["fingerprint"].isin(heard["fingerprint"])
    parts = [heard[["labels", *COLUMNS]]]
    for column in COLUMNS:
        shared = utterances.loc[same_audio | names[column].isin(heard[column].dropna()), column].dropna().unique()
        parts.append(pd.DataFrame(dict.fromkeys(COLUMNS, "") | {column: shared, "labels": [[]] * len(shared)}))
    return pd.concat(parts, ignore_index=True)


def _qualified(utterances: pd.DataFrame, corpus: str) -> pd.DataFrame:
    # Corpora that were combined have their names in front already.
    prefix = "" if "corpus" in utterances else f"{corpus}/"
    return utterances[list(COLUMNS)].map(lambda name: f"{seed_for(prefix + name):x}", na_action="ignore").astype("str")
