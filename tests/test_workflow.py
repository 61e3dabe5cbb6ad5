import re
import shutil

import numpy as np
import pandas as pd
import pytest
from workflows import configured, snakemake, tracked_runs

from serflow.metrics.tidy import read_metrics

EXPERIMENT = {"folds": [1, 2], "test_conditions": ["matched", "clean"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("run") / "it's 감정 $HOME; 100%"
    folder.mkdir()
    config = configured(folder, data, **EXPERIMENT)
    return folder, config, snakemake(folder, config)


def trained_at(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/store/runs/*/model.safetensors")}


def test_a_run_ends_with_its_table_and_the_tables_agree(finished):
    folder, _, printed = finished
    results = folder / "results" / "tiny"
    assert "seen speakers" in printed
    assert f"Results: {results}" in printed
    assert "not the original corpus: it has 120" in printed
    assert "a-capsnet" in (results / "report.html").read_text()
    assert pd.read_parquet(results / "utterances.parquet").duration.gt(0.5).all()
    assert pd.read_parquet(results / "labels.parquet").path.str.endswith(".wav").all()

    splits, predictions = (pd.read_parquet(results / f"{name}.parquet") for name in ("splits", "predictions"))
    keys = ["condition", "test_condition", "division", "unit", "fold", "clip", "utterance", "speaker"]
    assert sorted(splits[splits.role == "test"][keys].values.tolist()) == sorted(predictions[keys].values.tolist())
    assert (splits.groupby(["fold", "speaker"]).role.nunique() == 1).all()
    assert predictions.snr.isna().equals(predictions.test_condition == "clean")
    np.testing.assert_allclose(predictions.filter(regex="^p_").sum(axis=1), 1, atol=1e-5)

    correct = (predictions.labels.str[0] == predictions.predicted.str[0]).groupby(predictions.test_condition).mean()
    metrics = read_metrics(results / "metrics.csv").query("fold == 'pooled' and subset == 'all'")
    reported = metrics[metrics.metric == "accuracy"].set_index("test_condition").value
    assert reported.to_dict() == pytest.approx(correct.to_dict())


def test_every_training_is_a_nested_mlflow_run(finished):
    results = finished[0] / "results"
    client, runs = tracked_runs(results)
    assert len(runs) == 2
    run, names = min(runs, key=lambda run: run.info.run_name), []
    assert run.info.status == "FINISHED"
    assert run.data.params["training.epochs"] == "2"
    assert run.data.tags["serflow.version"].startswith("serflow 0.")
    assert [point.step for point in client.get_metric_history(run.info.run_id, "validation_loss")] == [1, 2]
    artifacts = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert artifacts == {"config.yaml", "confusion-clean.png", "confusion-snr10.png"}

    uar = read_metrics(results / "tiny" / "metrics.csv").query("metric == 'uar' and subset == 'all'")
    uar = uar.set_index(["test_condition", "fold"]).value
    assert run.data.metrics["test_clean/uar"] == pytest.approx(uar["clean", "1"])
    assert client.get_parent_run(run.info.run_id).data.metrics["test/uar"] == pytest.approx(uar["snr10", "pooled"])
    while run:
        names.append(run.info.run_name)
        run = client.get_parent_run(run.info.run_id)
    assert names == [
        "a-capsnet snr10 edcv by speaker fold 1 seed 0",
        "a-capsnet snr10 edcv by speaker",
        "a-capsnet snr10",
        "a-capsnet",
    ]


def test_a_rerun_does_nothing_and_still_prints_the_table(finished):
    folder, config, _ = finished
    shutil.rmtree(folder / ".snakemake")
    printed = snakemake(folder, config)
    assert "Nothing to be done" in printed
    assert "seen speakers" in printed


def test_narrowing_and_widening_show_the_right_runs_and_repeat_none(finished, data):
    folder, config, _ = finished
    before, predictions = trained_at(folder), folder / "results" / "tiny" / "predictions.parquet"
    original = pd.read_parquet(predictions)
    snakemake(folder, configured(folder, data, **EXPERIMENT | {"folds": [2]}), "metrics")
    assert set(pd.read_parquet(predictions).fold) == {2}
    assert not predictions.with_name("report.html").exists()

    shutil.rmtree(folder / "results" / "store" / "features")
    assert "extract_features" not in snakemake(folder, config)
    assert pd.read_parquet(predictions).equals(original)
    assert trained_at(folder) == before
    assert len(tracked_runs(folder / "results")[1]) == 2


def test_a_moved_results_folder_gets_its_deleted_mlflow_store_back_without_training(finished, tmp_path, data):
    shutil.copytree(finished[0] / "results", tmp_path / "results")
    (tmp_path / "results" / "mlflow.db").unlink()
    printed = snakemake(tmp_path, configured(tmp_path, data, **EXPERIMENT))
    assert "train_model" not in printed
    assert "evaluate_model" not in printed
    rebuilt, original = (
        {run.info.run_name: run.data.metrics for run in tracked_runs(folder / "results")[1]}
        for folder in (tmp_path, finished[0])
    )
    assert rebuilt == original


def test_a_deleted_run_is_trained_and_evaluated_again(finished, tmp_path, data):
    shutil.copytree(finished[0] / "results", tmp_path / "results")
    shutil.rmtree(min(tmp_path.glob("results/store/runs/*")))
    printed = snakemake(tmp_path, configured(tmp_path, data, **EXPERIMENT), "-n")
    for rule in ("train_model", "evaluate_model", "write_metrics", "write_report"):
        assert re.search(rf"^{rule} +1$", printed, re.MULTILINE)


def test_a_wrong_config_stops_before_any_job_without_a_traceback(tmp_path, data):
    printed = snakemake(tmp_path, configured(tmp_path, data, modles=["a-capsnet"]), succeeds=False)
    assert "modles: unknown key; did you mean models?" in printed
    assert "Traceback" not in printed
    assert not (tmp_path / "results").exists()
