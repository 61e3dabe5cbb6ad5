from serflow.errors import SerflowError
from serflow.files import write_json
from serflow.jobs.job import Job, run_job
from serflow.tracking.receipts import receipt_for
from serflow.tracking.store import TRACKING_ERRORS
from serflow.tracking.sync import sync


def main(job: Job) -> None:
    uri, experiment = job.context["tracking_uri"], job.args["experiment"]
    try:
        sync(job.results, uri, running=[experiment])
    except TRACKING_ERRORS as error:
        raise SerflowError(
            f"MLflow could not be updated: {error}\nNo result is lost. "
            "Check tracking_uri and the free disk space, or move a damaged database away, and run again."
        ) from None
    write_json(job.target, receipt_for(job.results, uri, experiment))


if __name__ == "__main__":
    run_job(main)
