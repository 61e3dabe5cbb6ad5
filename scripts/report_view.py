import pandas as pd

from serflow.files import write_text
from serflow.metrics.csv import read_metrics, write_csv
from serflow.metrics.headline import headline_rows
from serflow.report.page import render_page
from serflow.report.paper_tables import Table, capsnet_table, fusion_tables
from serflow.report.summary import as_text, data_notes, main_table, noise_note
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    args, folder = job.args, job.target.parent
    metrics, utterances = read_metrics(job.results / args["metrics"]), job.table(args["utterances"])
    notes = data_notes(utterances, metrics, args) + [
        noise_note(job.table(path), args["unseen_noises"]) for path in args["noises"]
    ]
    table = main_table(metrics, multilabel=args["multilabel"], kept_share=utterances["dropped"].isna().mean())
    papers: list[Table] = []
    if args["multilabel"]:
        windows = pd.read_csv(folder / "windows.csv") if (folder / "windows.csv").exists() else None
        papers += fusion_tables(headline_rows(metrics), utterances, windows, on_aihub=args["corpus"] == "aihub")
    elif args["corpus"] == "emodb":
        papers += capsnet_table(headline_rows(metrics))
    for paper in papers:
        write_csv(folder / "tables" / f"table{paper.number}.csv", paper.rows)
    write_text(folder / "summary.txt", as_text(table, notes))
    write_text(job.target, render_page(job.key, table, notes, papers, metrics))


if __name__ == "__main__":
    run_job(main)
