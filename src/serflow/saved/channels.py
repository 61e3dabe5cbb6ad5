"""Mixing a recording's channels, or keeping them apart."""

import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import numpy as np

from serflow.audio import Floats, resample
from serflow.audio.blocks import in_multiples, of_size
from serflow.audio.decoding.channels import mix, polarities
from serflow.audio.decoding.interface import BrokenAudioError
from serflow.audio.reading import resampled
from serflow.audio.speech.crosstalk import without_crosstalk
from serflow.audio.speech.sides import Evidence, evidence_in
from serflow.saved.sources import Source

Channels = Literal["auto", "mix", "separate"]
LOOK_SECONDS, DECODED_ONCE_SECONDS = 4, 30
GLANCE_SECONDS, GLANCES = 0.064, 28
"""Until it speaks, a stream is looked at after each glance, as far back as so many."""
SAME_SOUND = 0.7
"""Channels that have so much of their power in common are not worth a closer look."""


def tracks_of(source: Source, asked: Channels) -> Iterator[Floats]:
    """Blocks at 16 kHz, with one column if the channels are mixed, or else one for each."""
    signs, blocks, apart = None, source.blocks(), asked == "separate"
    if source.channels > 1 and not apart:
        signs, blocks, differ = (
            _by_first_speech(source, blocks) if source.is_live else _by_all(source, blocks, asked == "auto")
        )
        apart = differ and asked == "auto"
    if apart and source.channels > 1:
        return without_crosstalk(resampled(blocks, source.rate))
    return (block[:, None] for block in resampled((mix(block, signs) for block in blocks), source.rate))


def _by_all(
    source: Source, blocks: Iterator[Floats], compare: bool
) -> tuple[np.ndarray | None, Iterator[Floats], bool]:
    """The channels' polarities, the blocks from the beginning, and whether the channels carry different speech."""
    evidence, kept, count = Evidence(np.zeros(source.channels, int), 0), list[Floats](), 0

    def looked_at() -> Iterator[Floats]:
        nonlocal evidence, count
        # Damage is reported on the second reading, after the rows before it.
        with suppress(BrokenAudioError):
            for part in of_size(blocks, round(LOOK_SECONDS * source.rate)):
                if (count := count + len(part)) <= DECODED_ONCE_SECONDS * source.rate:
                    kept.append(part)
                if compare and not _is_one_sound(part):
                    evidence = evidence.joined(evidence_in(resample(np.ascontiguousarray(part), source.rate)))
                yield part
            return
        kept.clear()

    signs = polarities(looked_at())
    return signs, iter(kept) if 0 < count == sum(map(len, kept)) else source.blocks(), evidence.differ


def _by_first_speech(source: Source, blocks: Iterator[Floats]) -> tuple[np.ndarray | None, Iterator[Floats], bool]:
    """As `_by_all`. Of a long wait for the first speech, all but the end is given back as silence."""
    size, count, leaning = round(GLANCE_SECONDS * source.rate), 0, None
    kept, found = deque[Floats](maxlen=round(DECODED_ONCE_SECONDS / GLANCE_SECONDS)), deque[Evidence](maxlen=4)

    def glances_then_rest() -> Iterator[Floats]:
        for block in in_multiples(blocks, size):
            while leaning is None and len(block) > size:
                glance, block = np.split(block, [size])
                yield glance
            yield block

    for glance in (parts := glances_then_rest()):
        kept.append(glance)
        count += 1
        found.append(evidence_in(resample(np.concatenate(list(kept)[-GLANCES:]), source.rate)))
        if (leaning := found[-1].leaning(found[0])) is not None:
            break
    silence = itertools.repeat(np.zeros((size, source.channels), np.float32), count - len(kept))
    return polarities(list(kept)[-GLANCES:]), itertools.chain(silence, kept, parts), bool(leaning)


def _is_one_sound(part: Floats) -> bool:
    products = part.T @ part
    # Over the loudest channel's power, since a faint copy is what one side of a call leaks into the other.
    return bool(np.abs(products).min() >= SAME_SOUND * products.max())
