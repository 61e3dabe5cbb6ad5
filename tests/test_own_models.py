"""A user's PyTorch module or table of features, the usual baseline, and comparing experiments."""

import importlib.util
import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from workflows import serflow_says, snakemake

import serflow
from serflow.api.arguments import configured
from serflow.api.study import Study
from serflow.corpora.corpus import kept
from serflow.estimators.networks.recogniser import Recogniser
from serflow.estimators.own_code import OwnCode

CODE = """
import torch
from torch import nn

def flat(inputs, outputs):
    return nn.Linear(inputs, outputs)

class Pooling(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Linear(16, outputs))

    def forward(self, steps, lengths):
        inside = torch.arange(steps.shape[1]) < lengths[:, None]
        return (self.layers(steps) * inside[..., None]).sum(1) / lengths[:, None]

def too_wide(inputs, outputs):
    return nn.Linear(inputs, outputs + 1)

def forgetful():
    return nn.Linear(3, 3)

def broken(inputs, outputs):
    return nn.Linear(inputs / 0, outputs)
"""
BRIEF = {"epochs": 8, "min_epoch_examples": 1, "batch_size": 8, "learning_rate": 0.01, "warmup_steps": 1}
SETTINGS = {"training": BRIEF, "features": {"encoder": {"layers": 2}}, "divisions": "holdout"}
pytestmark = pytest.mark.usefixtures("in_a_project")


@pytest.fixture
def corpus(labels, tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    rows = labels[labels.speaker <= "06"]
    codes, rng = pd.factorize(rows.emotion)[0], np.random.default_rng(0)
    own = {"file": [f"C:\\old\\wav\\{path.stem}.flac" for path in rows.path], "label": codes, "gap": np.nan}
    own |= {"telling": list(np.eye(4)[codes] + rng.normal(0, 0.1, (len(rows), 4))), "hiss": rng.normal(size=len(rows))}
    pd.DataFrame(own).sample(frac=1, random_state=0).set_index("file").to_parquet(tmp_path / "own.parquet")
    return rows


def mine(features, estimator, name="mine"):
    return {"name": name, "features": features, "estimator": estimator}


def accuracy(result):
    return (result.predictions.labels.str[0] == result.predictions.predicted.str[0]).mean()


@pytest.mark.parametrize(
    "model",
    [
        mine("whisper-tiny", "mine.py:flat"),
        mine("frames", "mine.py:Pooling"),
        mine("own.parquet", "mine.py:flat"),
        mine("own.parquet", "sklearn.svm:SVC"),
        mine("own.parquet+whisper-tiny", "sklearn.svm:SVC"),
    ],
    ids=str,
)
def test_it_learns(corpus, model):
    assert accuracy(serflow.evaluate(corpus, model, **SETTINGS)) > 0.5


def test_own_features_need_no_audio_and_never_include_the_label(corpus, tmp_path):
    pd.read_parquet("own.parquet").drop(columns="telling").to_parquet("own.parquet")
    absent = corpus.assign(path=[f"absent/wav/{path.name}" for path in corpus.path])
    assert accuracy(serflow.evaluate(absent, mine("own.parquet", "sklearn.svm:SVC"))) < 0.45


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (mine("frames+voice", "mine.py:flat"), {}, "must be its only features"),
        (mine("own.parquet", "mine.py:too_wide"), {}, r"must give the shape \(clips, 4\)"),
        (mine("own.parquet", "mine.py:forgetful"), {}, r"takes the arguments \(inputs, outputs\)"),
        (mine("own.parquet", "mine.py:broken"), {}, "line 24 of .*mine.py: ZeroDivisionError"),
        (mine("absent.parquet", "sklearn.svm:SVC"), {}, "there is no"),
        (mine("short.parquet", "sklearn.svm:SVC"), {}, "has no rows for 0"),
        (mine("own.parquet", "sklearn.svm:SVC"), {"conditions": "room"}, "its only condition is clean"),
    ],
)
def test_mistakes_are_named(corpus, model, settings, message):
    pd.read_parquet("own.parquet")[1:].to_parquet("short.parquet")
    with pytest.raises(serflow.SerflowError, match=message):
        serflow.evaluate(corpus, model, **SETTINGS, **settings)


@pytest.mark.parametrize("model", [mine("frames", "mine.py:broken"), mine("own.parquet", "sklearn.svm:SVC")], ids=str)
def test_what_cannot_be_saved_says_so_before_training(corpus, model):
    with pytest.raises(serflow.SerflowError, match="can be evaluated but not saved"):
        serflow.fit(corpus, model)


def test_experiments_of_own_models_retrain_when_their_files_change_and_are_compared(corpus, tmp_path):
    corpus.to_csv("labels.csv", index=False)
    table = {"format": "table", "path": "labels.csv"}
    experiments = {
        "a": {"corpus": table, "models": [mine("own.parquet", "mine.py:flat", "net")], "training": BRIEF},
        "b": {"corpus": table, "models": [mine("own.parquet", "sklearn.dummy:DummyClassifier", "guess-" * 9)]},
        "c": {"corpus": table, "models": [mine("own.parquet", "sklearn.svm:SVC", "svm")], "folds": [1]},
    }
    experiments = {name: one | {"splitting": {"n_folds": 2}} for name, one in experiments.items()}
    snakemake(tmp_path, {"experiments": experiments}, "metrics", "evaluate", "report", "--no-hooks")
    together, apart, _ = serflow_says("compare", "results/b", "results/a", "results/c").stdout.split("\n\n")
    assert re.search(r"a +net .*\nb +(guess-){9} .* 25\.0 .* -\d\d\.\d \(-\d+\.\d to -\d+\.\d\) ", together)
    assert ("svm" in apart, "svm" in together) == (True, False)
    assert together.count("stratified cross-validation, speakers kept apart") == 1
    assert "is not a finished experiment" in serflow_says("compare", "results").stderr

    with pytest.raises(ValueError, match="only a configuration can name"):
        Recogniser.load(next(tmp_path.glob("results/store/runs/net-*")), {}, "cpu")
    (tmp_path / "mine.py").write_text(CODE.replace("16", "17"))
    assert "train 2 models" in snakemake(tmp_path, {"experiments": experiments}, "train", "-n")


def test_the_usual_baseline_says_what_to_install(corpus, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if name == "opensmile" else real(name, *rest)
    )
    with pytest.raises(serflow.SerflowError, match=r"non-commercial.*pip install opensmile"):
        serflow.evaluate(corpus, "egemaps-svm")


def test_the_usual_baseline_learns_classes_and_dimensions(corpus):
    pytest.importorskip("opensmile")
    assert accuracy(serflow.evaluate(corpus, "egemaps-svm")) > 0.7
    rated = corpus.assign(arousal=corpus.emotion.isin(["anger", "happiness"]) * 5).drop(columns="emotion")
    rows = serflow.fit(rated, "egemaps-svm").predict(rated.path[:8])
    np.testing.assert_allclose(rows.predicted_arousal, rated.arousal[:8], atol=2.4)


@pytest.fixture
def shown(monkeypatch):
    """The features that a model is given for each utterance of a corpus without audio."""

    def shown(corpus, features):
        pd.DataFrame(features).to_parquet("f.parquet")
        with configured(corpus, mine("f.parquet", "sklearn.svm:SVC"), {"results": "results"}) as config:
            study = Study(config)
            estimator = study.design.models[0].estimator
            data = study.data.dataset(estimator)
            clips = data.clips("clean").merge(kept(data.utterances)["utterance"])
            examples = data.examples(clips, estimator.features, ["clean"], "whole", "cpu")
            return examples.array(*estimator.features, np.arange(len(clips)))[0].tolist()

    return shown


@pytest.mark.parametrize(
    ("labels", "settings"),
    [
        ({"EmoAct": [1, 5]}, {"columns": {"targets": {"arousal": "EmoAct"}}}),
        ({"arousal_1": [1, 5], "Arousal 2": [2, 4]}, {}),
        ({"code": [1, 2]}, {"columns": {"emotion": "code"}}),
        ({"Anna": [1, 2], "Ben": [1, 2]}, {"columns": {"raters": ["Anna", "Ben"]}, "labels": "votes"}),
        ({"emotion": ["sad", "glad"], "Mean Rating": [1, 2]}, {"name": "pooled"}),
    ],
    ids=str,
)
def test_labels_are_no_features_under_any_of_their_headers(shown, labels, settings):
    table = pd.DataFrame({"path": ["a.wav", "b.wav"], **labels})
    features = table.rename(columns=lambda name: name.upper().replace(" ", "-")).assign(f0=[7, 8], label_id=[0, 1])
    corpus = {"path": table, **settings}
    if "name" in settings:
        corpus = [corpus, {"path": table[["emotion"]].assign(path=["c.wav", "d.wav"]), "name": "second"}]
        features = pd.concat([features, features.assign(PATH=["c.wav", "d.wav"])]).assign(sad=[1, 0, 1, 0])
    assert shown(corpus, features) == [[7], [8]] * (len(features) // 2)


@pytest.mark.parametrize("labels", ["votes", "acted"])
def test_cremads_votes_are_no_features(shown, labels, data):
    names = ["1001_IEO_ANG_LO", "1002_IEO_SAD_LO"]
    votes = pd.DataFrame({"A": [9, 0], **dict.fromkeys("DFHN", 0), "S": [0, 9], "fileName": names, "agreement": 1})
    Path("cremad").mkdir()
    votes.set_axis([100001, 100002]).to_csv("cremad/tabulatedVotes.csv")
    for name, path in zip(names, sorted(data.glob("emodb/wav/*")), strict=False):
        Path(f"cremad/{name}.wav").symlink_to(path)
    features = votes.rename(columns={"fileName": "utterance"}).assign(f0=[7, 8], meanSadRespNorm=[-1, 70])
    assert shown({"format": "cremad", "path": "cremad", "labels": labels}, features) == [[7], [8]]


@pytest.mark.parametrize(
    ("paths", "names", "message"),
    [
        ("s0/u0 s1/u0", "s0/u0.npy s1/u0", None),
        ("s0/u.1 s0/u.2", "u.1 u.2", None),
        ("s0/u0 u0", "../s0/u0.wav u0.wav", None),
        ("wav/s0/u0 wav/s1/u0", "/old/wav/s0/u0.wav /old/wav/s1/u0.wav", None),
        ("s0/u1 s1/u0", "s0/u1.wav s0/u0.wav", "no rows for u0"),
        ("test/u0 test/u1", "/data/train/u0.wav /data/train/u1.wav", "no rows for u0"),
        ("s0/u0 s1/u0", "u0.wav u1.wav", "fits both s0/u0 and s1/u0"),
    ],
)
def test_a_row_of_features_goes_only_to_its_own_file(shown, paths, names, message):
    corpus = pd.DataFrame({"path": [f"{path}.wav" for path in paths.split()], "emotion": ["sad", "glad"]})
    with pytest.raises(serflow.SerflowError, match=message) if message else nullcontext():
        assert shown(corpus, {"path": names.split(), "f0": [7, 8]}) == [[7], [8]]


def test_parts_are_found_by_path_and_start_however_that_is_written(shown):
    corpus = pd.DataFrame({"path": "a.wav", "start": [1, 2.5, 4], "end": [2, 3, 5], "emotion": ["sad", "glad", ""]})
    features = {"Utterance": ["Oh no.", "Oh yes."], "path": "a.wav", "f0": [8, 7]}
    for start in (["00:00:02,500", "00:00:01"], pd.to_timedelta([2.5, 1], "s"), [2.5, 1]):
        assert shown(corpus, features | {"start": start}) == [[7], [8]]
    with pytest.raises(serflow.SerflowError, match=r"f\.parquet, row 2: start is 'soon', not a time"):
        shown(corpus, features | {"start": ["1", "soon"]})


def test_an_utterance_without_a_label_needs_no_row(shown, corpus):
    rows = corpus[:30].assign(emotion=corpus.emotion[:30].mask(corpus.index[:30] == 29, ""))
    assert len(shown(rows, {"path": [path.name for path in rows.path[:29]], "f0": 1})) == 29


@pytest.mark.parametrize("arguments", ["*, inputs, outputs", "outputs, inputs", "inputs=1, outputs=1", "wide, count"])
def test_a_network_is_given_its_sizes_however_it_takes_them(tmp_path, arguments):
    sizes = "wide, count" if "wide" in arguments else "inputs, outputs"
    (tmp_path / "net.py").write_text(f"def make({arguments}): return {sizes}")
    assert (code := OwnCode.named("net.py:make")).takes_arguments
    assert code(88, 4) == (88, 4)
