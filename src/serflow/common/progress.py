"""How far a long step has got: a bar in a terminal or notebook, and elsewhere a line now and then."""

import json
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from tqdm import tqdm

SECONDS_BEFORE_A_LINE, SECONDS_BETWEEN_LINES = 2, 30


def progress(title: str, total: int, unit: str, items: Iterable[Any] | None = None, *, done: int = 0) -> tqdm:
    """Iterate over it for the `items`, or call its `update`. A step that is over in a moment shows nothing.

    What is given to `set_postfix` is worth a line of a job's log.
    """
    step = {"desc": title, "total": total, "unit": unit, "unit_scale": unit == "B", "initial": done, "leave": False}
    notebook = "ipykernel" in sys.modules
    if not _Lines.report and (notebook or sys.stderr.isatty()):
        # A notebook cannot move up a line, so its bars share one.
        return tqdm(items, **step, delay=1, mininterval=0.5, position=0 if notebook else None)
    return _Lines(items, **step, mininterval=0, miniters=1)


def report_to(path: Path) -> None:
    """From now on, keep the unit, count and total of each step under way in this file, outermost first."""
    _Lines.report = path


class _Lines(tqdm):  # type: ignore[misc]
    report: ClassVar[Path | None] = None
    _under_way: ClassVar[list[tqdm]] = []
    _printed = _reported = _began = 0.0
    _noted = None
    # tqdm's own lock is for several processes, and would make every job start another Python to look after it.
    _lock = threading.RLock()

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        """tqdm calls this at the start and at each update, and with an empty message at the end."""
        now, steps = time.monotonic(), _Lines._under_way
        # Steps are equal if their places on a screen are, so they are told apart by identity.
        depth = next((depth for depth, step in enumerate(steps) if step is self), len(steps))
        if not steps:
            _Lines._printed, _Lines._began = now - SECONDS_BETWEEN_LINES + SECONDS_BEFORE_A_LINE, now
        steps[depth:] = [self] if msg is None else []
        if msg is not None:
            return False
        noted = self.report and self.postfix != self._noted
        if noted or (self.total != 1 and now - self._printed > SECONDS_BETWEEN_LINES):
            counts = ", ".join(f"{step.unit} {step.n:,} of {step.total or 0:,}" for step in steps if step.total != 1)
            print(f"{self.desc}: {counts}" + f", {self.postfix}" * bool(self.postfix), file=sys.stderr)
            _Lines._printed, self._noted = now, self.postfix
        # A long job spares a cluster's file system.
        if self.report and now - self._reported > min(0.5 + (now - self._began) / 100, 10):
            _Lines._reported = now
            with suppress(OSError):
                self.report.write_text(json.dumps([[step.unit, step.n, step.total] for step in steps if step.total]))
        return False
