"""The jobs whose results are copied to an experiment's folder."""

from collections.abc import Callable

from serflow.jobs.job import Job, run_job
from serflow.store.experiment_folder import ExperimentFolder, View


def view_of(job: Job) -> View:
    """A view shows its own files, unless its arguments name other results."""
    shown = {place: job.results / folder for place, folder in job.args.get("shows", {}).items()}
    return View(job.key, shown or {"": job.result})


def run_view(work: Callable[[Job], None]) -> None:
    run_job(work, then=lambda job: ExperimentFolder(job.results, job.title).add(view_of(job)))
