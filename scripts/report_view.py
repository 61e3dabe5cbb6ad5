from pathlib import Path

import pandas as pd

from serflow.audio import Floats
from serflow.clips import render
from serflow.conditions import CLEAN, canonical
from serflow.files import read_json, write_text
from serflow.report.breakdowns import emotion_exhibits, speaker_exhibits, unit_exhibits
from serflow.report.data_section import data_exhibits
from serflow.report.explanation_section import explanation_exhibits
from serflow.report.findings import Findings
from serflow.report.mistakes import confident_mistakes
from serflow.report.noise_section import noise_exhibits
from serflow.report.page import render_page
from serflow.report.paper_tables import paper_exhibits
from serflow.report.ranking import differences, ranking_exhibits, rankings
from serflow.report.summary import as_text, data_notes, main_table, noise_note
from serflow.report.training_section import calibration_exhibits, curve_exhibits
from serflow.spreadsheets import read_metrics
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    args, folder = job.args, job.target.parent
    metrics, utterances = read_metrics(job.results / args["metrics"]), job.table(args["utterances"])
    findings = Findings(metrics, job.table(args["predictions"]), utterances, args)
    noises = job.table(args["noises"]) if args["noises"] else None
    notes = data_notes(utterances, metrics, args) + (
        [] if noises is None else [noise_note(noises, args["unseen_noises"])]
    )
    table = main_table(metrics, multilabel=args["multilabel"], kept_share=utterances["dropped"].isna().mean())
    write_text(folder / "summary.txt", as_text(table, notes))

    def sound_of(row: pd.Series) -> Floats:
        clips = job.table(args["clips"][CLEAN if pd.isna(row["snr"]) else canonical(row["snr"])])
        mixing = {"noises": noises, "stretch": args["stretches"][row["unit"]], "test_share": args["test_share"]}
        return next(render(clips[clips["clip"] == row["clip"]], utterances, Path(job.context["root"]), **mixing))

    histories = {run: (job.results / run).with_name("history.json") for run in args["trainings"]}
    epochs = pd.DataFrame(
        {"run": run, **args["trainings"][run], **epoch}
        for run, path in histories.items()
        if path.exists()
        for epoch in read_json(path)
    )
    windows = pd.read_csv(folder / "windows.csv") if (folder / "windows.csv").exists() else None
    leads = differences(findings)
    sections = {
        "Scores": [*ranking_exhibits(findings, leads, table), *unit_exhibits(findings)],
        "Data": data_exhibits(findings, pd.read_parquet(folder / "training_counts.parquet")),
        "The papers’ tables": paper_exhibits(findings, windows),
        "Noise": noise_exhibits(findings),
        "Speakers and emotions": [*speaker_exhibits(findings), *emotion_exhibits(findings)],
        "Calibration and training": [*calibration_exhibits(findings), *curve_exhibits(findings, epochs)],
        "Explanations": explanation_exhibits(
            findings, [read_json(job.results / path) for path in args["explanations"]]
        ),
    }
    content = {
        "experiment": job.key,
        "notes": notes,
        "measure": findings.measure,
        "rankings": list(rankings(findings, leads)),
    }
    mistakes = list(confident_mistakes(findings, sound_of))
    write_text(job.target, render_page(sections, folder, pdf=args["pdf"], mistakes=mistakes, **content))


if __name__ == "__main__":
    run_job(main)
