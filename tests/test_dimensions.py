"""Rated numbers, from a table to predict."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import root_mean_squared_error
from test_calls import labels_in
from workflows import serflow_says, snakemake

import serflow
from serflow.corpora.loading import Sources
from serflow.corpora.settings import CorpusChoice
from serflow.tasks import task_named

TASK = task_named("dimensions")
AROUSAL = {"anger": 90, "happiness": 70, "neutral": 40, "sadness": 20}
BRIEF = {"epochs": 6, "min_epoch_examples": 200, "batch_size": 8, "learning_rate": 0.003, "warmup_steps": 1}
SMALL = {"features": {"encoder": {"layers": 2}}, "windows": {"seconds": 0.5}, "training": BRIEF}
SMALL |= {"networks": {"a-capsnet": {"channels": 8}, "cnn-lstm": {"filters": [8]}}}
SVR = {"name": "svr", "features": "whisper-tiny", "estimator": "sklearn.svm:SVR"}


@pytest.fixture(scope="module")
def rated(labels):
    rows = labels[labels.speaker <= "06"]
    return rows.assign(arousal=rows.emotion.map(AROUSAL), valence=rows.emotion.eq("happiness") * 0.1).drop(
        columns="emotion"
    )


@given(st.integers(0, 1000), st.integers(3, 50), st.floats(-1000, 1000))
def test_the_metrics_are_scipys_scikit_learns_and_lins(seed, count, offset):
    rng = np.random.default_rng(seed)
    truth = offset + rng.normal(size=(count, 1))
    answers = truth + rng.normal(0.5, 1, size=(count, 1))
    pearson, spreads = stats.pearsonr(truth, answers).statistic.item(), np.std([truth, answers], axis=(1, 2))
    accuracy = 2 / (spreads[0] / spreads[1] + spreads[1] / spreads[0] + (truth - answers).mean() ** 2 / spreads.prod())
    expected = {"ccc": pearson * accuracy, "pearson": pearson, "rmse": root_mean_squared_error(truth, answers)}
    assert TASK.overall(TASK.tally(truth, answers).sum(axis=0)) == pytest.approx(expected, abs=1e-5)


def test_a_constant_answer_scores_zero():
    found = TASK.overall(TASK.tally(np.array([[1.0], [2], [6]]), np.full((3, 1), 3.1)).sum(axis=0))
    assert (found["ccc"], found["pearson"]) == (0, 0)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("path,arousal\na.wav,1.5\nb.wav,4\nc.wav,\n", {}),
        ("path;Arousal\na.wav;1,5\nb.wav;4\nc.wav;n/a\n", {}),
        ("path,rater,arousal\na.wav,x,1\na.wav,y,2\nb.wav,x,4\nb.wav,y,\n", {}),
        ("path,rater,arousal\na.wav,x,1\na.wav,x,1\na.wav,y,2\nb.wav,x,4\n", {}),
        ("path,arousal_1,arousal_2\na.wav,1,2\nb.wav,4,4\n", {}),
        ("path,emotion,arousal\na.wav,sad,1.5\nb.wav,glad,4\n", {"labels": "dimensions"}),
        (
            "path,emotion,Ann,Ben\na.wav,sad,1,2\nb.wav,glad,3,5\n",
            {"columns": {"targets": {"arousal": ["Ann", "Ben"]}}},
        ),
    ],
)
def test_ratings_are_read_and_averaged_in_each_layout(tmp_path, text, settings):
    (tmp_path / "labels.csv").write_text(text)
    table = labels_in(tmp_path, {"format": "table", "path": str(tmp_path / "labels.csv"), **settings})
    assert table.set_index("utterance").true_arousal.to_dict() == {"a": 1.5, "b": 4}


def test_a_table_with_emotions_too_keeps_its_classes_and_a_word_is_no_rating(tmp_path):
    (file := tmp_path / "labels.csv").write_text("path,emotion,arousal\na.wav,sad,1\nb.wav,glad,high\n")
    assert labels_in(tmp_path, {"format": "table", "path": str(file)}).labels.str[0].tolist() == ["sad", "glad"]
    with pytest.raises(serflow.SerflowError, match="line 3: arousal is 'high', not a number"):
        labels_in(tmp_path, {"format": "table", "path": str(file), "labels": "dimensions"})


@pytest.mark.parametrize("model", ["whisper-tiny", "a-capsnet", "cnn-lstm", SVR], ids=str)
def test_every_kind_of_model_learns_them_on_their_own_scales(rated, model):
    result = serflow.evaluate(rated, model, division="holdout", unit="utterance", **SMALL)
    figures = result.metrics.query("fold == 'mean' and scoring == 'utterance'").set_index(["metric", "emotion"]).value
    assert figures["ccc", "arousal"] > 0.5
    assert figures["rmse", ""] < figures["mean_rmse", ""]
    assert result.predictions.predicted_valence.between(-0.2, 0.3).all()
    assert result.predictions.mean_arousal.tolist() == pytest.approx([55] * len(result.predictions), abs=3)
    assert "CCC" in repr(result)


def test_the_wrong_kind_of_labels_or_estimator_is_named(rated, labels, small_model):
    for corpus, model, settings, message in [
        (rated, SVR | {"estimator": "sklearn.svm:SVC"}, {}, "must return a regressor"),
        (rated, "whisper-tiny", {"task": "classes"}, "task is classes"),
        (labels, "whisper-tiny", {"task": "dimensions"}, "no column arousal"),
        (rated, small_model, {"adapt": True}, "cannot be adapted to dimensions"),
    ]:
        with pytest.raises(serflow.SerflowError, match=message):
            serflow.evaluate(corpus, model, **SMALL, **settings)


def test_the_workflow_reports_them_and_saves_models_that_predict_and_adapt(rated, tmp_path):
    rated.to_csv(tmp_path / "labels.csv", index=False)
    experiment = {"corpus": {"format": "table", "path": "labels.csv"}, "models": ["whisper-tiny", SVR]}
    said = snakemake(tmp_path, {"experiments": {"mine": experiment | SMALL | {"final_model": True}}})
    assert "Dimensions: arousal 20 to 90, valence 0 to 0.1." in said
    folder = tmp_path / "results/mine"
    assert len(list(folder.glob("figures/scatter-arousal-*.svg"))) == 2
    pooled = pd.read_csv(folder / "metrics.csv").query("fold == 'pooled' and model == 'svr' and emotion == 'arousal'")
    figures = pooled.set_index("metric").value
    assert all(figures[f"{name}_low"] < figures[name] < figures[f"{name}_high"] for name in ("ccc", "pearson", "rmse"))
    assert "against the best" in serflow_says("compare", folder).stdout

    for name in ("whisper-tiny", "svr"):
        done = serflow_says(
            "predict", folder / "models" / name, *rated.path[:4], "--format=csv", "--plot", tmp_path / "t.png"
        )
        rows = pd.read_csv(io.StringIO(done.stdout))
        np.testing.assert_allclose(rows.predicted_arousal, rated.arousal[:4], atol=15)
    assert "arousal" in serflow_says("predict", folder / "models/svr", rated.path[0]).stdout
    rescaled = rated[:24].assign(arousal=rated.arousal[:24] / 10)
    adapted = serflow.load(folder / "models/whisper-tiny").adapt(rescaled).predict(rated.path[24:])
    assert np.abs(adapted.predicted_arousal - rated.arousal[24:].to_numpy() / 10).mean() < 1
    metrics = serflow.evaluate(rated, folder / "models/svr").metrics
    assert metrics.query("metric == 'ccc'").value.min() > 0.7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,arousal,valence\na.wav,1,\nb.wav,2,\n", "no row has a rating of valence"),
        ("path,arousal,valence\na.wav,1,\nb.wav,,2\n", "no row has a rating of each of arousal, valence"),
        ("path,arousal,valence\na.wav,1,3\nb.wav,2,3\n", "give valence fewer than two"),
        ("path,arousal\na.wav,1\nb.wav,4\nTotal,5\n", "line 4: arousal is '5', which is the sum or mean"),
        ("text,arousal\nso so,1\nwow,4\nAverage,2.5\n", "line 4: arousal is '2.5', which is the sum or mean"),
        ("path,arousal_1,arousal_2\na.wav,1,-99\nb.wav,2,3\n", "line 2: arousal_2 is '-99', which seems to be a code"),
        ("path,arousal\na.wav,1\nb.wav,7\nc.wav,999\n", "line 4: arousal is '999', which seems to be a code"),
    ],
)
def test_ratings_that_cannot_be_learnt_are_refused_with_the_cause(tmp_path, text, message):
    (file := tmp_path / "labels.csv").write_text(text)
    with pytest.raises(serflow.SerflowError, match=message):
        labels_in(tmp_path, {"format": "table", "path": str(file)})


def test_corpora_on_other_scales_are_not_pooled(tmp_path):
    def remarks(low, high, apart=False):
        for name, ends in {"a": (1, 5), "b": (low, high)}.items():
            (tmp_path / f"{name}.csv").write_text("path,arousal\nx.wav,{}\ny.wav,{}\n".format(*ends))
        listed = [{"format": "table", "name": name, "path": str(tmp_path / f"{name}.csv")} for name in "ab"]
        return Sources(tmp_path, tmp_path / "results").corpus(CorpusChoice(corpus=listed), {}, apart=apart).overview

    for ends in [(0, 100), (-1, 1)]:
        with pytest.raises(serflow.SerflowError, match=f"arousal runs from 1 to 5 in a, and from {ends[0]} to"):
            remarks(*ends)
    assert "same scale" in remarks(0, 100, apart=True)
    assert "same scale" in remarks(1, 7)
    assert "same scale" not in remarks(1.2, 4.8)


def test_ratings_that_only_look_like_codes_or_totals_are_kept(tmp_path):
    (file := tmp_path / "labels.csv").write_text("text,arousal,valence\nso so,9,-9\nwow,99,-2\nMean,30,9\n")
    table = labels_in(tmp_path, {"format": "table", "path": str(file)})
    assert table.filter(like="true_").values.tolist() == [[9, -9], [99, -2], [30, 9]]
