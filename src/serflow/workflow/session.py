"""One invocation of the workflow on the submitting host: plan, watch, and sum up."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from serflow.errors import SerflowError
from serflow.files import remove_abandoned_drafts, replacing
from serflow.jobs.job import FAILURES
from serflow.store.digests import PACKAGE, digest
from serflow.store.version import claim_store
from serflow.store.view_files import CLOSING_SUMMARY
from serflow.tracking.ledger import Entry, record_runs
from serflow.tracking.location import discard_outdated_receipt, tracking_uri
from serflow.workflow.config import Experiment, check_config
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.experiment_jobs import plan_runs
from serflow.workflow.ledger_entries import describe_runs
from serflow.workflow.model_specs import trimming_as_saved
from serflow.workflow.plan import Plan
from serflow.workflow.sources import Sources
from serflow.workflow.view_jobs import plan_data_views, plan_result_views


class Session:
    def __init__(self, config: Mapping[str, Any], scripts: Path) -> None:
        self.config = check_config(config)
        self.results = Path(self.config.results).expanduser().absolute()
        self.plan = Plan(self.results, scripts)
        self.library = self.results / "store" / "library"
        """Holds serflow alone. Its own parent may be a site-packages folder, which would hide a conda environment's."""
        self._uri = tracking_uri(self.results, self.config.tracking_uri)
        self._ledgers: dict[str, dict[str, Entry]] = {}
        self._watcher: subprocess.Popen[bytes] | None = None
        self._failed = False

    def plan_jobs(self, *, data_only: bool = False) -> None:
        """Check the data against the settings, and describe every job. No job has started yet."""
        claim_store(self.results)
        sources = Sources(Path(self.config.data).expanduser().absolute(), self.results)
        for name in self.config.run:
            try:
                experiment = trimming_as_saved(self.config.experiments[name])
                data = DataJobs(self.plan, sources, experiment)
                print(f"{name}: {data.corpus.overview}", file=sys.stderr)
                plan_data_views(self.plan, name, data)
                if not data_only:
                    self._plan_results(name, experiment, data)
            except SerflowError as error:
                raise SerflowError(f"Experiment {name}: {error}") from None
        scored = {Path(job.context["saved"]).resolve() for job in self.plan.jobs("evaluate") if "saved" in job.args}
        if doomed := scored & {path.resolve() for path in self.plan.outdated_models()}:
            raise SerflowError(
                f"This run would both score and replace the saved model {min(doomed)}. "
                "Copy that folder elsewhere and list the copy, or score it in an experiment of another name."
            )
        self.plan.write()

    def _plan_results(self, name: str, experiment: Experiment, data: DataJobs) -> None:
        runs = plan_runs(
            self.plan, data, experiment, {"name": self.config.device, "jobs_per_gpu": self.config.jobs_per_gpu}
        )
        report = plan_result_views(self.plan, name, experiment, data, runs)
        self._ledgers[name] = describe_runs(
            experiment, runs, multilabel=data.corpus.multilabel, synthetic=report.args["synthetic"]
        )
        receipt = self.plan.add(
            "mlflow_sync",
            name,
            {"experiment": name, "store": digest(self._uri)},
            after=[report, *(job for run in runs for job in run.jobs)],
            context={"tracking_uri": self._uri},
        )
        discard_outdated_receipt(receipt.target, self._uri)

    def start(self, *, conda: bool) -> None:
        if conda:
            with replacing(self.library / PACKAGE.name) as link:
                link.symlink_to(PACKAGE)
        remove_abandoned_drafts(self.results / "store")
        shutil.rmtree(self.results / FAILURES, ignore_errors=True)
        for path in list(self.plan.outdated_models()):
            # A folder stays if the user has put files of their own in it.
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        self.plan.remove_outdated_views()
        for name, entries in self._ledgers.items():
            record_runs(self.results, name, entries)
        if not all(job.done for job in self.plan.jobs("evaluate")):
            (self.results / "logs").mkdir(exist_ok=True)
            with (self.results / "logs" / "mlflow-watch.log").open("wb") as log:
                # In a session of its own, so that it outlives a killed workflow long enough to mark its runs.
                self._watcher = subprocess.Popen(
                    [sys.executable, "-m", "serflow.tracking.watch", self.results, self._uri],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )

    def stop(self, *, failed: bool) -> None:
        self._failed = failed
        if self._watcher:
            self._watcher.communicate()

    def closing_words(self) -> str:
        """The main table of each experiment that is up to date, and where to look further."""
        if self._failed:
            reasons = sorted({path.read_text("utf-8") for path in (self.results / FAILURES).glob("*.txt")})
            ending = f"Some jobs failed; their logs are in {self.results / 'logs'}. Run again to go on from here."
            return "\n".join(["", *reasons[:5], ending])
        parts = [
            f"\n== {report.key} ==\n{report.target.with_name(CLOSING_SUMMARY).read_text('utf-8')}"
            f"Results: {report.target.parent}"
            for report in self.plan.jobs("report_view")
            if report.done and report.target.with_name(CLOSING_SUMMARY).exists()
        ]
        for view in self.plan.jobs("models_view"):
            parts += [
                f"Predict: serflow predict {shlex.quote(str((self.results / card).parent))} AUDIO"
                for card in view.args["also_writes"]
                if view.done
            ]
        if parts and not self.config.tracking_uri:
            parts.append(f"MLflow:  serflow ui --results {shlex.quote(str(self.results))}")
        return "\n".join(parts)
