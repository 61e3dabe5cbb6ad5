"""An experiment's main table, and what a reader must know about its data."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from serflow.metrics.headline import by_series, headline_rows
from serflow.metrics.tidy import UNKNOWN
from serflow.splits.overlap import COLUMNS as OVERLAP_COLUMNS

SCORES = {"accuracy": "accuracy", "uar": "UAR", "macro_f1": "macro F1"}


def main_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row of text per series. Scores are percentages."""
    figures = by_series(headline_rows(metrics))
    table = pd.DataFrame({"folds": figures["folds"].map("{:g}".format)})
    for metric, title in SCORES.items():
        table[title] = figures[metric].map(percent)
    for over in ("fold", "seed"):
        if len(spread := metrics[metrics[over] == "std"]):
            table[f"UAR sd ({over}s)"] = by_series(spread)["uar"].reindex(table.index).map(percent)
    table["majority acc/UAR"] = figures["majority_accuracy"].map(percent) + " / " + figures["majority_uar"].map(percent)
    for column in OVERLAP_COLUMNS:
        counts = zip(figures[f"shared_{column}s"], figures[f"test_{column}s"], strict=True)
        table[f"seen {column}s"] = [
            UNKNOWN if pd.isna(shared) else f"{round(shared, 1):g}/{round(tested, 1):g}" for shared, tested in counts
        ]
    table = table.reset_index().rename(columns={"condition": "train", "test_condition": "test"})
    return table.drop(columns="test") if table["test"].equals(table["train"]) else table


def percent(share: float) -> str:
    return "" if pd.isna(share) else f"{100 * share:.1f}"


def data_notes(utterances: pd.DataFrame, metrics: pd.DataFrame, facts: Mapping[str, Any]) -> list[str]:
    notes = []
    if facts["synthetic"]:
        notes.append("SYNTHETIC DATA: these figures show that the pipeline works, and nothing about real speech.")
    dropped = "".join(f"; {count} {reason}" for reason, count in utterances["dropped"].value_counts().items())
    notes.append(f"{utterances['dropped'].isna().sum()} of {len(utterances)} utterances kept{dropped}.")
    if facts["original"]:
        count, seconds = facts["original"]
        found = utterances["file_duration"].dropna()
        if len(found) != count or abs(found.sum() - seconds) > 0.01 * seconds:
            notes.append(
                f"This is not the original corpus: it has {len(found)} readable utterances lasting "
                f"{found.sum():.0f} s, and the original {count} lasting {seconds:.0f} s."
            )
    if metrics.loc[metrics["metric"] == "shared_speakers", "value"].gt(0).any():
        notes.append("Rows with seen speakers test on voices heard in training, and overstate results on new ones.")
    if metrics["note"].str.startswith("not in the test side").any():
        notes.append("Some test sides lack an emotion; the note column of metrics.csv names it.")
    return notes


def noise_note(noises: pd.DataFrame) -> str:
    bands = [f"{', '.join(kinds['noise'])} (to {hertz / 1000:g} kHz)" for hertz, kinds in noises.groupby("bandwidth")]
    return f"{len(noises)} noises: {'; '.join(bands)}."


def as_text(table: pd.DataFrame, notes: list[str]) -> str:
    legend = "Scores in %. 'seen' counts the test side's speakers, utterances and sentences that training also has."
    return "\n".join([table.to_string(index=False), "", legend, *notes, ""])
