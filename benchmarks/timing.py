"""Timing each side of a comparison in a process of its own, so that neither inherits the other's set-up."""

import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple
from unittest import mock

HEADER = "| work | serflow | other | ratio | peak memory |\n| --- | --- | --- | --- | --- |"
SERFLOW = [sys.executable, "-m", "serflow.cli"]
# A process inherits its parent's peak, so commands are started from a small one.
_MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(done.returncode)
"""


class Measured(NamedTuple):
    value: float
    kibibytes: float
    """The peak of the largest process."""


def median_seconds(work, repeats=3):
    """After one untimed call, which pays for imports and warm-up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def isolated(function, *arguments, threads=1, **environment):
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, limits | environment), ProcessPoolExecutor(1, spawn) as process:
        return process.submit(_with_peak, function, *arguments).result()


def command(*arguments, cwd):
    done = subprocess.run([sys.executable, "-c", _MEASURING, *arguments], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return Measured(*map(float, done.stdout.split()))


def workflow(folder, data, config, *arguments):
    """`serflow run` on two cores, with its results in `folder`."""
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"data": str(data), **config}))
    return command(*SERFLOW, "run", *arguments, "--cores", "2", "--configfile", "config.json", cwd=folder)


def row(work, ours, other=None):
    compared = f"{_seconds(other)} | {other.value / ours.value:.1f}x" if other else "|"
    return f"| {work} | {_seconds(ours)} | {compared} | {ours.kibibytes / 2**20:.2f} GiB |"


def _seconds(measured):
    return f"{measured.value:.{2 if measured.value < 10 else 0}f} s"


def _with_peak(function, *arguments):
    return Measured(function(*arguments), int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]))
