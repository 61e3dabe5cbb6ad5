"""What the estimators share that train a network epoch by epoch."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from serflow.common.files import write_json
from serflow.estimators.estimator import Choice, Estimator, Learnt, Part, TrainingSet
from serflow.estimators.fitted import clip_probabilities
from serflow.estimators.networks import NETWORKS
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.run_files import CHECKPOINTS, HISTORY
from serflow.estimators.settings import TrainingSettings
from serflow.features.windows import regular_windows, training_windows

if TYPE_CHECKING:
    from serflow.estimators.examples import Examples


class GradientEstimator(Estimator):
    network: str
    """Its name in `NETWORKS`."""
    settings: dict[str, Any]
    training: TrainingSettings

    @property
    def code(self) -> list[str]:
        return [NETWORKS[self.network].code]

    @property
    def threads(self) -> int:
        return self.training.threads

    @property
    def params(self) -> dict[str, Any]:
        return {"network": self.settings, "training": self.training.model_dump()}

    @property
    def searchable(self) -> list[str]:
        return ["learning_rate", "epochs", "batch_size", "patience", *(["gamma"] if "focal" in self.settings else [])]

    def with_choice(self, choice: Choice) -> Self:
        training, settings = dict(choice), self.settings
        if "gamma" in choice:
            settings = settings | {"focal": settings["focal"] | {"gamma": training.pop("gamma")}}
        return self.model_copy(update={"training": self.training.model_copy(update=training), "settings": settings})

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        from serflow.common.pytorch import repeatable

        with repeatable(self.threads):
            return self._fit(training_set, folder)

    def _fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        from serflow.estimators.training import learner, loop

        training, validation = self._shown(training_set, "train"), self._shown(training_set, "validation")
        settings = training_set.task.complete(self.settings, training.truth[training.rows])
        spec = ModelSpec(
            self.network,
            settings,
            training.columns,
            training_set.emotions,
            training_set.task.name,
            self.window_steps,
            self.encoder_folders,
        )
        train = functools.partial(loop.fit, self.completed(spec), settings=self.training, seed=training_set.seed)
        record = functools.partial(write_json, folder / HISTORY)
        model, history = train(training, validation, checkpoint=folder / CHECKPOINTS[0], after_epoch=record)
        record(history)
        clips, _, examples = training_set.read("validation")
        with learner.precision(training_set.device, self.training):
            probabilities = clip_probabilities(model, examples, self.windows)
        best = loop.best_epoch(history, self.training.anneal)
        if training_set.final:
            training = self._shown(training_set, "both")
            model, _ = train(training, None, checkpoint=folder / CHECKPOINTS[1], repeat=history[:best])
        summary = {
            "best_epoch": best,
            "parameters": sum(weights.numel() for weights in model.parameters()),
            "train_examples": len(training),
            "validation_examples": len(validation),
        }
        return Learnt(model, summary, probabilities, validation.truth, clips["clip"])

    def completed(self, spec: ModelSpec) -> ModelSpec:
        """With anything that is needed to build its network, and is never saved."""
        return spec

    def _shown(self, training_set: TrainingSet, part: Part) -> Examples:
        clips, _, examples = training_set.read(part)
        if not self.windows:
            return examples
        if part == "validation":
            return examples.windows(regular_windows(clips, self.windows), self.window_steps)
        return examples.windows(training_windows(clips, self.windows, training_set.seed), self.window_steps)
