"""How much of a test side the training side has already met."""

import pandas as pd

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
