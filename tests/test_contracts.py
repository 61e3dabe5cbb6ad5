"""What holds for every kind of estimator and for every task. A new one needs an entry in the table here."""

import functools
import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from learning import CPU
from recordings import write
from safetensors.numpy import load_file
from sklearn import metrics
from torch.nn import functional

import serflow
from serflow import audio
from serflow.api.arguments import NAME, configured
from serflow.api.preparation import Preparation
from serflow.common.pytorch import repeatable
from serflow.corpora.loading import Sources
from serflow.corpora.settings import CorpusSettings
from serflow.corpora.votes import label_by_votes
from serflow.estimators import ESTIMATORS
from serflow.estimators.fitted import Fitted
from serflow.estimators.scorings import headline_predictions
from serflow.evaluation.design import Design
from serflow.evaluation.final_model import FinalModel
from serflow.evaluation.runs import Evaluation
from serflow.tasks import TASKS, task_named
from serflow.tasks.decisions import Decider

BRIEF = {"epochs": 4, "min_epoch_examples": 1, "batch_size": 4, "learning_rate": 0.003, "warmup_steps": 1}
MODELS = {
    "scikit-learn": {
        "models": {"name": "linear", "features": "mfcc", "estimator": "sklearn.linear_model:SGDClassifier"}
    },
    "saved": {"models": lambda trial_of, task: trial_of("kernel", task).saved},
    "adapting": {"models": lambda trial_of, task: trial_of("kernel", task).saved, "adapt": True},
    "network": {
        "models": "cnn-lstm",
        "networks": {"cnn-lstm": {"filters": [8]}},
        "training": BRIEF | {"learning_rate": 0.02},
        "threshold": "tuned",
    },
    "fine-tuned": {"models": "whisper-tiny", "finetune": {"layers": 1, "training": BRIEF}},
    "kernel": {"models": "whisper-tiny"},
}
"""An experiment's settings for each of `ESTIMATORS`."""
TESTED_ELSEWHERE = {"text", "words-and-voice", "own-network"}
"""Those that cannot hear the planted cue, or cannot be saved: see test_words.py and test_own_models.py."""
WITH_CLASSES = [name for name in TASKS if task_named(name).has_classes]
"""The others are in test_dimensions.py."""
SMALL = {"features": {"encoder": {"layers": 1, "precision": "float32"}}, "windows": {"seconds": 0.5}}


class Trial:
    """One model, trained and tested on a corpus with a fixed split."""

    def __init__(self, corpus, task, models, **settings):
        with configured(corpus, models, SMALL | settings | {"task": task}) as config:
            sources = Sources(Path(config.data), Path(config.results))
            self.design = design = Design(config.experiments[NAME], sources)
            self.data = Preparation(design, sources, "cpu")
        (self.model,), self.folder = design.models, Path(tempfile.mkdtemp(dir=config.results))
        (self.evaluation,), estimator = design.evaluations(self.model), self.model.estimator
        self.run, self.dataset = self.evaluation.run, self.data.dataset(estimator)
        if not estimator.learns:
            self.fitted = Fitted.load(estimator, estimator.past.folder, CPU)
        else:
            self.fitted = self.run.fit(self.run.training_set(self.dataset, CPU), self.folder, {})[0]
        self.predictions = self.test(self.fitted)

    def test(self, fitted):
        scored = self.evaluation.evaluate(fitted, self.dataset, CPU)
        return headline_predictions(scored.predictions).set_index("utterance").sort_index()

    @functools.cached_property
    def saved(self):
        if not self.model.estimator.learns:
            return self.model.estimator.past.folder
        FinalModel.of(self.design, self.model, self.run).write(
            self.folder / "saved", self.fitted, self.data.utterances, []
        )
        return self.folder / "saved"


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()


@pytest.fixture(scope="module")
def corpus(data, tmp_path_factory):
    """Generated speech, over which a hiss stands for anger."""
    folder, rng, rows = tmp_path_factory.mktemp("planted"), np.random.default_rng(0), []
    for path in sorted(data.glob("emodb/wav/0[1-4]*[WT]a.wav")):
        speech, angry = audio.load(path)[:16_000], path.stem[5] == "W"
        sound = speech + angry * rng.normal(0, 0.2 * speech.std(), len(speech))
        rows.append([write(folder / path.name, sound), path.stem[:2], "anger" if angry else "sadness"])
    rows = pd.DataFrame(rows, columns=["path", "speaker", "emotion"])
    return rows.assign(split=rows.speaker.map({"01": "train", "02": "train", "03": "validation", "04": "test"}))


@pytest.fixture(scope="module")
def trial_of(corpus):
    def make(kind, task, corpus=corpus):
        assert kind in MODELS, f"Add a small model of the kind {kind!r} to MODELS in {__file__}."
        settings = {key: value(once, task) if callable(value) else value for key, value in MODELS[kind].items()}
        return Trial(corpus, task, **settings)

    once = functools.cache(make)
    once.anew = make
    with repeatable(threads=1):
        yield once


@pytest.mark.parametrize("task", WITH_CLASSES)
@pytest.mark.parametrize("kind", sorted(set(ESTIMATORS) - TESTED_ELSEWHERE))
class TestEveryEstimator:
    def test_its_spec_survives_json(self, trial_of, kind, task):
        evaluation = trial_of(kind, task).evaluation
        again = Evaluation(**json.loads(json.dumps(evaluation.model_dump(mode="json", by_alias=True))))
        assert (again.digest, again.run.estimator.kind) == (evaluation.digest, kind)
        assert again.model_dump() == evaluation.model_dump()

    def test_it_learns_a_planted_cue_and_gives_probabilities(self, trial_of, kind, task):
        table = trial_of(kind, task).predictions
        found, (_, truth, answers) = probabilities(table), task_named(task).outcomes(table)
        assert (truth == answers).mean() > 0.8
        assert metrics.roc_auc_score(truth, found) > 0.9
        assert ((found > 0) & (found < 1)).all()
        np.testing.assert_allclose(task_named(task).normalised(found), found)

    def test_what_it_fits_follows_from_the_seed_and_the_training_set_alone(self, trial_of, corpus, data, kind, task):
        first, tested = trial_of(kind, task), corpus[corpus.split == "test"]
        strangers = tested[2:].assign(path=sorted(data.glob("emodb/wav/05*.wav"))[: len(tested) - 2], speaker="05")
        relabelled = tested[:2].assign(emotion=tested.emotion[:2].map({"anger": "sadness", "sadness": "anger"}))
        np.random.seed(1)
        torch.manual_seed(1)
        second = trial_of.anew(kind, task, pd.concat([corpus[corpus.split != "test"], relabelled, strangers]))
        assert not first.predictions.labels.equals(second.predictions.labels)
        assert first.fitted.decider == second.fitted.decider
        pd.testing.assert_frame_equal(first.test(second.fitted), first.predictions, check_exact=True)

    def test_a_clips_answer_does_not_depend_on_its_neighbours(self, trial_of, corpus, kind, task):
        model, paths = serflow.load(trial_of(kind, task).saved), corpus.path[-3:].tolist()
        alone = pd.concat(map(model.predict, paths))
        np.testing.assert_allclose(probabilities(model.predict(paths)), probabilities(alone), atol=1e-4)

    def test_saving_and_loading_changes_no_answer(self, trial_of, corpus, kind, task):
        trial = trial_of(kind, task)
        reopened = trial.test(Fitted.load(trial.model.estimator, trial.saved, CPU))
        np.testing.assert_allclose(probabilities(reopened), probabilities(trial.predictions), atol=1e-6)
        predicted = serflow.load(trial.saved).predict(corpus.path[corpus.split == "test"].tolist())
        assert predicted.predicted.tolist() == trial.predictions.predicted.tolist()
        np.testing.assert_allclose(probabilities(predicted), probabilities(trial.predictions), atol=0.01)

    def test_its_saved_files_name_no_code(self, trial_of, kind, task):
        folder = trial_of(kind, task).saved
        assert load_file(folder / "model.safetensors")
        for path in folder.glob("*.*"):
            assert path.suffix in (".json", ".safetensors", ".parquet")
            assert not re.search(rb'serflow\.[a-z]+\.|\.py\b"|"[a-z_]+(\.[a-z_]+)+:[A-Za-z]', path.read_bytes())


EMOTIONS = ["anger", "fear", "neutral"]


class Reference(NamedTuple):
    draw: Callable
    """Labels as a matrix, from a generator and a number of clips."""
    loss: Callable
    metrics: dict[str, Callable]


def by_class(metric, **options):
    return lambda truth, answers: metric(truth.argmax(axis=1), answers.argmax(axis=1), **options)


REFERENCES = {
    "classes": Reference(
        lambda rng, count: np.eye(3, dtype=bool)[rng.permutation(np.r_[:3, rng.integers(3, size=count - 3)])],
        lambda scores, targets: functional.nll_loss(scores.log_softmax(dim=1), targets.argmax(dim=1), reduction="none"),
        {
            "accuracy": by_class(metrics.accuracy_score),
            "uar": by_class(metrics.balanced_accuracy_score),
            "macro_f1": by_class(metrics.f1_score, average="macro"),
        },
    ),
    "tags": Reference(
        lambda rng, count: rng.random((count, 3)) < 0.4,
        lambda scores, targets: functional.binary_cross_entropy(scores.sigmoid(), targets, reduction="none").sum(dim=1),
        {
            "macro_f1": functools.partial(metrics.f1_score, average="macro", zero_division=0),
            "macro_precision": functools.partial(metrics.precision_score, average="macro", zero_division=0),
            "macro_recall": functools.partial(metrics.recall_score, average="macro", zero_division=0),
            "binary_accuracy": lambda truth, answers: 1 - metrics.hamming_loss(truth, answers),
            "exact_match": metrics.accuracy_score,
        },
    ),
}
"""For each of `TASKS`."""


def drawn(name, seed, count=20):
    assert name in REFERENCES, f"Add the task {name!r} to REFERENCES in {__file__}."
    rng = np.random.default_rng(seed)
    return task_named(name), REFERENCES[name].draw(rng, count), rng


@pytest.mark.parametrize("name", WITH_CLASSES)
class TestEveryTask:
    def test_targets_and_strata_follow_the_labels(self, name):
        task, truth, _ = drawn(name, 0)
        table = pd.DataFrame({"labels": [np.array(EMOTIONS)[row].tolist() for row in truth], "dropped": None})
        assert task.name == name
        assert np.array_equal(task.truth(table, EMOTIONS), truth)
        assert np.array_equal(task.soft_targets(table, EMOTIONS[::-1]), truth[:, ::-1])
        strata = task.strata(table).to_numpy()
        assert np.array_equal(strata[:, None] == strata, (truth[:, None] == truth).all(axis=2))
        assert task.relabel(table).to_dict() == table.to_dict()

    def test_its_loss_is_pytorchs_and_its_two_kinds_of_probability_agree(self, name):
        task, truth, rng = drawn(name, 0)
        scores, targets = torch.tensor(3 * rng.normal(size=truth.shape)), torch.tensor(truth).double()
        torch.testing.assert_close(task.loss(scores, targets, {}), REFERENCES[name].loss(scores, targets))
        np.testing.assert_allclose(
            task.probabilities(task.logits(task.activate(scores).numpy())), task.activate(scores)
        )

    def test_classifiers_that_answer_its_questions_give_the_truth(self, name):
        task, truth, _ = drawn(name, 0)
        scores = task.joined([np.eye(3)[answers] for answers in task.questions(truth)])
        assert np.array_equal(task.decide(task.probabilities(scores), [0.5] * 3), truth)

    @given(seed=st.integers(0, 1000), count=st.integers(3, 40))
    def test_calibration_changes_no_answer(self, name, seed, count):
        task, truth, rng = drawn(name, seed, count)
        raw = task.probabilities(rng.normal(truth))
        decider = Decider.fit(task, raw, truth, EMOTIONS).with_threshold(task.threshold(0.45))
        assert np.array_equal(decider.answers(raw), task.decide(raw, [0.45] * 3))

    @given(seed=st.integers(0, 1000), count=st.integers(3, 40))
    def test_its_metrics_are_scikit_learns(self, name, seed, count):
        task, truth, rng = drawn(name, seed, count)
        answers = REFERENCES[name].draw(rng, count)
        expected = {metric: reference(truth, answers) for metric, reference in REFERENCES[name].metrics.items()}
        assert task.overall(task.tally(truth, answers).sum(axis=0)) == pytest.approx(expected)
        assert task.main in expected


@given(
    st.lists(st.lists(st.integers(0, 5), min_size=3, max_size=3), min_size=1, max_size=12),
    st.sampled_from([0.2, 0.4, 0.6]),
)
def test_classes_from_votes_are_the_majority_without_ties_or_ignored_winners(counts, agreement):
    settings = CorpusSettings(format="cremad", ignored=["neutral"], agreement=agreement)
    table = task_named("classes").relabel(label_by_votes(pd.DataFrame(counts, columns=EMOTIONS), settings))
    for votes, row in zip(counts, table.itertuples(), strict=True):
        winners = [emotion for emotion, count in zip(EMOTIONS, votes, strict=True) if count == max(votes)]
        wins = winners in (["anger"], ["fear"]) and max(votes) / sum(votes) >= agreement
        assert (row.labels if pd.isna(row.dropped) else None) == (winners if wins else None)
