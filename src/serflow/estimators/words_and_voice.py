"""A model of the words and a model of the voice, trained apart. Their calibrated logits are weighed together."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import safetensors.numpy

from serflow.common.array_files import write_arrays
from serflow.common.errors import SerflowError
from serflow.estimators import AnyEstimator, kind_of, kind_saved_in
from serflow.estimators.estimator import Choice, Clips, Estimator, Learnt, Part, Scorer, TrainingSet
from serflow.estimators.examples import Examples
from serflow.estimators.fitted import clip_probabilities
from serflow.estimators.names import Listed, parts_of, reads_text
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.run_files import WEIGHTS
from serflow.estimators.settings import ModelSettings
from serflow.estimators.training.half_weights import weigh_halves
from serflow.features.settings import WindowSettings
from serflow.tasks import task_named
from serflow.tasks.task import Task

KIND, HALVES = "words-and-voice", ("words", "voice")


class WordsAndVoice(Estimator):
    halves: tuple[AnyEstimator, AnyEstimator]

    @classmethod
    def claims(cls, model: Listed, settings: ModelSettings) -> bool:
        return len(parts := parts_of(model)) > 1 and any(map(reads_text, parts))

    @classmethod
    def of(cls, model: str, settings: ModelSettings, task: Task) -> Self:
        words, *others = sorted(parts_of(model), key=reads_text, reverse=True)
        if any(map(reads_text, others)):
            raise SerflowError(f"{model} has several models of the words. Join one of them with a speech model.")
        if settings.finetune:
            raise SerflowError(f"finetune takes one speech encoder at a time, not {model}.")
        first, second = (kind_of(name, settings).of(name, settings, task) for name in (words, "+".join(others)))
        return cls._of(model, first, second)

    @classmethod
    def _of(cls, name: str, words: Estimator, voice: Estimator) -> Self:
        shared: dict[str, Any] = {
            "features": words.features | voice.features,
            "encoders": words.encoders | voice.encoders,
        }
        return cls(kind=KIND, name=name, halves=(words, voice), **shared)

    @property
    def code(self) -> list[str]:
        return [code for half in self.halves for code in (type(half).__module__, *half.code)]

    @property
    def threads(self) -> int:
        return self.halves[1].threads

    @property
    def params(self) -> dict[str, Any]:
        return {name: half.params for name, half in zip(HALVES, self.halves, strict=True)}

    @property
    def searchable(self) -> list[str]:
        return self.halves[1].searchable

    def with_choice(self, choice: Choice) -> Self:
        return self._of(self.name, self.halves[0], self.halves[1].with_choice(choice))

    def fit(self, training_set: TrainingSet, folder: Path) -> Learnt:
        learnt = [half.fit(_showing(training_set, half), folder) for half in self.halves]
        task, clips = training_set.task, pd.Index(learnt[1].clips).intersection(pd.Index(learnt[0].clips))
        rows = [pd.Index(one.clips).get_indexer(clips) for one in learnt]
        truth = learnt[0].truth[rows[0]]
        logits = np.array([task.logits(one.probabilities[own]) for one, own in zip(learnt, rows, strict=True)])
        share, factors, bias, probabilities, _ = weigh_halves(task, logits, truth)
        examples, windows = training_set.read("validation").examples, self.halves[1].windows
        columns: dict[str, int] = {}
        for half, one in zip(self.halves, learnt, strict=True):
            columns |= half.columns_used(one.scorer, examples.only(half.features))
        spec = ModelSpec(KIND, {"windows": windows and windows.model_dump()}, columns, training_set.emotions, task.name)
        summary = learnt[1].summary | {"weight/words": share}
        return Learnt(
            _Model(spec, [one.scorer for one in learnt], factors, bias),
            summary,
            probabilities,
            truth,
            clips.to_series(),
        )

    @classmethod
    def load(cls, folder: Path, encoders: Mapping[str, Path], device: str) -> _Model:
        spec, arrays, scorers = ModelSpec.read(folder / WEIGHTS), safetensors.numpy.load_file(folder / WEIGHTS), []
        for half in HALVES:
            with tempfile.TemporaryDirectory() as own:
                Path(own, WEIGHTS).write_bytes(arrays[half].tobytes())
                scorers.append(kind_saved_in(Path(own)).load(Path(own), encoders, device))
        count = len(spec.emotions)
        return _Model(spec, scorers, arrays["factors"].reshape(2, count), arrays["bias"].reshape(count))

    def narrowed(self, scorer: Scorer) -> Self:
        assert isinstance(scorer, _Model)
        return self._of(self.name, *(half.narrowed(own) for half, own in zip(self.halves, scorer.halves, strict=True)))

    def columns_used(self, scorer: Scorer, examples: Examples) -> dict[str, int]:
        return scorer.spec.columns

    def denoised(self, settings: ModelSettings) -> Self:
        return self._of(f"{self.name} denoised", self.halves[0], self.halves[1].denoised(settings))


def _showing(training_set: TrainingSet, half: Estimator) -> TrainingSet:
    def read(part: Part) -> Clips:
        clips = training_set.read(part)
        return clips._replace(examples=clips.examples.only(half.features))

    return replace(training_set, read=read)


@dataclass(frozen=True)
class _Model:
    spec: ModelSpec
    halves: list[Scorer]
    factors: np.ndarray
    """Of shape (halves, emotions)."""
    bias: np.ndarray

    def probabilities(self, examples: Examples) -> np.ndarray:
        task, scores, stored = task_named(self.spec.task), self.bias, self.spec.settings["windows"]
        for half, factors in zip(self.halves, self.factors, strict=True):
            windows = WindowSettings(**stored) if half.spec.windows else None
            scores = scores + factors * task.logits(clip_probabilities(half, examples.only(half.spec.columns), windows))
        return task.probabilities(scores)

    def save(self, folder: Path) -> None:
        """With each half's own file inside."""
        arrays = {"factors": self.factors, "bias": self.bias}
        for name, half in zip(HALVES, self.halves, strict=True):
            with tempfile.TemporaryDirectory() as own:
                half.save(Path(own))
                arrays[name] = np.fromfile(Path(own, WEIGHTS), np.uint8)
        write_arrays(folder / WEIGHTS, arrays, self.spec.metadata)
