import base64
import io
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from mlflow.entities import LoggedModelStatus
from recordings import write
from workflows import TINY, serflow_says, served, snakemake, tracked_runs

import serflow
from serflow import audio
from serflow.audio.alterations import room, telephone
from serflow.corpora.synthetic import aihub
from serflow.workflow.tracking.location import tracking_uri
from serflow.workflow.tracking.sync import sync

SAVING = TINY | {"conditions": "clean", "divisions": "holdout", "final_model": True, "models": "whisper-tiny"}
SAVING |= {"features": {"encoder": {"layers": 2}}, "windows": {"seconds": 1}}
FOLDERS = [
    "light/whisper-tiny",
    "papers/a-capsnet",
    "papers/cnn-lstm+whisper-tiny",
    "tuned/whisper-tiny",
    "votes/whisper-tiny",
]
SVM = {"name": "svm", "features": "frames+whisper-tiny", "estimator": "mine.py:make"}
RAVDESS_CODES = {"N": 1, "F": 3, "T": 4, "W": 5}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, data):
    """The working folder, with each saved model moved to `moved/<experiment>/<model>`."""
    folder = tmp_path_factory.mktemp("final")
    aihub.generate(folder / "korean")
    for number, path in enumerate(sorted(data.glob("emodb/wav/0[123]*.wav"))):
        code, actor = RAVDESS_CODES[path.stem[5]] if number % 7 else 2, path.stem[:2]
        name = f"Actor_{actor}/03-01-0{code}-01-0{path.stem[4]}-0{number % 2 + 1}-{actor}.wav"
        write(folder / "actors" / name, np.pad(audio.load(path), 9000), 48_000, 2)
    (folder / "mine.py").write_text("from sklearn.svm import SVC\n\ndef make():\n    return SVC(C=3)\n")
    ravdess = {"format": "ravdess", "path": "actors"}
    experiments = {
        "light": SAVING | {"divisions": "loso", "folds": None},
        "papers": SAVING | {"models": ["a-capsnet", "whisper-tiny+cnn-lstm", SVM], "screening": {"trim_db": 20}},
        "tuned": SAVING | {"finetune": {"layers": 1, "training": {"epochs": 2, "min_epoch_examples": 1}}},
        "votes": SAVING | {"corpus": {"format": "aihub", "path": "korean"}},
        "across": SAVING | {"test_corpus": ravdess, "divisions": None, "final_model": False},
    }
    snakemake(folder, {"run": list(experiments), "data": str(data), "experiments": experiments})
    for name in FOLDERS:
        shutil.copytree(folder / "results" / name.replace("/", "/models/"), folder / "moved" / name)
    return folder


@pytest.fixture(scope="module")
def rescored(trained, data):
    models = [f"moved/{name}" for name in FOLDERS]
    experiments = {
        "new": {"corpus": {"format": "ravdess", "path": "actors"}, "models": [models[0], models[4]]},
        "own": {"corpus": "emodb", "models": [models[0], models[3]]},
        "trimmed": {"corpus": "emodb", "models": models[1:3]},
        "noisy": SAVING
        | {
            "conditions": [0, 10],
            "noise": {"kinds": "white"},
            "final_model": False,
            "models": [models[0], "whisper-tiny"],
        },
    }
    config = {"run": list(experiments), "data": str(data), "results": "rescored", "experiments": experiments}
    snakemake(trained, config)
    return trained / "rescored"


def predict(*arguments):
    return serflow_says("predict", *arguments)


def test_the_kernel_classifier_learns_in_one_job_and_its_final_model_has_seen_everything(trained):
    results = trained / "results"
    predictions = pd.read_parquet(results / "light" / "predictions.parquet")
    assert (predictions.labels.str[0] == predictions.predicted.str[0]).mean() > 0.6
    assert len(tracked_runs(results, experiment="light")[1]) == 10
    assert len(list(results.glob("logs/train/whisper-tiny-*loso*"))) == 0
    for experiment in ("light", "tuned"):
        (final,) = tracked_runs(results, "final", experiment)[1]
        assert final.data.metrics["train_examples"] == len(predictions) == 120
    (scores,) = json.loads((trained / "moved" / FOLDERS[0] / "model.json").read_text())["scores"]
    assert 0.6 < scores["uar_low"] <= scores["uar"] <= scores["uar_high"]
    client, (final,) = tracked_runs(results, "final", "light")
    (model,) = client.search_logged_models([final.info.experiment_id], "metrics.`test_clean/uar` > 0.6")
    assert (model.name, model.params["network.gamma"]) == ("whisper-tiny", "0.25")
    assert {metric.key: metric.value for metric in model.metrics}["test_clean/uar"] == scores["uar"]


def test_a_users_model_is_tracked_and_saved_and_needs_its_file_no_more(trained, data):
    (run,) = (
        run for run in tracked_runs(trained / "results", experiment="papers")[1] if run.data.params["model"] == "svm"
    )
    assert run.data.params["estimator.name"] == "mine.py:make"
    assert run.data.metrics["test_clean/uar"] > 0.6
    (trained / "mine.py").unlink()
    answer = serflow.load(trained / "results/papers/models/svm").predict(data / "emodb/wav/01a01Wa.wav")
    assert answer.predicted.item() == ["anger"]


@pytest.mark.parametrize("settings", [{}, {"division": "whole"}, {"fold": 99}])
def test_a_folder_that_does_not_exist_is_named_before_anything_about_folds(data, settings):
    with pytest.raises(serflow.SerflowError, match="no folder results/absent/models/vit"):
        serflow.evaluate("emodb", "results/absent/models/vit", data=data, **settings)
    with pytest.raises(serflow.SerflowError, match="neither a saved model's"):
        serflow.evaluate("emodb", data, data=data, **settings)


def test_cross_corpus_trains_on_one_and_tests_on_the_other_over_shared_emotions(trained):
    splits = pd.read_parquet(trained / "results" / "across" / "splits.parquet")
    assert splits.speaker.str.startswith("ravdess/").equals(splits.role == "test")
    predictions = pd.read_parquet(trained / "results" / "across" / "predictions.parquet")
    assert set(predictions.filter(regex="^p_")) == {"p_anger", "p_happiness", "p_neutral", "p_sadness"}
    utterances = pd.read_parquet(trained / "results" / "across" / "utterances.parquet")
    assert set(utterances[utterances.dropped == "emotion not shared"].labels.str[0]) == {"calm"}


@pytest.mark.parametrize("name", FOLDERS[:4])
def test_predict_gives_the_answers_that_evaluation_gives(trained, rescored, data, name):
    tables = [pd.read_parquet(rescored / experiment / "predictions.parquet") for experiment in ("own", "trimmed")]
    expected = pd.concat(tables).query(f"model == 'moved/{name}'").sort_values("utterance")
    found = serflow.load(trained / "moved" / name).predict(data / "emodb")
    assert found.predicted.tolist() == expected.predicted.map(list).tolist()
    np.testing.assert_allclose(found.filter(regex="^p_"), expected.filter(regex="^p_"), atol=0.01)


def test_a_saved_model_is_scored_on_another_corpus_and_its_own_is_marked_as_heard(rescored):
    results = rescored
    trainings = [json.loads(path.read_text()) for path in results.glob("store/runs/*/settings.json")]
    assert sorted((run["estimator"]["name"], run["condition"]) for run in trainings) == [
        ("whisper-tiny", "snr0"),
        ("whisper-tiny", "snr10"),
    ]
    assert len(list(results.glob("store/runs/*"))) == 2
    assert "3/3" in (results / "new" / "summary.txt").read_text()
    assert "10/10" in (results / "own" / "summary.txt").read_text()
    predictions = pd.read_parquet(results / "new" / "predictions.parquet")
    assert set(predictions.predicted.explode()) <= {"anger", "happiness", "neutral", "sadness"}
    np.testing.assert_allclose(predictions.filter(regex="^p_").sum(axis=1), 1)
    assert all("test_clean/uar" in run.data.metrics for run in tracked_runs(results, experiment="new")[1])


def test_a_saved_model_keeps_the_condition_that_it_was_trained_on(rescored):
    results = rescored / "noisy"
    predictions, splits = (pd.read_parquet(results / f"{name}.parquet") for name in ("predictions", "splits"))
    assert set(predictions.groupby(["model", "condition", "test_condition"]).groups) == {
        *(("whisper-tiny", level, level) for level in ("snr0", "snr10")),
        *(("moved/light/whisper-tiny", "clean", level) for level in ("snr0", "snr10")),
    }
    assert set(splits[splits.condition == "clean"].role) == {"test"}
    assert len(splits[splits.role == "test"]) == len(predictions)


def test_arrays_and_quieter_speech_give_the_files_answer(trained, data, speech):
    model = serflow.load(trained / "moved" / FOLDERS[0])
    integers = soundfile.read(data / "emodb/wav/01a01Fa.wav", dtype="int16")[0]
    arrays = [speech / 10, integers, np.stack([speech, speech]), np.stack([speech, -speech], axis=1)]
    table = model.predict([data / "emodb/wav/01a01Fa.wav", *arrays], rate=16_000).filter(regex="^p_")
    np.testing.assert_allclose(table, table.iloc[[0] * 5], atol=0.02)
    garbled = shutil.copy(data / "emodb/wav/01a01Fa.wav", trained / os.fsdecode(b"\xb0\xa8.wav"))
    assert model.predict(np.array([garbled])).path.item().endswith(r"\xb0\xa8.wav")
    for bad, rate in [(speech, None), (speech * np.nan, 16_000), (np.zeros((99, 99)), 16_000), ("absent.wav", None)]:
        with pytest.raises(serflow.SerflowError):
            model.predict(bad, rate)


def test_the_command_gives_clips_silence_and_a_timeline_and_names_bad_files(trained, tmp_path, speech):
    pause = np.zeros(16_000 * 7, np.float32)
    write(tmp_path / "a clip.m4a", speech, 44_100, 2)
    (tmp_path / "bad.wav").write_text("not audio")
    write(tmp_path / "long.flac", np.concatenate([pause, speech] * 3))
    write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 48_000))
    (tmp_path / "notes.txt").touch()
    write(tmp_path / "silence.wav", pause)
    done = predict(
        trained / "moved" / FOLDERS[0], tmp_path, "absent.mp3", "--format=jsonl", "--plot", tmp_path / "t.svg"
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[:3] == [
        f"serflow: {tmp_path}: Skipped as not audio: 1 .txt.",
        f"serflow: {tmp_path}/bad.wav: unreadable audio",
        "serflow: absent.mp3: missing file",
    ]
    clip, *timeline, noise, silence = map(json.loads, done.stdout.splitlines())
    assert (clip["start"], len(clip["predicted"])) == (0, 1)
    period = 7 + len(speech) / 16_000
    assert [row["start"] for row in timeline] == pytest.approx([7, 7 + period, 7 + 2 * period], abs=0.3)
    assert (silence["predicted"], silence["p_anger"], silence["end"]) == ([], None, 7)
    assert [row["note"] for row in (clip, noise, silence)] == ["", "no speech detected", "silence"]
    assert (noise["predicted"], noise["p_anger"]) == ([], None)
    assert "long.flac" in (tmp_path / "t.svg").read_text()

    done = predict(trained / "moved" / FOLDERS[4], tmp_path / "silence.wav", tmp_path / "a clip.m4a", "--format=csv")
    table = pd.read_csv(io.StringIO(done.stdout))
    assert (done.returncode, list(table)[:5]) == (0, ["path", "start", "end", "predicted", "p_anger"])
    assert table.p_anger.isna().tolist() == [True, False]


@pytest.mark.parametrize("name", FOLDERS)
def test_silence_around_a_clip_changes_no_answer(trained, data, name):
    model, hiss = serflow.load(trained / "moved" / name), np.random.default_rng(0).normal(0, 1e-4, 160_000)
    clips = [audio.load(path) for path in sorted(data.glob("emodb/wav/01a01*.wav"))]
    # The papers' models are left any short ends that a clip has.
    expected = model.predict([np.pad(clip, 9000 * name.startswith("papers")) for clip in clips], 16_000).filter(
        regex="^p_"
    )
    for samples in (33_333, 160_000):
        found = model.predict([np.r_[hiss[:samples], clip, hiss[-samples:]] for clip in clips], 16_000)
        np.testing.assert_allclose(found.filter(regex="^p_"), expected, atol=0.05)


def test_training_does_not_hear_the_silence_around_a_clip(trained):
    """The actors' files are copies of EMODB's, with silence added."""
    across = pd.read_parquet(trained / "results/across/predictions.parquet")
    assert (across.labels.str[0] == across.predicted.str[0]).mean() > 0.9


LIGHT, CAPSNET, FUSION, TUNED, VOTES = FOLDERS
ENCODER = "encoders/whisper-tiny"


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        (CAPSNET, "model.json", b'"format": 3', b'"format": 4', "Upgrade serflow"),
        (CAPSNET, "model.json", b'"emotions"', b"", "is damaged"),
        (CAPSNET, "model.safetensors", b"a-capsnet", b"os:system", "does not have"),
        (CAPSNET, "model.json", b'"n_mfcc": 20', b'"n_mfcc": 13', "about its features"),
        (CAPSNET, "model.json", b'"n_mfcc"', b'"checkpoint"', "is damaged"),
        (CAPSNET, "MLmodel", b"serflow.saved.serving", b"theirs", "not serflow's"),
        (LIGHT, "model.json", b'"windows": {}', b'"windows": {"checkpoint": "/"}', "does not have: checkpoint"),
        (LIGHT, "model.json", b'"anger"', b'"rage"', "about its emotions"),
        (LIGHT, "model.json", b'"task": "classes"', b'"task": "tags"', "about its task"),
        (LIGHT, "model.json", b'"layers": 2', b'"layers": 1', "about its encoders"),
        (LIGHT, "model.json", b'"whisper-tiny": 2', b'"../../other": 2', "is damaged"),
        (LIGHT, f"{ENCODER}/config.json", b'"d_model": 384', b'"d_model": 192', "about its features"),
        (
            LIGHT,
            f"{ENCODER}/config.json",
            b'"num_mel_bins": 80',
            b'"num_mel_bins": 40',
            "is damaged, or belongs to another",
        ),
        (LIGHT, f"{ENCODER}/model.safetensors", b"\x01\x02", b"\x00\x00", "is damaged, or belongs to another"),
        (FUSION, "model.json", b'"seconds": 1.0', b'"seconds": 2.0', "about its windows"),
        (TUNED, "model.json", b'"whisper-tiny": 2', b'"whisper-tiny": 1', "about its encoders"),
        (VOTES, "decisions.json", b'"scale": [', b'"scale": [1,', "about its calibration"),
        (VOTES, "decisions.json", b'"columns"', b'"rows"', "is damaged"),
    ],
)
def test_a_foreign_or_damaged_folder_is_refused(trained, tmp_path, name, file, old, new, message):
    folder = shutil.copytree(trained / "moved" / name, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes().replace(old, new))
    with pytest.raises(serflow.SerflowError, match=message):
        serflow.load(folder)


@pytest.mark.parametrize("name", FOLDERS[:4])
def test_every_kind_of_model_knows_its_own_speech_from_other_speech(trained, data, name):
    model, clips = serflow.load(trained / "moved" / name), list(map(audio.load, sorted(data.glob("emodb/wav/0[12]*"))))
    assert model.predict(clips, 16_000).unfamiliar.mean() < 0.2
    assert model.predict([telephone(room(clip, 0), 0) for clip in clips], 16_000).unfamiliar.mean() > 0.8


@pytest.mark.parametrize("name", [CAPSNET, FUSION, TUNED])
def test_only_a_kernel_classifier_is_adapted_or_exported(trained, tmp_path, name):
    model = serflow.load(trained / "moved" / name)
    with pytest.raises(serflow.SerflowError, match="cannot be exported, since it has no kernel classifier"):
        model.export(tmp_path / "model.onnx")
    with pytest.raises(serflow.SerflowError, match="cannot be adapted"):
        model.adapt({"format": "ravdess", "path": trained / "actors"})
    assert not list(tmp_path.iterdir())


def test_a_folder_that_links_to_files_elsewhere_is_refused(trained, tmp_path):
    folder = shutil.copytree(trained / "moved" / LIGHT, tmp_path / "model", ignore=shutil.ignore_patterns("encoders"))
    (folder / "encoders").symlink_to(trained / "moved" / LIGHT / "encoders")
    with pytest.raises(serflow.SerflowError, match="outside the folder"):
        serflow.load(folder)


def test_mlflow_serves_the_logged_model(trained, data, speech, monkeypatch):
    import requests

    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri(trained / "results"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (run,) = tracked_runs(trained / "results", "final", "light")[1]
    path = data / "emodb/wav/01a01Fa.wav"
    records = [{"audio": base64.b64encode(path.read_bytes()).decode()}, {"samples": [0.0] * 8000, "rate": 8000}]
    with served(trained, "models", "serve", "-m", run.data.tags["serflow.model_uri"], "--env-manager=local") as uri:
        spoken, silent = requests.post(f"{uri}/invocations", json={"dataframe_records": records}).json()["predictions"]
        refused = requests.post(f"{uri}/invocations", json={"dataframe_records": [{"path": str(path)}]})
    expected = serflow.load(trained / "moved" / FOLDERS[0]).predict(path).iloc[0]
    assert (spoken["predicted"], spoken["p_anger"]) == (expected.predicted, pytest.approx(expected.p_anger, abs=0.01))
    assert (silent["record"], silent["predicted"]) == (1, [])
    assert (refused.status_code, "base64" in refused.text) == (400, True)


def test_logging_a_model_goes_on_from_an_interruption(trained):
    results = trained / "results"
    client, (run,) = tracked_runs(results, "final", "tuned")
    model_id = run.data.tags["serflow.model_uri"].removeprefix("models:/")
    client.finalize_logged_model(model_id, LoggedModelStatus.FAILED)
    client.delete_tag(run.info.run_id, "serflow.revision")
    sync(results, tracking_uri(results))
    assert client.get_logged_model(model_id).status == LoggedModelStatus.READY


def test_a_model_is_replaced_without_the_users_files_and_never_while_it_is_being_scored(trained):
    config = json.loads((trained / "mine.json").read_text()) | {"run": "votes", "results": "results"}
    folder = trained / "results/votes/models/whisper-tiny"
    (folder / "notes.txt").touch()
    config["experiments"] = {"votes": {"corpus": "emodb", "models": str(folder)}}
    assert "both score and replace" in snakemake(trained, config, succeeds=False)
    config["experiments"] = {"votes": {"corpus": "emodb"}}
    snakemake(trained, config, "splits")
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
