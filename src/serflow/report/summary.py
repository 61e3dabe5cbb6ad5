"""An experiment's main table, and what a reader must know about its data."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from serflow.counts import count_kept
from serflow.metrics.headline import by_series, headline_rows
from serflow.metrics.scorings import HEADLINE, TUNED
from serflow.metrics.tasks import task_of
from serflow.metrics.tidy import UNKNOWN
from serflow.splits.overlap import COLUMNS as OVERLAP_COLUMNS

TITLES = {"accuracy": "accuracy", "uar": "UAR", "macro_f1": "macro F1"}
SINGLE_LABEL = {
    **TITLES,
    "majority_accuracy": "majority acc",
    "majority_uar": "majority UAR",
}
MULTI_LABEL = {
    "macro_f1": TITLES["macro_f1"],
    "tuned_macro_f1": "tuned F1",
    "binary_accuracy": "binary acc",
    "always_yes_macro_f1": "always-yes F1",
    "always_no_binary_accuracy": "always-no acc",
}


def main_table(metrics: pd.DataFrame, *, multilabel: bool, kept_share: float) -> pd.DataFrame:
    """A row of text per evaluation, in the headline scoring. Scores are percentages."""
    every_scoring = by_series(headline_rows(metrics))
    figures, titles, main = every_scoring.xs(HEADLINE, level="scoring"), SINGLE_LABEL, task_of(multilabel).MAIN
    if multilabel:
        tuned = every_scoring[main].unstack("scoring").get(TUNED)
        figures, titles = figures.assign(tuned_macro_f1=tuned), MULTI_LABEL
    table = figures[list(titles)].rename(columns=titles).map(percent)
    limits = figures.reindex(columns=[f"{main}_low", f"{main}_high"]).map(percent).to_numpy()
    table.insert(list(titles).index(main) + 1, "95% CI", [low and f"{low}-{high}" for low, high in limits])
    table["calibration error"] = figures["calibration_error"].map(percent)
    table.insert(0, "folds", figures["folds"].map("{:g}".format))
    for over in ("fold", "seed"):
        if len(spread := metrics[(metrics[over] == "std") & (metrics["scoring"] == HEADLINE)]):
            deviations = by_series(spread)[main].droplevel("scoring").reindex(table.index)
            table[f"{titles[main]} sd ({over}s)"] = deviations.map(percent)
    if kept_share < 1:
        table["kept"] = percent(kept_share)
    for column in OVERLAP_COLUMNS:
        table[f"seen {column}s"] = figures.apply(count_seen, axis=1, column=column)
    table = (
        table.reset_index().rename_axis(columns=None).rename(columns={"condition": "train", "test_condition": "test"})
    )
    return table.drop(columns="test") if table["test"].equals(table["train"]) else table


def count_seen(figures: pd.Series, column: str) -> str:
    """How many of the test side's speakers, say, training also has."""
    shared, tested = figures[f"shared_{column}s"], figures[f"test_{column}s"]
    return UNKNOWN if pd.isna(shared) else f"{round(shared, 1):g}/{round(tested, 1):g}"


def percent(share: float) -> str:
    return "" if pd.isna(share) else f"{100 * share:.1f}"


def data_notes(utterances: pd.DataFrame, metrics: pd.DataFrame, facts: Mapping[str, Any]) -> list[str]:
    notes = []
    if facts["synthetic"]:
        notes.append("SYNTHETIC DATA: these figures show that the pipeline works, and nothing about real speech.")
    notes.append(count_kept(utterances))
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
    if metrics.loc[metrics["metric"] == "shared_speakers", "value"].isna().any():
        notes.append(
            "Speakers are not all named. Dividing one corpus by utterance very likely tests on voices heard before."
        )
    if metrics["note"].str.startswith("not in the test side").any():
        notes.append("Some test sides lack an emotion; the note column of metrics.csv names it.")
    return notes


def noise_note(noises: pd.DataFrame, unseen: list[str]) -> str:
    bands = [f"{', '.join(kinds['noise'])} (to {hertz / 1000:g} kHz)" for hertz, kinds in noises.groupby("bandwidth")]
    return (
        f"{len(noises)} noises: {'; '.join(bands)}."
        + f" Tested only on {', '.join(unseen)}, which training never heard." * bool(unseen)
    )


def as_text(table: pd.DataFrame, notes: list[str]) -> str:
    legend = "Scores in %. 'seen' counts the test side's speakers, utterances and sentences that training also has."
    return "\n".join([table.to_string(index=False), "", legend, *notes, ""])
