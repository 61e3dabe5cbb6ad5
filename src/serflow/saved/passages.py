"""Recordings as a stream of passages to answer for."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from serflow.audio import SAMPLE_RATE
from serflow.audio.decoding.interface import BrokenAudioError
from serflow.audio.files.manifest import printable
from serflow.audio.speech.turns import Turn, TurnFinder
from serflow.common.errors import SerflowError
from serflow.saved.channels import Channels, tracks_of
from serflow.saved.sources import Source, files_in, opened

SILENCE, NO_SPEECH = "silence", "no speech detected"


class Passage(NamedTuple):
    path: str | None
    channel: int | None
    """From 1, where channels are kept apart."""
    start: float
    end: float
    turn: Turn | None
    note: str = ""
    """Why it has no turn."""


class Cutting(NamedTuple):
    rate: float | None
    """Of arrays."""
    channels: Channels
    whole_seconds: float

    def passages(self, recordings: Iterable[Any], on_error: Callable[[SerflowError], None]) -> Iterator[Passage]:
        """A passage for each turn, or one for all of a recording that has no speech."""
        return itertools.chain.from_iterable(self.by_block(recordings, on_error))

    def by_block(self, recordings: Iterable[Any], on_error: Callable[[SerflowError], None]) -> Iterator[list[Passage]]:
        """The same, with those together that one block of sound completes. Many blocks complete none."""
        for recording in recordings:
            if not isinstance(recording, str | os.PathLike):
                try:
                    with opened(recording, self.rate) as source:
                        yield from self._cut(None, source)
                except BrokenAudioError as error:
                    on_error(SerflowError(f"the stream: {error}"))
                continue
            try:
                paths = files_in(Path(recording).expanduser())
            except (SerflowError, OSError) as error:
                on_error(SerflowError(str(error)))
                continue
            for path in paths:
                try:
                    with opened(path, None) as source:
                        yield from self._cut(printable(path), source)
                except (BrokenAudioError, SerflowError) as error:
                    on_error(SerflowError(f"{printable(path)}: {error}"))

    def _cut(self, path: str | None, source: Source) -> Iterator[list[Passage]]:
        finders: dict[int | None, TurnFinder] = {}

        def in_order(found: Iterable[list[Turn]]) -> list[Passage]:
            turns = [(channel, turn) for channel, own in zip(finders, found, strict=True) for turn in own]
            return [
                Passage(path, channel, turn.first / SAMPLE_RATE, turn.end / SAMPLE_RATE, turn)
                for channel, turn in sorted(turns, key=lambda pair: pair[1].decided)
            ]

        for block in tracks_of(source, self.channels):
            if not finders:
                apart = block.shape[1] > 1 or self.channels == "separate"
                finders = {
                    number + 1 if apart else None: TurnFinder(self.whole_seconds) for number in range(block.shape[1])
                }
            yield in_order(finder.feed(track) for finder, track in zip(finders.values(), block.T, strict=True))
        yield in_order(finder.finish() for finder in finders.values())
        if self.channels == "separate" or not any(finder.found_speech for finder in finders.values()):
            for channel, finder in finders.items():
                if not finder.found_speech:
                    note = NO_SPEECH if finder.audible else SILENCE
                    yield [Passage(path, channel, 0.0, finder.length / SAMPLE_RATE, None, note)]
