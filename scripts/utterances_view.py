from pathlib import Path

from serflow.counts import count_kept
from serflow.files import write_table
from serflow.jobs.job import Job
from serflow.jobs.views import run_view

INTERNAL = ["screened", "fingerprint", "signature", "population", "population_named"]


def main(job: Job) -> None:
    table = job.table(job.args["table"]).drop(columns=INTERNAL, errors="ignore")
    write_table(
        job.target,
        table.assign(path=table["path"].map(lambda path: str(Path(job.args["root"], path)), na_action="ignore")),
    )
    print(f"  {job.title}, {job.target.stem}: {count_kept(table)}")


if __name__ == "__main__":
    run_view(main)
