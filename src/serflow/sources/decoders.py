"""From an audio file's bytes to its sample rate and blocks of mono samples."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO, Protocol

import numpy as np
import soundfile
from numpy.typing import NDArray

Blocks = Iterator[NDArray[np.float32]]
UNREADABLE, TRUNCATED = "unreadable audio", "truncated audio"
BLOCK_SECONDS = 4
RUN_UP_SECONDS = 1
"""A lossy decoder needs some sound before the part that is wanted."""
LOSSY_STRETCH_SECONDS, UNSEEKABLE_STRETCH_SECONDS = 60, 540
UNKNOWN_SIZE = 0x7F00_0000
"""Programs that write to a pipe put a size above this in the header."""


class BrokenAudioError(Exception):
    """The message is the reason, in a few words."""


class Decoder(Protocol):
    rate: int
    stretch_seconds: int
    """How much is worth decoding at once for the sake of a part; 0 where any place is found quickly."""

    def blocks(self, start: float) -> Blocks:
        """From this second on. A decoder gives them once."""


def open_decoder(file: BinaryIO, closing: ExitStack) -> Decoder:
    """The content decides the format, since recorders often misname it."""
    try:
        return _Libsndfile(file, closing)
    except soundfile.SoundFileError:
        return _Ffmpeg(file, closing)


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile otherwise seeks after each read, which makes the MP3 decoder drop samples.
        return False


class _Libsndfile:
    def __init__(self, file: BinaryIO, closing: ExitStack) -> None:
        file.seek(0)
        # Without this tag, an MP3 file's length is an estimate.
        self._counted = bool(re.search(rb"(Xing|Info)\0\0\0", file.read(2**14)))
        file.seek(0)
        self._sound = closing.enter_context(_Sequential(file))
        self.rate = self._sound.samplerate
        # Telephone codecs such as GSM cannot seek.
        self._can_seek = soundfile.SoundFile.seekable(self._sound)
        if self._sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
            self.stretch_seconds = 0
        else:
            self.stretch_seconds = LOSSY_STRETCH_SECONDS if self._can_seek else UNSEEKABLE_STRETCH_SECONDS
        if self._is_cut_short():
            raise BrokenAudioError(TRUNCATED)

    def blocks(self, start: float) -> Blocks:
        sound = self._sound
        try:
            first = min(round(start * self.rate), sound.frames)
            run_up = first - RUN_UP_SECONDS * self.rate
            reached = sound.seek(run_up) if run_up > 0 and self._can_seek else 0
            for position in range(reached, first, BLOCK_SECONDS * self.rate):
                sound.read(min(first - position, BLOCK_SECONDS * self.rate))
            missing = sound.frames - first if self._counted or sound.format != "MP3" else 0
            while len(block := sound.read(BLOCK_SECONDS * self.rate, dtype="float32", always_2d=True)):
                missing -= len(block)
                yield block[:, 0] if sound.channels == 1 else block.mean(axis=1)
        except soundfile.SoundFileError:
            raise BrokenAudioError(UNREADABLE) from None
        if self.rate / 10 < missing < UNKNOWN_SIZE or self._is_cut_short():
            raise BrokenAudioError(TRUNCATED)

    def _is_cut_short(self) -> bool:
        """libsndfile reads what there is, and says so only in its log."""
        log = self._sound.extra_info
        if sizes := re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
            return int(sizes[2]) + 1 < int(sizes[1]) < UNKNOWN_SIZE
        return "Junk after the last page" in log and (self._sound.subtype != "OPUS" or "End-Of-Stream" in log)


class _Ffmpeg:
    def __init__(self, file: BinaryIO, closing: ExitStack) -> None:
        import av

        file.seek(0)
        try:
            # The list keeps FFmpeg from following a playlist that calls itself audio.
            container = av.open(file, "r", options={"format_whitelist": "mov,matroska,aac"})
        except av.FFmpegError:
            raise BrokenAudioError(UNREADABLE) from None
        self._container: Any = closing.enter_context(container)
        if not container.streams.audio:
            raise BrokenAudioError(UNREADABLE)
        self.rate, self.stretch_seconds = container.streams.audio[0].rate, LOSSY_STRETCH_SECONDS

    def blocks(self, start: float) -> Blocks:
        import av

        to_floats = av.AudioResampler("fltp")
        try:
            if start > RUN_UP_SECONDS:
                self._container.seek(int((start - RUN_UP_SECONDS) * av.time_base))
            for frame in self._container.decode(audio=0):
                for converted in to_floats.resample(frame):
                    early = max(0, round((start - frame.time) * frame.rate))
                    if len(block := converted.to_ndarray().mean(axis=0)[early:]):
                        yield block
        except av.FFmpegError:
            raise BrokenAudioError(UNREADABLE) from None
