import os

import pytest
from hypothesis import settings

from serflow.corpora.synthetic import emodb, noises
from serflow.workflow.tracking.location import ENVIRONMENT

os.environ.update(ENVIRONMENT, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"]))
# The workers share the cores, and a thread that spins while it waits takes a core from the one that it waits for.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_THREAD_TIMEOUT="4")
# Without bytecode, each of the workflows' hundreds of jobs would compile serflow again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The files that run the workflow are the long ones. They start first, so that all workers end together."""
    items.sort(key=lambda item: not hasattr(item.module, "snakemake"))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory, worker_id):
    """The workers of one run share it, so that each encoder is converted once."""
    own = tmp_path_factory.getbasetemp()
    os.environ["SERFLOW_CACHE"] = str((own if worker_id == "master" else own.parent) / "cache")


@pytest.fixture(scope="session")
def tiny():
    from serflow.features.encoders.checkpoints import obtain

    return obtain("whisper-tiny").folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Generated speech and noises, laid out as a user's `data` folder. Tests must not change it."""
    folder = tmp_path_factory.mktemp("data")
    emodb.generate(folder / "emodb")
    noises.generate(folder / "noisex92")
    (folder / "noisex92" / "hiss.wav").rename(folder / "noisex92" / "white.wav")
    (folder / "noisex92" / "rumble.wav").rename(folder / "noisex92" / "volvo.wav")
    return folder


@pytest.fixture(scope="session")
def speech(data):
    from serflow import audio

    return audio.load(data / "emodb" / "wav" / "01a01Fa.wav")


@pytest.fixture
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def labels(data):
    """A table of all the generated speech."""
    import pandas as pd

    from serflow.corpora.emodb import EMOTIONS

    paths = sorted(data.glob("emodb/wav/*.wav"))
    return pd.DataFrame({"path": path, "speaker": path.name[:2], "emotion": EMOTIONS[path.name[5]]} for path in paths)


@pytest.fixture(scope="session")
def small_model(labels, tmp_path_factory):
    """The folder of a kernel classifier that has heard speakers 01 to 04."""
    import serflow

    corpus = {"path": labels[labels.speaker <= "04"], "name": "generated"}
    serflow.fit(corpus, "whisper-tiny", features={"encoder": {"layers": 2}}).save(
        folder := tmp_path_factory.mktemp("m")
    )
    return folder
