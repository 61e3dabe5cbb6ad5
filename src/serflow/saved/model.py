"""Answering for new recordings, with the code that made the model's features and its test predictions."""

import functools
import itertools
import os
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from serflow.audio import SAMPLE_RATE
from serflow.audio.screening import sounding_part
from serflow.audio.speech.spans import speech_only
from serflow.audio.speech.turns import Turn
from serflow.common.batching import batches_of
from serflow.common.devices import choose_device
from serflow.common.errors import SerflowError
from serflow.common.threads import in_threads, usable_cores
from serflow.estimators import kind_saved_in
from serflow.estimators.examples import Examples
from serflow.estimators.fitted import Fitted
from serflow.estimators.kernel import Kernel
from serflow.estimators.ready import model_folder
from serflow.features.extractor import Extractor
from serflow.features.transcription import transcriber
from serflow.saved.channels import Channels
from serflow.saved.checks import refusing
from serflow.saved.copying import copy_model
from serflow.saved.estimator import Saved
from serflow.saved.passages import Cutting, Passage
from serflow.saved.sources import Recording, Stream, listed_recordings
from serflow.tasks import task_named

BATCH_SECONDS = 60
"""For each core."""
WHOLE_SECONDS = (15, 60)
"""Speech is not cut at short pauses if it is no longer than the longest training utterance, within these bounds."""
NO_EMOTION = "no emotion passes its threshold"


def _raise(error: SerflowError) -> None:
    raise error from None


class SavedModel:
    def __init__(self, folder: str | os.PathLike[str], device: str = "auto") -> None:
        estimator, self.card = Saved.open(os.fspath(folder))
        self.folder, self.emotions, self._asked_device = model_folder(folder).absolute(), self.card.emotions, device
        self.has_kernel_classifier = (kind := kind_saved_in(self.folder)) is Kernel
        self._device = choose_device(device if kind.gains_from_gpu or device != "auto" else "cpu")
        nothing = np.zeros((0, len(self.emotions)))
        answers = task_named(self.card.task).answer_columns(self.emotions, nothing, nothing)
        self.columns = ["path", "start", "end", *answers, "note", "channel", "unfamiliar"]
        with refusing(self.folder):
            self._fitted = Fitted.load(estimator, model_folder(folder), self._device)

    @functools.cached_property
    def _extractors(self) -> dict[str, Extractor[Any]]:
        estimator = self._fitted.estimator
        return {
            name: feature.build(estimator.encoder_folders.get(name), self._asked_device)
            for name, feature in estimator.features.items()
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write it to a folder that `serflow.load` opens. A saved model there is replaced, and no other file is."""
        copy_model(self.folder, self.card, Path(folder).expanduser())

    def predict(
        self,
        audio: Recording | Sequence[Recording],
        rate: float | None = None,
        *,
        channels: Channels = "auto",
        on_error: Callable[[SerflowError], None] = _raise,
    ) -> pd.DataFrame:
        """A row of `columns` for each short clip, and for each turn of speech in a long recording.

        `audio` is a file, a folder, an array with its `rate` in Hz, or a list of those. `predicted` is a list. Where
        it is empty, `note` says why. Channels that carry different speech get their own rows, unless `channels` is
        `mix`. A bad file raises a `SerflowError`, or is passed to `on_error` and skipped.
        """
        tables = list(self.stream(audio, rate, channels=channels, on_error=on_error))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=self.columns)

    def stream(
        self,
        audio: Recording | Sequence[Recording],
        rate: float | None = None,
        *,
        channels: Channels = "auto",
        on_error: Callable[[SerflowError], None] = _raise,
    ) -> Generator[pd.DataFrame]:
        """As `predict`, a few rows at a time.

        An iterator of arrays is one recording that is still arriving, and each row is given as soon as it is known.
        """
        if channels not in get_args(Channels):
            raise SerflowError(f"channels must be one of {', '.join(get_args(Channels))}, not {channels!r}.")
        self._extractors  # noqa: B018 - ready before the first word of a stream is waited for
        recordings = listed_recordings(audio, streams=True)
        cutting = Cutting(rate, channels, float(np.clip(self.card.longest_seconds, *WHOLE_SECONDS)))
        if isinstance(recordings, Stream):
            yield from map(self._rows, filter(None, cutting.by_block([recordings], on_error)))
            return
        found, size = cutting.passages(recordings, on_error), BATCH_SECONDS * usable_cores() * SAMPLE_RATE
        # The first few rows come without waiting for a whole batch.
        yield from map(self._rows, batches_of(itertools.islice(found, 2 * usable_cores()), _size, size))
        batches = batches_of(found, _size, size)
        # The next batch is decoded, and its speech found, while this one is answered.
        yield from in_threads(self._rows, batches, threads=1, ahead=1)

    def _rows(self, batch: list[Passage]) -> pd.DataFrame:
        table = pd.DataFrame(batch)
        if spoken := {row: passage.turn for row, passage in enumerate(batch) if passage.turn}:
            table = table.join(pd.DataFrame(self._answer(list(spoken.values())), index=list(spoken)))
        table = table.reindex(columns=self.columns).astype({"channel": "Int64", "unfamiliar": "boolean"})
        if "predicted" not in table:
            return table
        predicted = [cell if isinstance(cell, list) else [] for cell in table["predicted"]]
        notes = [note or ("" if found else NO_EMOTION) for note, found in zip(table["note"], predicted, strict=True)]
        return table.assign(predicted=predicted, note=notes)

    def _answer(self, turns: list[Turn]) -> dict[str, Sequence[Any]]:
        inputs: dict[str, list[Any]] = {
            "audio": [turn.samples for turn in turns],
            "speech": [turn.speech for turn in turns],
        }
        if trim_db := self.card.trim_db:
            inputs["audio"] = [samples[slice(*sounding_part(samples, trim_db))] for samples in inputs["audio"]]
            # As in experiments, where screening trims a clip before its speech is found.
            inputs["speech"] = list(map(speech_only, inputs["audio"]))
        if settings := next((one.transcription for one in self.card.features.values() if one.transcription), None):
            inputs["text"] = list(map(transcriber(settings, self._asked_device), inputs["speech"]))
        features = {
            name: list(self._extractors[name].each(inputs[feature.feature_set.input]))
            for name, feature in self.card.features.items()
        }
        examples, familiarity = Examples.of_arrays(features, self._device), self._fitted.familiarity
        examples.clips = pd.DataFrame({"n_samples": list(map(len, inputs["audio"]))})
        judged = {"unfamiliar": list(familiarity.distances(examples, examples.columns) > 1)} if familiarity else {}
        return self._fitted.predict(examples) | judged


def _size(passage: Passage) -> int:
    return len(passage.turn.samples) if passage.turn else SAMPLE_RATE
