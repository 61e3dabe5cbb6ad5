from pathlib import Path

from serflow.files import write_table
from serflow.jobs.job import Job, run_job
from serflow.noises.recordings import prepare


def main(job: Job) -> None:
    paths = {noise: Path(job.context["root"], name) for noise, (name, *_) in job.args["files"].items()}
    write_table(job.target, prepare(paths))


if __name__ == "__main__":
    run_job(main)
