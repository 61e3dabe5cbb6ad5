import functools

from serflow.common.damage import is_readable
from serflow.common.files import write_json
from serflow.workflow.jobs.job import Job, run_job
from serflow.workflow.jobs.run_args import SearchArgs
from serflow.workflow.store.status import working_in


def main(job: Job[SearchArgs]) -> None:
    args, trials = job.args, job.results / job.args.trials
    for path in trials.glob("*/*.json"):
        if not is_readable(path):
            path.unlink()
    device = args.prepare()
    training_set = args.search.run.training_set(args.data.open(job.results), device)
    write_json(
        job.target, args.search.choose(training_set, trials, functools.partial(working_in, version=args.version))
    )


if __name__ == "__main__":
    run_job(main, SearchArgs)
