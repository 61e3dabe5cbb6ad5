"""Choosing a run's settings on its validation clips."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from serflow.common.files import write_json
from serflow.common.specs import Spec
from serflow.estimators.estimator import Choice, TrainingSet
from serflow.estimators.run_files import SUMMARY, remove_checkpoints
from serflow.estimators.settings import SearchSettings
from serflow.evaluation.runs import Run
from serflow.tasks.task import Threshold


class Search(Spec):
    run: Run
    settings: SearchSettings
    threshold: Threshold

    def choose(
        self,
        training_set: TrainingSet,
        trials: Path,
        working_in: Callable[[Path], AbstractContextManager[object]] = nullcontext,
    ) -> Choice:
        from serflow.estimators.training.search import search

        def attempt(choice: Choice, folder: Path) -> float:
            with working_in(folder):
                fitted, learnt = self.run.fit(training_set, folder, choice)
                answers = fitted.decider.with_threshold(self.threshold).answers(learnt.probabilities)
                score = training_set.task.main_score(learnt.truth, answers)
                write_json(folder / SUMMARY, learnt.summary | {f"validation/{training_set.task.main}": score})
                remove_checkpoints(folder)
            return score

        return search(self.settings, attempt, trials, seed=training_set.seed, keys=self.run.estimator.searchable)
