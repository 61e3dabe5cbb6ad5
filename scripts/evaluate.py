import pandas as pd

from serflow.devices import prepare_device
from serflow.files import write_json, write_table
from serflow.predictions import predict
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.splits.overlap import measure_overlap
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.workflow.evaluations import OVERLAP
from serflow.workflow.folds import WEIGHTS, fold_columns, read_fold, shards_of
from serflow.workflow.job import Job, run_job
from serflow.workflow.status import working_in


def main(job: Job) -> None:
    with working_in(job.target.parent):
        evaluate(job)


def evaluate(job: Job) -> None:
    args, fold = job.args, read_fold(job.args["fold"])
    device = prepare_device(job.context["device"], job.threads)
    model = load_model((job.results / args["training"]).with_name(WEIGHTS), device)
    paths = {level: path for side in (args["side"], *args["tests"].values()) for level, path in side["clips"].items()}
    divider = Divider(job.table(args["utterances"]), {level: job.table(path) for level, path in paths.items()}, fold)
    seen = divider.select(list(args["side"]["clips"]), TRAIN, VALIDATION)
    majority = seen["labels"].explode().mode()[0]

    tables, overlaps = [], []
    for condition, side in args["tests"].items():
        clips = divider.select(list(side["clips"]), TEST)
        table = predict(model, clips, Examples(clips, shards_of(job, side), model.spec.emotions, device))
        identity = {**args["identity"], "test_condition": condition, **fold_columns(fold)}
        tables.append(pd.DataFrame(identity, index=table.index).join(table).assign(majority=majority))
        overlaps.append(identity | measure_overlap(seen, clips))
    write_json(job.target.with_name(OVERLAP), overlaps)
    write_table(job.target, pd.concat(tables))


if __name__ == "__main__":
    run_job(main)
