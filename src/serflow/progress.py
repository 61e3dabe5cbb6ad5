"""Progress of a job: every message goes to its log (stderr), and now and then one to the terminal."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
TERMINAL_INTERVAL_SECONDS = 20


class Progress:
    def __init__(self, title: str) -> None:
        self._title = title
        self._last_shown = time.monotonic()

    def __call__(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
        if time.monotonic() - self._last_shown >= TERMINAL_INTERVAL_SECONDS:
            self._last_shown = time.monotonic()
            print(f"  {self._title}: {message}", flush=True)

    def counting(self, items: Collection[T], noun: str) -> Iterator[T]:
        for done, item in enumerate(items):
            if done and done % 250 == 0:
                self(f"{done} of {len(items)} {noun}")
            yield item
