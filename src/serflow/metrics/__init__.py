"""Figures computed from predictions."""

from typing import NamedTuple


class Figure(NamedTuple):
    metric: str
    value: float
    emotion: str = ""
    """Empty for a figure over all emotions."""
    predicted: str = ""
    """The column of a confusion matrix."""
    note: str = ""
