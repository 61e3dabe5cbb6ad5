import shutil

from serflow.files import replacing_folder, write_json
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    # Copies, not links, so that users can move or change them.
    for copy, stored in job.args["copies"].items():
        with replacing_folder((job.results / copy).parent) as draft:
            shutil.copytree((job.results / stored).parent, draft, dirs_exist_ok=True)
    write_json(job.target, list(job.args["copies"]))


if __name__ == "__main__":
    run_job(main)
