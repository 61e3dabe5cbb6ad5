"""Choosing between the single-label and the multi-label figures."""

from types import ModuleType

from serflow.metrics import multi_label, single_label


def task_of(multilabel: bool) -> ModuleType:
    """Each has `tally`, `overall`, `claims`, `by_emotion`, `baselines`, and the name of its `MAIN` figure."""
    return multi_label if multilabel else single_label
