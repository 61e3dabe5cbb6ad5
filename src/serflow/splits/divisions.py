"""The divisions by name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Division:
    scheme: Literal["repeats", "single", "k-fold", "leave-one-out"]
    stratified: bool
    description: str

    @property
    def pools(self) -> bool:
        """Whether the test sides are disjoint, so that their predictions can be scored together."""
        return self.scheme in ("k-fold", "leave-one-out")


DIVISIONS = {
    "eird": Division("repeats", False, "repeated random splits"),
    "edrd": Division("repeats", True, "repeated random splits, stratified by emotion"),
    "eicv": Division("k-fold", False, "cross-validation"),
    "edcv": Division("k-fold", True, "cross-validation, stratified by emotion"),
    "loso": Division("leave-one-out", False, "leave one speaker out"),
    "holdout": Division("single", True, "one split, stratified by emotion"),
}
