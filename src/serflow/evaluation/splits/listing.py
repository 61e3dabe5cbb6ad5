"""The sets of one fold, checked, as rows of splits.parquet."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from serflow.common.errors import SerflowError
from serflow.corpora.corpus import TEST, TRAIN, VALIDATION
from serflow.corpora.units import CORPUS
from serflow.evaluation.splits.folds import Divider, Fold
from serflow.tasks.labels import NOT_OFFERED, dimensions_of, emotions_of

COLUMNS = ["test_condition", "role", "clip", "utterance", "speaker"]


def list_sets(divider: Divider, trained: Sequence[str], tested: Mapping[str, Sequence[str]]) -> Iterator[pd.DataFrame]:
    """Given the levels that are trained on, if any, and those of each test condition."""
    if trained:
        yield divider.select(trained, TRAIN, VALIDATION).assign(test_condition=pd.Series(dtype="str"))[COLUMNS]
    for condition, levels in tested.items():
        if (clips := divider.select(levels, TEST)).empty:
            raise SerflowError(
                f"Nothing is left to test in {_named(divider.fold)} under the condition {condition}. "
                "utterances.parquet says what was dropped and why."
            )
        yield clips.assign(test_condition=condition)[COLUMNS]


def learnable(clips: pd.DataFrame, emotions: Sequence[str]) -> list[str]:
    """The emotions that at least one of these clips' corpora has."""
    lacking = set(map(tuple, clips.get(NOT_OFFERED, [()])))
    return [emotion for emotion in emotions if any(emotion not in absent for absent in lacking)]


def check_training_set(clips: pd.DataFrame, emotions: Sequence[str], fold: Fold) -> None:
    if len(emotions := learnable(clips, emotions)) < 2 and not dimensions_of(clips):
        raise SerflowError(
            f"The corpora that {_named(fold)} trains on have only {', '.join(emotions)}. Name more in `emotions`."
        )
    if absent := sorted(set(emotions) - set(emotions_of(clips))):
        others = "speaker" if fold.unit == CORPUS else fold.unit
        raise SerflowError(
            f"No training clip of {_named(fold)} has {', '.join(absent)}. Add recordings of it from other "
            f"{others}s, list it in corpus.ignored, or choose another split or unit."
        )


def _named(fold: Fold) -> str:
    return f"fold {fold.number} of {fold.division.title}"
