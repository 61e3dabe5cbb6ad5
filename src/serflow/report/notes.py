"""What a reader must know about an experiment's data and test sets."""

from collections.abc import Iterator, Sequence

import pandas as pd

from serflow.corpora.at_hand import absence_note
from serflow.corpora.corpus import kept
from serflow.corpora.units import CORPUS
from serflow.estimators.scorings import HEADLINE
from serflow.evaluation.counts import count_copies, count_kept
from serflow.evaluation.metrics.tidy import OF_CORPUS
from serflow.evaluation.splits.divisions import division_named
from serflow.evaluation.splits.folds import AND_SENTENCE, WITHIN
from serflow.evaluation.splits.overlap import LEAKED
from serflow.report.corpus_scores import unlearnt_notes
from serflow.report.findings import PROTOCOL, Findings
from serflow.report.words import (
    ABBREVIATIONS,
    capitalised,
    corpus_name,
    counted,
    in_words,
    split_name,
    split_title,
)

FEW_FOLDS, MOST_FOLDS_NAMED = 3, 10


def data_notes(findings: Findings) -> list[str]:
    notes, utterances, facts = [], findings.utterances, findings.facts
    if facts.synthetic:
        notes.append("SYNTHETIC DATA: these figures show that the pipeline works, and nothing about real speech.")
    notes += filter(None, [absence_note(facts.absent), count_kept(utterances), count_copies(utterances)])
    if facts.original and utterances["file_duration"].count():
        count, seconds = facts.original
        found = utterances["file_duration"].dropna()
        if len(found) != count or abs(found.sum() - seconds) > 0.01 * seconds:
            notes.append(
                f"This is not the original corpus: it has {len(found)} readable utterances lasting "
                f"{found.sum():.0f} s, and the original {count} lasting {seconds:.0f} s."
            )
    return notes + evaluation_notes(findings)


def evaluation_notes(findings: Findings) -> list[str]:
    metrics = findings.metrics
    return [*_overlap_notes(kept(findings.utterances), metrics), *_absent_emotions(findings), *unlearnt_notes(metrics)]


def split_notes(findings: Findings) -> list[str]:
    """What the other files and the configuration call the splits, where that is an abbreviation."""
    protocols = findings.evaluations.drop_duplicates("division")[PROTOCOL].to_numpy()
    return [
        f"{capitalised(split_name(division, unit))}: in the configuration, this is {ABBREVIATIONS[division]}."
        for division, unit in protocols
        if division in ABBREVIATIONS
    ]


def _absent_emotions(findings: Findings) -> Iterator[str]:
    """Which folds and corpora have no test clip of which emotions."""
    metrics = findings.metrics
    absent = metrics[(metrics["metric"] == "support") & (metrics["value"] == 0) & (metrics["scoring"] == HEADLINE)]
    # Corpora that are scored apart lack each other's emotions as a matter of course.
    if WITHIN in set(metrics["division"]):
        return
    of_folds = absent[(absent["subset"] == "all") & absent["fold"].str.isdigit() & absent["seed"].ne("mean")]
    for protocol, own in of_folds.groupby(PROTOCOL, sort=False):
        where = f" ({split_title(*protocol)})" * (len(findings.evaluations.drop_duplicates(PROTOCOL)) > 1)
        tested = findings.predictions[[*PROTOCOL, "seed", "fold", "speaker", CORPUS]].merge(own[PROTOCOL].head(1))
        folds = pd.Series(zip(own["seed"].map(int), own["fold"].map(int), strict=True), own.index)
        lacks = folds.groupby(own["emotion"]).agg(lambda keys: tuple(sorted(set(keys))))
        parts = [
            f"{in_words(emotions.index)} in {_fold_names(keys, tested, *protocol)}"
            for keys, emotions in lacks.groupby(lacks, sort=False)
        ]
        yield f"Some emotions have no test clips in a fold{where}: {'; '.join(parts)}."
    of_corpora = findings.headline.loc[findings.headline.index.intersection(absent.index)]
    for subset, own in of_corpora[of_corpora["subset"].str.startswith(OF_CORPUS)].groupby("subset"):
        corpus = corpus_name(subset.removeprefix(OF_CORPUS))
        yield f"There are no test clips of {in_words(sorted(set(own['emotion'])))} from {corpus}."


def _fold_names(keys: Sequence[tuple[int, int]], tested: pd.DataFrame, division: str, unit: str) -> str:
    """From seeds and numbers. A few folds are named with the speaker or corpus that each leaves out."""
    left_out, numbers = unit.removesuffix(AND_SENTENCE), sorted({fold for _, fold in keys})
    leaves_one_out = division_named(division).scheme == "leave-one-out"
    if leaves_one_out and left_out in tested and len(numbers) <= FEW_FOLDS:
        who = tested.groupby("fold")[left_out].unique()
        return in_words(f"fold {fold} ({left_out} {in_words(who[fold])})" for fold in numbers)
    if leaves_one_out or tested["seed"].nunique() == 1:
        return f"fold{'s' * (len(numbers) > 1)} {in_words(numbers, MOST_FOLDS_NAMED)}"
    return in_words((f"fold {fold} of seed {seed}" for seed, fold in keys), FEW_FOLDS)


def _overlap_notes(utterances: pd.DataFrame, metrics: pd.DataFrame) -> Iterator[str]:
    speakers, recordings = (metrics["value"][metrics["metric"] == f"shared_{of}"] for of in ("speakers", "utterances"))
    if recordings.gt(0).any():
        yield "Rows with seen utterances test on recordings heard in training, or on copies of them: they are leaky."
    if speakers.gt(0).any():
        yield "Rows with seen speakers test on voices heard in training, and overstate results on new ones."
    if leaking := list(metrics["model"][(metrics["metric"] == LEAKED) & (metrics["value"] > 0)].unique()):
        yield (
            f"Leaky: {', '.join(leaking)} read{'s' * (len(leaking) == 1)} the words, and rows with seen sentences test "
            "on sentences heard in training. To keep those apart, set unit: speaker+sentence."
        )
    if speakers.hasnans and utterances["speaker"].hasnans:
        yield "Speakers are not all named. A split that ignores them very likely tests on voices heard before."
        if utterances["speaker"].count():
            yield "The named ones can be kept apart, and leaving one speaker out tests only those."
    elif speakers.hasnans:
        yield (
            "Whether training heard the test speakers is unknown. It can be told if both sets name their speakers, "
            "their corpora each have a `name`, and no recording is listed under two speakers."
        )
    if recordings.hasnans:
        yield "A saved model has no signatures of its training audio, so copies of that cannot be recognised."


def noise_note(noises: pd.DataFrame, unseen: list[str]) -> str:
    bands = [
        f"{', '.join(kinds['noise'])} (up to {hertz / 1000:g} kHz)" for hertz, kinds in noises.groupby("bandwidth")
    ]
    return (
        f"Speech was mixed with {counted(len(noises), 'noise')}: {'; '.join(bands)}."
        + f" Tested only on {', '.join(unseen)}, which training never heard." * bool(unseen)
    )
