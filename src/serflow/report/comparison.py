"""Ranking the models of several experiments. Those that were tested on the same clips are compared in pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from serflow.common.digests import digest
from serflow.common.errors import SerflowError
from serflow.evaluation.metrics.intervals import bounds, groups_of
from serflow.evaluation.metrics.tidy import read_metrics
from serflow.evaluation.splits.folds import WITHIN
from serflow.report.facts import Facts
from serflow.report.findings import Findings
from serflow.report.overlap import seen_of
from serflow.report.ranking import TIE, draws_of
from serflow.report.summary import percent
from serflow.report.text_table import plain_table, wrapped
from serflow.report.words import corpus_name, in_words, speech, split_title
from serflow.tasks import TASKS, task_named

UNBROKEN = 10_000
"""A width at which no name is broken over lines."""


class Entrant(NamedTuple):
    experiment: str
    findings: Findings
    evaluation: pd.Series

    @property
    def tested(self) -> pd.DataFrame:
        return self.findings.tested(self.evaluation)

    @property
    def test_set(self) -> str:
        """The same for evaluations on the same clips, with the same labels, resampled in the same groups."""
        tested, truth = self.tested, np.asarray(self.findings.truth[self.tested.index], float)
        rows = pd.DataFrame(truth, tested.index).assign(clip=tested["clip"], group=groups_of(tested))
        within = self.evaluation["division"] == WITHIN
        return digest(
            sorted(set(pd.util.hash_pandas_object(rows, index=False))),
            self.findings.emotions,
            self.findings.task.name,
            within,
        )


def compare(folders: Sequence[Path]) -> str:
    distinct = list({folder.resolve(): folder for folder in folders}.values())
    names = [folder.resolve().name for folder in distinct]
    names = names if len(set(names)) == len(names) else list(map(str, distinct))
    contests: dict[str, list[Entrant]] = {}
    for name, findings in zip(names, map(_findings, distinct), strict=True):
        for _, evaluation in findings.evaluations.iterrows():
            entrant = Entrant(name, findings, evaluation)
            contests.setdefault(entrant.test_set, []).append(entrant)
    parts = ["\n".join(_ranked(entrants)) for entrants in sorted(contests.values(), key=len, reverse=True)]
    legend = (
        "Scores are times 100. Differences are paired, over the same resampled speakers. "
        "One whose interval covers 0 is a tie."
    )
    legend += " Each table is for other clips or labels, so scores in different tables are not paired." * (
        len(parts) > 1
    )
    return "\n\n".join([*parts, wrapped(legend)])


def _findings(folder: Path) -> Findings:
    try:
        metrics, predictions = read_metrics(folder / "metrics.csv"), pd.read_parquet(folder / "predictions.parquet")
        task = next(name for name in TASKS if metrics["metric"].eq(task_named(name).main).any())
    except OSError, KeyError, ValueError, StopIteration, pa.ArrowException:
        raise SerflowError(
            f"{folder} is not a finished experiment, such as results/emodb-fast: "
            "it needs that experiment's metrics.csv and predictions.parquet."
        ) from None
    return Findings(metrics, predictions, pd.DataFrame(), Facts(experiment=folder.name, corpus="", task=task))


def _ranked(entrants: list[Entrant]) -> Iterator[str]:
    entrants = sorted(entrants, key=lambda one: -one.evaluation["score"])
    best, rows = entrants[0], []
    main, tested = best.findings.task.main, best.tested
    draws = [draws_of(one.findings, one.tested) for one in entrants]
    for one, own in zip(entrants, draws, strict=True):
        found, against = one.evaluation, ""
        if one is not best:
            against = percent(found["score"] - best.evaluation["score"])
            if own:
                low, high = bounds(own[main] - draws[0][main])
                against += f" ({percent(low)} to {percent(high)})" + f", {TIE}" * (low <= 0 <= high)
        rows.append(
            {
                "experiment": one.experiment,
                "model": one.findings.label(found),
                "split": split_title(found["division"], found["unit"]),
                best.findings.measure: percent(found["score"]),
                "95% CI": f"{percent(found['low'])}-{percent(found['high'])}" * pd.notna(found["low"]),
                "against the best": against,
                "seen speakers": str(seen_of(one.findings, found, "speaker")),
            }
        )
    corpora = in_words(map(corpus_name, tested["corpus"].unique())) + ", " if "corpus" in tested else ""
    table = pd.DataFrame(rows)
    split = f"; {table.pop('split').iloc[0]}" if table["split"].nunique() == 1 else ""
    yield wrapped(f"{corpora}{tested['clip'].nunique():,} clips of {speech(best.evaluation['test_condition'])}{split}")
    yield plain_table(table, ["experiment", "model", "split", "against the best"], UNBROKEN)
    yield from _marks(entrants)


def _marks(entrants: list[Entrant]) -> Iterator[str]:
    """Each once, with the models that it is about."""
    marked: dict[str, list[str]] = {}
    for one in entrants:
        for mark in one.findings.marks(one.evaluation.to_frame().T.infer_objects()):
            marked.setdefault(mark, []).append(f"{one.findings.label(one.evaluation)} ({one.experiment})")
    for mark, names in marked.items():
        yield wrapped(f"{'Every model' if len(names) == len(entrants) > 1 else ', '.join(names)}: {mark}.")
