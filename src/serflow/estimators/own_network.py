"""A PyTorch module of the user's, trained as the papers' networks are."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from serflow.common.errors import SerflowError
from serflow.estimators.estimator import Learnt, Scorer, TrainingSet
from serflow.estimators.gradient import GradientEstimator
from serflow.estimators.names import Listed, OwnModel, own_features
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.own_code import OwnCode
from serflow.estimators.settings import ModelSettings
from serflow.tasks.task import Task


class OwnNetwork(GradientEstimator):
    make: OwnCode

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return isinstance(model, OwnModel) and OwnCode.named(model.estimator).takes_arguments

    @classmethod
    def of(cls, model: OwnModel, settings: ModelSettings, task: Task) -> Self:
        features, encoders = own_features(model, settings)
        stepped = [name for name, feature in features.items() if feature.feature_set.layout != "clip"]
        if stepped and len(features) > 1:
            raise SerflowError(
                f"{model.name} is a network, so {stepped[0]}, which has steps, must be its only features."
            )
        return cls(
            kind="own-network",
            name=model.name,
            features=features,
            encoders=encoders,
            make=OwnCode.named(model.estimator),
            network="own",
            settings={"stepped": bool(stepped)},
            training=settings.training,
        )

    @property
    def params(self) -> dict[str, Any]:
        return {"training": self.training.model_dump(), **self.make.params(self.features)}

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        with self.make.blamed():
            return super().fit(training_set, folder)

    def completed(self, spec: ModelSpec) -> ModelSpec:
        return replace(spec, make=self.make)

    def reopen(self, folder: Path, device: str) -> Scorer:
        from serflow.estimators.networks.recogniser import Recogniser

        with self.make.blamed():
            return Recogniser.load(folder, {}, device, self.make)

    def check_saving(self) -> None:
        raise SerflowError(
            f"{self.name} can be evaluated but not saved: opening it would have to run your code, which a saved model "
            "never does. Evaluate it without final_model. Each fold's weights are kept in store/runs."
        )
