import json
import os
import pty
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pandas as pd
import psutil
from workflows import command, configured, served, snakemake, tracked_runs, wait_for

from serflow.workflow.tracking.location import store_identity, tracking_uri

LONG = {"training": {"epochs": 40, "patience": 40, "min_epoch_examples": 1}}


def states(results):
    # A client must not be the one to create the store, nor open it while it is being created.
    if store_identity(tracking_uri(results)) and (results / "mlartifacts").exists():
        return [run.info.status for run in tracked_runs(results)[1]]
    return []


def test_a_killed_workflow_shows_as_failed_and_resumes_to_the_same_predictions(tmp_path, data):
    config, results = configured(tmp_path, data, **LONG), tmp_path / "results"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(tmp_path, config), cwd=tmp_path, start_new_session=True, **quiet) as workflow:
        try:
            (history,) = wait_for(lambda: list(results.glob("store/runs/*/history.json")))
            os.killpg(workflow.pid, signal.SIGSTOP)
            wait_for(lambda: states(results) == ["RUNNING"])
        finally:
            os.killpg(workflow.pid, signal.SIGKILL)
    before = json.loads(history.read_text())
    assert len(before) < 40
    wait_for(lambda: states(results) == ["FAILED"])

    snakemake(tmp_path, config, "--unlock")
    snakemake(tmp_path, config)
    assert json.loads(history.read_text())[: len(before)] == before
    client, (run,) = tracked_runs(results)
    assert run.info.status == "FINISHED"
    assert [point.step for point in client.get_metric_history(run.info.run_id, "train_loss")] == list(range(1, 41))

    snakemake(tmp_path, config | {"results": "undisturbed"}, "--cores", "1", "--no-hooks", "evaluate")
    resumed, undisturbed = (
        pd.read_parquet(tmp_path / name / "tiny/predictions.parquet") for name in ("results", "undisturbed")
    )
    assert resumed.equals(undisturbed)


def test_a_failed_training_reaches_a_teams_server_with_its_reason(tmp_path, data):
    from mlflow import MlflowClient

    with served(tmp_path, "server", "--backend-store-uri=sqlite:///team.db") as uri:
        config = configured(tmp_path, data, conditions="clean", features={"frames": {"n_mfcc": 12}})
        printed = snakemake(tmp_path, config | {"tracking_uri": uri}, succeeds=False)
        client = MlflowClient(uri)
        runs = client.search_runs([client.get_experiment_by_name("tiny").experiment_id])
    assert re.search(
        r"Training failed for a-capsnet-.*\nLog: .*\.log\n.*raise n_mfcc to 17.*\nSome jobs failed", printed
    )
    assert [run.info.status for run in runs] == ["FAILED"] * 4
    assert any("raise n_mfcc" in run.data.tags.get("serflow.error", "") for run in runs)
    assert not (tmp_path / "results" / "mlflow.db").exists()


def test_kills_at_every_stage_and_an_unreachable_server_lose_nothing(tmp_path, data):
    light = {"models": "whisper-tiny", "features": {"encoder": {"layers": 1}}, "folds": None, "final_model": True}
    config, results = configured(tmp_path, data, **light, conditions="clean"), tmp_path / "results"
    moments = ["store/features/.*.draft", "store/evaluations/*/overlap.json", "store/models/.*.draft"]
    moments += [".mlflow.db.*.draft", "mlartifacts/*/models/*"]
    finished = {}
    for moment in moments:
        arguments = command(tmp_path, config, "--nolock")
        with subprocess.Popen(arguments, cwd=tmp_path, start_new_session=True) as workflow:
            wait_for(lambda moment=moment: any(results.glob(moment)) or workflow.poll() is not None, pause=0.005)
            kill_with_descendants(workflow.pid)
        finished = {path: path.stat().st_mtime_ns for path in results.glob("store/runs/*/*.safetensors")} | finished
    snakemake(tmp_path, config)
    assert finished == {path: path.stat().st_mtime_ns for path in results.glob("store/runs/*/*.safetensors")}
    assert states(results) == ["FINISHED"] * 5

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        other = config | {"results": "other", "tracking_uri": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        assert "No result is lost" in snakemake(tmp_path, other, succeeds=False)
    for file in ("predictions.parquet", "models/whisper-tiny/decisions.json"):
        assert (results / "tiny" / file).read_bytes() == (tmp_path / "other" / "tiny" / file).read_bytes()


def screening_job(workflow):
    def found():
        assert workflow.poll() is None
        for child in psutil.Process(workflow.pid).children(recursive=True):
            with suppress(psutil.Error):
                if any(word.endswith("screening.py") for word in child.cmdline()):
                    return child
        return None

    return wait_for(found, pause=0.02)


def test_a_killed_job_is_named_with_its_cause_and_its_log(tmp_path, data):
    arguments = command(tmp_path, configured(tmp_path, data), "--no-hooks", "utterances")
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as workflow:
        screening_job(workflow).kill()
        printed = workflow.stderr.read()
    (log,) = tmp_path.glob("results/logs/screening/*.log")
    assert f"Log: {log}\nIt was killed by SIGKILL. Most often the memory ran out" in printed
    assert "CalledProcessError" not in printed
    assert workflow.returncode == 1


def heed_ctrl_c():
    """Tests that were started in the background inherit a SIGINT that is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_terminal_shows_live_lines_and_ctrl_c_ends_the_run_quietly_and_unlocked(tmp_path, data):
    screen, terminal = pty.openpty()
    arguments, shown = command(tmp_path, configured(tmp_path, data), "utterances"), b""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(
        arguments, cwd=tmp_path, env=environment, stderr=terminal, start_new_session=True, preexec_fn=heed_ctrl_c
    ) as workflow:
        os.close(terminal)
        screening_job(workflow)
        os.killpg(workflow.pid, signal.SIGINT)
        with suppress(OSError):
            while part := os.read(screen, 4096):
                shown += part
    os.close(screen)
    assert re.search(r"Screening .*0 of 120 recordings", shown.decode())
    assert shown.decode().endswith("Stopped. Run again to go on from here.\r\n")
    assert b"Traceback" not in shown
    assert workflow.returncode == 1
    assert not list(tmp_path.glob(".snakemake/locks/*"))


def kill_with_descendants(pid):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.suspend()
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
