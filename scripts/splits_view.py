import pandas as pd

from serflow.common.files import write_table, writing_table
from serflow.common.spreadsheets import write_csv
from serflow.workflow.jobs.design_args import SplitsArgs
from serflow.workflow.jobs.job import Job
from serflow.workflow.jobs.views import run_view
from serflow.workflow.store.view_files import TRAINING_COUNTS, WINDOW_COUNTS


def main(job: Job[SplitsArgs]) -> None:
    with writing_table(job.target) as append:
        training_counts, window_counts = job.args.sets.divide(job.args.data.open(job.results), append)
        write_table(job.result / TRAINING_COUNTS, training_counts)
        if window_counts:
            write_csv(job.result / WINDOW_COUNTS, pd.concat(window_counts))


if __name__ == "__main__":
    run_view(main, SplitsArgs)
