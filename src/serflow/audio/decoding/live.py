"""Decoding a stream of bytes as it arrives, such as a pipe."""

import io
import select
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from serflow.audio.decoding.ffmpeg import Ffmpeg, gathered
from serflow.audio.decoding.interface import EMPTY, NOT_FINITE, Blocks, BrokenAudioError

PROMPT = {"analyzeduration": "1", "max_probe_packets": "0"}
"""FFmpeg would otherwise listen for seconds before it gives any sound."""
BACKLOG_BYTES = 2**17
"""More than FFmpeg needs for its next packet."""
MAX_BLOCK_SECONDS = 60


class _Arriving(io.RawIOBase):
    """Gives what is there, where a buffered file would wait until it has all that was asked for."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file, self._waiting = file, bytearray()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._waiting[: len(buffer)] or self._file.read1(len(buffer))
        del self._waiting[: len(content)]
        buffer[: len(content)] = content
        return len(content)

    def has_backlog(self) -> bool:
        """Whether more sound can be decoded without waiting for it."""
        while len(self._waiting) < BACKLOG_BYTES and self._is_ready() and (more := self._file.read1(BACKLOG_BYTES)):
            self._waiting += more
        return len(self._waiting) >= BACKLOG_BYTES

    def _is_ready(self) -> bool:
        """A file that decompresses or decrypts may wait although its descriptor is ready, so it never counts."""
        if isinstance(getattr(self._file, "raw", None), io.FileIO):
            with suppress(ValueError):  # A descriptor beyond the reach of select.
                return bool(select.select([self._file], [], [], 0)[0])
        return isinstance(self._file, io.BytesIO)


@contextmanager
def live_blocks(file: io.BufferedIOBase) -> Iterator[tuple[int, int, Blocks]]:
    """Its sample rate, its number of channels, and its blocks of shape (frames, channels).

    Sound that has piled up comes in long blocks, which are quicker to work through.
    """
    arriving: Any = _Arriving(file)
    with ExitStack() as closing:
        decoder = Ffmpeg(arriving, closing, options=PROMPT)
        most = MAX_BLOCK_SECONDS * decoder.rate
        blocks = gathered(_checked(decoder.pieces(0)), lambda frames: frames < most and arriving.has_backlog())
        yield decoder.rate, decoder.channels, blocks


def _checked(pieces: Blocks) -> Blocks:
    piece = None
    for piece in pieces:
        if not np.isfinite(piece).all():
            raise BrokenAudioError(NOT_FINITE)
        yield piece
    if piece is None:
        raise BrokenAudioError(EMPTY)
