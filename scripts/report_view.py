from pathlib import Path

import pandas as pd

from serflow.audio import Floats
from serflow.clips import render
from serflow.conditions import CLEAN, canonical
from serflow.files import read_json, write_text
from serflow.jobs.job import Job
from serflow.jobs.views import run_view
from serflow.metrics.tidy import read_metrics
from serflow.report.assembly import assemble
from serflow.report.findings import Findings
from serflow.spreadsheets import read_csv
from serflow.store.run_files import HISTORY
from serflow.store.view_files import CLOSING_SUMMARY, TRAINING_COUNTS, WINDOW_COUNTS


def main(job: Job) -> None:
    args, folder, splits = job.args, job.target.parent, (job.results / job.args["splits"]).parent
    utterances, noises = job.table(args["utterances"]), job.table(args["noises"]) if args["noises"] else None
    histories = {run: (job.results / run).with_name(HISTORY) for run in args["trainings"]}

    def sound_of(row: pd.Series) -> Floats:
        clips = job.table(args["clips"][CLEAN if pd.isna(row["snr"]) else canonical(row["snr"])])
        mixing = {"noises": noises, "stretch": args["stretches"][row["unit"]], "test_share": args["test_share"]}
        return next(render(clips[clips["clip"] == row["clip"]], utterances, Path(job.context["root"]), **mixing))

    summary, page = assemble(
        Findings(read_metrics(job.results / args["metrics"]), job.table(args["predictions"]), utterances, args),
        folder,
        noises=noises,
        training_counts=pd.read_parquet(splits / TRAINING_COUNTS),
        window_counts=read_csv(splits / WINDOW_COUNTS, numbers=["seed", "fold", "windows"])
        if (splits / WINDOW_COUNTS).exists()
        else None,
        epochs=pd.DataFrame(
            {"run": run, **args["trainings"][run], **epoch}
            for run, path in histories.items()
            if path.exists()
            for epoch in read_json(path)
        ),
        explanations=[read_json(job.results / path) for path in args["explanations"]],
        sound_of=sound_of,
    )
    write_text(folder / CLOSING_SUMMARY, summary)
    write_text(job.target, page)


if __name__ == "__main__":
    run_view(main)
