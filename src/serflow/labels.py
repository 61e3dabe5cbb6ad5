"""The labelled table that every corpus reader ends in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TEXT_COLUMNS = ("utterance", "path", "speaker", "sentence", "dropped")
NO_AUDIO = "no audio file"
IGNORING_TIMES = "To ignore the times and use whole files, set corpus.columns: {start: false, end: false}."

Span = tuple[float, float]


class Original(NamedTuple):
    """The size of a corpus as its makers published it."""

    utterances: int
    seconds: float


@dataclass(frozen=True)
class Corpus:
    table: pd.DataFrame
    """A row per utterance found: `TEXT_COLUMNS` (null where unknown), `labels`, and the corpus's own columns."""
    multilabel: bool = False
    original: Original | None = None
    remarks: tuple[str, ...] = ()
    """Sentences on how it was read, such as the columns that were used and the files that were skipped."""

    @classmethod
    def of(cls, rows: pd.DataFrame, *, multilabel: bool = False, remarks: Iterable[str] = ()) -> Self:
        """Complete a reader's rows with the columns that it has nothing to say about."""
        table = rows.reindex(columns=list(dict.fromkeys([*TEXT_COLUMNS, "labels", *rows.columns])))
        table = table.astype(dict.fromkeys(TEXT_COLUMNS, "str"))
        table["labels"] = [sorted(cell) if isinstance(cell, list) else [] for cell in table["labels"]]
        return cls(table.sort_values("utterance", ignore_index=True), multilabel, remarks=tuple(filter(None, remarks)))


def kept(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["dropped"].isna()].reset_index(drop=True)


def emotions_of(table: pd.DataFrame) -> list[str]:
    return sorted({emotion for labels in table["labels"] for emotion in labels})


def combinations(labels: pd.Series) -> pd.Series:
    """Each row's labels as one name, such as `anger+sadness`."""
    return labels.map("+".join)


def indicators(labels: pd.Series, emotions: Sequence[str]) -> NDArray[np.bool_]:
    """Shape (rows, emotions): whether each row has each emotion."""
    codes, distinct = pd.factorize(labels.map(tuple))
    patterns = np.array([[emotion in cell for emotion in emotions] for cell in distinct], dtype=bool)
    return patterns.reshape(-1, len(emotions))[codes]


def spans(table: pd.DataFrame) -> list[Span]:
    """The seconds of its file at which each utterance starts and ends."""
    bounds = table.reindex(columns=["start", "end"]).astype(float).fillna({"start": 0, "end": np.inf})
    return list(bounds.itertuples(index=False, name=None))


def soft_labels(table: pd.DataFrame, emotions: Sequence[str]) -> NDArray[np.float32]:
    """Shape (rows, emotions): each emotion's share of the votes, or the labels where there are no votes."""
    shares = table.reindex(columns=[f"share_{emotion}" for emotion in emotions]).to_numpy(float)
    return np.where(np.isnan(shares), indicators(table["labels"], emotions), shares).astype(np.float32)


def commonest_emotion(table: pd.DataFrame, emotions: Sequence[str]) -> str:
    return emotions[indicators(table["labels"], emotions).sum(axis=0).argmax()]
