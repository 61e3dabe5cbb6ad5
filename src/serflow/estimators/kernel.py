"""The kernel classifier: kernel ridge regression on the pooled features of frozen encoders."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from serflow.corpora.units import CORPUS
from serflow.estimators.estimator import Estimator, Learnt, Part, Scorer, TrainingSet
from serflow.estimators.examples import Examples
from serflow.estimators.kernel_classifier import KernelClassifier
from serflow.estimators.names import Listed, parts_of, pooled_features
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import KernelSettings, ModelSettings
from serflow.features.featurizer import Pretrained
from serflow.tasks.task import Task


class Kernel(Estimator):
    """It cross-validates within the whole training set, so it needs no validation clips set aside."""

    settings: KernelSettings

    quick: ClassVar[bool] = True
    gains_from_gpu: ClassVar[bool] = False
    trained_on: ClassVar[Part] = "both"

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return True

    @classmethod
    def of(cls, model: str, settings: ModelSettings, task: Task) -> Self:
        features, encoders = pooled_features(parts_of(model), settings)
        return cls(kind="kernel", name=model, features=features, encoders=encoders, settings=settings.networks.kernel)

    @property
    def params(self) -> dict[str, Any]:
        return {"network": self.settings.model_dump()}

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        from serflow.estimators.training import ridge

        clips, _, examples = read = training_set.read("both")
        groups = training_set.groups_for(self, read)
        spec = ModelSpec(
            "kernel", self.settings.model_dump(), examples.columns, training_set.emotions, training_set.task.name
        )
        widths = block_widths(self.encoders, self.settings.blocks)
        corpora = clips.get(CORPUS) if self.settings.equal_corpora else None
        classifier, rows, probabilities, summary = ridge.fit(
            spec, widths, examples, groups, seed=training_set.seed, corpora=corpora
        )
        if self.settings.centres:
            from serflow.estimators.training.condensing import condensed

            classifier = condensed(
                classifier, examples, clips["utterance"], self.settings.centres, seed=training_set.seed
            )
        counts = {"train_examples": len(examples), "validation_examples": len(rows)}
        return Learnt(classifier, summary | counts, probabilities, examples.truth[rows], clips["clip"].iloc[rows])

    @classmethod
    def load(cls, folder: Path, encoders: Mapping[str, Path], device: str) -> KernelClassifier:
        return KernelClassifier.load(folder)

    def narrowed(self, scorer: Scorer) -> Self:
        assert isinstance(scorer, KernelClassifier)
        features, encoders = {}, {}
        for name, columns in scorer.spec.columns.items():
            depth = {"layers": columns // self.encoders[name].width}
            encoders[name] = self.encoders[name].model_copy(update=depth)
            features[name] = self.features[name].model_copy(update={"settings": self.features[name].settings | depth})
        return self.model_copy(update={"features": features, "encoders": encoders})

    def columns_used(self, scorer: Scorer, examples: Examples) -> dict[str, int]:
        assert isinstance(scorer, KernelClassifier)
        return scorer.spec.columns


def block_widths(encoders: Mapping[str, Pretrained], blocks: int) -> dict[str, list[int]]:
    return {
        name: [len(layers) * one.width for layers in np.array_split(range(one.layers), min(blocks, one.layers))]
        for name, one in encoders.items()
    }
