import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.alterations import alterations
from serflow import audio
from serflow.copies.groups import copy_groups
from serflow.copies.matching import matches
from serflow.copies.signatures import signature
from serflow.linking import components


@pytest.fixture(scope="module")
def takes(data):
    """Three sentences in four styles by ten voices, so most differ in little."""
    return [audio.load(path) for path in sorted(data.glob("emodb/wav/*.wav"))]


@pytest.fixture(scope="module")
def signatures(takes):
    return list(map(signature, takes))


def test_each_altered_copy_is_matched_with_its_original_and_no_take_with_another(takes, signatures, tmp_path):
    kinds = alterations(tmp_path, np.random.default_rng(0))
    copies = [signature(alter(takes[11 * number])) for number, alter in enumerate(kinds.values())]
    assert matches(signatures + copies).tolist() == [[11 * number, 120 + number] for number in range(len(kinds))]


@settings(max_examples=15)
@given(st.integers(0, 119), st.integers(0, 160_000), st.floats(-60, 20))
def test_gain_and_padding_do_not_hide_a_copy(takes, signatures, index, padding, decibels):
    copy = np.pad(takes[index], padding) * np.float32(10 ** (decibels / 20))
    assert matches([*signatures, signature(copy)]).tolist() == [[index, 120]]


def test_a_shared_hum_or_beep_makes_no_copies(takes):
    seconds = np.arange(80_000) / 16_000
    hum = sum(np.sin(2 * np.pi * hertz * seconds) for hertz in range(100, 2000, 100)) / 3
    sounds = [np.r_[np.sin(6000 * seconds[:4000]), take + take.std() * hum[: len(take)]] for take in takes[::3]]
    assert not len(matches([signature(sound.astype(np.float32)) for sound in sounds]))


def test_many_copies_of_one_recording_are_one_group_at_a_linear_cost(signatures):
    pairs = matches([signatures[0]] * 500 + signatures[1:])
    assert len(pairs) < 1000
    assert np.bincount(components(619, pairs)).tolist() == [500] + [1] * 119


def test_sounds_without_peaks_match_nothing():
    assert not len(matches([signature(np.full(length, level, np.float32)) for length in (1, 9000) for level in (0, 1)]))


def test_segments_are_one_recording_if_they_overlap_by_more_than_a_sliver():
    segments = {
        "turn1": ("talk.wav", 0, 3),
        "turn2": ("talk.wav", 2.8, 6),
        "turn3": ("talk.wav", 6, 20),
        "window1": ("./talk.wav", 7, 9),
        "window2": ("talk.wav", 18, 22),
        "elsewhere": ("other.wav", 0, 3),
    }
    table = pd.DataFrame(segments.values(), columns=["path", "start", "end"])
    table = table.assign(utterance=list(segments), fingerprint=list(segments), signature=b"")
    groups = copy_groups(table.assign(file_duration=table.end - table.start))
    assert groups.fillna("").tolist() == ["", "", "turn3", "turn3", "turn3", ""]
