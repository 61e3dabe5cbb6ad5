"""Every job of the experiments that are run, with its digest and its place under the results."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from serflow.files import write_text
from serflow.jobs.job import Job
from serflow.saved.card import CARD
from serflow.store.checksums import discard_if_damaged
from serflow.store.digests import code_digest, digest
from serflow.store.run_files import SUMMARY
from serflow.store.view_files import REPORT

STORED = {
    "utterances": "store/utterances/{key}.parquet",
    "noises": "store/noises/{key}.parquet",
    "clips": "store/clips/{key}.parquet",
    "features": "store/features/{key}.parquet",
    "search": "store/searches/{key}.json",
    "train": "store/runs/{key}/" + SUMMARY,
    "evaluate": "store/evaluations/{key}/predictions.parquet",
    "final_model": "store/models/{key}/" + CARD,
    "explain": "store/explanations/{key}.json",
    "bundle": "store/bundles/{key}.json",
}
"""The output of each stage that experiments share. Keys end in the digest."""

VIEWS = {
    "labels_view": "store/views/{key}/labels.parquet",
    "utterances_view": "store/views/{key}/utterances.parquet",
    "splits_view": "store/views/{key}/splits.parquet",
    "predictions_view": "store/views/{key}/predictions.parquet",
    "metrics_view": "store/views/{key}/metrics.csv",
    "report_view": "store/views/{key}/" + REPORT,
    "models_view": "store/views/{key}/models.json",
}
"""What is copied to an experiment's folder. No output is in that folder itself, since Snakemake deletes outputs."""

OUTPUTS = STORED | VIEWS | {"mlflow_sync": "store/receipts/{key}.json"}
SCRIPTS = {"labels_view": "utterances_view"}
"""The stages whose script has another name."""


class Plan:
    def __init__(self, results: Path, scripts: Path) -> None:
        self.results = results
        self._scripts = scripts
        self._jobs: dict[tuple[str, str], Job] = {}
        self._bundle_of: dict[str, str] = {}
        self._held_until: dict[str, str] = {}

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
        key = f"{name}-{job_digest}"
        if (stage, key) in self._jobs:
            return self._jobs[stage, key]
        job = self._jobs[stage, key] = Job(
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
        )
        if stage != "features":
            discard_if_damaged(job.result, finished=job.target.exists())
        return job

    def bundle(self, name: str, jobs: Sequence[Job]) -> None:
        """Have one process do those of these jobs that are not done, in this order."""
        if pending := [job for job in jobs if not job.done and job.output not in self._bundle_of]:
            outputs = {job.output for job in pending}
            needed = {path for job in pending for path in job.inputs} - outputs
            descriptions = [str(job.description.relative_to(self.results)) for job in pending]
            after = [job for job in self._jobs.values() if job.output in needed]
            bundle = self.add(
                "bundle", name, {"jobs": descriptions}, after=after, context={"device": pending[0].context["device"]}
            )
            bundle.target.unlink(missing_ok=True)
            self._bundle_of |= dict.fromkeys(outputs, bundle.output)

    def hold_back(self, jobs: Sequence[Job], *, until: Job) -> None:
        """They start after `until`, though their outputs do not depend on it."""
        self._held_until |= {self.scheduled(job.output): until.output for job in jobs}

    def scheduled(self, output: str) -> str:
        """The file to ask the scheduler for, to get this output."""
        return self._bundle_of.get(output, output)

    def targets(self, *stages: str) -> list[str]:
        """With what their outputs lack, since Snakemake makes no missing input for an output that exists."""
        outputs = (path for job in self.jobs(*stages) for path in [job.output, *job.lacking])
        return list(dict.fromkeys(map(self.scheduled, outputs)))

    def needed(self, job: Job) -> list[str]:
        held = [self._held_until[job.output]] if job.output in self._held_until and not job.done else []
        return list(dict.fromkeys(map(self.scheduled, [*job.inputs, *held])))

    def code_of(self, stage: str, *code: str) -> str:
        return code_digest(self.script(stage), *code)

    def script(self, stage: str) -> Path:
        return self._scripts / f"{SCRIPTS.get(stage, stage)}.py"

    def job(self, stage: str, key: str) -> Job:
        """A cluster job plans nothing, and finds its own description on disk."""
        return self._jobs.get((stage, key)) or Job.load(self.results / "store" / "jobs" / stage / f"{key}.json")

    def jobs(self, *stages: str) -> Iterator[Job]:
        return (job for job in self._jobs.values() if job.stage in stages)

    def discard_damaged_features(self) -> None:
        """Only those that a job is about to read, since checking them can mean reading gigabytes."""
        needed = {path for job in self._jobs.values() if not job.done for path in job.inputs}
        for job in self.jobs("features"):
            if job.output in needed:
                discard_if_damaged(job.result)

    def write(self) -> None:
        for job in self._jobs.values():
            text = json.dumps({field.name: getattr(job, field.name) for field in fields(job)[1:]}, indent=1)
            if not job.description.exists() or job.description.read_bytes() != text.encode():
                write_text(job.description, text)
