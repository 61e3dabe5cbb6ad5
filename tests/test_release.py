"""What users stored with commit f9fee68 opens whole. tests/release/make.py says how the archive was made."""

import base64
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient, pyfunc
from workflows import snakemake

import serflow
from serflow import audio
from serflow.clips import render
from serflow.workflow.tracking.location import tracking_uri
from serflow.workflow.tracking.sync import sync

MODELS = {
    "kernel classifier": ("acted", "encoder"),
    "A-CapsNet": ("acted", "a-capsnet"),
    "fine-tuned": ("tuned", "encoder"),
    "fusion with votes": ("votes", "vit+cnn-lstm+dnn"),
}
NOTE = "mlflow.note.content"


@pytest.fixture
def results(tmp_path):
    with tarfile.open(Path(__file__).parent / "release" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "results"


@pytest.fixture(params=MODELS)
def model(request, results, monkeypatch):
    """Its folder, and the answers that it gave for the files in `audio`."""
    monkeypatch.chdir(results.parent)
    experiment, name = MODELS[request.param]
    return results / experiment / "models" / name, pd.read_json(f"answers/{experiment}.{name}.json")


def tolerances(answers, for_turns):
    """The edges of a long recording's turns lie up to 6 ms from the stored ones, which moves their answers a little."""
    return np.where(answers[["path"]] == "audio/long.flac", for_turns, 0.001)


def assert_same_answers(found, expected):
    assert list(map(list, found.predicted)) == expected.predicted.tolist()
    probabilities = expected.filter(regex="^p_")
    differences = np.abs(found[probabilities.columns].to_numpy(float) - probabilities.to_numpy())
    assert (differences <= tolerances(expected, 0.015)).all()


def test_a_model_predicts_and_is_served_with_the_answers_that_it_gave(model):
    folder, answers = model
    found = serflow.load(folder).predict("audio")
    assert_same_answers(found, answers)
    assert ((found[["start", "end"]] - answers[["start", "end"]]).abs() <= tolerances(answers, 0.006)).all(axis=None)
    records = pd.DataFrame({"audio": [base64.b64encode(Path(path).read_bytes()) for path in answers.path.unique()]})
    assert_same_answers(pyfunc.load_model(folder).predict(records), answers)


def test_a_model_is_scored_on_another_corpus_and_recognises_the_clip_that_it_heard(model):
    folder, answers = model
    clips, emotions = answers[answers.path != "audio/long.flac"], serflow.load(folder).emotions
    acted = not folder.match("votes/models/*")
    corpus = clips[["path"]].assign(emotion=np.resize(emotions, len(clips)), speaker=list("abcde"))
    result = serflow.evaluate(corpus, folder, task="classes" if acted else "tags")
    assert_same_answers(result.predictions.sort_values("utterance"), clips)
    # That it has heard none is not known, since it holds only hashes of its audio.
    shared = result.metrics.query("metric == 'shared_utterances' and fold == '1'")
    assert set(shared.value if acted else shared.note) == {1 if acted else "unknown"}


def tracked(results):
    """A row for each run, by the key that serflow gave it."""
    client, rows = MlflowClient(tracking_uri(results)), {}
    for run in client.search_runs([experiment.experiment_id for experiment in client.search_experiments()]):
        info, tags = run.info, run.data.tags
        files = results / "mlartifacts" / info.artifact_uri.rpartition("/mlartifacts/")[2]
        rows[tags["serflow.key"]] = {
            "id": info.run_id,
            "uri": info.artifact_uri,
            "name": info.run_name,
            "status": info.status,
            "parent": tags.get("mlflow.parentRunId"),
            "params": run.data.params,
            "tags": tags,
            "metrics": run.data.metrics,
            "curve": [point.value for point in client.get_metric_history(info.run_id, "train_loss")],
            "files": {str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()},
        }
    table = pd.DataFrame.from_dict(rows, "index").sort_index()
    return table.assign(parent=table.parent.map(dict(zip(table.id, table.index, strict=True))))


def assert_nothing_is_lost(results, before):
    """Returns the runs as they are after a sync."""
    sync(results, tracking_uri(results))
    after, same = tracked(results), ["name", "status", "parent", "curve"]
    pd.testing.assert_frame_equal(after[same], before[same], check_dtype=False)
    assert after.uri.str.startswith((results / "mlartifacts").as_uri()).all()
    for old, new in zip(before.itertuples(), after.itertuples(), strict=True):
        assert {name: new.metrics.get(name) for name in old.metrics} == pytest.approx(old.metrics)
        assert old.params.items() <= new.params.items()
        assert old.files <= new.files
        assert set(old.tags) - {NOTE} <= set(new.tags)
    logged = [tags["serflow.model_uri"] for tags in after.tags if "serflow.model_uri" in tags]
    client = MlflowClient(tracking_uri(results))
    places = [client.get_logged_model(uri.removeprefix("models:/")).artifact_location for uri in logged]
    copies = [results / place.removeprefix(f"{results.as_uri()}/") for place in places]
    assert sorted(serflow.load(copy).card.model for copy in copies) == sorted(name for _, name in MODELS.values())
    return after


def test_the_mlflow_store_keeps_its_runs_and_the_users_note(results):
    before = tracked(results)
    levels = {tags["serflow.level"] for tags in before.tags}
    assert levels == {"model", "condition", "division", "training", "trial", "final", "report"}
    after = assert_nothing_is_lost(results, before)
    assert after.id.equals(before.id)
    assert [tags[NOTE] for tags in after.tags if NOTE in tags] == ["The one for the thesis"]


def as_logged_today(run):
    """Figures name their test condition, one fold has no interval of its own, pictures are SVG, and trials lead."""
    metrics, of_one_fold = {}, run.tags["serflow.level"] == "training"
    for name, value in run.metrics.items():
        if not (of_one_fold and re.search(r"^test.*(_low|_high|/folds)\b", name)):
            metrics[re.sub(r"^test(?=/|_utterance|_window|_shifted)", f"test_{run.params.get('condition')}", name)] = (
                value
            )
    run["metrics"], run["files"] = metrics, {re.sub(r"^(confusion-.*)png", r"\1svg", name) for name in run.files}
    run["name"] = re.sub(r"(.*) (trial \d+)", r"\2, \1", run["name"])
    return run


def test_a_deleted_mlflow_store_is_made_again_from_the_runs(results, tmp_path):
    # A copy, since MLflow keeps open a database that it has read.
    bare = shutil.copytree(results, tmp_path / "bare", ignore=shutil.ignore_patterns("mlflow.db", "mlartifacts"))
    assert_nothing_is_lost(bare, tracked(results).apply(as_logged_today, axis=1))


def test_starting_new_work_and_cleaning_lose_no_run_or_model(results, data):
    def content(*patterns):
        return {path: path.read_bytes() for pattern in patterns for path in results.glob(pattern) if path.is_file()}

    kept = [f"store/{kind}/**/[!.]*" for kind in ("runs", "evaluations", "trials", "models")]
    kept += ["store/ledger/*", "mlartifacts/**/*", "tuned/**/*", "votes/**/*", "acted/notes.txt"]
    before, experiments = content(*kept), {name: {"corpus": "emodb"} for name in ("acted", "new")}
    snakemake(results.parent, {"data": str(data), "experiments": experiments}, "labels")
    assert content("store/utterances/*")
    subprocess.run([sys.executable, "-m", "serflow.cli", "clean", "--delete"], cwd=results.parent, check=True)
    assert not content("store/utterances/*")
    assert content(*kept) == before


def test_its_manuals_example_of_listening_to_a_mixture(tmp_path, monkeypatch):
    snakemake(tmp_path, {"experiments": {"demo": {"conditions": [0]}}}, "utterances", "clips")
    monkeypatch.chdir(tmp_path)
    store = Path("results/store")
    clips = pd.read_parquet(next(store.glob("clips/synthetic-emodb-snr0-*"))).head(1)
    noises = pd.read_parquet(next(store.glob("noises/synthetic-*")))
    utterances = pd.read_parquet("results/demo/utterances.parquet")
    (mixture,) = render(clips, utterances, Path(), noises=noises, stretch="test", test_share=0.3)
    speech = audio.load(Path(clips.merge(utterances).path.item()))
    assert np.square(mixture - speech).sum() == pytest.approx(np.square(speech).sum(), rel=0.001)
