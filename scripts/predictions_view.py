from serflow.files import write_table
from serflow.jobs.job import Job
from serflow.jobs.views import run_view
from serflow.metrics.scorings import HEADLINE
from serflow.store.evaluations import read_predictions
from serflow.store.view_files import OTHER_SCORINGS


def main(job: Job) -> None:
    table = read_predictions(job.results / path for path in job.args["evaluations"])
    headline, others = table["scoring"] == HEADLINE, job.target.with_name(OTHER_SCORINGS)
    if not headline.all():
        write_table(others, table[~headline])
    write_table(job.target, table[headline].drop(columns=["scoring", "start"], errors="ignore"))


if __name__ == "__main__":
    run_view(main)
