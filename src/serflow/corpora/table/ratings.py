"""From a table's label cells to each utterance's labels, in any of the three layouts."""

import re

import pandas as pd

from serflow.corpora.table import cells
from serflow.corpora.votes import label_by_votes
from serflow.errors import SerflowError
from serflow.settings.data import CorpusSettings
from serflow.sources.tables import column_key

MAX_EMOTIONS = 100
_RATER = re.compile(r"(rater|judge|annotator|listener|emotion)(\d+|[a-rt-z])")


def rater_columns(table: pd.DataFrame, settings: CorpusSettings) -> list[str]:
    if settings.columns.raters:
        return list(map(column_key, settings.columns.raters))
    found = [] if settings.labels == "acted" else [column for column in table if _RATER.fullmatch(column)]
    if found and "emotion" in table and not settings.labels:
        raise SerflowError(
            f"it has both an emotion column and raters' columns ({', '.join(found)}). "
            "Set corpus.labels to acted for the first, or to votes for the others."
        )
    return found


def ratings(table: pd.DataFrame, raters: list[str]) -> pd.DataFrame:
    """A row per `utterance` and `rater` who named `emotions`, indexed by line number."""
    if not raters and "emotion" not in table:
        raise SerflowError(
            f"it has no column emotion, nor rater1, rater2 and so on, but {', '.join(table.columns[:-1])}. "
            "Name yours, as in corpus.columns: {emotion: label} or {raters: [anna, ben]}."
        )
    rows = pd.concat(
        table[["utterance"]].assign(rater=column, emotions=cells.emotions(table[column]))
        for column in raters or ["emotion"]
    )
    if not raters and "rater" in table:
        cells.refuse((table["rater"] == "") & (table["emotion"] != ""), table["rater"], "but the row has a rating.")
        rows["rater"] = cells.names(table["rater"])
        return rows[rows["emotions"].map(bool)]
    rows = rows[rows["emotions"].map(bool)]
    distinct = rows.drop_duplicates()
    disputed = distinct[distinct.duplicated(["utterance", "rater"], keep=False)]
    if disputed.empty:
        return distinct
    if not raters and rows.groupby("utterance").size().median() > 1:
        others = table.drop(columns=["emotion", "start", "end"], errors="ignore").filter(regex="^(?!unnamed)")
        if len(varying := others.groupby("utterance").nunique().max().loc[lambda values: values > 1]):
            raise SerflowError(
                f"rows of one recording differ in {', '.join(varying.index)}. Say in corpus.columns which is the "
                "`rater` if they are ratings, or the `start` and `end` if they are parts of it."
            )
        return rows.assign(rater=rows.groupby("utterance").cumcount())
    first = disputed[disputed["utterance"] == disputed["utterance"].iloc[0]]
    raise SerflowError(
        f"lines {first.index.min()} and {first.index.max()} give {first['utterance'].iloc[0]} different labels. "
        "Keep one, or add a column rater if each row is one person's rating."
    )


def label(rated: pd.DataFrame, settings: CorpusSettings) -> tuple[pd.DataFrame, bool]:
    """`labels`, `dropped` and any `share_<emotion>` by utterance, and whether there can be several labels."""
    panel = rated.groupby("utterance")["rater"].nunique()
    votes = rated.explode("emotions").drop_duplicates().groupby(["utterance", "emotions"]).size().unstack(fill_value=0)
    if len(votes.columns) > MAX_EMOTIONS:
        raise SerflowError(
            f"its labels have {len(votes.columns)} values, and the limit is {MAX_EMOTIONS}. Is it the right column?"
        )
    if votes.sum(axis=1).le(1).all():
        return votes.idxmax(axis=1).map(lambda emotion: [emotion]).to_frame("labels"), False
    return label_by_votes(votes, settings, panel=panel), True
