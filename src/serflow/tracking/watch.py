"""Keeps MLflow up to date beside a running workflow, and once more when the workflow ends or is killed."""

import select
import sys
import time
import traceback
from pathlib import Path

from serflow.tracking.sync import sync

MIN_PAUSE_SECONDS = 10
MAX_DUTY = 0.05


def watch(results: Path, uri: str) -> None:
    """Returns after stdin is closed."""
    ended = False
    while True:
        before = time.process_time()
        try:
            sync(results, uri)
        except Exception:
            # An unreachable server must not stop training. The workflow's last job reports it.
            traceback.print_exc()
        if ended:
            return
        pause = min(60, max(MIN_PAUSE_SECONDS, (time.process_time() - before) / MAX_DUTY))
        ended = bool(select.select([sys.stdin], [], [], pause)[0])
        if ended:
            # Jobs killed along with the workflow need a moment to free their locks.
            time.sleep(0.2)


if __name__ == "__main__":
    watch(Path(sys.argv[1]), sys.argv[2])
