from pathlib import Path

from serflow.files import write_table
from serflow.noises.recordings import prepare
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    paths = {noise: Path(job.context["root"], name) for noise, (name, *_) in job.args["files"].items()}
    write_table(job.target, prepare(paths))


if __name__ == "__main__":
    run_job(main)
