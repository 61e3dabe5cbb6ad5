from serflow.files import write_table
from serflow.workflow.evaluations import read_predictions
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    write_table(job.target, read_predictions(job.results / path for path in job.args["evaluations"]))


if __name__ == "__main__":
    run_job(main)
