"""From an audio file's bytes to its sample rate and blocks of mono samples."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

Decoded = tuple[int, Iterator[NDArray[np.float32]]]
UNREADABLE, TRUNCATED = "unreadable audio", "truncated audio"
BLOCK_SECONDS = 4
UNKNOWN_SIZE = 0x7F00_0000
"""Programs that write to a pipe put a size above this in the header."""


class BrokenAudioError(Exception):
    """The message is the reason, in a few words."""


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile otherwise seeks after each read, which makes the MP3 decoder drop samples.
        return False


def decoding(file: BinaryIO, start: float) -> AbstractContextManager[Decoded]:
    """From the second `start`. The content decides the format, since recorders often misname it."""
    # Without this tag, an MP3 file's length is an estimate.
    counted = bool(re.search(rb"(Xing|Info)\0\0\0", file.read(2**14)))
    file.seek(0)
    try:
        return _libsndfile(_Sequential(file), start, counted)
    except soundfile.SoundFileError:
        file.seek(0)
        return _ffmpeg(file, start)


@contextmanager
def _libsndfile(sound: Any, start: float, counted: bool) -> Iterator[Decoded]:
    try:
        with sound:
            if _is_cut_short(sound):
                raise BrokenAudioError(TRUNCATED)
            if first := min(round(start * sound.samplerate), sound.frames):
                # A lossy decoder needs a run-up.
                sound.read(first - sound.seek(max(0, first - sound.samplerate)))
            declared = sound.frames - first if counted or sound.format != "MP3" else 0
            yield sound.samplerate, _read_to_end(sound, declared)
    except soundfile.SoundFileError:
        raise BrokenAudioError(UNREADABLE) from None


def _is_cut_short(sound: Any) -> bool:
    """libsndfile reads what there is, and says so only in its log."""
    log = sound.extra_info
    if sizes := re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
        return int(sizes[2]) + 1 < int(sizes[1]) < UNKNOWN_SIZE
    return "Junk after the last page" in log and (sound.subtype != "OPUS" or "End-Of-Stream" in log)


def _read_to_end(sound: Any, declared: int) -> Iterator[NDArray[np.float32]]:
    while len(block := sound.read(BLOCK_SECONDS * sound.samplerate, dtype="float32", always_2d=True)):
        declared -= len(block)
        yield block[:, 0] if sound.channels == 1 else block.mean(axis=1)
    if sound.samplerate / 10 < declared < UNKNOWN_SIZE or _is_cut_short(sound):
        raise BrokenAudioError(TRUNCATED)


@contextmanager
def _ffmpeg(file: BinaryIO, start: float) -> Iterator[Decoded]:
    import av

    try:
        # The list keeps FFmpeg from following a playlist that calls itself audio.
        with av.open(file, "r", options={"format_whitelist": "mov,matroska,aac"}) as container:
            if not container.streams.audio:
                raise BrokenAudioError(UNREADABLE)
            track = container.streams.audio[0]
            if start > 1:
                container.seek(int((start - 1) * av.time_base))
            yield track.rate, _from(start, container.decode(track), av.AudioResampler("fltp"))
    except av.FFmpegError:
        raise BrokenAudioError(UNREADABLE) from None


def _from(start: float, frames: Iterator[Any], to_floats: Any) -> Iterator[NDArray[np.float32]]:
    for frame in frames:
        for converted in to_floats.resample(frame):
            early = max(0, round((start - frame.time) * frame.rate))
            if len(block := converted.to_ndarray().mean(axis=0)[early:]):
                yield block
