from serflow.errors import SerflowError
from serflow.files import write_json
from serflow.jobs.job import Job, run_job
from serflow.tracking.location import store_identity
from serflow.tracking.store import TRACKING_ERRORS
from serflow.tracking.sync import sync


def main(job: Job) -> None:
    uri = job.context["tracking_uri"]
    try:
        sync(job.results, uri)
    except TRACKING_ERRORS as error:
        raise SerflowError(
            f"MLflow could not be updated: {error}\nNo result is lost. "
            "Check tracking_uri and the free disk space, and run again."
        ) from None
    write_json(job.target, {"store": store_identity(uri)})


if __name__ == "__main__":
    run_job(main)
