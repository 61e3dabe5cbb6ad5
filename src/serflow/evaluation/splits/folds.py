"""The role of each clip in one fold."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from serflow.clips import Stretch
from serflow.common.errors import SerflowError
from serflow.common.partition import partition
from serflow.common.seeding import seed_for
from serflow.corpora.apart import own_rows, rows_of_its_emotions
from serflow.corpora.corpus import TEST, TRAIN, VALIDATION, kept
from serflow.corpora.sentences import sentence_groups
from serflow.corpora.units import CORPUS, FOLD, UNIT_GROUP, VOICE, copies_of, named_units, tied_units, units_of
from serflow.evaluation.splits.settings import SplittingSettings
from serflow.tasks.task import Task

WITHHELD = "withheld"
"""In no set of this fold, being tied to its test set, or of a corpus that it does not train on."""
AND_SENTENCE = "+sentence"
"""After a unit, it keeps the sentences of the test set out of training too."""
MATRIX, WITHIN = "train-by-test", "within-corpus"

SETTINGS_USED = {
    "repeats": {"validation_share", "test_share"},
    "single": {"validation_share", "test_share", "test_speakers"},
    "k-fold": {"validation_share", "n_folds"},
    "leave-one-out": {"validation_share"},
    "given": {"validation_share"},
    "given-folds": {"validation_share"},
    "test-only": {"validation_share"},
    "whole": set(),
    "final": {"validation_share"},
}
"""What the sets of one fold depend on, by scheme."""


@dataclass(frozen=True)
class Division:
    name: str
    scheme: Literal[
        "repeats", "single", "k-fold", "leave-one-out", "given", "given-folds", "test-only", "whole", "final"
    ]
    stratified: bool
    corpus: str = ""
    """The only one that is trained on."""
    tested: str = ""
    """The only one that is tested."""
    untrained: tuple[str, ...] = ()
    """The corpora that are for testing only."""

    @property
    def confined_to(self) -> str:
        """The corpus that both sets are from, if they are."""
        return self.tested if self.name == WITHIN else ""

    @property
    def title(self) -> str:
        """Tells apart the corpora of a division that tests each on its own."""
        return f"{self.name} {self.confined_to}".strip()

    @property
    def pools(self) -> bool:
        """Whether the test sets are disjoint, so that their predictions can be scored together."""
        return self.scheme in ("k-fold", "leave-one-out", "given-folds")


FINAL = Division("final", "final", stratified=False)
"""The final model's, with no test set."""


@dataclass(frozen=True)
class Fold:
    division: Division
    unit: str
    """What stays whole: `clip`, `utterance`, or another column of the utterances, such as `speaker`."""
    seed: int
    number: int
    """From 1."""
    settings: SplittingSettings
    and_sentence: bool = False

    @classmethod
    def of(cls, division: Division, unit: str, seed: int, number: int, settings: SplittingSettings) -> Fold:
        """Without the settings that it does not use, so that those are not in its digest."""
        used = SETTINGS_USED[division.scheme] | ({"unseen_noises"} if division != FINAL else set())
        own, plain = SplittingSettings(**settings.model_dump(include=used)), unit.removesuffix(AND_SENTENCE)
        return cls(division, plain, seed, number, own, and_sentence=plain != unit)

    @property
    def full_unit(self) -> str:
        return self.unit + AND_SENTENCE * self.and_sentence

    @property
    def new_sentences(self) -> bool:
        return self.and_sentence or self.unit == "sentence"

    @property
    def turn(self) -> int:
        """Which of its unit's test sets it has. Each is tested in two halves if sentences are kept apart too."""
        return (self.number + 1) // 2 if self.and_sentence and self.division.pools else self.number

    @property
    def columns(self) -> dict[str, str | int]:
        """How tables name it."""
        return {"division": self.division.name, "unit": self.full_unit, "seed": self.seed, "fold": self.number}

    def stretch(self, role: str) -> Stretch:
        """The part of each noise that clips of this role are mixed with."""
        if self.unit == "clip":
            return "whole"
        return "test" if role == TEST else "train"


def count_folds(division: Division, unit: str, groups: int, settings: SplittingSettings) -> int:
    """How many folds a division draws, or an error if `groups` distinct values of the unit are too few."""
    scheme = division.scheme
    if scheme in ("given", "given-folds", "test-only", "whole", "final"):
        return 1
    if groups < (needed := _groups_needed(division, unit, settings)):
        raise SerflowError(
            f"{division.title} with unit {unit} needs at least {needed} of them, and the corpus has {groups}"
            + ", counting copies and overlapping segments as one" * (unit == "utterance")
            + ", counting corpora with one name as one" * (unit == CORPUS)
            + (". Lower splitting.n_folds, or choose" if groups >= 3 else ". Add more, or choose")
            + " another split or unit."
            + " To leave out each corpus, list the table once for each, with `only` and `name`."
            * (unit == f"table_{CORPUS}")
        )
    return {"single": 1, "leave-one-out": groups}.get(scheme, settings.n_folds)


def fitted_to(settings: SplittingSettings, groups: int) -> SplittingSettings:
    """For a corpus that is cross-validated on its own, which may have fewer units than there are folds."""
    return settings.model_copy(update={"n_folds": min(settings.n_folds, groups)})


def _groups_needed(division: Division, unit: str, settings: SplittingSettings) -> int:
    if division.scheme != "k-fold":
        return 2 if unit == CORPUS else 3
    return 4 if settings.n_folds == 2 else settings.n_folds


class Divider:
    """Gives clips their roles in one fold. A clip's role does not depend on which other levels are in use."""

    def __init__(self, utterances: pd.DataFrame, clips: Callable[[str], pd.DataFrame], fold: Fold, task: Task) -> None:
        """`clips` gives the table of a level."""
        self.all_utterances = utterances
        self._clips = clips
        # A dropped copy still shows that two ids are one person.
        self._labelled = utterances[utterances["screened"]].drop(columns="signature", errors="ignore")
        if corpus := fold.division.confined_to:
            self._labelled = own_rows(self._labelled, corpus)
            # Counted before screening, as the planner did.
            units = units_of(self._labelled, "utterance" if fold.unit == "clip" else fold.unit)
            fold = replace(fold, settings=fitted_to(fold.settings, units.nunique()))
        elif fold.division.tested:
            self._labelled = rows_of_its_emotions(self._labelled, fold.division.tested)
        self.fold, self._task = fold, task
        self._utterances = kept(self._labelled.assign(**{VOICE: tied_units(self._labelled, "speaker")}))
        speakers = named_units(self._utterances, "speaker")
        mixed = fold.unit in ("speaker", CORPUS) and speakers.hasnans and speakers.count()
        self._partition = functools.partial(partition, usual_size=speakers.value_counts().mean() if mixed else 0)
        if fold.unit == CORPUS:
            # One shared speaker or recording must not tie two corpora together, nor ids that only may be one person.
            voices = self._tied(self._labelled.drop(columns="speaker_group"), "speaker")
            self._utterances = self._divide(self._utterances, self._utterances[CORPUS], voices, "")
        elif fold.unit != "clip":
            self._utterances = self._divide(self._utterances, self._groups(), copies_of(self._utterances), "")
        self._divided: dict[str, pd.DataFrame] = {}

    def select(self, levels: Sequence[str], *roles: str) -> pd.DataFrame:
        """The clips at these levels with one of these roles, with the columns of their utterances.

        `UNIT_GROUP` is what any further division of the training set must keep whole.
        """
        table = pd.concat([self._level(level) for level in levels])
        table, fold = table[table["role"].isin(roles)], self.fold
        if unseen := fold.settings.unseen_noises:
            table = table[table["noise"].isna() | (table["noise"].isin(unseen) == (table["role"] == TEST))]
        # What varies independently, so that a bootstrap can resample it.
        fallback = table[{"clip": "utterance", CORPUS: VOICE}.get(fold.unit, UNIT_GROUP)]
        return table.assign(group=table["speaker"].fillna(fallback)).reset_index(drop=True)

    def _level(self, level: str) -> pd.DataFrame:
        if level not in self._divided:
            table = self._clips(level)[["clip", "clip_key", "utterance", "noise", "snr", "bandwidth"]].merge(
                self._utterances
            )
            if self.fold.unit == "clip":
                table = self._divide(table, table["clip"], table["clip"], level)
            self._divided[level] = table
        return self._divided[level]

    def _groups(self) -> pd.Series:
        """The units, with those that share a recording as one, unless that ties too much of the corpus together."""
        rows, fold = self._utterances, self.fold
        units, tied = units_of(rows, fold.unit), self._tied(self._labelled, fold.unit)
        sizes = tied.value_counts()
        enough = len(sizes) >= _groups_needed(fold.division, fold.unit, fold.settings)
        even = sizes.max() <= max(len(rows) / 2, units.value_counts().max())
        return tied if fold.unit == "utterance" or (enough and even) else units

    @staticmethod
    def _tied(labelled: pd.DataFrame, unit: str) -> pd.Series:
        return tied_units(labelled, unit)[labelled["dropped"].isna()].reset_index(drop=True)

    def _divide(self, rows: pd.DataFrame, groups: pd.Series, copies: pd.Series, level: str) -> pd.DataFrame:
        """`rows` with their `role` and `UNIT_GROUP`. No division of ours trains on the `copies` of a test row."""
        fold, scheme, strata = self.fold, self.fold.division.scheme, self._task.strata(rows)
        count_folds(fold.division, fold.unit, groups.nunique(), fold.settings)
        if scheme == "whole":
            return rows.assign(role=TEST, **{UNIT_GROUP: groups})
        tested = self._test_set(rows, groups, strata, level)
        trained = ~tested
        if scheme not in ("given", "given-folds"):
            trained &= ~(groups.isin(groups[tested]) | copies.isin(copies[tested])).to_numpy()
        if fold.and_sentence:
            tested, trained = self._sentences_apart(rows, strata, tested, trained)
        if fold.division.corpus:
            trained &= rows[CORPUS].eq(fold.division.corpus).to_numpy()
        if fold.division.untrained:
            trained &= ~rows[CORPUS].isin(fold.division.untrained).to_numpy()
        # Where the groups part copies, a copy goes with its original.
        groups = groups.mask(trained, groups[trained].groupby(copies[trained]).transform("first"))
        if scheme == "given" and rows["split"].eq(VALIDATION).any():
            return rows.assign(role=rows["split"].where(tested | trained, WITHHELD), **{UNIT_GROUP: groups})
        validated = groups
        if fold.unit == CORPUS or fold.division.corpus:
            groups, validated = self._within_corpora(rows, groups, trained)
        if groups[trained].nunique() < 2:
            raise SerflowError(
                f"{fold.division.title} leaves fewer than two of unit {fold.unit} for training and validation"
                + ", once copies are kept together" * (not copies.is_unique)
                + ". Make the test set smaller, or choose another unit."
            )
        share = fold.settings.validation_share
        seed = seed_for(VALIDATION, fold.seed, fold.division.name, fold.number, level)
        roles = np.where(tested, TEST, WITHHELD).astype(object)
        parts = self._partition(validated[trained], strata[trained], [1 - share, share], seed)
        roles[trained] = np.where(parts == 0, TRAIN, VALIDATION)
        return rows.assign(role=roles, **{UNIT_GROUP: groups})

    def _sentences_apart(
        self, rows: pd.DataFrame, strata: pd.Series, tested: np.ndarray, trained: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence of both sets stays in one. Where folds are pooled, the other half is tested in the next."""
        fold, sentences = self.fold, sentence_groups(rows)
        dealt = tested if fold.division.pools else tested & sentences.isin(sentences[trained]).to_numpy()
        if dealt.any():
            halves = partition(
                sentences[dealt], strata[dealt], [0.5, 0.5], seed_for(AND_SENTENCE, fold.seed, fold.turn)
            )
            tested = tested.copy()
            tested[dealt] = halves == (fold.number - 1) % 2
        # A sentence that is not known may be one of those that are tested.
        return tested, trained & ~(sentences.isin(sentences[tested]) | rows["sentence"].isna()).to_numpy()

    def _within_corpora(
        self, rows: pd.DataFrame, groups: pd.Series, trained: np.ndarray
    ) -> tuple[pd.Series, pd.Series]:
        """What inner folds keep whole, and what validation does, which must not take a whole corpus from training."""
        if not trained.any():
            raise SerflowError(
                f"Fold {self.fold.number} of {self.fold.division.name} leaves nothing to train on: "
                + (
                    f"{corpus} needs more than one {self.fold.unit}."
                    if (corpus := self.fold.division.corpus)
                    else f"the other corpora have only the tested one's speakers or recordings. Use {MATRIX} instead."
                )
            )
        finer = rows[VOICE] if rows[VOICE][trained].nunique() > 1 else copies_of(rows)
        groups = groups if groups[trained].nunique() > 1 else groups.mask(trained, finer)
        return groups, finer if self.fold.unit == CORPUS else groups

    def _test_set(self, rows: pd.DataFrame, groups: pd.Series, strata: pd.Series, level: str) -> np.ndarray:
        fold, settings = self.fold, self.fold.settings
        division = fold.division
        if division.scheme in ("given", "final"):
            return rows["split"].eq(TEST).to_numpy() if division.scheme == "given" else np.zeros(len(rows), bool)
        if division.scheme == "test-only":
            return rows[CORPUS].eq(division.tested).to_numpy()
        if division.scheme == "given-folds":
            given = sorted(self._labelled[FOLD].unique(), key=lambda name: (len(name), name))
            return self._chosen(rows[FOLD], [given[fold.turn - 1]])
        if division.scheme == "leave-one-out":
            # Numbered before screening, as the planner counted them.
            left_out = sorted(named_units(self._labelled, fold.unit).dropna().unique())[fold.turn - 1]
            return self._chosen(named_units(rows, fold.unit), [left_out])
        if settings.test_speakers:
            return self._chosen(rows["speaker"], settings.test_speakers)
        balanced = strata if division.stratified else None
        if division.scheme == "k-fold":
            # Every row of the matrix is tested on the same folds, and each fold has its share of every corpus.
            seed = seed_for(
                TEST, fold.seed, MATRIX if division.corpus and not division.tested else division.name, level
            )
            balanced = rows[CORPUS] + "/" + strata if division.corpus else balanced
            shares = [1 / settings.n_folds] * settings.n_folds
            return partition(groups, balanced, shares, seed, least=2 if len(shares) == 2 else 1) == fold.turn - 1
        seed = seed_for(TEST, fold.seed, fold.division.name, fold.number, level)
        shares = [1 - settings.test_share, settings.test_share]
        return self._partition(groups, balanced, shares, seed, least=[2, 1]) == 1

    def _chosen(self, groups: pd.Series, names: Sequence[str]) -> np.ndarray:
        if absent := sorted(set(names) - set(groups)):
            unit = FOLD if groups.name == FOLD else self.fold.unit
            raise SerflowError(
                f"Nothing usable is left to test of {unit} {', '.join(absent)}. "
                "Leave that fold out with `folds`, or correct splitting.test_speakers."
            )
        return groups.isin(names).to_numpy()
