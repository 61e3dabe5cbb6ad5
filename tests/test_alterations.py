import numpy as np
import pytest
from scipy import signal

import serflow
from serflow.audio.alterations import room, telephone


def test_a_telephone_passes_its_band_and_nothing_else():
    hiss = np.random.default_rng(0).normal(0, 0.1, 160_001).astype(np.float32)
    (hertz, before), (_, after) = (signal.welch(sound, 16_000, nperseg=640) for sound in (hiss, telephone(hiss, 0)))
    gains = dict(zip(hertz, 10 * np.log10(after / before), strict=True))
    assert [gains[500], gains[1000], gains[2500]] == pytest.approx([0, 0, 0], abs=0.5)
    assert [gains[300], gains[3400]] == pytest.approx([-3, -3], abs=1)
    assert max(gains[50], gains[4500], gains[7000]) < -30


@pytest.mark.parametrize("seed", range(5))
def test_a_room_reverberates_for_a_plausible_time_by_schroeders_method(seed):
    response = room(signal.unit_impulse(16_000, dtype=np.float32), seed)
    decay = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1] / np.square(response[1:]).sum() + 1e-12)
    assert 0.18 < 3 * ((decay < -25).argmax() - (decay < -5).argmax()) / 16_000 < 0.85


def test_an_experiment_trains_and_tests_on_altered_copies_of_the_right_sets(labels):
    result = serflow.evaluate(
        labels[labels.speaker <= "03"],
        "whisper-tiny",
        features={"encoder": {"layers": 2}},
        division="loso",
        conditions=["clean", "clean+room+telephone"],
        test_conditions=["clean", "telephone"],
    )
    answers = result.predictions.pivot(index="utterance", columns=["condition", "test_condition"], values="p_anger")
    change = answers.T.groupby("condition").diff().dropna().abs().mean(axis=1).droplevel(1)
    assert 0 < change["clean+room+telephone"] < change["clean"]
    assert set(result.metrics.query("metric == 'shared_utterances'").value) == {0}
