from pathlib import Path

import pandas as pd

from serflow.decisions import Decider
from serflow.devices import prepare_device
from serflow.files import read_json, write_json, write_table
from serflow.labels import commonest_emotion
from serflow.predictions import Predictor
from serflow.run_files import DECISIONS, HEARD, WEIGHTS
from serflow.settings.data import WindowSettings
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.splits.overlap import measure_overlap, recognise
from serflow.store.evaluations import OVERLAP
from serflow.store.status import working_in
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.windows import balancing_shifts
from serflow.workflow.folds import fold_columns, read_fold, shards_of
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    with working_in(job.target.parent, job.context["version"]):
        evaluate(job)


def evaluate(job: Job) -> None:
    args, fold, saved = job.args, read_fold(job.args["fold"]), "saved" in job.args
    folder = Path(job.context["saved"]) if saved else (job.results / args["training"]).parent
    device = prepare_device(**job.context["device"], threads=job.threads)
    decider = Decider.of(read_json(folder / DECISIONS)).with_threshold(args["threshold"])
    predictor = Predictor(
        load_model(folder / WEIGHTS, device, job.context["checkpoints"]),
        args["windows"] and WindowSettings(**args["windows"]),
        decider.for_corpus(args["emotions"], multilabel=args["multilabel"]),
    )
    paths = {level: path for side in (args["side"], *args["tests"].values()) for level, path in side["clips"].items()}
    utterances = job.table(args["utterances"])
    divider = Divider(utterances, {level: job.table(path) for level, path in paths.items()}, fold)

    shifts = None
    if saved:
        seen = recognise(pd.read_parquet(folder / HEARD), utterances, args["corpus"])
    else:
        seen = divider.select(list(args["side"]["clips"]), TRAIN, VALIDATION)
        if predictor.windows and predictor.windows.balance:
            shifts = balancing_shifts(seen[seen["role"] == TRAIN], predictor.windows)

    tables, overlaps = [], []
    for condition, side in args["tests"].items():
        clips = divider.select(list(side["clips"]), TEST)
        table = predictor.score(
            clips, Examples.read(clips, shards_of(job, side), args["emotions"], device), shifts=shifts
        )
        if not args["multilabel"]:
            table["majority"] = commonest_emotion(seen, args["emotions"])
        identity = {**args["identity"], "test_condition": condition, **fold_columns(fold)}
        tables.append(pd.DataFrame(identity, index=table.index).join(table))
        overlaps.append(identity | measure_overlap(seen, clips))
    write_json(job.target.with_name(OVERLAP), overlaps)
    write_table(job.target, pd.concat(tables))


if __name__ == "__main__":
    run_job(main)
