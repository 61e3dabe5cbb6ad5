import torch

from serflow.devices import prepare_device
from serflow.files import read_json, write_json
from serflow.models.spec import ModelSpec
from serflow.progress import Progress
from serflow.seeding import seed_for
from serflow.settings.models import TrainingSettings
from serflow.splits.folds import TRAIN, VALIDATION, Divider
from serflow.training.examples import Examples
from serflow.training.loop import History, best_epoch, fit
from serflow.training.saving import save_model
from serflow.workflow.folds import WEIGHTS, read_fold, shards_of
from serflow.workflow.job import Job, run_job
from serflow.workflow.status import working_in


def main(job: Job) -> None:
    folder = job.target.parent
    with working_in(folder):
        # Snakemake deletes the output of a job that it did not see end. The trained model is kept all the same.
        if not (folder / WEIGHTS).exists():
            train(job)
        (folder / "checkpoint.pt").unlink(missing_ok=True)
        write_json(job.target, read_json(folder / "summary.json"))


def train(job: Job) -> None:
    args, folder = job.args, job.target.parent
    write_json(folder / "settings.json", args)
    settings, fold, side = TrainingSettings(**args["training"]), read_fold(args["fold"]), args["side"]
    device = prepare_device(job.context["device"], settings.threads)
    clips = {level: job.table(path) for level, path in side["clips"].items()}
    divider = Divider(job.table(args["utterances"]), clips, fold)
    training, validation = (
        Examples(divider.select(list(clips), role), shards_of(job, side), args["model"]["emotions"], device)
        for role in (TRAIN, VALIDATION)
    )
    spec = ModelSpec(**args["model"], columns={name: store.width for name, store in training.stores.items()})
    progress = Progress(job.title)

    def after_epoch(history: History) -> None:
        write_json(folder / "history.json", history)
        progress("epoch {epoch}, loss {train_loss:.4f}, validation loss {validation_loss:.4f}".format(**history[-1]))

    seed = seed_for(fold.seed, fold.number)
    model, history = fit(
        spec,
        training,
        validation,
        settings,
        seed=seed,
        checkpoint=folder / "checkpoint.pt",
        after_epoch=after_epoch,
    )
    summary = {
        "best_epoch": best_epoch(history),
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "train_examples": len(training),
        "validation_examples": len(validation),
        "device": device.type,
        "torch": str(torch.__version__),
    }
    write_json(folder / "history.json", history)
    write_json(folder / "summary.json", summary)
    save_model(model, folder / WEIGHTS)


if __name__ == "__main__":
    run_job(main)
