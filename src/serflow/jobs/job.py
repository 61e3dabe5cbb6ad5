"""A job as its script sees it. Its description is a JSON file in `<results>/store/jobs/<stage>/`."""

import gc
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from serflow.errors import SerflowError
from serflow.files import read_json, write_text
from serflow.store.checksums import seal, unseal
from serflow.store.digests import PACKAGE, PYTHON, code_digest

CLOCK_SKEW_SECONDS = 60
ESSENTIAL = ("store/runs/", "store/evaluations/", "store/models/")
FAILURES = "logs/failures"
"""Why jobs of the latest invocation failed, for its closing words."""


@dataclass(frozen=True)
class Job:
    """Paths are text, relative to the results folder, so that the folder can be moved."""

    results: Path
    stage: str
    key: str
    digest: str
    output: str
    inputs: list[str]
    args: dict[str, Any]
    """Everything that the output depends on, apart from code."""
    code: list[str]
    """What the script loads by name."""
    code_digest: str
    context: dict[str, Any] = field(default_factory=dict)
    """Where and how the job runs. None of it changes the output's meaning, so it is not in the digest."""
    threads: int = 1

    @classmethod
    def load(cls, path: Path) -> "Job":
        return cls(results=path.parents[3].resolve(), **read_json(path))

    @property
    def description(self) -> Path:
        return self.results / "store" / "jobs" / self.stage / f"{self.key}.json"

    @property
    def title(self) -> str:
        return self.key.removesuffix(f"-{self.digest}")

    @property
    def target(self) -> Path:
        return self.results / self.output

    @property
    def result(self) -> Path:
        """The target, or the folder that the job fills."""
        return self.results.joinpath(*self.output.split("/")[:3])

    @property
    def lacking(self) -> list[str]:
        """Other inputs may be deleted to free space, but a figure does not outlive its model or predictions."""
        return [path for path in self.inputs if path.startswith(ESSENTIAL) and not (self.results / path).exists()]

    @property
    def done(self) -> bool:
        return self.target.exists() and not self.lacking

    @property
    def can_use_gpu(self) -> bool:
        return "device" in self.context and self.context["device"]["name"] != "cpu"

    def table(self, path: str) -> pd.DataFrame:
        return pd.read_parquet(self.results / path)


def run_job(work: Callable[[Job], None], then: Callable[[Job], None] | None = None) -> None:
    """The `main` of every script. stderr is the job's log, and stdout the user's terminal."""
    job, started = Job.load(Path(sys.argv[1])), time.process_time()
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    try:
        _check_code(job)
        unseal(job.result)
        work(job)
        seal(job.result)
        if then:
            then(job)
    except (SerflowError, OSError) as error:
        print(f"\nserflow, {job.stage} {job.key}: {error}\n", flush=True)
        with suppress(OSError):
            write_text(job.results / FAILURES / f"{job.stage}-{job.digest}.txt", str(error))
        if isinstance(error, OSError):
            raise
        sys.exit(str(error))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(
        f"Done: {peak} MiB, {time.process_time():.1f} s of CPU, {time.process_time() - started:.1f} s after start-up.",
        file=sys.stderr,
    )


def _check_code(job: Job) -> None:
    """Code edited while the workflow runs must not store its result under the old code's digest."""
    # Another Python, as in a conda environment, spells the same code differently.
    comparable = job.code_digest.startswith(PYTHON)
    sources = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html"), Path(sys.argv[0])]
    touched = max(path.stat().st_ctime for path in sources) > job.description.stat().st_mtime - CLOCK_SKEW_SECONDS
    if comparable and touched and job.code_digest != code_digest(Path(sys.argv[0]), *job.code):
        raise SerflowError("Its code has changed since the workflow started. Run the workflow again.")
