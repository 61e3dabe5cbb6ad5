"""Several corpora as one, over the emotions that they share."""

from collections.abc import Collection, Mapping

import pandas as pd

from serflow.errors import SerflowError
from serflow.labels import Corpus, emotions_of, kept

NAMED_WITHIN_A_CORPUS = ["utterance", "speaker", "sentence", "recording", "age_sex"]


def combine(corpora: Mapping[str, Corpus]) -> Corpus:
    """Names get their corpus's in front, since speaker 03 of one is not speaker 03 of another."""
    multilabel = all(corpus.multilabel for corpus in corpora.values())
    shared = set.intersection(*(set(emotions_of(kept(corpus.table))) for corpus in corpora.values()))
    tables = []
    for name, corpus in corpora.items():
        table = corpus.table.assign(corpus=name)
        table = table.assign(**{column: f"{name}/" + table[column] for column in table.filter(NAMED_WITHIN_A_CORPUS)})
        if not multilabel:
            table = _dropping(table, table["labels"].map(len) > 1, "several emotions")
            table = table.drop(columns=table.filter(regex="^share_").columns)
        tables.append(table)
    return restrict(Corpus.of(pd.concat(tables, ignore_index=True), multilabel=multilabel), shared)


def restrict(corpus: Corpus, emotions: Collection[str]) -> Corpus:
    """Other emotions are taken out of the labels, and an utterance that is left without any is dropped."""
    own = emotions_of(kept(corpus.table))
    if len(shared := sorted(set(emotions) & set(own))) < 2:
        raise SerflowError(
            f"The corpora and saved models must share two emotions or more, spelt alike. Of {own}, they share {shared}."
        )
    labels = corpus.table["labels"].map(lambda cell: [emotion for emotion in cell if emotion in emotions])
    some = labels.map(len) > 0
    table = _dropping(corpus.table, ~some, "emotion not shared")
    return Corpus(table.assign(labels=labels.where(some, table["labels"])), corpus.multilabel)


def _dropping(table: pd.DataFrame, rows: pd.Series, reason: str) -> pd.DataFrame:
    return table.assign(dropped=table["dropped"].mask(rows & table["dropped"].isna(), reason))
