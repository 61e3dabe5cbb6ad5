import shutil
from dataclasses import asdict
from pathlib import Path

from serflow.audio import SAMPLE_RATE
from serflow.encoders.checkpoints import Checkpoint
from serflow.encoders.weights import copy_encoder
from serflow.files import read_json, replacing_folder, write_json, write_table
from serflow.jobs.job import Job, run_job
from serflow.labels import kept
from serflow.metrics.headline import by_series, headline_rows
from serflow.metrics.tidy import tabulate
from serflow.predictions.decisions import Decider
from serflow.saved.card import Card, encoder_folder
from serflow.saved.checks import checksums
from serflow.saved.serving import write_mlmodel
from serflow.splits.heard import describe_heard
from serflow.store.evaluations import read_overlaps, read_predictions
from serflow.store.run_files import DECISIONS, HEARD, WEIGHTS


def main(job: Job) -> None:
    args, run = job.args, (job.results / job.args["training"]).parent
    utterances, tested = kept(job.table(args["utterances"])), [job.results / path for path in args["evaluations"]]
    metrics = tabulate(read_predictions(tested), read_overlaps(tested), multilabel=args["card"]["multilabel"])
    scores = by_series(headline_rows(metrics)).reset_index().drop(columns="model")
    card = Card(
        **args["card"],
        made_by=job.context["version"],
        longest_seconds=utterances["n_samples"].max() / SAMPLE_RATE,
        scores=[row.dropna().to_dict() for _, row in scores.iterrows()],
    )
    decider = Decider.of(read_json(run / DECISIONS)).with_threshold(args["threshold"])
    with replacing_folder(job.target.parent) as folder:
        shutil.copyfile(run / WEIGHTS, folder / WEIGHTS)
        write_json(folder / DECISIONS, asdict(decider))
        write_table(folder / HEARD, describe_heard(utterances, job.context["origins"]))
        for name, layers in card.encoders.items():
            copy_encoder(Checkpoint.open(Path(job.context["checkpoints"][name])), layers, encoder_folder(folder, name))
        write_mlmodel(folder)
        card.model_copy(update={"checksums": checksums(folder, card)}).write(folder)


if __name__ == "__main__":
    run_job(main)
