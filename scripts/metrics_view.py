from serflow.jobs.job import Job
from serflow.jobs.views import run_view
from serflow.metrics.tidy import tabulate
from serflow.spreadsheets import write_csv
from serflow.store.evaluations import read_overlaps, read_predictions


def main(job: Job) -> None:
    paths = [job.results / path for path in job.args["evaluations"]]
    write_csv(job.target, tabulate(read_predictions(paths), read_overlaps(paths), multilabel=job.args["multilabel"]))


if __name__ == "__main__":
    run_view(main)
