"""Decoding with FFmpeg, which is imported only for a file that needs it."""

import errno
import itertools
import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from serflow.audio.decoding.formats import DEMUXERS, RATE_UNKNOWN
from serflow.audio.decoding.interface import (
    MAX_TAG_BYTES,
    NO_SOUND,
    RUN_UP_SECONDS,
    TRUNCATED,
    UNREADABLE,
    Blocks,
    BrokenAudioError,
    damaged,
    suffix,
)

MAX_SECONDS_LOST, MAX_SHARE_LOST = 0.25, 0.001
"""Broadcasts and joined files have a bad packet here and there. Losing more than both of these together is damage."""
MAX_BYTES_BEFORE_SOUND = 2**13
MIN_GAP_SECONDS, MAX_GAP_SECONDS = 0.5, 60
"""A smaller step in the timestamps is jitter, and a larger one is where two recordings were joined."""
_STATING_LENGTH = ("mov", "flac", "wv", "tta", "ape")


class Ffmpeg:
    def __init__(
        self, file: BinaryIO, closing: ExitStack, demuxer: str | None = None, options: dict[str, str] | None = None
    ) -> None:
        import av

        self._size = self._bytes_left = math.inf
        if file.seekable():
            self._size = self._bytes_left = file.seek(0, os.SEEK_END)
            file.seek(0)
        # With no protocol allowed, FFmpeg can open nothing but the file that it is handed.
        allowed = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
        try:
            container = av.open(file, "r", demuxer, container_options=allowed | (options or {}))
        except av.FFmpegError as error:
            raise BrokenAudioError(_why_unopened(file, error.errno)) from None
        self._container: Any = closing.enter_context(container)
        if not container.streams.audio:
            raise BrokenAudioError(NO_SOUND if container.streams.video else UNREADABLE)
        self._stream: Any = next((track for track in container.streams.audio if track.codec_context), None)
        if self._stream is None:
            raise BrokenAudioError(f"{UNREADABLE} (FFmpeg has no decoder for its codec)")
        codec = self._stream.codec_context
        self.rate, self.channels = codec.sample_rate, codec.layout.nb_channels
        if not (self.rate and self.channels):
            raise BrokenAudioError(UNREADABLE)
        codec.options = {"err_detect": "crccheck+explode"} if codec.name == "flac" else {}
        self._format, self._codec = container.format.name.partition(",")[0], codec.codec.canonical_name
        # Elsewhere, timestamps are absent, estimated or start afresh, so a place is found by counting samples.
        self.can_seek = self._format in ("mov", "matroska", "aac", "flac") or (
            self._format == "wav" and codec.name.startswith("pcm")
        )
        # A file that was cut from a stream can start at any time. A shorter lead is the encoder's delay.
        lead = (container.start_time or 0) / av.time_base
        self._origin = lead if lead > 0.1 else 0

    def blocks(self, start: float) -> Blocks:
        return gathered(self.pieces(start), lambda frames: frames < self.rate)

    def pieces(self, start: float) -> Blocks:
        """Of shape (channels, frames)."""
        first, reached = start * self.rate, 0.0
        for position, piece in self._by_timestamp(start) if self.can_seek else self._by_count():
            # FFmpeg passes over damaged FLAC frames without a word.
            if self._format == "flac" and position > max(reached, first) + 1:
                raise damaged("flac")
            reached = position + piece.shape[1]
            if (early := max(0, round(first - position))) < piece.shape[1]:
                yield piece[:, early:]
        if self._format in _STATING_LENGTH and self._stream.duration:
            stated = ((self._stream.start_time or 0) + self._stream.duration) * self._stream.time_base - self._origin
            if (reached or first) / self.rate < stated - MAX_SECONDS_LOST:
                raise BrokenAudioError(TRUNCATED)

    def _by_timestamp(self, start: float) -> Iterator[tuple[float, NDArray[np.float32]]]:
        """Each piece from a little before `start`, with the number of its first sample."""
        import av

        if start > RUN_UP_SECONDS:
            with suppress(av.FFmpegError):
                self._container.seek(int((self._origin + start - RUN_UP_SECONDS) * av.time_base))
        position = 0.0
        for time, piece in self._converted():
            position = position if time is None else (time - self._origin) * self.rate
            yield position, piece
            position += piece.shape[1]

    def _by_count(self) -> Iterator[tuple[float, NDArray[np.float32]]]:
        """Each piece from the beginning, with silence where packets were lost or not sent."""
        position, origin = 0, None
        for time, piece in self._converted():
            if time is not None:
                gap = math.inf if origin is None else time - origin - position / self.rate
                if MIN_GAP_SECONDS < gap < MAX_GAP_SECONDS:
                    piece = np.pad(piece, [(0, 0), (round(gap * self.rate), 0)])
                elif abs(gap) > MIN_GAP_SECONDS:
                    origin = time - position / self.rate
            yield position, piece
            position += piece.shape[1]

    def _converted(self) -> Iterator[tuple[float | None, NDArray[np.float32]]]:
        """Each frame's timestamp and samples, though a broadcast may change its rate and channels on the way."""
        import av

        try:
            for _, alike in itertools.groupby(self._frames(), lambda f: (f.rate, f.format.name, f.layout.name)):
                to_floats = av.AudioResampler("fltp", rate=self.rate)
                for frame in itertools.chain.from_iterable(map(to_floats.resample, itertools.chain(alike, [None]))):
                    # The sum turns -0.0 into 0.0, as any mean of channels does. Hashes tell the two apart.
                    piece = frame.to_ndarray() + 0.0
                    if len(piece) != self.channels:
                        piece = np.tile(piece.mean(axis=0), (self.channels, 1))
                    yield frame.time, piece
        except av.FFmpegError:
            # Some demuxers stumble over a tag or half a frame at the very end.
            if self._bytes_left > MAX_TAG_BYTES:
                raise damaged(self._codec) from None

    def _frames(self) -> Iterator[Any]:
        import av

        seconds, good_bytes, bad_bytes = 0.0, 0, 0
        for packet in self._container.demux(self._stream):
            if packet.pos is not None:
                self._bytes_left = self._size - packet.pos - packet.size
            try:
                frames = packet.decode()
            except av.FFmpegError:
                bad_bytes += packet.size
                # A file that can be sought in is well framed, so only its ends are excused.
                share = 0 if self.can_seek else MAX_SECONDS_LOST / (seconds or 1) + MAX_SHARE_LOST
                allowed = share * good_bytes if seconds else MAX_BYTES_BEFORE_SOUND
                if bad_bytes > allowed and self._bytes_left > MAX_TAG_BYTES:
                    raise damaged(self._codec) from None
                continue
            bad_bytes, good_bytes = bad_bytes if seconds else 0, good_bytes + packet.size
            for frame in frames:
                seconds += frame.samples / frame.rate
                yield frame
        if bad_bytes > good_bytes:
            raise damaged(self._codec)


def gathered(pieces: Blocks, has_room: Callable[[int], bool]) -> Blocks:
    """Pieces last some milliseconds, so they are joined to spare every later step the overhead."""
    pending, count = [], 0
    try:
        for piece in pieces:
            pending.append(piece)
            if not has_room(count := count + piece.shape[1]):
                yield np.concatenate(pending, axis=1).T
                pending, count = [], 0
    except BrokenAudioError:
        # The part that is wanted may end before the damage.
        if pending:
            yield np.concatenate(pending, axis=1).T
        raise
    if pending:
        yield np.concatenate(pending, axis=1).T


def _why_unopened(file: BinaryIO, number: int | None) -> str:
    if not file.seekable():
        return f"{UNREADABLE} (send a format that starts with a header, such as WAV, and not raw samples or MP4)"
    file.seek(4)
    if file.read(4) == b"ftyp":
        return f"{UNREADABLE} (an MP4 file without its index, as when a recording or copy was cut off)"
    if suffix(file) in RATE_UNKNOWN:
        return f"{UNREADABLE} (no header gives its sample rate; convert it to WAV)"
    if number == errno.EINVAL:
        return f"{UNREADABLE} (a playlist, an image or another format that holds no sound)"
    return UNREADABLE
