from dataclasses import replace
from pathlib import Path

import pandas as pd

from serflow.corpora.origins import ORIGINS
from serflow.corpora.spellings import respell
from serflow.devices import prepare_device
from serflow.files import read_json, write_json, write_table
from serflow.jobs.arguments import divider_of, shards_of, windows_of
from serflow.jobs.job import Job, run_job
from serflow.labels import commonest_emotion
from serflow.predictions.decisions import Decider
from serflow.predictions.predictor import Predictor
from serflow.saved.card import Card
from serflow.splits.folds import TEST, TRAIN, VALIDATION
from serflow.splits.heard import read_heard, recognise
from serflow.splits.overlap import count_overlap, measure_overlap
from serflow.store.evaluations import OVERLAP
from serflow.store.run_files import DECISIONS, HEARD, WEIGHTS
from serflow.store.status import working_in
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.windows import balancing_shifts


def main(job: Job) -> None:
    with working_in(job.target.parent, job.context["version"]):
        evaluate(job)


def evaluate(job: Job) -> None:
    args, saved = job.args, "saved" in job.args
    folder = Path(job.context["saved"]) if saved else (job.results / args["training"]).parent
    device = prepare_device(**job.context["device"], threads=job.threads)
    decider = Decider.of(read_json(folder / DECISIONS)).with_threshold(args["threshold"])
    spelt = dict(zip(decider.emotions, respell(decider.emotions, args["emotions"]), strict=True))
    decider = replace(decider, emotions=list(spelt.values()))
    predictor = Predictor(
        load_model(folder / WEIGHTS, device, job.context["checkpoints"]),
        windows_of(job),
        decider.for_corpus(args["emotions"], multilabel=args["multilabel"]),
    )
    divider, shifts = divider_of(job, args["side"], *args["tests"].values()), None
    if saved:
        heard = read_heard(folder / HEARD, Card.read(folder).trained_on.corpus)
        recognised = recognise(heard, divider.all_utterances, ORIGINS.validate_python(args["origins"]))
        seen = heard.assign(labels=[list(map(spelt.get, labels)) for labels in heard["labels"]])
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
        corpora = clips.drop_duplicates("utterance").set_index("utterance").get("corpus")
        table.insert(0, "corpus", args["corpus"] if corpora is None else table["utterance"].map(corpora))
        identity = {**args["identity"], "test_condition": condition, **divider.fold.columns}
        tables.append(pd.DataFrame(identity, index=table.index).join(table))
        overlaps.append(identity | (count_overlap(clips, recognised) if saved else measure_overlap(seen, clips)))
    write_json(job.target.with_name(OVERLAP), overlaps)
    write_table(job.target, pd.concat(tables))


if __name__ == "__main__":
    run_job(main)
