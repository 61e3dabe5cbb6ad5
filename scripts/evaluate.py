from typing import Any

import pandas as pd

from serflow.decisions import tune_thresholds
from serflow.devices import prepare_device
from serflow.files import write_json, write_table
from serflow.predictions import Predictor
from serflow.settings.data import WindowSettings
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.splits.overlap import measure_overlap
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.windows import balancing_shifts
from serflow.workflow.evaluations import OVERLAP
from serflow.workflow.folds import WEIGHTS, fold_columns, read_fold, shards_of
from serflow.workflow.job import Job, run_job
from serflow.workflow.status import working_in


def main(job: Job) -> None:
    with working_in(job.target.parent, job.context["version"]):
        evaluate(job)


def evaluate(job: Job) -> None:
    args, fold = job.args, read_fold(job.args["fold"])
    device = prepare_device(job.context["device"], job.threads)
    model = load_model((job.results / args["training"]).with_name(WEIGHTS), device)
    predictor = Predictor(model, args["windows"] and WindowSettings(**args["windows"]), args["threshold"])
    paths = {level: path for side in (args["side"], *args["tests"].values()) for level, path in side["clips"].items()}
    divider = Divider(job.table(args["utterances"]), {level: job.table(path) for level, path in paths.items()}, fold)

    def load(side: dict[str, Any], role: str) -> tuple[pd.DataFrame, Examples]:
        clips = divider.select(list(side["clips"]), role)
        return clips, Examples(clips, shards_of(job, side), model.spec.emotions, device)

    seen = divider.select(list(args["side"]["clips"]), TRAIN, VALIDATION)
    shifts = thresholds = None
    if predictor.windows and predictor.windows.balance:
        shifts = balancing_shifts(seen[seen["role"] == TRAIN], predictor.windows)
    if predictor.threshold:
        clips, examples = load(args["side"], VALIDATION)
        thresholds = tune_thresholds(predictor.clip_probabilities(clips, examples), examples.truth, predictor.threshold)
        write_json(job.target.with_name("thresholds.json"), dict(zip(model.spec.emotions, thresholds, strict=True)))

    tables, overlaps = [], []
    for condition, side in args["tests"].items():
        clips, examples = load(side, TEST)
        table = predictor.predict(clips, examples, tuned_thresholds=thresholds, shifts=shifts)
        if not model.spec.multilabel:
            table["majority"] = seen["labels"].explode().mode()[0]
        identity = {**args["identity"], "test_condition": condition, **fold_columns(fold)}
        tables.append(pd.DataFrame(identity, index=table.index).join(table))
        overlaps.append(identity | measure_overlap(seen, clips))
    write_json(job.target.with_name(OVERLAP), overlaps)
    write_table(job.target, pd.concat(tables))


if __name__ == "__main__":
    run_job(main)
