import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serflow.clips import mix
from serflow.saved.speech import is_silent, segments


def hiss(seconds, level_db):
    return np.random.default_rng(0).normal(0, 10 ** (level_db / 20), int(16_000 * seconds)).astype(np.float32)


def test_empty_rooms_are_silent_and_faint_or_drowned_speech_is_not(speech):
    hum = 0.003 * np.sin(np.arange(48_000, dtype=np.float32) * 2 * np.pi * 50 / 16_000) + hiss(3, -70)
    assert all(map(is_silent, [0 * speech, 0 * speech + 0.3, hiss(3, -95), hiss(15, -45), hiss(0.2, -50), hum]))
    drowned = mix(speech, hiss(9, 0)[: len(speech)], -10)
    assert not any(map(is_silent, [speech, speech / 100, drowned, drowned * 0.005 / drowned.std()]))


@settings(max_examples=10)
@given(st.lists(st.floats(0.8, 40), min_size=1, max_size=6), st.sampled_from([-200, -60]), st.integers(5000, 900_000))
def test_segments_are_the_utterances_between_pauses(speech, pauses, floor_db, block):
    spoken = np.trim_zeros(speech * (np.abs(speech) > 0.01))
    sound = np.concatenate([part for pause in pauses for part in (np.zeros(int(16_000 * pause), np.float32), spoken)])
    sound += hiss(250, floor_db)[: len(sound)]
    found = list(segments(np.split(sound, range(block, len(sound), block))))
    starts = np.cumsum(pauses) + np.arange(len(pauses)) * len(spoken) / 16_000
    assert [first / 16_000 for first, _ in found] == pytest.approx(starts.tolist(), abs=0.15)
    for first, samples in found:
        assert np.array_equal(samples, sound[first : first + len(samples)])
        assert len(samples) == pytest.approx(len(spoken), abs=4000)


def test_speech_in_loud_noise_is_covered_without_gap_or_overlap(speech):
    sound = mix(np.resize(speech, 16_000 * 95), hiss(95, 0), -10)
    found = list(segments([sound]))
    assert np.array_equal(np.concatenate([samples for _, samples in found]), sound)
    assert all(1 < len(samples) / 16_000 <= 10 for _, samples in found)


def test_one_clear_phrase_does_not_hide_the_drowned_speech_around_it(speech):
    sound = mix(np.resize(speech, 16_000 * 29), hiss(29, 0), -10)
    sound[: len(speech)] += 30 * speech
    assert sum(len(samples) for _, samples in segments([sound])) > 26 * 16_000
