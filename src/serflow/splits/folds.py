"""The role of each clip in one fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from serflow.clips import Stretch
from serflow.errors import SerflowError
from serflow.labels import combinations, kept
from serflow.seeding import seed_for
from serflow.settings.data import SplittingSettings
from serflow.splits.partition import partition

TRAIN, VALIDATION, TEST = "train", "validation", "test"


SETTINGS_USED = {
    "repeats": {"validation_share", "test_share"},
    "single": {"validation_share", "test_share", "test_speakers"},
    "k-fold": {"validation_share", "n_folds"},
    "leave-one-out": {"validation_share"},
    "given": {"validation_share"},
    "whole": set(),
    "final": {"validation_share"},
}
"""What the sides of one fold depend on, by scheme."""


@dataclass(frozen=True)
class Division:
    name: str
    scheme: Literal["repeats", "single", "k-fold", "leave-one-out", "given", "whole", "final"]
    stratified: bool

    @property
    def pools(self) -> bool:
        """Whether the test sides are disjoint, so that their predictions can be scored together."""
        return self.scheme in ("k-fold", "leave-one-out")


FINAL = Division("final", "final", stratified=False)
"""The final model's, with no test side."""


@dataclass(frozen=True)
class Fold:
    division: Division
    unit: str
    """What stays whole: `clip`, `utterance`, or another column of the utterances, such as `speaker`."""
    seed: int
    number: int
    """From 1."""
    settings: SplittingSettings

    @property
    def columns(self) -> dict[str, str | int]:
        """How tables name it."""
        return {"division": self.division.name, "unit": self.unit, "seed": self.seed, "fold": self.number}

    def stretch(self, role: str) -> Stretch:
        """The part of each noise that clips of this role are mixed with."""
        if self.unit == "clip":
            return "whole"
        return "test" if role == TEST else "train"


def count_folds(division: Division, unit: str, groups: int, settings: SplittingSettings) -> int:
    """How many folds a division has, or an error if `groups` distinct values of the unit are too few."""
    scheme = division.scheme
    if scheme in ("given", "whole", "final"):
        return 1
    needed = max(3, settings.n_folds) if scheme == "k-fold" else 3
    if scheme == "k-fold" and settings.n_folds == 2:
        needed = 4
    if groups < needed:
        raise SerflowError(
            f"{division.name} with unit {unit} needs at least {needed} of them, and the corpus has {groups}. "
            + ("Lower splitting.n_folds, or choose" if groups >= 3 else "Add more, or choose")
            + " another division or unit."
        )
    return {"single": 1, "leave-one-out": groups}.get(scheme, settings.n_folds)


class Divider:
    """Gives clips their roles in one fold. A clip's role does not depend on which other levels are in use."""

    def __init__(self, utterances: pd.DataFrame, clips: Mapping[str, pd.DataFrame], fold: Fold) -> None:
        """`clips` holds the table of each level by its name."""
        self.all_utterances = utterances
        self._utterances = kept(utterances)
        self._clips = clips
        self.fold = fold
        if fold.unit != "clip":
            self._utterances["role"] = self._roles(self._utterances, "")
        self._divided: dict[str, pd.DataFrame] = {}

    def select(self, levels: Sequence[str], *roles: str) -> pd.DataFrame:
        """The clips at these levels with one of these roles, with the columns of their utterances."""
        table = pd.concat([self._level(level) for level in levels])
        table, fold = table[table["role"].isin(roles)], self.fold
        if unseen := fold.settings.unseen_noises:
            table = table[table["noise"].isna() | (table["noise"].isin(unseen) == (table["role"] == TEST))]
        # What varies independently, so that a bootstrap can resample it.
        fallback = table["utterance" if fold.unit == "clip" else fold.unit]
        return table.assign(group=table["speaker"].fillna(fallback).fillna(table["utterance"])).reset_index(drop=True)

    def _level(self, level: str) -> pd.DataFrame:
        if level not in self._divided:
            table = self._clips[level][["clip", "utterance", "noise", "snr", "bandwidth"]].merge(self._utterances)
            if self.fold.unit == "clip":
                table["role"] = self._roles(table, level)
            self._divided[level] = table
        return self._divided[level]

    def _roles(self, rows: pd.DataFrame, level: str) -> np.ndarray:
        fold = self.fold
        groups, strata = rows[fold.unit], combinations(rows["labels"])
        count_folds(fold.division, fold.unit, groups.nunique(), fold.settings)
        if fold.division.scheme == "whole":
            return np.full(len(rows), TEST, dtype=object)
        if fold.division.scheme == "given" and rows["split"].eq(VALIDATION).any():
            return rows["split"].to_numpy(object)
        tested = self._test_side(rows, groups, strata, level)
        if groups[~tested].nunique() < 2:
            raise SerflowError(
                f"{fold.division.name} leaves fewer than two of unit {fold.unit} for training and validation. "
                "Make the test side smaller, or choose another unit."
            )
        share = fold.settings.validation_share
        seed = seed_for(VALIDATION, fold.seed, fold.division.name, fold.number, level)
        roles = np.full(len(rows), TEST, dtype=object)
        parts = partition(groups[~tested], strata[~tested], [1 - share, share], seed)
        roles[~tested] = np.where(parts == 0, TRAIN, VALIDATION)
        return roles

    def _test_side(self, rows: pd.DataFrame, groups: pd.Series, strata: pd.Series, level: str) -> np.ndarray:
        fold, settings = self.fold, self.fold.settings
        division = fold.division
        if division.scheme in ("given", "final"):
            return rows["split"].eq(TEST).to_numpy() if division.scheme == "given" else np.zeros(len(rows), bool)
        if division.scheme == "leave-one-out":
            # Numbered before screening, as the planner counted them.
            labelled = self.all_utterances[self.all_utterances["screened"]]
            return self._chosen(groups, [sorted(labelled[fold.unit].unique())[fold.number - 1]])
        if settings.test_speakers:
            return self._chosen(groups, settings.test_speakers)
        balanced = strata if division.stratified else None
        if division.scheme == "k-fold":
            seed = seed_for(TEST, fold.seed, fold.division.name, level)
            shares = [1 / settings.n_folds] * settings.n_folds
            return partition(groups, balanced, shares, seed, least=2 if len(shares) == 2 else 1) == fold.number - 1
        seed = seed_for(TEST, fold.seed, fold.division.name, fold.number, level)
        return partition(groups, balanced, [1 - settings.test_share, settings.test_share], seed, least=[2, 1]) == 1

    def _chosen(self, groups: pd.Series, names: Sequence[str]) -> np.ndarray:
        if absent := sorted(set(names) - set(groups)):
            raise SerflowError(
                f"Nothing usable is left to test of {self.fold.unit} {', '.join(absent)}. "
                "Leave that fold out with `folds`, or correct splitting.test_speakers."
            )
        return groups.isin(names).to_numpy()
