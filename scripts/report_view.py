from serflow.files import write_text
from serflow.metrics.csv import read_metrics
from serflow.report.page import render_page
from serflow.report.summary import as_text, data_notes, main_table, noise_note
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    metrics = read_metrics(job.results / job.args["metrics"])
    notes = data_notes(job.table(job.args["utterances"]), metrics, job.args)
    notes += [noise_note(job.table(path)) for path in job.args["noises"]]
    table = main_table(metrics)
    write_text(job.target.with_name("summary.txt"), as_text(table, notes))
    write_text(job.target, render_page(job.key, table, notes, metrics))


if __name__ == "__main__":
    run_job(main)
