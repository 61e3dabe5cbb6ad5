import os
from pathlib import Path

from serflow.files import write_table
from serflow.jobs.job import Job, run_job
from serflow.settings.data import ScreeningSettings
from serflow.utterances import screen


def main(job: Job) -> None:
    utterances = screen(
        job.table(job.args["labels"]),
        Path(job.context["root"]),
        ScreeningSettings(**job.args["settings"]),
        threads=int(os.environ.get("OMP_NUM_THREADS", 1)),
    )
    write_table(job.target, utterances)


if __name__ == "__main__":
    run_job(main)
