from serflow.common.files import read_json, write_json
from serflow.estimators.run_files import DECISIONS, SPARE_SUMMARY, WEIGHTS, remove_checkpoints
from serflow.workflow.jobs.job import Job, run_job
from serflow.workflow.jobs.run_args import TrainArgs
from serflow.workflow.store.status import working_in


def main(job: Job[TrainArgs]) -> None:
    args, folder = job.args, job.result
    with working_in(folder, args.version):
        # Snakemake deletes the output of a job that it did not see end. The trained model is kept all the same.
        if not all((folder / name).exists() for name in (WEIGHTS, DECISIONS, SPARE_SUMMARY)):
            device = args.prepare()
            choice = read_json(job.results / args.choice) if args.choice else {}
            fitted, learnt = args.run.fit(args.run.training_set(args.data.open(job.results), device), folder, choice)
            write_json(folder / SPARE_SUMMARY, learnt.summary)
            fitted.save(folder)
        remove_checkpoints(folder)
        write_json(job.target, read_json(folder / SPARE_SUMMARY))


if __name__ == "__main__":
    run_job(main, TrainArgs)
