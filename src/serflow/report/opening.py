"""What a report says first, in plain sentences: what was trained and tested, how, and on which speakers."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from serflow.corpora.corpus import TEST, kept
from serflow.corpora.noises.conditions import CLEAN, MULTI, snr_of
from serflow.corpora.units import CORPUS
from serflow.evaluation.metrics.intervals import groups_of
from serflow.evaluation.splits.divisions import division_named
from serflow.evaluation.splits.folds import AND_SENTENCE, WITHIN
from serflow.report.findings import PROTOCOL, Findings
from serflow.report.overlap import heard_sentences
from serflow.report.words import (
    CORPORA,
    capitalised,
    corpus_name,
    counted,
    decibels,
    in_words,
    speech,
    split_title,
    unit_names,
)

SCHEMES = {
    "repeats": "Test sets were drawn at random{balanced}.",
    "single": "One test set was held out from training.",
    "k-fold": "The data was split into parts{balanced}. Each part was tested by a model trained on the others.",
    "leave-one-out": "Each {unit} in turn was left out of training and tested.",
    "given": "The test set was given with the data.",
    "given-folds": "Each fold that the corpus gives was tested by a model trained on the others.",
    "test-only": "All of that corpus was the test set.",
    "whole": "The whole corpus was the test set.",
}
STAND_INS = {"clip": "utterance", "speaker": "recording", CORPUS: "recording"}
"""What intervals resample in place of unnamed speakers, where that is not the unit."""
FEW = 5
MOST_NAMED = 4


class Opening(NamedTuple):
    """Of the evaluations under one protocol."""

    title: str
    what: str
    how: str
    speakers: str
    """Whether training heard the test speakers."""
    other_overlap: str
    intervals: str


def openings(findings: Findings) -> Iterator[Opening]:
    for (division, unit), own in findings.evaluations.groupby(PROTOCOL, sort=False):
        others = (line for column in ("utterance", "sentence") for line in heard_sentences(findings, own, column))
        yield Opening(
            capitalised(split_title(division, unit)),
            " ".join(what_was_done(findings, own)),
            _how(findings, own.iloc[0]),
            " ".join(heard_sentences(findings, own, "speaker")),
            " ".join(others),
            _intervals(findings.tested(own.iloc[0]), unit),
        )


def noise_sentence(findings: Findings) -> str:
    """Empty unless some speech is mixed with noise."""
    conditions = findings.evaluations[["condition", "test_condition"]].stack().str.split("+").explode()
    if not (conditions.eq(MULTI).any() or conditions.map(snr_of).notna().any()):
        return ""
    snrs = in_words(map(decibels, sorted(findings.facts.snrs)))
    return (
        "SNR is the signal-to-noise ratio of speech that was mixed with noise: the lower, the louder the noise."
        + f" Noisy speech has SNRs of {snrs}." * bool(snrs and conditions.eq(MULTI).any())
    )


def what_was_done(findings: Findings, evaluations: pd.DataFrame, *, briefly: bool = False) -> Iterator[str]:
    """Under one protocol. Said `briefly`, it is the same for all that train and test on the same corpora."""
    first, models = evaluations.iloc[0], list(evaluations["model"].unique())
    saved = [model for model in models if model in findings.facts.saved]
    trained = [model for model in models if model not in saved]
    training, test = _corpora(findings, first)
    training = "each corpus alone" if briefly and division_named(first["division"]).corpus else training
    tested = findings.tested(first)
    size = counted(tested["utterance"].nunique(), "test utterance")
    emotions = (
        findings.emotions if not findings.task.has_classes else sorted(tested["labels"].explode().dropna().unique())
    )
    size += (
        f" in {counted(len(emotions), 'emotion')}" if findings.task.has_classes else f", rated for {in_words(emotions)}"
    )
    size = "" if briefly else f" ({size})"
    if trained:
        where = f"and tested on {test}" if training == test else f"on {training} and tested on {test}"
        yield f"{_subject(trained)} trained {where}{', each on its own' * (first['division'] == WITHIN)}{size}."
    if saved:
        yield f"{_subject(saved)} trained earlier, and tested on {test} without further training{size * (not trained)}."
    conditions = evaluations["condition"][evaluations["model"].isin(trained)].unique()
    tests = evaluations["test_condition"].unique()
    if {*conditions, *tests} == {CLEAN}:
        return
    if len(tests) == 1 and list(conditions) == list(tests):
        yield f"Training and testing were on {speech(tests[0])}."
    else:
        if len(conditions):
            several = f"There were separate trainings on {_speeches(conditions)}"
            yield (several if len(conditions) > 1 else f"Training was on {speech(conditions[0])}") + "."
        matched = len(tests) > 1 and evaluations["condition"].equals(evaluations["test_condition"])
        yield "Each was tested on speech of its own kind." if matched else f"Testing was on {_speeches(tests)}."


def _subject(models: list[str]) -> str:
    if len(models) == 1:
        return f"The model {models[0]} was"
    return f"The models {in_words(models)} were" if len(models) <= MOST_NAMED else f"{len(models)} models were"


def _speeches(conditions: list[str]) -> str:
    """Those of one SNR each are named together."""
    levels = [name for name in conditions if snr_of(name) is not None]
    named = [speech(name) for name in conditions if name not in levels] + [speech("+".join(levels))] * bool(levels)
    return ", and on ".join(named)


def _corpora(findings: Findings, evaluation: pd.Series) -> tuple[str, str]:
    """Those of the training set, and those of the test set."""
    usable, division = kept(findings.utterances), division_named(evaluation["division"])
    if CORPUS not in usable or usable[CORPUS].nunique() == 1:
        name = findings.facts.title
        return (CORPORA.get(name, f"the corpus “{name}”"),) * 2
    test_only = {division_named(name).tested for name in findings.evaluations["division"]}
    usable = usable[usable["split"] != TEST] if division.scheme == "given" else usable
    training = [division.corpus] if division.corpus else sorted(set(usable[CORPUS]) - test_only)
    test = sorted(findings.tested(evaluation)[CORPUS].unique())
    return in_words(map(corpus_name, training)), in_words(map(corpus_name, test))


def _how(findings: Findings, evaluation: pd.Series) -> str:
    division, folds, tested = division_named(evaluation["division"]), evaluation["folds"], findings.tested(evaluation)
    text = SCHEMES[division.scheme].format(
        balanced=", each with a similar mix of labels" * division.stratified,
        unit=unit_names(evaluation["unit"])[0],
    )
    if division.name == WITHIN:
        text += " The scores are means over the corpora."
    elif division.pools:
        text += f" The scores pool {counted(folds, 'fold')}." if folds > 1 else " Only one fold was run."
    elif division.scheme == "repeats":
        text += f" The scores are the mean over {folds:g} of them." if folds > 1 else " Only one was used."
    return text + f" They are averaged over {(seeds := tested['seed'].nunique())} seeds." * (seeds > 1)


def _intervals(tested: pd.DataFrame, unit: str) -> str:
    plain, named, count = unit.removesuffix(AND_SENTENCE), tested["speaker"].count(), groups_of(tested).nunique()
    one, several = unit_names("speaker" if named == len(tested) else STAND_INS.get(plain, plain))
    if plain in ("speaker", CORPUS) and 0 < named < len(tested):
        several = "speakers and unnamed recordings"
    if count < 2:
        return f"One test {one} gives no interval."
    return (
        f"The 95% intervals show how much the scores depend on the choice of the {count:,} test {several}"
        + ", which are too few to trust the intervals" * (count < FEW)
        + "."
    )
