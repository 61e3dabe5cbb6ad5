"""Every job of the experiments that are run, with its digest and its place under the results."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from serflow.files import write_text
from serflow.workflow.digests import code_digest, digest
from serflow.workflow.job import Job

STORED = {
    "utterances": "store/utterances/{key}.parquet",
    "noises": "store/noises/{key}.parquet",
    "clips": "store/clips/{key}.parquet",
    "features": "store/features/{key}.parquet",
    "search": "store/searches/{key}.json",
    "train": "store/runs/{key}/training.json",
    "evaluate": "store/evaluations/{key}/predictions.parquet",
}
"""The output of each stage that experiments share. Keys end in the digest."""

VIEWS = {
    "labels_view": "{key}/labels.parquet",
    "utterances_view": "{key}/utterances.parquet",
    "splits_view": "{key}/splits.parquet",
    "predictions_view": "{key}/predictions.parquet",
    "metrics_view": "{key}/metrics.csv",
    "report_view": "{key}/report.html",
    "mlflow_sync": "store/views/{key}/receipt.json",
}
"""An experiment's own outputs, keyed by its name. Nothing in the store depends on them."""

DATA_VIEWS = ("labels_view", "utterances_view")
"""These need no folds, noises or models."""

BESIDE = {
    "splits_view": ["windows.csv"],
    "predictions_view": ["other_scorings.parquet"],
    "report_view": ["summary.txt", "tables/table*.csv"],
}
"""What a view's job may write beside its output."""

OUTPUTS = STORED | VIEWS
SCRIPTS = {"labels_view": "utterances_view"}
"""The stages whose script has another name."""


class Plan:
    def __init__(self, results: Path, scripts: Path) -> None:
        self.results = results
        self._scripts = scripts
        self._jobs: dict[tuple[str, str], Job] = {}

    def add(
        self,
        stage: str,
        name: str,
        args: dict[str, Any],
        *,
        after: Sequence[Job] = (),
        code: Sequence[str] = (),
        context: dict[str, Any] | None = None,
        threads: int = 1,
    ) -> Job:
        """`code` names what the stage's script loads by name. Equal jobs of two experiments become one."""
        job_digest = digest(args, sorted({job.digest for job in after}), self.code_of(stage, *code))
        is_view = stage in VIEWS
        key = name if is_view else f"{name}-{job_digest}"
        job = Job(
            results=self.results,
            stage=stage,
            key=key,
            digest=job_digest,
            output=OUTPUTS[stage].format(key=key),
            inputs=list(dict.fromkeys(job.output for job in after)),
            args=args,
            code=list(code),
            code_digest=self.code_of(stage, *code),
            context=context or {},
            threads=threads,
            record=f"store/views/{name}/{stage}" if is_view else None,
        )
        return self._jobs.setdefault((stage, key), job)

    def code_of(self, stage: str, *code: str) -> str:
        return code_digest(self.script(stage), *code)

    def script(self, stage: str) -> Path:
        return self._scripts / f"{SCRIPTS.get(stage, stage)}.py"

    def job(self, stage: str, key: str) -> Job:
        """A cluster job plans nothing, and finds its own description on disk."""
        return self._jobs.get((stage, key)) or Job.load(self.results / "store" / "jobs" / stage / f"{key}.json")

    def jobs(self, *stages: str) -> Iterator[Job]:
        return (job for job in self._jobs.values() if job.stage in stages)

    def remove_outdated_views(self) -> None:
        """So that an experiment's folder never mixes files of two configurations, whichever target is run."""
        for view in self.jobs(*VIEWS):
            if not view.done:
                # Views that were not planned cannot be checked, but all of them follow from the utterances.
                follow = view.stage in DATA_VIEWS and view.target.exists()
                unplanned = [stage for stage in VIEWS if follow and (stage, view.key) not in self._jobs]
                for stage in [view.stage, *unplanned]:
                    target = self.results / VIEWS[stage].format(key=view.key)
                    for pattern in [target.name, *BESIDE.get(stage, [])]:
                        for path in target.parent.glob(pattern):
                            path.unlink()

    def write(self) -> None:
        for job in self._jobs.values():
            text = json.dumps({field.name: getattr(job, field.name) for field in fields(job)[1:]}, indent=1)
            if not job.description.exists() or job.description.read_text() != text:
                write_text(job.description, text)
            elif job.record and not job.done:
                # An outdated view exists under its fixed name, so only a newer input gets it made again.
                job.description.touch()
