from serflow.files import write_json
from serflow.jobs.job import Job
from serflow.jobs.views import run_view


def main(job: Job) -> None:
    """The models are in the store already, and `run_view` copies them from there."""
    write_json(job.target, job.args["shows"])


if __name__ == "__main__":
    run_view(main)
