"""The sets of all an experiment's folds: checking them, listing them and counting what they hold."""

import itertools
from collections.abc import Callable, Sequence
from typing import Self

import pandas as pd

from serflow.common.specs import Spec
from serflow.corpora.corpus import TEST, TRAIN, VALIDATION
from serflow.estimators.estimator import Part
from serflow.evaluation.counts import count_training, count_windows
from serflow.evaluation.dataset import Dataset
from serflow.evaluation.runs import ROLES, Evaluation
from serflow.evaluation.splits.folds import Fold
from serflow.evaluation.splits.listing import check_training_set, list_sets
from serflow.features.settings import WindowSettings
from serflow.tasks import task_named


class FoldSets(Spec):
    folds: list[Fold]
    trained: dict[str, list[str]]
    """The levels of each condition."""
    tested: dict[str, dict[str, list[str]]]
    """For each condition, the levels of each test condition."""
    task: str
    emotions: list[str]
    windows: WindowSettings | None
    learnt_from: Part
    """The least that any model is trained on."""

    @classmethod
    def of(cls, evaluations: Sequence[Evaluation]) -> Self:
        runs, trained = [evaluation.run for evaluation in evaluations], dict[str, list[str]]()
        tested: dict[str, dict[str, list[str]]] = {}
        for run, evaluation in zip(runs, evaluations, strict=True):
            trained[run.condition] = trained.get(run.condition) or run.levels
            tested.setdefault(run.condition, {}).update(evaluation.tests)
        estimators = [run.estimator for run in runs if run.levels]
        return cls(
            folds=list({repr(run.fold): run.fold for run in runs}.values()),
            trained=trained,
            tested=tested,
            task=runs[0].task,
            emotions=runs[0].emotions,
            windows=next((estimator.windows for estimator in estimators if estimator.windows), None),
            learnt_from="train" if any(estimator.trained_on == "train" for estimator in estimators) else "both",
        )

    @property
    def levels(self) -> list[str]:
        tested = (levels for tests in self.tested.values() for levels in tests.values())
        return list(dict.fromkeys(itertools.chain(*self.trained.values(), *tested)))

    def divide(self, data: Dataset, append: Callable[[pd.DataFrame], None]) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
        """Pass the rows of splits.parquet to `append`. Returns the counts of training examples, and any of windows."""
        window_counts, first_sets = [], dict[str, pd.DataFrame]()
        for fold in self.folds:
            divider = data.divider(fold, task_named(self.task))
            for condition, levels in self.trained.items():
                identity = {"condition": condition, **fold.columns}
                if levels:
                    fitted = divider.select(levels, *ROLES[self.learnt_from])
                    check_training_set(fitted, self.emotions, fold)
                    first_sets.setdefault(condition, fitted)
                    if self.windows and self.windows.balance:
                        sets = {role: divider.select(levels, role) for role in (TRAIN, VALIDATION, TEST)}
                        window_counts.append(count_windows(sets, self.windows).assign(**identity))
                for rows in list_sets(divider, levels, self.tested[condition]):
                    append(pd.DataFrame(identity, rows.index).join(rows))
        return count_training(first_sets, self.windows), window_counts
