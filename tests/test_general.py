"""The ready model as it is shipped."""

import numpy as np
import pytest
from workflows import serflow_says

import serflow
from serflow.estimators.kernel_classifier import KernelClassifier
from serflow.estimators.ready import model_folder


def test_it_is_small_and_holds_far_fewer_landmarks_than_clips():
    folder = model_folder("general")
    assert sum(path.stat().st_size for path in folder.iterdir()) < 5e6
    assert len(KernelClassifier.load(folder).landmarks) <= 128 + 2 * 7


def test_it_answers_in_any_folder_and_an_adapted_one_keeps_its_credits_and_needs_no_encoder(labels, tmp_path):
    (tmp_path / "general").mkdir()
    done = serflow_says("predict", "general", labels.path[0], "--format=csv", cwd=tmp_path)
    assert done.stdout.startswith("path,start,end,predicted,p_anger,p_disgust,p_fear,p_happiness,p_neutral,p_sadness")
    assert "serflow adapt general LABELS" in done.stderr

    general = serflow.load("general")
    np.testing.assert_allclose(general.predict(labels.path[0]).filter(regex="^p_").sum(axis=1), 1, atol=1e-5)
    general.adapt(labels[:24]).save(tmp_path / "mine")
    adapted = serflow.load(tmp_path / "mine")
    assert adapted.card.credits == general.card.credits
    assert any("CREMA-D" in credit for credit in adapted.card.credits)
    assert not (tmp_path / "mine/encoders").exists()
    assert (adapted.predict(labels.path[24:36]).predicted.str[0] == labels.emotion[24:36].to_numpy()).mean() > 0.6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"1d77', '"0d77', "weights in .* are damaged"),
        ('"downloads": {\n  "whisper-small', '"downloads": {"a/b', "damaged"),
    ],
)
def test_other_weights_are_refused_and_no_other_download_can_be_named(tmp_path, old, new, message):
    serflow.load("general").save(tmp_path)
    (tmp_path / "model.json").write_text((tmp_path / "model.json").read_text().replace(old, new))
    with pytest.raises(serflow.SerflowError, match=message):
        serflow.load(tmp_path)
