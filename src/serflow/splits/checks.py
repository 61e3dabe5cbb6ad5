"""Whether a fold can be trained and tested."""

from collections.abc import Sequence

import pandas as pd

from serflow.errors import SerflowError
from serflow.labels import emotions_of
from serflow.splits.folds import Fold


def check_training_side(clips: pd.DataFrame, emotions: Sequence[str], fold: Fold) -> None:
    if absent := sorted(set(emotions) - set(emotions_of(clips))):
        raise SerflowError(
            f"No training clip of {_named(fold)} has {', '.join(absent)}. Add recordings of it from other "
            f"{fold.unit}s, list it in corpus.ignored, or choose another division or unit."
        )


def check_test_side(clips: pd.DataFrame, condition: str, fold: Fold) -> None:
    if clips.empty:
        raise SerflowError(
            f"Nothing is left to test in {_named(fold)} under the condition {condition}. "
            "utterances.parquet says what was dropped and why."
        )


def _named(fold: Fold) -> str:
    return f"fold {fold.number} of {fold.division.name}"
