from serflow.audio.screening import Screening
from serflow.common.files import write_table
from serflow.common.threads import usable_cores
from serflow.workflow.jobs.data_args import ScreeningArgs
from serflow.workflow.jobs.job import Job, run_job


def main(job: Job[ScreeningArgs]) -> None:
    args, threads = job.args, usable_cores()
    recordings = job.table(args.labels).loc[list(args.rows.values())].assign(audio_key=list(args.rows))
    write_table(job.target, Screening.of(args.settings).examine(recordings, args.root, job.results, threads))


if __name__ == "__main__":
    run_job(main, ScreeningArgs)
