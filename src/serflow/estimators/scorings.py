"""The ways of scoring one model on one test set."""

import pandas as pd

HEADLINE = "utterance"
"""Each utterance or mixture once."""
TUNED = "utterance-tuned"
"""The same, with a threshold per emotion tuned on validation data."""
WINDOW = "window"
"""Each of the windows that the headline averages."""
SHIFTED_WINDOW = "shifted-window"
"""The fusion paper's way: each window, with more windows taken from clips of rarer labels."""


def headline_predictions(table: pd.DataFrame) -> pd.DataFrame:
    """As in predictions.parquet."""
    return (
        table[table["scoring"] == HEADLINE].drop(columns=["scoring", "start"], errors="ignore").reset_index(drop=True)
    )
