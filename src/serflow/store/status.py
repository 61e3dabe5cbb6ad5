"""Whether the work in a run's folder is going on, finished or failed."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from serflow.files import read_json, write_json

RUNNING, FINISHED, FAILED = "RUNNING", "FINISHED", "FAILED"


@contextmanager
def working_in(folder: Path, version: str) -> Iterator[None]:
    """Hold the folder against other processes, and keep its status.json true."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "status.json"
    with FileLock(folder / ".lock"):
        started = read_json(path)["started"] if path.exists() else time.time()
        status = {"state": RUNNING, "started": started, "host": platform.node(), "version": version}
        write_json(path, status)
        try:
            yield
        except BaseException as error:
            write_json(path, {**status, "state": FAILED, "ended": time.time(), "error": repr(error)})
            raise
        write_json(path, {**status, "state": FINISHED, "ended": time.time()})


def read_status(folder: Path) -> dict[str, Any] | None:
    """None if the work has not begun."""
    path = folder / "status.json"
    if not path.exists():
        return None
    status = read_json(path)
    if status["state"] != RUNNING:
        return status
    try:
        with FileLock(folder / ".lock", timeout=0):
            status = read_json(path)
    except Timeout:
        return status
    # A killed process writes nothing, but its lock is freed.
    return {**status, "state": FAILED, "error": "killed"} if status["state"] == RUNNING else status
