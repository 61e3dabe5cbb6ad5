"""Timing each side of a comparison in a process of its own, so that neither inherits the other's set-up."""

import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock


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
        return process.submit(function, *arguments).result()


def row(work, ours, plain=None):
    if plain is None:
        return f"| {work} | {ours:.2f} s | | |"
    return f"| {work} | {ours:.2f} s | {plain:.2f} s | {plain / ours:.1f}x |"
