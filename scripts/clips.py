from serflow.clips import clean_clips, mixed_clips
from serflow.files import write_table
from serflow.jobs.job import Job, run_job


def main(job: Job) -> None:
    utterances = job.table(job.args["utterances"])
    if "noises" in job.args:
        write_table(job.target, mixed_clips(utterances, job.table(job.args["noises"]), **job.args["mixing"]))
    else:
        write_table(job.target, clean_clips(utterances))


if __name__ == "__main__":
    run_job(main)
