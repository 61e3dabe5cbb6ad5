"""The configuration's short names, and counts and lists, in the words that a reader knows."""

from collections.abc import Iterable

import pandas as pd

from serflow.corpora.noises.conditions import CLEAN, MULTI, snr_of
from serflow.corpora.units import CORPUS
from serflow.evaluation.splits.divisions import division_named
from serflow.evaluation.splits.folds import AND_SENTENCE, WITHIN

CORPORA = {
    "emodb": "EMODB",
    "cremad": "CREMA-D",
    "ravdess": "RAVDESS",
    "iemocap": "IEMOCAP",
    "aihub": "AI-Hub",
    "synthetic-emodb": "a synthetic stand-in for EMODB",
    "synthetic-aihub": "a synthetic stand-in for AI-Hub",
}
KINDS_OF_SPEECH = {CLEAN: "clean", MULTI: "noisy", "room": "reverberant"}
SPLITS = {
    "eird": "random splits",
    "edrd": "stratified random splits",
    "eicv": "cross-validation",
    "edcv": "stratified cross-validation",
    "holdout": "one held-out test set",
    "fixed": "the corpus's own test set",
    "given-folds": "the corpus's own folds",
    WITHIN: "cross-validation within each corpus",
    "cross-corpus": "testing on another corpus",
    "whole": "testing on the whole corpus",
}
ABBREVIATIONS = {
    "eird": "EIRD (emotion-independent random division)",
    "edrd": "EDRD (emotion-dependent random division)",
    "eicv": "EICV (emotion-independent cross-validation)",
    "edcv": "EDCV (emotion-dependent cross-validation)",
    "loso": "LOSO (leave one speaker out)",
}
UNITS = {
    **{unit: (unit, f"{unit}s") for unit in ("speaker", "utterance", "clip", "recording", "sentence")},
    CORPUS: ("corpus", "corpora"),
    "age_sex": ("age and sex group", "age and sex groups"),
}
"""One, and several."""
DRAWN = ("repeats", "single", "k-fold", "leave-one-out")
"""The schemes whose test sets serflow chooses, and so keeps apart by the unit."""
HEADINGS = {
    "condition": "trained on",
    "test_condition": "tested on",
    "division": "split",
    "unit": "kept apart",
}
ONE_CONDITION = "trained and tested on"


def in_words(names: Iterable[object], most: int | None = None) -> str:
    """As in "a, b and c", or with `most`, "a, b and 5 more"."""
    parts = list(map(str, names))
    if most and len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * bool(count != 1)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def corpus_name(label: str) -> str:
    return CORPORA.get(label, label)


def decibels(snr: float) -> str:
    return f"{snr:+g} dB" if snr else "0 dB"


def speech(condition: str) -> str:
    """`clean+multi` is "clean and noisy speech", and `snr-10` "speech at -10 dB SNR"."""
    parts = {part: snr_of(part) for part in condition.split("+")}
    kinds = [KINDS_OF_SPEECH.get(part, part) for part, snr in parts.items() if snr is None]
    snrs = sorted(snr for snr in parts.values() if snr is not None)
    named = [f"{in_words(kinds)} speech"] * bool(kinds) + [f"speech at {in_words(map(decibels, snrs))} SNR"] * bool(
        snrs
    )
    return (", and " if len(kinds) > 1 else " and ").join(named)


def clip_name(row: pd.Series) -> str:
    """Of a row of the predictions."""
    return row["clip"] if pd.isna(row["snr"]) else f"{row['utterance']} in {row['noise']} at {decibels(row['snr'])} SNR"


def unit_names(unit: str) -> tuple[str, str]:
    """Any unit that is not one of ours is a column of the user's table."""
    plain = unit.removesuffix(AND_SENTENCE)
    return UNITS.get(plain) or (f"value of {plain}", f"values of {plain}")


def split_name(division: str, unit: str) -> str:
    known = division_named(division)
    if known.scheme == "leave-one-out":
        return f"leave one {unit_names(unit)[0]} out"
    if known.corpus:
        return f"training on {corpus_name(known.corpus)} alone"
    return f"testing on all of {corpus_name(known.tested)}" if known.tested else SPLITS[division]


def kept_apart(division: str, unit: str) -> str:
    own = unit_names(unit)[1] + " (in validation)" * (division_named(division).scheme not in DRAWN)
    return own + " and sentences" * unit.endswith(AND_SENTENCE)


def split_title(division: str, unit: str) -> str:
    """The split, and what it keeps apart unless its name says so."""
    by_unit = division_named(division).scheme in set(DRAWN) - {"leave-one-out"}
    apart = [unit_names(unit)[1]] * by_unit + ["sentences"] * unit.endswith(AND_SENTENCE)
    return split_name(division, unit) + f", {in_words(apart)} kept apart" * bool(apart)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """With its conditions, divisions and units in words."""
    worded = {name: table[name].map(speech) for name in table.filter(["condition", "test_condition"])}
    if "division" in table:
        pairs = list(zip(table["division"], table["unit"], strict=True))
        worded |= {"division": [split_name(*pair) for pair in pairs], "unit": [kept_apart(*pair) for pair in pairs]}
    return table.assign(**worded).rename(columns=HEADINGS)
