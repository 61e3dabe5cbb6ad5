"""A fold's training side as a job describes it, and fitting a model to it in a folder."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from serflow.devices import prepare_device
from serflow.errors import SerflowError
from serflow.files import write_json
from serflow.labels import emotions_of
from serflow.models.recogniser import Recogniser
from serflow.models.spec import ModelSpec
from serflow.progress import Progress
from serflow.seeding import seed_for
from serflow.settings.data import WindowSettings
from serflow.settings.models import TrainingSettings
from serflow.splits.folds import TRAIN, VALIDATION, Divider
from serflow.training.examples import Examples
from serflow.training.loop import History, best_epoch, fit
from serflow.windows import regular_windows, training_windows
from serflow.workflow.folds import read_fold, shards_of
from serflow.workflow.job import Job

CHECKPOINT = "checkpoint.pt"


class TrainingSide:
    """The test side is never loaded."""

    def __init__(self, job: Job) -> None:
        self._job = job
        args, fold = job.args, read_fold(job.args["fold"])
        self.seed = seed_for(fold.seed, fold.number)
        self.windows = args["windows"] and WindowSettings(**args["windows"])
        tables = {level: job.table(path) for level, path in args["side"]["clips"].items()}
        divider = Divider(job.table(args["utterances"]), tables, fold)
        self.clips = {role: divider.select(list(tables), role) for role in (TRAIN, VALIDATION)}
        emotions = args["model"]["emotions"]
        if absent := sorted(set(emotions) - set(emotions_of(self.clips[TRAIN]))):
            raise SerflowError(
                f"No training clip of this fold has {', '.join(absent)}. "
                f"Add more of it from other {fold.unit}s, list it in corpus.ignored, or choose another unit."
            )
        device = prepare_device(job.context["device"], job.threads)
        shards = shards_of(job, args["side"])
        self.examples = {role: Examples(clips, shards, emotions, device) for role, clips in self.clips.items()}

    def fit(self, folder: Path, choice: Mapping[str, Any]) -> tuple[Recogniser, dict[str, Any]]:
        """The model and a summary of its training. `choice` holds the settings that a search has chosen."""
        args, chosen = copy.deepcopy(self._job.args), dict(choice)
        if "gamma" in chosen:
            args["model"]["settings"]["focal"]["gamma"] = chosen.pop("gamma")
        args["training"] |= chosen
        training, validation = self.examples[TRAIN], self.examples[VALIDATION]
        spec = ModelSpec(**args["model"], columns={name: store.width for name, store in training.stores.items()})
        if self.windows:
            training = training.windows(training_windows(self.clips[TRAIN], self.windows, self.seed), spec)
            validation = validation.windows(regular_windows(self.clips[VALIDATION], self.windows), spec)
        if (focal := spec.settings.get("focal")) and focal["alpha"] is None:
            present = training.truth[training.rows].mean()
            focal["alpha"] = float((1 - present) / present)
        write_json(folder / "settings.json", args)
        progress = Progress(self._job.title)

        def after_epoch(history: History) -> None:
            write_json(folder / "history.json", history)
            progress(
                "epoch {epoch}, loss {train_loss:.4f}, validation loss {validation_loss:.4f}".format(**history[-1])
            )

        settings = TrainingSettings(**args["training"])
        model, history = fit(
            spec,
            training,
            validation,
            settings,
            seed=self.seed,
            checkpoint=folder / CHECKPOINT,
            after_epoch=after_epoch,
        )
        write_json(folder / "history.json", history)
        return model, {
            "best_epoch": best_epoch(history),
            "parameters": sum(weights.numel() for weights in model.parameters()),
            "train_examples": len(training),
            "validation_examples": len(validation),
            "device": training.device.type,
            "torch": str(torch.__version__),
            **{f"chosen/{name}": value for name, value in choice.items()},
        }
