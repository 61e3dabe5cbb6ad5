import runpy
import sys
from pathlib import Path

from serflow.files import write_json
from serflow.jobs.job import Job, run_job


def main(job: Job) -> None:
    for description in job.args["jobs"]:
        member = Job.load(job.results / description)
        if not member.done:
            sys.argv[1] = str(member.description)
            runpy.run_path(str(Path(__file__).with_name(f"{member.stage}.py")), run_name="__main__")
    write_json(job.target, job.args["jobs"])


if __name__ == "__main__":
    run_job(main)
