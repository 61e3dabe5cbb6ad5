"""Training one model in one fold, and testing it. The workflow's jobs and the Python functions both do it here."""

import functools
import importlib.metadata
import operator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from serflow.common.files import write_json
from serflow.common.seeding import seed_for
from serflow.common.specs import Spec
from serflow.corpora.corpus import TEST, TRAIN, VALIDATION
from serflow.corpora.origins import Origin
from serflow.corpora.spellings import respell
from serflow.corpora.units import CORPUS, UNIT_GROUP
from serflow.estimators import AnyEstimator
from serflow.estimators.estimator import Choice, Clips, Learnt, Part, TrainingSet
from serflow.estimators.familiarity import Familiarity
from serflow.estimators.fitted import Fitted
from serflow.estimators.run_files import FAMILIARITY, HEARD, SETTINGS
from serflow.evaluation.dataset import Dataset
from serflow.evaluation.splits.folds import FINAL, Divider, Fold
from serflow.evaluation.splits.heard import read_heard, recognise
from serflow.evaluation.splits.listing import learnable
from serflow.evaluation.splits.overlap import LEAKED, count_overlap, verdicts_on
from serflow.features.windows import balancing_shifts
from serflow.tasks import task_named
from serflow.tasks.decisions import Decider
from serflow.tasks.labels import NOT_OFFERED
from serflow.tasks.task import Threshold

ROLES: dict[Part, list[str]] = {"train": [TRAIN], "validation": [VALIDATION], "both": [TRAIN, VALIDATION]}


class Run(Spec):
    """All that a training depends on, beside the data."""

    estimator: AnyEstimator
    task: str
    emotions: list[str]
    condition: str
    levels: list[str]
    """Those that the condition pools. A model that is used as it was saved has none."""
    fold: Fold

    @property
    def identity(self) -> dict[str, str]:
        return {"model": self.estimator.name, "condition": self.condition}

    def training_set(self, data: Dataset, device: str) -> TrainingSet:
        task = task_named(self.task)
        divider = data.divider(self.fold, task)
        emotions = learnable(divider.select(self.levels, *ROLES["both"]), self.emotions)

        @functools.cache
        def read(part: Part) -> Clips:
            clips = divider.select(self.levels, *ROLES[part])
            examples = data.examples(clips, self.estimator.features, self.levels, self.fold.stretch(TRAIN), device)
            return Clips(clips, clips[UNIT_GROUP], examples.labelled(clips, task, emotions))

        seed = seed_for(self.fold.seed, self.fold.number)
        final = self.fold.division == FINAL
        return TrainingSet(task, emotions, read, seed, device, final, new_sentences=final or self.fold.new_sentences)

    def fit(self, training_set: TrainingSet, folder: Path, choice: Choice) -> tuple[Fitted, Learnt]:
        """`choice` holds the settings that a search has chosen."""
        estimator = self.estimator.with_choice(choice)
        write_json(folder / SETTINGS, self.model_copy(update={"estimator": estimator}).model_dump(mode="json"))
        learnt = estimator.fit(training_set, folder)
        learnt.summary.update({"device": training_set.device, "torch": importlib.metadata.version("torch")})
        learnt.summary.update({f"chosen/{name}": value for name, value in choice.items()})
        decider = Decider.fit(training_set.task, learnt.probabilities, learnt.truth, training_set.emotions)
        return Fitted(estimator, learnt.scorer, decider, self._familiarity(training_set, learnt)), learnt

    def _familiarity(self, training_set: TrainingSet, learnt: Learnt) -> Familiarity | None:
        """Only a final model needs it. One with a past stays familiar with that too."""
        past = self.estimator.past
        if not training_set.final or (past and not (past.folder / FAMILIARITY).exists()):
            return None
        clips = training_set.read("both")
        own = Familiarity.fit(clips, self.estimator.columns_used(learnt.scorer, clips.examples), training_set.seed)
        return Familiarity([*Familiarity.load(past.folder).regions, *own.regions]) if past else own


class Scored(NamedTuple):
    predictions: pd.DataFrame
    overlaps: list[dict[str, Any]]


class Evaluation(Spec):
    run: Run
    tests: dict[str, list[str]]
    """The levels of each test condition."""
    threshold: Threshold
    corpus: str
    origins: dict[str, Origin]
    """Only for comparing speakers with those of a model's past."""

    def evaluate(self, fitted: Fitted, data: Dataset, device: str) -> Scored:
        run, task, windows = self.run, task_named(self.run.task), fitted.estimator.windows
        divider, decider = data.divider(run.fold, task), fitted.decider.with_threshold(self.threshold)
        spelt = dict(zip(decider.emotions, respell(decider.emotions, run.emotions), strict=True))
        learnt = [emotion for emotion in run.emotions if emotion in spelt.values()]
        fitted = replace(fitted, decider=replace(decider, emotions=list(spelt.values())).for_corpus(task, learnt))
        seen, recognised = self._seen(divider, spelt)
        balanced = windows and windows.balance and run.levels
        shifts = balancing_shifts(seen[seen["role"] == TRAIN], windows) if windows and balanced else None

        tables, overlaps = [], []
        for condition, levels in self.tests.items():
            clips = divider.select(levels, TEST)
            examples = data.examples(clips, run.estimator.features, levels, run.fold.stretch(TEST), device)
            table = fitted.score(clips, examples, shifts)
            table = table if learnt == run.emotions else _widened(table, run.emotions)
            table = table.assign(**task.baseline_columns(seen, run.emotions))
            table.insert(0, CORPUS, self.corpus)
            for column, values in clips.filter([CORPUS, NOT_OFFERED]).set_axis(clips["clip"]).items():
                table[column] = table["clip"].map(values)
            identity = {**run.identity, "test_condition": condition, **run.fold.columns}
            tables.append(pd.DataFrame(identity, index=table.index).join(table))
            verdicts = [verdicts_on(seen, clips)] if run.levels else []
            verdicts += [] if recognised is None else [recognised.loc[clips["utterance"].unique()]]
            counts = count_overlap(clips, functools.reduce(operator.or_, verdicts))
            if counts["shared_sentences"] and any(feature.transcription for feature in run.estimator.features.values()):
                counts[LEAKED] = counts["shared_sentences"]
            overlaps.append(identity | counts)
        return Scored(pd.concat(tables, ignore_index=True), overlaps)

    def _seen(self, divider: Divider, spelt: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """What the model was last trained on, and which of these utterances are recognised in any past of its."""
        levels, recognised = self.run.levels, None
        if past := self.run.estimator.past:
            heard = read_heard(past.folder / HEARD, past.corpus)
            recognised = recognise(heard, divider.all_utterances, self.origins)
            if not levels:
                return heard.assign(labels=[list(map(spelt.get, labels)) for labels in heard["labels"]]), recognised
        return divider.select(levels, TRAIN, VALIDATION), recognised


def _widened(table: pd.DataFrame, emotions: list[str]) -> pd.DataFrame:
    """With the emotions that the model has not learnt, and so never gives."""
    for prefix, never in {"p_": 0.0, "threshold_": 1.0}.items():
        if own := [column for column in table if column.startswith(prefix)]:
            every = table.reindex(columns=[prefix + emotion for emotion in emotions], fill_value=never)
            table = table.drop(columns=own).join(every)
    return table
