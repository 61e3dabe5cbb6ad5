"""A saved model that goes on learning from each fold's training set."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from serflow.common.errors import SerflowError
from serflow.corpora.spellings import respell
from serflow.estimators import kind_saved_in
from serflow.estimators.estimator import Learnt, Part, TrainingSet, inner_folds
from serflow.estimators.kernel import Kernel, block_widths
from serflow.estimators.kernel_classifier import KernelClassifier
from serflow.estimators.names import Listed
from serflow.estimators.settings import KernelSettings, ModelSettings
from serflow.saved.card import Card
from serflow.saved.estimator import Saved
from serflow.tasks import task_named
from serflow.tasks.decisions import Decider
from serflow.tasks.task import Task

if TYPE_CHECKING:
    from serflow.estimators.examples import Examples
    from serflow.estimators.fitted import Fitted

BEFORE, AFTER = "score_before_adapting", "score_after_adapting"
BY_CLIP = "cross_validated_by_clip"


class Adapting(Saved):
    learns: ClassVar[bool] = True
    gains_from_gpu: ClassVar[bool] = False
    trained_on: ClassVar[Part] = "both"

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return settings.adapt and super().claims(model, settings)

    @classmethod
    def of(cls, model: str, settings: ModelSettings, task: Task) -> Self:
        opened = cls.open(model)[0]
        assert opened.past
        if kind_saved_in(opened.past.folder) is not Kernel:
            raise SerflowError(
                f"{model} cannot be adapted, since it is not an encoder with the kernel classifier. "
                "Adapt the model general, or one that was trained with models: [whisper-small]."
            )
        if task_named(Card.read(opened.past.folder).task).has_classes != task.has_classes:
            raise SerflowError(
                f"{model} cannot be adapted to {task.name}: one of them has classes, and one rated numbers."
            )
        return opened.model_copy(update={"kind": "adapting", "name": f"{model} adapted"})

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        from serflow.estimators.fitted import Fitted
        from serflow.estimators.training.adaptation import adapt

        assert self.past
        clips, given, examples = read = training_set.read("both")
        earlier, groups = Fitted.load(self, self.past.folder, "cpu"), training_set.groups_for(self, read)
        assert isinstance(earlier.scorer, KernelClassifier)
        classifier, rows, probabilities = adapt(
            earlier.scorer,
            earlier.decider.calibration,
            training_set.task,
            training_set.emotions,
            examples,
            groups,
            widths=block_widths(self.encoders, KernelSettings().blocks),
            seed=training_set.seed,
        )
        truth = examples.truth[rows]
        summary: dict[str, Any] = {
            "train_examples": len(examples),
            BY_CLIP: int(groups is not given),
            BEFORE: training_set.task.main_score(truth, _answers_before(earlier, training_set, examples)[rows]),
            AFTER: training_set.task.main_score(
                truth, _answers_after(training_set, probabilities, truth, groups.iloc[rows])
            ),
        }
        return Learnt(classifier, summary, probabilities, truth, clips["clip"].iloc[rows])


def _answers_before(earlier: Fitted, training_set: TrainingSet, examples: Examples) -> np.ndarray:
    """Among those of the new emotions that it knows, as in an experiment."""
    decider = replace(earlier.decider, emotions=respell(earlier.decider.emotions, training_set.emotions))
    known = np.isin(training_set.emotions, decider.emotions)
    answers = np.zeros_like(examples.truth)
    if known.any():
        decider = decider.for_corpus(training_set.task, np.array(training_set.emotions)[known].tolist())
        answers[:, known] = decider.answers(earlier.scorer.probabilities(examples))
    return answers


def _answers_after(training_set: TrainingSet, probabilities: np.ndarray, truth: np.ndarray, groups: Any) -> np.ndarray:
    """Any thresholds are tuned on other clips than those that they answer for."""
    answers = np.zeros_like(truth)
    for held in inner_folds(groups.reset_index(drop=True), truth, training_set.seed):
        rest = [np.delete(values, held, axis=0) for values in (probabilities, truth)]
        answers[held] = Decider.fit(training_set.task, rest[0], rest[1], training_set.emotions).answers(
            probabilities[held]
        )
    return answers
