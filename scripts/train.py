from dataclasses import asdict

from serflow.files import read_json, write_json
from serflow.jobs.fitting import TrainingSide, remove_checkpoints
from serflow.jobs.job import Job, run_job
from serflow.store.run_files import DECISIONS, SPARE_SUMMARY, WEIGHTS
from serflow.store.status import working_in
from serflow.training.saving import save_model


def main(job: Job) -> None:
    folder = job.target.parent
    with working_in(folder, job.context["version"]):
        # Snakemake deletes the output of a job that it did not see end. The trained model is kept all the same.
        if not all((folder / name).exists() for name in (WEIGHTS, DECISIONS, SPARE_SUMMARY)):
            choice = read_json(job.results / job.args["choice"]) if "choice" in job.args else {}
            fitted = TrainingSide(job).fit(folder, choice)
            write_json(folder / SPARE_SUMMARY, fitted.summary)
            write_json(folder / DECISIONS, asdict(fitted.decider()))
            save_model(fitted.model, folder / WEIGHTS)
        remove_checkpoints(folder)
        write_json(job.target, read_json(folder / SPARE_SUMMARY))


if __name__ == "__main__":
    run_job(main)
