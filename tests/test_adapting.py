import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from learning import examples_of
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from test_kernel_classifier import blobs, clips_of, fit
from workflows import serflow_says, snakemake

import serflow
from serflow import audio
from serflow.audio.alterations import room, telephone
from serflow.estimators.training import adaptation
from serflow.tasks import task_named
from serflow.tasks.decisions import Calibration

AS_IT_IS = Calibration([1, 1, 1], [0, 0, 0], "classes")


def adapted(classifier, examples, emotions="abc"):
    groups = pd.Series(np.arange(len(examples)) % 4)
    return adaptation.adapt(
        classifier, AS_IT_IS, task_named("classes"), list(emotions), examples, groups, widths={"x": [40]}, seed=0
    )


@pytest.fixture(scope="module")
def classifier():
    return fit(clips_of(*blobs(600)), np.arange(600) % 5).classifier


@pytest.mark.parametrize("landmarks", [4096, 50])
def test_an_adapted_classifier_is_the_old_scores_plus_scikit_learns_ridge_on_their_error(
    classifier, landmarks, monkeypatch
):
    monkeypatch.setattr(adaptation, "MAX_LANDMARKS", landmarks)
    monkeypatch.setattr(adaptation, "_slope", lambda *_: 0.15)
    (values, labels), (new, truth) = blobs(60, 1), blobs(90, 2)
    own, others = clips_of(values + 1, labels), clips_of(new + 1, truth)
    vectors = [classifier.scaling.vectors(one, np.arange(len(one))) for one in (own, others)]
    start = [0.15 * (scores - scores.mean(axis=1, keepdims=True)) for scores in map(classifier.scores, (own, others))]
    kernels = [adaptation.OFFSET + rbf_kernel(one, vectors[0], gamma=0.25) for one in vectors]
    ridge = KernelRidge(alpha=0.1, kernel="precomputed").fit(kernels[0], own.shares - 1 / 3 - start[0])
    found, expected = adapted(classifier, own).classifier.scores(others), start[1] + ridge.predict(kernels[1])
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > (0.999 if landmarks > 60 else 0.97)


def test_held_out_answers_for_labels_that_mean_nothing_are_at_chance(classifier):
    values, labels = blobs(300, 1)[0], np.random.default_rng(0).integers(3, size=300)
    found = adapted(classifier, clips_of(values, labels))
    assert (found.probabilities.argmax(axis=1) == labels[found.rows]).mean() == pytest.approx(1 / 3, abs=0.08)


def test_a_model_that_contradicts_the_labels_does_no_harm(classifier):
    (values, labels), (new, truth) = blobs(90, 1), blobs(300, 2)
    knowing_none = replace(classifier, spec=replace(classifier.spec, emotions=list("xyz")))
    right = [
        (
            adapted(one, clips_of(values, (labels + 1) % 3)).classifier.scores(clips_of(new, truth)).argmax(1)
            == (truth + 1) % 3
        )
        for one in (classifier, knowing_none)
    ]
    assert right[0].mean() >= right[1].mean() > 0.6


def test_many_clips_on_another_scale_do_as_well_as_training_on_them_alone(classifier):
    (values, labels), (new, truth) = blobs(300, 1), blobs(600, 2)
    scale = np.where(np.arange(40) < 3, 0.1, 3)
    own, others = clips_of(values * scale, labels), clips_of(new * scale, truth)
    found, alone = (
        one.classifier.scores(others).argmax(axis=1) for one in (adapted(classifier, own), fit(own, np.arange(300) % 4))
    )
    assert (found == truth).mean() >= (alone == truth).mean() > 0.7


def test_fewer_emotions_keep_what_the_model_knew(classifier):
    (values, labels), (new, truth) = blobs(6, 1), blobs(300, 2)
    own = examples_of({"x": values[labels > 0, None]}, np.eye(3, dtype=bool)[labels[labels > 0], :0:-1])
    answers = (
        adapted(classifier, own, "cb").classifier.scores(clips_of(new[truth > 0], truth[truth > 0])).argmax(axis=1)
    )
    assert (2 - answers == truth[truth > 0]).mean() > 0.8


@pytest.fixture(scope="module")
def calls(labels, tmp_path_factory):
    """Other speakers on the telephone, with other names for three of the emotions."""
    import soundfile

    folder = tmp_path_factory.mktemp("calls")
    rows = labels[(labels.speaker > "04") & (labels.emotion != "neutral")]
    for path in rows.path:
        soundfile.write(folder / path.name, telephone(room(audio.load(path), 0), 0), 16_000)
    names = {"anger": "angry", "sadness": "sad", "happiness": "=thrilled"}
    return rows.assign(path=[folder / path.name for path in rows.path], emotion=rows.emotion.map(names))


def test_the_command_adapts_a_model_that_can_be_moved_scored_and_adapted_again(small_model, calls, labels, tmp_path):
    calls[calls.speaker <= "07"].to_csv(tmp_path / "few.csv", index=False)
    before = {path: path.read_bytes() for path in small_model.rglob("*.*")}
    done = serflow_says("adapt", small_model, tmp_path / "few.csv", "--out", tmp_path / "new")
    assert done.returncode == 0, done.stderr
    assert before == {path: path.read_bytes() for path in small_model.rglob("*.*")}
    model = serflow.load(shutil.move(tmp_path / "new", tmp_path / "moved"))
    (score,) = model.card.scores
    assert f"by speaker: {100 * score['uar_before']:.1f} before adapting, {100 * score['uar']:.1f} after" in done.stdout
    assert score["uar_before"] <= 2 / 3 < score["uar"]

    others = calls[calls.speaker > "07"]
    rows = model.predict(others.path)
    assert model.emotions == ["=thrilled", "angry", "sad"]
    assert (rows.predicted.str[0] == others.emotion.to_numpy()).mean() > 0.75
    assert rows.unfamiliar.mean() < 0.4
    assert not model.predict(labels.path[:8]).unfamiliar.any()
    assert "serflow adapt" in serflow_says("predict", small_model, *others.path).stderr

    again = model.adapt(calls[calls.speaker == "07"].drop(columns="speaker"))
    assert "already heard 9 of them" in again.adaptation
    assert "by utterance" in again.adaptation
    for corpus, heard in [(calls, 3), (labels, 4)]:
        metrics = serflow.evaluate(corpus, again.folder).metrics
        assert metrics.query("metric == 'shared_speakers'").value.min() >= heard


@pytest.mark.parametrize("target", ["model", "mine/model.json/new", "mine"])
def test_adapting_never_overwrites_the_model_or_the_users_files(small_model, tmp_path, target):
    shutil.copytree(small_model, tmp_path / "model")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/model.json").write_text("mine")
    done = serflow_says("adapt", "model", "absent.csv", "--out", target, cwd=tmp_path)
    assert done.returncode == 1
    assert "would replace the model" in done.stderr or "is in the way" in done.stderr


def test_an_experiment_adapts_in_each_fold_and_measures_overlap_with_both_trainings(small_model, labels, tmp_path):
    labels[labels.speaker.between("03", "06")].to_csv(tmp_path / "labels.csv", index=False)
    corpus = {"format": "table", "path": "labels.csv", "rename": {"neutral": "calm"}}
    experiment = {"corpus": corpus, "models": str(small_model), "adapt": True, "divisions": "loso", "final_model": True}
    snakemake(tmp_path, {"experiments": {"mine": experiment}})
    metrics = pd.read_csv(tmp_path / "results/mine/metrics.csv").dropna(subset="fold")
    shared = metrics.query("metric == 'shared_speakers'").set_index("fold").value
    assert shared[list("1234")].tolist() == [1, 1, 0, 0]
    assert metrics.query("metric == 'recall' and emotion == 'calm'").value.mean() > 0.5
    (folder,) = (tmp_path / "results/mine/models").iterdir()
    assert "calm" in serflow.load(folder).emotions


def test_adapt_needs_a_saved_model(labels):
    with pytest.raises(serflow.SerflowError, match="adapt needs a saved model"):
        serflow.evaluate(labels, "whisper-tiny", adapt=True)


def test_speakers_with_one_emotion_each_still_give_a_model_that_is_sure_of_itself(small_model, labels):
    own = labels[(labels.speaker + labels.emotion).isin(["05anger", "06sadness", "07happiness"])]
    model = serflow.load(small_model).adapt(own)
    assert "by utterance" in model.adaptation
    for one in (model, serflow.fit(own, "whisper-tiny", features={"encoder": {"layers": 2}})):
        assert one.predict(own.path).filter(regex="^p_").max(axis=1).min() > 0.6


def test_two_spellings_of_one_emotion_are_not_learnt_as_two(small_model, labels):
    mixed = labels[:24].assign(
        emotion=labels.emotion[:24].mask(labels.speaker[:24] == "01", labels.emotion[:24].replace("anger", "angry"))
    )
    with pytest.raises(serflow.SerflowError, match="anger and angry are spellings of one emotion"):
        serflow.load(small_model).adapt(mixed)
