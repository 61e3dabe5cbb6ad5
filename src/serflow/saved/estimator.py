"""A saved model among an experiment's models."""

from pathlib import Path
from typing import ClassVar, Self

from serflow.common.digests import digest
from serflow.common.errors import SerflowError
from serflow.common.user_cache import content_hash
from serflow.estimators import ESTIMATORS, kind_saved_in
from serflow.estimators.estimator import Estimator, Learnt, Past, Scorer, TrainingSet
from serflow.estimators.names import Listed, is_built_in, parts_of
from serflow.estimators.networks import NETWORKS
from serflow.estimators.ready import model_folder
from serflow.estimators.run_files import CARD
from serflow.estimators.settings import ModelSettings
from serflow.features.encoders.checkpoints import CONFIG
from serflow.features.featurizer import Pretrained
from serflow.saved.card import SAVED_IN, Card
from serflow.saved.checks import check_contents, checked_card, refusing
from serflow.tasks import TASKS
from serflow.tasks.task import Task


class Saved(Estimator):
    learns: ClassVar[bool] = False
    quick: ClassVar[bool] = True

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        parts = parts_of(model)
        folders = [folder for part in parts if not is_built_in(part) and (folder := model_folder(part)).is_dir()]
        if neither := [folder for folder in folders if not ((folder / CARD).exists() or (folder / CONFIG).exists())]:
            raise SerflowError(f"{neither[0]} has neither a saved model's {CARD} nor an encoder's {CONFIG}. {SAVED_IN}")
        saved = [folder for folder in folders if (folder / CARD).exists()]
        if saved and len(parts) > 1:
            raise SerflowError(f"The saved model {saved[0]} cannot be part of a fusion.")
        return bool(saved)

    @classmethod
    def past_of(cls, model: str) -> Past:
        folder = model_folder(model).absolute()
        return _past(folder, checked_card(folder))

    @classmethod
    def of(cls, model: str, settings: ModelSettings, task: Task) -> Self:
        return cls.open(model)[0]

    @classmethod
    def open(cls, model: str) -> tuple[Self, Card]:
        card = checked_card(folder := model_folder(model))
        check_contents(folder, card)
        encoders = {
            name: Pretrained.of(card.checkpoint(folder, name), layers) for name, layers in card.encoders.items()
        }
        past = _past(folder.absolute(), card)
        return cls(
            kind="saved", name=model, features=card.features, encoders=encoders, windows=card.windows, past=past
        ), card

    @property
    def code(self) -> list[str]:
        families = (encoder.code for encoder in self.encoders.values())
        return [*ESTIMATORS.values(), *(network.code for network in NETWORKS.values()), *TASKS.values(), *families]

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        raise SerflowError(f"{self.name} is trained already.")

    def reopen(self, folder: Path, device: str) -> Scorer:
        with refusing(folder):
            return kind_saved_in(folder).load(folder, self.encoder_folders, device)


def _past(folder: Path, card: Card) -> Past:
    identity = digest([content_hash(folder / name) for name in card.files])
    corpus, condition = card.trained_on.corpus, card.trained_on.condition
    return Past(
        folder=folder,
        identity=identity,
        emotions=card.emotions,
        trim_db=card.trim_db,
        corpus=corpus,
        condition=condition,
        synthetic=card.trained_on.synthetic,
        hears=any(feature.hears for feature in card.features.values()),
    )
