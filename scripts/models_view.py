import shutil
from pathlib import Path

from serflow.files import write_json
from serflow.jobs.job import Job, run_job


def main(job: Job) -> None:
    """Copies, not links, so that users can move or change them."""
    copied = []
    for copy, stored in job.args["also_writes"].items():
        source, folder = (job.results / stored).parent, Path(copy).parent
        shutil.copytree(source, job.results / folder, dirs_exist_ok=True)
        copied += [
            str(folder / path.relative_to(source)) for path in [*sorted(source.rglob("*"), reverse=True), source]
        ]
    write_json(job.target, copied)


if __name__ == "__main__":
    run_job(main)
