"""The scores of each of several pooled corpora, as numbers and as text."""

import pandas as pd

from serflow.estimators.scorings import HEADLINE
from serflow.evaluation.metrics.headline import by_series, headline_rows
from serflow.evaluation.metrics.tidy import CORPUS_MEAN, EVALUATION, NOT_LEARNT, OF_CORPUS
from serflow.evaluation.splits.divisions import TEST_ON
from serflow.evaluation.splits.folds import WITHIN
from serflow.report.summary import percent
from serflow.report.text_table import WIDTH
from serflow.report.words import HEADINGS, in_words, readable, split_title
from serflow.tasks.task import Task

MEAN = "mean of corpora"


def corpus_scores(metrics: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A row per evaluation and `corpus`, with the main `score`, `low` and `high`. Empty for a lone corpus."""
    rows, columns = headline_rows(metrics[metrics["scoring"] == HEADLINE]), ["score", "low", "high", "tested"]
    # A test-only corpus has a row of the main table to itself.
    rows = rows[~rows["division"].str.startswith(TEST_ON)]
    names = {subset: subset.removeprefix(OF_CORPUS) for subset in rows["subset"] if subset.startswith(OF_CORPUS)}
    if len(names) < 2 and WITHIN not in set(rows["division"]):
        return pd.DataFrame(columns=[*EVALUATION, "corpus", *columns])
    wanted = [task.main, f"{task.main}_low", f"{task.main}_high", "tested"]
    tables = {name: by_series(rows, subset) for subset, name in [*sorted(names.items()), (CORPUS_MEAN, MEAN)]}
    table = pd.concat(tables, names=["corpus"]).reindex(columns=wanted).set_axis(columns, axis="columns")
    return table.reset_index()[[*EVALUATION, "corpus", *columns]]


def with_interval(row: pd.Series) -> str:
    return percent(row["score"]) + f" ({percent(row['low'])} to {percent(row['high'])})" * pd.notna(row["low"])


def corpus_lines(metrics: pd.DataFrame, task: Task) -> list[str]:
    """For a terminal: a line per evaluation, or a table of corpora by evaluations where each is scored on its own."""
    scores, lines = corpus_scores(metrics, task), []
    if scores.empty:
        return []
    worded = readable(scores[EVALUATION]).set_axis(EVALUATION, axis="columns")
    for column in ("condition", "test_condition"):
        worded[column] = f"{HEADINGS[column]} " + worded[column]
    worded["unit"] += " kept apart"
    telling = [column for column in EVALUATION if scores[column].nunique() > 1]
    scores["label"] = [", ".join(row[telling]) for _, row in worded.iterrows()]
    title = f"{task.wording.titles[task.main]} by corpus"
    if WITHIN in set(scores["division"]):
        scores = scores.assign(label=scores["label"] if telling else scores["model"])
        table = pivoted(scores.assign(text=scores.apply(with_interval, axis=1)), "corpus", "label", "text")
        return [f"{title}, with 95% intervals. Scores within corpora, above, are their means.", *_drawn(table)]
    for label, own in scores.groupby("label", sort=False):
        each = ", ".join(f"{row.corpus} {percent(row.score)}" for row in own.iloc[:-1].itertuples())
        lines.append(f"{title} ({label})".removesuffix(" ()") + f": {each}; mean {with_interval(own.iloc[-1])}.")
    return lines


def pivoted(rows: pd.DataFrame, index: str, columns: str, values: str) -> pd.DataFrame:
    """In the order of `rows`."""
    table = rows.pivot(index=index, columns=columns, values=values)
    return table.loc[rows[index].unique(), rows[columns].unique()]


def _drawn(table: pd.DataFrame) -> list[str]:
    """Columns that do not fit go into a further block."""
    with pd.option_context("display.unicode.east_asian_width", True):
        text = table.rename_axis(index=None, columns=None).to_string(line_width=WIDTH - 2)
    return [line.removesuffix("\\").rstrip() for line in text.splitlines()] + [""]


def unlearnt_notes(metrics: pd.DataFrame) -> list[str]:
    """Which tested emotions some model could not give."""
    rows = metrics[metrics["note"].str.contains(NOT_LEARNT, regex=False)]
    emotions = rows["note"].str.split(f"{NOT_LEARNT}: ").str[-1].str.split(", ")
    found = rows.assign(emotion=emotions).explode("emotion").groupby(["division", "unit"], sort=False)["emotion"]
    listing = "; ".join(f"{in_words(sorted(set(own)))} ({split_title(*protocol)})" for protocol, own in found)
    return [f"Where a model had no corpus to learn an emotion from, its clips count as missed: {listing}."] * bool(
        listing
    )
