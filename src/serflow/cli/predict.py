"""`serflow predict`."""

import argparse
import gc
import itertools
import logging
import os
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import serflow
from serflow.common.errors import SerflowError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def predict(arguments: argparse.Namespace) -> None:
    plot, is_stream = arguments.plot, "-" in arguments.audio
    if plot and (plot.suffix.lower() not in PLOT_SUFFIXES or not plot.parent.is_dir()):
        raise SerflowError(f"--plot needs a file in an existing folder, ending in {', '.join(PLOT_SUFFIXES)}.")
    if is_stream and (len(arguments.audio) > 1 or sys.stdin.isatty()):
        raise SerflowError("- reads one stream from a pipe, as in: cat call.wav | serflow predict general -")
    # End quietly when piped into `head` or interrupted.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, _end_input if is_stream else signal.SIG_DFL)
    logging.basicConfig(format="serflow: %(message)s")
    # Collecting garbage while importing only costs time.
    gc.disable()
    from serflow.saved.output import writer_for

    write, recordings = writer_for(arguments.format, arguments.audio, arguments.out)
    model, counts = serflow.load(arguments.model, arguments.device), Counter[str]()
    gc.freeze()
    gc.enable()

    def report(error: SerflowError) -> None:
        counts["failures"] += 1
        print(f"serflow: {error}", file=sys.stderr)

    def counted(tables: Iterator[Any]) -> Iterator[Any]:
        for table in tables:
            counts.update(judged=table["unfamiliar"].count(), unfamiliar=table["unfamiliar"].sum())
            yield table

    audio: Any = sys.stdin.buffer if is_stream else recordings
    tables = counted(model.stream(audio, channels=arguments.channels, on_error=report))
    tables, again = itertools.tee(tables) if plot else (tables, iter([]))
    write(tables, model.columns, sys.stdout)
    if drawn := list(again):
        from serflow.saved.timeline import plot_timeline

        plot_timeline(drawn, plot)
    if counts["unfamiliar"]:
        print(f"serflow: {_on_familiarity(counts, arguments.model, model.has_kernel_classifier)}", file=sys.stderr)
    sys.exit(bool(counts["failures"]))


def _end_input(*_: object) -> None:
    """Ctrl-C is how a microphone is stopped, so all that was heard is still written. A second one ends at once."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())


def _on_familiarity(counts: Counter[str], name: str, adapts: bool) -> str:
    from serflow.estimators.familiarity import USUAL_SHARE

    found = (
        f"In {counts['unfamiliar']:,} of {counts['judged']:,} rows, the speech is unlike what the model was trained on"
    )
    if counts["unfamiliar"] <= 2 * USUAL_SHARE * counts["judged"]:
        return f"{found}, which is a usual share for new speakers."
    command = f"serflow adapt {shlex.quote(name) if adapts else 'general'} LABELS --out DIR"
    return f"{found}, so expect more mistakes. To teach a model this speech, label about 40 clips and run: {command}"
