"""The tidy table of every figure: per fold, over folds and over seeds."""

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from serflow.common.spreadsheets import read_csv
from serflow.corpora.units import CORPUS
from serflow.evaluation.metrics.intervals import bounds, groups_of, mean_draws, resample, resample_each
from serflow.evaluation.metrics.reliability import expected_error
from serflow.evaluation.splits.divisions import division_named
from serflow.evaluation.splits.overlap import LEAKED, PERHAPS_MORE
from serflow.tasks.labels import NOT_OFFERED
from serflow.tasks.task import Figure, Task

EVALUATION = ["model", "condition", "test_condition", "division", "unit"]
SERIES = [*EVALUATION, "scoring"]
"""What the folds and seeds of one evaluation have in common."""
FIGURE = ["subset", "metric", "emotion", "predicted"]
COLUMNS = [*SERIES, "seed", "fold", *FIGURE, "value", "note"]
COUNTS = ("support", "confusion")
UNKNOWN = "unknown"
NOT_LEARNT = "not learnt by the model"
WIDEBAND_HZ = 7000
OF_CORPUS, CORPUS_MEAN = "corpus=", "corpus-mean"
"""Subsets of pooled corpora: the first is followed by a name."""


def tabulate(predictions: pd.DataFrame, overlaps: pd.DataFrame, task: Task) -> pd.DataFrame:
    """`overlaps` has a row for each evaluation, seed and fold, with the counts of `count_overlap`."""
    overlaps = overlaps.fillna({LEAKED: 0})
    shared = _with_doubts(overlaps.set_index([*EVALUATION, "seed", "fold"]).astype(float).sort_index())
    # Where each corpus is divided on its own, their folds of one number count as one fold.
    shared = _totals(shared, [*EVALUATION, "seed", "fold"])
    if not (NOT_OFFERED in predictions or (CORPUS in predictions and predictions[CORPUS].nunique() > 1)):
        predictions = predictions.drop(columns=CORPUS, errors="ignore")
    tables = []
    for series, rows in predictions.groupby(SERIES, sort=False):
        pools = division_named(rows["division"].iloc[0]).pools
        seeds = pd.concat(
            _over_folds(tested, shared.loc[(*series[:-1], seed)], task, pools).assign(seed=str(seed))
            for seed, tested in rows.groupby("seed")
        )
        if rows["seed"].nunique() > 1:
            seeds = pd.concat([seeds, _spread(seeds[seeds["fold"] == headline_fold(pools)], "seed")])
        tables.append(seeds.assign(**dict(zip(SERIES, series, strict=True))))
    table = pd.concat(tables, ignore_index=True)[COLUMNS]
    table.loc[table["value"].isna(), "note"] = UNKNOWN
    return table


def read_metrics(path: Path) -> pd.DataFrame:
    return read_csv(path, numbers=["value"])


def probabilities_of(predictions: pd.DataFrame) -> np.ndarray:
    return predictions.filter(regex="^p_").to_numpy()


def headline_fold(pools: bool) -> str:
    """Cross-validation is pooled; random repeats, whose test sets overlap, are averaged."""
    return "pooled" if pools else "mean"


def _with_doubts(overlaps: pd.DataFrame) -> pd.DataFrame:
    """A fold whose count is unknown makes a minimum of what the other folds have counted."""
    for column in overlaps.filter(regex="^shared_"):
        doubt = column.replace("shared_", PERHAPS_MORE)
        uncounted = overlaps[column].isna() & overlaps[column].gt(0).groupby(EVALUATION).transform("any")
        if doubt in overlaps or uncounted.any():
            overlaps[doubt] = (uncounted | (overlaps.get(doubt, 0) > 0)).astype(float)
    return overlaps


def _totals(overlaps: pd.DataFrame, by: list[str] | np.ndarray) -> pd.DataFrame:
    """Nothing in some rows and an unknown count in the others is not 0."""
    sums = overlaps.groupby(by).sum()
    return sums.mask(sums.eq(0) & overlaps.isna().groupby(by).any())


def _over_folds(rows: pd.DataFrame, overlaps: pd.DataFrame, task: Task, pools: bool) -> pd.DataFrame:
    folds = pd.concat(
        _score(tested, overlaps.loc[fold], task).assign(fold=str(fold)) for fold, tested in rows.groupby("fold")
    )
    parts = [folds, _spread(folds, "fold")]
    if pools:
        totals = _totals(overlaps, np.zeros(len(overlaps))).iloc[0]
        parts.append(_score(rows, totals, task).assign(fold="pooled"))
    table = pd.concat(parts, ignore_index=True)
    emotions, *outcomes = task.outcomes(rows)
    tallies, groups = task.tally(*outcomes), groups_of(rows)
    figures = {"all": [Figure("folds", len(overlaps)), *_limits(resample(task, tallies, groups))]}
    by_emotion = resample(task, tallies, groups, each=True) if task.each(tallies.sum(axis=0)) else {}
    for column, emotion in enumerate(emotions):
        limits = _limits({name: draws[:, column] for name, draws in by_emotion.items()})
        figures["all"] += [figure._replace(emotion=emotion) for figure in limits]
    if corpora := dict(corpus_masks(rows)):
        draws = resample_each(task, tallies, groups, corpora.values())
        figures |= zip(corpora, map(_limits, draws), strict=True)
        headline = table[(table["fold"] == headline_fold(pools)) & table["subset"].isin(corpora)]
        # A test-only corpus is in no mean.
        if not division_named(rows["division"].iloc[0]).tested:
            figures[CORPUS_MEAN] = _over_corpora(headline, draws)
    return pd.concat([table, _framed(figures).assign(fold=headline_fold(pools))], ignore_index=True)


def _over_corpora(scores: pd.DataFrame, draws: list[dict[str, np.ndarray]]) -> list[Figure]:
    """Each corpus weighs alike."""
    means = scores[(scores["emotion"] == "") & (scores["metric"] != "tested")].groupby("metric", sort=False)["value"]
    return [*itertools.starmap(Figure, means.mean().items()), *_limits(mean_draws(draws))]


def _limits(draws: dict[str, np.ndarray]) -> list[Figure]:
    return [
        Figure(f"{name}_{side}", limit)
        for name, values in draws.items()
        for side, limit in zip(("low", "high"), bounds(values), strict=True)
    ]


def _spread(table: pd.DataFrame, over: str) -> pd.DataFrame:
    """The mean and the sample standard deviation of each figure over folds or seeds."""
    keys = FIGURE if over == "fold" else ["fold", *FIGURE]
    values = table.groupby(keys, sort=False)["value"]
    std = values.std().dropna().reset_index()
    # Nothing in some folds and an unknown count in the others is not 0.
    mean = values.mean().mask(values.mean().eq(0) & values.count().lt(values.size()))
    parts = {"mean": mean.reset_index(), "std": std[~std["metric"].isin(COUNTS)]}
    return pd.concat(part.assign(**{over: name}, note="") for name, part in parts.items())


def _score(rows: pd.DataFrame, overlap: pd.Series, task: Task) -> pd.DataFrame:
    tallies, whole = _measure(rows, task, overlap)
    figures = {"all": whole}
    for subset, chosen in _subsets(rows):
        figures[subset] = list(itertools.starmap(Figure, task.overall(tallies[chosen].sum(axis=0)).items()))
    return _framed(figures | {subset: _measure(rows[own], task, {})[1] for subset, own in corpus_masks(rows)})


def _measure(rows: pd.DataFrame, task: Task, counts: pd.Series | dict[str, int]) -> tuple[np.ndarray, list[Figure]]:
    """The tallies, and every figure."""
    emotions, truth, answers = task.outcomes(rows)
    tallies, probabilities, present = task.tally(truth, answers), probabilities_of(rows), np.asarray(truth).any(axis=0)
    lacking = (
        {"not in the test set": ~present, NOT_LEARNT: present & ~probabilities.any(axis=0)} if task.has_classes else {}
    )
    errors = [expected_error(*claim) for claim in task.claims(truth, probabilities)]
    note = "; ".join(f"{how}: {', '.join(np.array(emotions)[these])}" for how, these in lacking.items() if these.any())
    return tallies, [
        *(Figure(name, value, note=note) for name, value in task.overall(tallies.sum(axis=0)).items()),
        *([Figure("calibration_error", statistics.fmean(errors))] if errors else []),
        *(
            Figure(f"{baseline}_{name}", value)
            for baseline, trivial in task.baselines(rows, emotions).items()
            for name, value in task.overall(task.tally(truth, trivial).sum(axis=0)).items()
        ),
        Figure("tested", len(rows)),
        *(Figure(name, count) for name, count in counts.items()),
        *task.by_emotion(truth, answers, emotions),
    ]


def _framed(figures: dict[str, list[Figure]]) -> pd.DataFrame:
    rows = [(subset, *figure) for subset, own in figures.items() for figure in own]
    return pd.DataFrame(rows, columns=["subset", *Figure._fields]).astype({"value": float})


def corpus_masks(rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    for name in sorted(rows[CORPUS].unique()) if CORPUS in rows else ():
        yield OF_CORPUS + name, rows[CORPUS].eq(name).to_numpy()


def _subsets(rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    for name, chosen in {"wideband": rows["bandwidth"].ge, "narrowband": rows["bandwidth"].lt}.items():
        if chosen(WIDEBAND_HZ).any():
            yield name, chosen(WIDEBAND_HZ).to_numpy()
    for column, template in {"noise": "noise={}", "snr": "snr={:g}"}.items():
        codes, values = pd.factorize(rows[column], sort=True)
        if codes.any():
            yield from ((template.format(value), codes == code) for code, value in enumerate(values))
