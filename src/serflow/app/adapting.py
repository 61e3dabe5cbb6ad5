"""The routes that adapt the model to the table, in the background so that a reload does not interrupt it."""

import shlex
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter

from serflow.api.model import Model
from serflow.common.errors import SerflowError
from serflow.common.files import read_json, unused_name
from serflow.common.progress import report_to
from serflow.labelling import Labeller


def routes(model: Model, name: str, labeller: Labeller, out: Path, scratch: Path) -> APIRouter:
    router, running, outcome = APIRouter(prefix="/api/adapt"), threading.Lock(), dict[str, str]()
    progress_file, table = scratch / "progress.json", labeller.table.path

    def adapt() -> None:
        try:
            report_to(progress_file)
            with labeller.scan.paused():
                adapted = model.adapt(table)
            adapted.save(folder := unused_name(out))
            outcome.update(
                summary=adapted.adaptation,
                folder=str(folder),
                command=shlex.join(["serflow", "adapt", name, str(table), "--out", str(folder)]),
                usage=shlex.join(["serflow", "app", str(folder), str(labeller.folder)]),
            )
        except Exception as error:
            outcome.update(error=str(error) or repr(error))
            if not isinstance(error, SerflowError | OSError):
                traceback.print_exc()
        finally:
            progress_file.unlink(missing_ok=True)
            running.release()

    @router.get("")
    def state() -> dict[str, Any]:
        if not running.locked():
            return {"running": False, **outcome}
        steps = []
        with suppress(OSError, ValueError):  # The file may be absent, or half written.
            steps = read_json(progress_file)
        return {"running": True, "steps": steps}

    @router.post("")
    def start() -> dict[str, Any]:
        if sum(map(bool, labeller.counts().values())) < 2:
            raise SerflowError("Label turns of at least two emotions first. About ten of each is a good start.")
        if running.acquire(blocking=False):
            outcome.clear()
            threading.Thread(target=adapt, daemon=True).start()
        return state()

    return router
