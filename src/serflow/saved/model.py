"""Answering for new recordings, with the code that made the model's features and its test predictions."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from serflow.audio import SAMPLE_RATE
from serflow.batching import batches_of
from serflow.devices import choose_device
from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS
from serflow.features.extractor import Extractor, build_extractor
from serflow.files import read_json
from serflow.predictions.decisions import Decider
from serflow.predictions.predictor import Predictor
from serflow.saved.checks import check_contents, checked_card, refusing
from serflow.saved.recordings import Passage, Recording, passages
from serflow.speech.spans import speech_only
from serflow.speech.turns import Turn
from serflow.store.run_files import DECISIONS, WEIGHTS
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.utterances import sounding_part

BATCH_SECONDS = 120
WHOLE_SECONDS = (15, 60)
"""Speech is not cut at short pauses if it is no longer than the longest training utterance, within these bounds."""
NO_EMOTION = "no emotion passes its threshold"


def _raise(error: SerflowError) -> None:
    raise error from None


class SavedModel:
    def __init__(self, folder: str | os.PathLike[str], device: str = "auto") -> None:
        folder = Path(folder).expanduser()
        self.card = card = checked_card(folder)
        check_contents(folder, card)
        self.emotions = card.emotions
        self.columns = ["path", "start", "end", "predicted", *(f"p_{emotion}" for emotion in card.emotions), "note"]
        self._device, checkpoints = choose_device(device), card.checkpoints(folder)
        with refusing(folder):
            model = load_model(folder / WEIGHTS, torch.device("cpu"), checkpoints)
        self._predictor = Predictor(model.to(self._device), card.windows, Decider.of(read_json(folder / DECISIONS)))
        self._extractors: dict[str, Extractor] = {}
        for name, feature in card.features.items():
            encoder = {"checkpoint": checkpoints[name], "device": device} if name in checkpoints else {}
            self._extractors[name] = build_extractor(
                FEATURE_SETS[feature.kind].extractor, feature.settings, feature.denoising, **feature.windows, **encoder
            )

    def predict(
        self,
        audio: Recording | Sequence[Recording],
        rate: float | None = None,
        *,
        on_error: Callable[[SerflowError], None] = _raise,
    ) -> pd.DataFrame:
        """A row of `columns` for each short clip, and for each stretch of speech in a long recording.

        `audio` is a file, a folder, an array with its `rate` in Hz, or a list of those. `predicted` is a list. Where
        it is empty, `note` says why. A bad file raises a `SerflowError`, or is passed to `on_error` and skipped.
        """
        tables = list(self.stream(audio, rate, on_error=on_error))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=self.columns)

    def stream(
        self,
        audio: Recording | Sequence[Recording],
        rate: float | None = None,
        *,
        on_error: Callable[[SerflowError], None] = _raise,
    ) -> Iterator[pd.DataFrame]:
        """As `predict`, a few rows at a time."""
        whole_seconds = float(np.clip(self.card.longest_seconds, *WHOLE_SECONDS))
        found = passages(audio, rate, whole_seconds, on_error)
        for batch in batches_of(found, _size, BATCH_SECONDS * SAMPLE_RATE):
            table = pd.DataFrame(batch)
            if spoken := {row: passage.turn for row, passage in enumerate(batch) if passage.turn}:
                table = table.join(pd.DataFrame(self._answer(list(spoken.values())), index=list(spoken)))
            table = table.reindex(columns=self.columns)
            predicted = [cell if isinstance(cell, list) else [] for cell in table["predicted"]]
            notes = [
                note or ("" if found else NO_EMOTION) for note, found in zip(table["note"], predicted, strict=True)
            ]
            yield table.assign(predicted=predicted, note=notes)

    def _answer(self, turns: list[Turn]) -> dict[str, object]:
        sounds, speech = [turn.samples for turn in turns], [turn.speech for turn in turns]
        if self.card.trim_db:
            sounds = [samples[slice(*sounding_part(samples, self.card.trim_db))] for samples in sounds]
            # As in experiments, where screening trims a clip before its speech is found.
            speech = list(map(speech_only, sounds)) if self.card.encoders else speech
        features = {
            name: list(self._extractors[name].each(speech if FEATURE_SETS[feature.kind].speech_only else sounds))
            for name, feature in self.card.features.items()
        }
        clips = pd.DataFrame({"n_samples": [len(samples) for samples in sounds]})
        return self._predictor.answer(clips, Examples.unlabelled(features, self._device))


def _size(passage: Passage) -> int:
    return len(passage.turn.samples) if passage.turn else SAMPLE_RATE
