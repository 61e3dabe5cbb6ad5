"""All the jobs of one experiment."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from serflow.audio.shards import ShardedTable
from serflow.common.digests import digest
from serflow.corpora.loading import Sources
from serflow.evaluation.design import Design
from serflow.evaluation.fold_sets import FoldSets
from serflow.evaluation.material import Material
from serflow.workflow.data_jobs import DataJobs
from serflow.workflow.jobs.job import Device, Job, result_of
from serflow.workflow.jobs.view_args import SyncArgs
from serflow.workflow.ledger_entries import describe_runs
from serflow.workflow.plan import VIEWS, Plan
from serflow.workflow.run_jobs import ModelJobs
from serflow.workflow.store.usage import Usage
from serflow.workflow.tracking.ledger import Entry
from serflow.workflow.tracking.receipts import discard_void_receipts
from serflow.workflow.view_jobs import ViewJobs

Reach = Literal["labels", "utterances", "all"]
"""How far the targets go. The labels need no audio, and the utterances no encoder."""


class Planned(NamedTuple):
    usage: Usage
    ledger: dict[str, Entry]


class Planner:
    def __init__(
        self, plan: Plan, sources: Sources, device: Device, uri: str, *, local: bool, asks_for_gpus: bool
    ) -> None:
        """Jobs are `local` unless a cluster runs them, which gives them a GPU only if it is asked."""
        self._encoding_device = device.name if local or asks_for_gpus else "cpu"
        self._plan, self._sources, self._device, self._uri, self._local = plan, sources, device, uri, local
        self._tables: dict[str, ShardedTable] = {}

    def add(self, name: str, design: Design, reach: Reach) -> Planned:
        plan, device = self._plan, self._device
        material = Material(design, self._sources, self._tables, self._encoding_device, local=self._local)
        data = DataJobs(plan, design, material, self._sources.data, device)
        views, ledger, own = ViewJobs(plan, name, design, data), dict[str, Entry](), list[Job[Any]]()
        views.table(data.labels)
        utterances = None if reach == "labels" else views.table(data.utterances).args.table
        stored = [*design.corpus.stored]
        if reach == "all":
            evaluations = [list(design.evaluations(model)) for model in design.models]
            splits, runs = views.splits(FoldSets.of([one for listed in evaluations for one in listed])), []
            for model, listed in zip(design.models, evaluations, strict=True):
                runs += ModelJobs(plan, design, data, model, device, splits).plan(listed, material)
            views.models(runs)
            report = views.report(runs, splits)
            ledger = describe_runs(design, runs, plan.results, synthetic=report.args.facts.synthetic)
            args = SyncArgs(experiment=name, uri=self._uri, store=digest(self._uri))
            own.append(plan.add("mlflow_sync", name, args, after=[report, *(job for one in runs for job in one.jobs)]))
            discard_void_receipts(own[0].target, plan.results, self._uri, name)
            stored += [one.search.args.trials for one in runs if one.search]
        jobs = plan.behind([*own, *(job for job in plan.jobs(*VIEWS) if job.title == name)])
        stored += [path for job in jobs for path in (job.folder, str(job.description.relative_to(plan.results)))]
        # Generated audio and saved models may lie in the store too.
        read: list[Path] = [design.corpus.root, *(job.args.root for job in jobs if job.stage == "noises")]
        read += design.saved_folders
        inside = (path.resolve() for path in read if path.resolve().is_relative_to(plan.results.resolve()))
        stored += [result_of(str(path.relative_to(plan.results.resolve()))) for path in inside]
        return Planned(Usage(sorted(set(stored)), data.labels.output, utterances, data.features), ledger)
