"""A fold's training side as a job describes it, and fitting a model to it in a folder."""

import copy
import functools
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from serflow.devices import prepare_device
from serflow.files import write_json
from serflow.jobs.arguments import divider_of, shards_of, windows_of
from serflow.jobs.job import Job
from serflow.models.recogniser import Recogniser
from serflow.models.spec import ModelSpec
from serflow.predictions.decisions import Decider
from serflow.predictions.predictor import clip_probabilities
from serflow.progress import Progress
from serflow.seeding import seed_for
from serflow.settings.models import TrainingSettings
from serflow.splits.folds import TRAIN, VALIDATION
from serflow.splits.units import UNIT_GROUP
from serflow.store.run_files import HISTORY, SETTINGS
from serflow.training.examples import Examples
from serflow.training.loop import History, best_epoch, fit, precision
from serflow.windows import regular_windows, training_windows

CHECKPOINTS = "checkpoint.pt", "refit.pt"
SIDES = {TRAIN: [TRAIN], VALIDATION: [VALIDATION], "both": [TRAIN, VALIDATION]}


class Fitted(NamedTuple):
    model: Recogniser
    summary: dict[str, Any]
    probabilities: np.ndarray
    """For clips of the training side, from a model that was not trained on them."""
    truth: np.ndarray

    def decider(self) -> Decider:
        spec = self.model.spec
        return Decider.fit(self.probabilities, self.truth, spec.emotions, multilabel=spec.multilabel)


class TrainingSide:
    """The test side is never loaded."""

    def __init__(self, job: Job) -> None:
        self._job = job
        divider, levels = divider_of(job, job.args["side"]), list(job.args["side"]["clips"])
        self._fold, self._windows = divider.fold, windows_of(job)
        self.seed = seed_for(self._fold.seed, self._fold.number)
        self._clips = functools.cache(lambda side: divider.select(levels, *SIDES[side]))
        self._device = prepare_device(**job.context["device"], threads=job.threads)
        self._examples = functools.cache(self._read)

    def fit(self, folder: Path, choice: Mapping[str, Any]) -> Fitted:
        """`choice` holds the settings that a search has chosen."""
        args, chosen = copy.deepcopy(self._job.args), dict(choice)
        if "gamma" in chosen:
            args["model"]["settings"]["focal"]["gamma"] = chosen.pop("gamma")
        args["training"] |= chosen
        fitted = self._solve(args) if "solver" in args else self._train(args, folder)
        write_json(folder / SETTINGS, args)
        fitted.summary.update(
            {"device": self._device.type, "torch": str(torch.__version__)},
            **{f"chosen/{name}": value for name, value in choice.items()},
        )
        return fitted

    def _solve(self, args: dict[str, Any]) -> Fitted:
        """A solver cross-validates within the whole training side, so it needs no validation clips set aside."""
        examples, solve = self._examples("both"), pkgutil.resolve_name(args["solver"])
        groups = self._clips("both")[UNIT_GROUP]
        model, rows, probabilities, summary = solve(self._spec(args, examples), examples, groups, seed=self.seed)
        counts = {"train_examples": len(examples), "validation_examples": len(rows)}
        return Fitted(model, summary | counts, probabilities, examples.truth[rows])

    def _train(self, args: dict[str, Any], folder: Path) -> Fitted:
        spec = self._spec(args, self._examples(TRAIN))
        training, validation = self._shown(TRAIN, spec), self._shown(VALIDATION, spec)
        if (focal := spec.settings.get("focal")) and focal["alpha"] is None:
            present = training.truth[training.rows].mean()
            focal["alpha"] = float((1 - present) / present)
        progress = Progress(self._job.title)

        def after_epoch(history: History) -> None:
            write_json(folder / HISTORY, history)
            progress(
                "epoch {epoch}, loss {train_loss:.4f}, validation loss {validation_loss:.4f}".format(**history[-1])
            )

        settings = TrainingSettings(**args["training"])
        train = functools.partial(fit, spec, settings=settings, seed=self.seed)
        model, history = train(training, validation, checkpoint=folder / CHECKPOINTS[0], after_epoch=after_epoch)
        write_json(folder / HISTORY, history)
        with precision(self._device, settings):
            probabilities = clip_probabilities(
                model, self._windows, self._clips(VALIDATION), self._examples(VALIDATION)
            )
        if self._fold.division.scheme == "final":
            progress("training again, on all the data")
            training = self._shown("both", spec)
            model, _ = train(
                training,
                None,
                checkpoint=folder / CHECKPOINTS[1],
                repeat=history[: best_epoch(history, settings.anneal)],
            )
        summary = {
            "best_epoch": best_epoch(history, settings.anneal),
            "parameters": sum(weights.numel() for weights in model.parameters()),
            "train_examples": len(training),
            "validation_examples": len(validation),
        }
        return Fitted(model, summary, probabilities, validation.truth)

    def _spec(self, args: dict[str, Any], examples: Examples) -> ModelSpec:
        columns = {name: store.width for name, store in examples.stores.items()}
        return ModelSpec(**args["model"], columns=columns, checkpoints=self._job.context["checkpoints"])

    def _shown(self, side: str, spec: ModelSpec) -> Examples:
        clips, examples = self._clips(side), self._examples(side)
        if not self._windows:
            return examples
        if side == VALIDATION:
            return examples.windows(regular_windows(clips, self._windows), spec)
        return examples.windows(training_windows(clips, self._windows, self.seed), spec)

    def _read(self, side: str) -> Examples:
        args = self._job.args
        return Examples.read(
            self._clips(side), shards_of(self._job, args["side"]), args["model"]["emotions"], self._device
        )


def remove_checkpoints(folder: Path) -> None:
    for name in CHECKPOINTS:
        (folder / name).unlink(missing_ok=True)
