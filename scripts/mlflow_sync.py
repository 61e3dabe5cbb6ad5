from serflow.files import write_json
from serflow.jobs.job import Job, run_job
from serflow.tracking.receipts import receipt_for
from serflow.tracking.sync import sync


def main(job: Job) -> None:
    uri, experiment = job.context["tracking_uri"], job.args["experiment"]
    sync(job.results, uri, running=[experiment])
    write_json(job.target, receipt_for(job.results, uri, experiment))


if __name__ == "__main__":
    run_job(main)
