"""What training has heard of a test set, with each speaker, utterance and sentence counted once."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from serflow.evaluation.metrics.tidy import UNKNOWN
from serflow.evaluation.splits.divisions import division_named
from serflow.evaluation.splits.overlap import PERHAPS_MORE
from serflow.report.findings import Findings
from serflow.report.words import counted, in_words

OVERSTATES = ", so the scores overstate what to expect from new speakers"


class Seen(NamedTuple):
    shared: float
    """NaN if it cannot be told."""
    tested: float
    perhaps_more: bool
    per_fold: bool = False
    """Whether the counts are means over the folds."""

    def __str__(self) -> str:
        if pd.isna(self.shared):
            return UNKNOWN
        counts = f"{round(self.shared, 1):g}{'+' * self.perhaps_more}/{round(self.tested, 1):g}"
        return counts + " per fold" * self.per_fold


def seen_of(findings: Findings, evaluation: pd.Series, column: str) -> Seen:
    """Ten sentences that each of ten folds tests are ten, not a hundred."""
    more = bool(evaluation.get(f"{PERHAPS_MORE}{column}s", 0) > 0)
    # The metrics sum the folds of a cross-validation, and average repeats.
    seen = Seen(evaluation[f"shared_{column}s"], evaluation[f"test_{column}s"], more)
    if pd.isna(seen.shared):
        return seen
    distinct = findings.count_tested(evaluation, column)
    if seen.shared in (0, seen.tested):
        return seen._replace(shared=distinct if seen.shared else 0, tested=distinct)
    if seen.tested == distinct:
        return seen
    # The counts do not say whether the folds have heard the same ones.
    folds = evaluation["folds"] if division_named(evaluation["division"]).pools else 1
    return seen._replace(shared=seen.shared / folds, tested=seen.tested / folds, per_fold=True)


def heard_sentences(findings: Findings, evaluations: pd.DataFrame, column: str) -> Iterator[str]:
    """One sentence, unless the evaluations differ, as a saved model's and a newly trained one's may."""
    said = evaluations.apply(lambda row: _sentence(seen_of(findings, row, column), column), axis=1)
    for sentence, own in evaluations.groupby(said, sort=False):
        if sentence and len(own) < len(evaluations):
            yield f"{in_words(dict.fromkeys(own.apply(findings.label, axis=1)))}: {sentence}"
        elif sentence:
            yield sentence


def _sentence(seen: Seen, column: str) -> str:
    """Only of speakers is it said that none was heard, or that it is unknown."""
    whole, of_speakers = counted(seen.tested, f"test {column}"), column == "speaker"
    if pd.isna(seen.shared):
        why = ", because the corpus names no speakers" * pd.isna(seen.tested)
        return f"It cannot be told whether any test speaker was heard in training{why}." * of_speakers
    if not seen.shared:
        none = f"None of the {whole} was" if seen.tested > 1 else f"The one test {column} was not"
        return f"{none} heard in training." * of_speakers
    if seen.shared == seen.tested:
        some = (
            f"All {whole}{' that can be checked' * seen.perhaps_more} were"
            if seen.tested > 1
            else f"The one test {column} was"
        )
    else:
        some = f"{round(seen.shared, 1):g}{' or more' * seen.perhaps_more} of the {round(seen.tested, 1):g} test "
        some += f"{column}s{' of an average fold' * seen.per_fold} {'was' if seen.shared == 1 else 'were'}"
    end = {"speaker": OVERSTATES, "utterance": ", as they are, in other noise or as copies"}.get(column, "")
    return f"{some} {'spoken' if column == 'sentence' else 'heard'} in training too{end}."
