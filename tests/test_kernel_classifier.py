import numpy as np
import pandas as pd
import pytest
from learning import examples_of
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from serflow.estimators.kernel_classifier import KernelClassifier
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import KernelSettings
from serflow.estimators.training import ridge, ridge_solvers
from serflow.estimators.training.condensing import condensed
from serflow.tasks import task_named


def clips_of(values, labels, shares=None):
    return examples_of({"x": values[:, None]}, np.eye(3, dtype=bool)[labels], shares)


def fit(examples, speakers, task="classes", widths=(40,), **settings):
    spec = ModelSpec("kernel", KernelSettings(**settings).model_dump(), {"x": 40}, list("abc"), task)
    return ridge.fit(spec, {"x": list(widths)}, examples, pd.Series(speakers), seed=0)


@pytest.mark.parametrize("task", ["classes", "tags"])
def test_scores_are_scikit_learns_up_to_calibration(task):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    values = 5 + rng.normal(size=(200, 40)) + np.eye(3, 40)[labels]
    shares = 0.6 * np.eye(3)[labels] + 0.4 * rng.dirichlet([1, 1, 1], 200) if task == "tags" else np.eye(3)[labels]
    training = clips_of(values[:150], labels[:150], shares[:150])
    model, *_ = fit(training, np.arange(150) % 6, task, penalties=0.3)

    weights = np.ones(150) if task == "tags" else 50 / np.bincount(labels[:150])[labels[:150]]
    scaled, prior = StandardScaler().fit(values[:150]).transform(values), np.average(shares[:150], 0, weights)
    reference = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.25 / 40).fit(scaled[:150], shares[:150] - prior, weights)
    found = model.scores(clips_of(values[150:], labels[150:]))
    for ours, expected in zip(found.T, reference.predict(scaled[150:]).T, strict=True):
        assert np.corrcoef(ours, expected)[0, 1] > 0.9995


def test_both_solvers_answer_for_held_out_rows_as_scikit_learn_does():
    rng, penalties = np.random.default_rng(0), [0.03, 1]
    kernel, targets, weights = rbf_kernel(rng.normal(size=(60, 40))), rng.normal(size=(60, 3)), rng.uniform(0.5, 2, 60)
    problem = ridge_solvers.Problem(targets, weights, np.split(rng.permutation(60), [10, 35]))
    folds = [(np.setdiff1d(np.arange(60), held), held) for held in problem.folds]
    for solver in (
        ridge_solvers.Exact(problem, kernel.copy()),
        ridge_solvers.Nystrom(problem, kernel.copy(), lambda rows: kernel[rows], np.ones(60, bool)),
    ):
        for penalty, answers in zip(penalties, solver.held_out(penalties), strict=True):
            reference = KernelRidge(penalty, kernel="precomputed")
            expected = cross_val_predict(reference, kernel, targets, cv=folds, params={"sample_weight": weights})
            np.testing.assert_allclose(answers, expected[solver.rows], atol=1e-3)
            fitted = reference.fit(kernel, targets, weights)
            np.testing.assert_allclose(solver.coefficients(penalty), fitted.dual_coef_, atol=1e-3)


def test_held_out_answers_never_come_from_a_speakers_own_clips():
    rng = np.random.default_rng(0)
    speakers = np.arange(900) % 45
    # Each speaker has one emotion, and nothing else gives the emotion away.
    values = rng.normal(size=(45, 40))[speakers] + 0.1 * rng.normal(size=(900, 40))
    examples = clips_of(values, speakers % 3)
    for groups, accuracy in [(speakers, pytest.approx(0.3, abs=0.2)), (np.arange(900), 1)]:
        _, rows, probabilities, _ = fit(examples, groups)
        assert (probabilities.argmax(axis=1) == speakers[rows] % 3).mean() == accuracy


def test_few_landmarks_and_repeated_clips_still_learn_what_no_line_separates(monkeypatch):
    monkeypatch.setattr(ridge_solvers, "BLOCK", 64)
    monkeypatch.setattr(ridge, "MAX_HELD_OUT", 500)
    plane = np.tile(np.random.default_rng(0).uniform(-1, 1, (500, 2)), (2, 1))
    labels = np.digitize(np.hypot(*plane.T), [0.6, 0.9])
    examples = clips_of(np.tile(plane, 20), labels)
    model, rows, _, summary = fit(examples, np.arange(1000) % 10, landmarks=100, gamma=1)
    assert (summary["landmarks"], len(rows)) == (100, 500)
    assert (model.scores(examples).argmax(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize("landmarks", [4096, 200])
@pytest.mark.parametrize(("telling", "depth"), [([0], 10), ([1], 20), ([0, 2], 40)])
def test_blocks_weigh_as_they_tell_and_the_classifier_ends_at_the_last_that_does(tmp_path, telling, depth, landmarks):
    rng = np.random.default_rng(0)
    labels, values = rng.choice(3, 1200), rng.normal(size=(1200, 40))
    for block in telling:
        values[:, 10 * block : 10 * block + 3] += 2 * np.eye(3)[labels]
    training, test = clips_of(values[:900], labels[:900]), clips_of(values[900:], labels[900:])
    classifier, *_, summary = fit(training, np.arange(900) % 9, widths=(10, 10, 20), landmarks=landmarks)
    assert sum(summary[f"weight/x/block{block + 1}"] for block in telling) > 0.8
    assert classifier.spec.columns == {"x": depth}

    classifier.save(tmp_path)
    found = KernelClassifier.load(tmp_path).probabilities(clips_of(values[900:, :depth], labels[900:]))
    np.testing.assert_array_equal(found, classifier.probabilities(test))
    assert (found.argmax(axis=1) == labels[900:]).mean() > 0.75


def test_features_that_tell_nothing_give_even_odds():
    labels = np.arange(60) % 3
    for values in (np.ones((60, 40)), np.random.default_rng(0).normal(size=(60, 40))):
        classifier, *_ = fit(clips_of(values, labels), np.arange(60) // 6, widths=(20, 20))
        unseen = clips_of(values[::-1, ::-1], labels)
        np.testing.assert_allclose(classifier.probabilities(unseen), 1 / 3, atol=0.2)


def blobs(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    return rng.normal(size=(count, 40)) + 2 * np.eye(3, 40)[labels], labels


def test_equal_corpora_have_equal_weight_and_so_has_each_class_within_one():
    labels, corpora = np.array([0, 0, 0, 1, 0, 1, 2, 2, 2, 2]), pd.Series(list("aaaabbbbbb"))
    weights = pd.Series(ridge.example_weights(task_named("classes"), np.eye(3, dtype=bool)[labels], corpora))
    assert weights.groupby([corpora, labels]).sum().tolist() == pytest.approx([2.5, 2.5, 5 / 3, 5 / 3, 5 / 3])


def test_an_emotion_of_one_group_alone_is_learnt_and_does_not_spoil_calibration():
    (values, labels), (new, truth) = blobs(600), blobs(600, 1)
    groups = np.where(labels == 2, 0, np.arange(600) // 3 % 3)
    probabilities = fit(clips_of(values, labels), groups).classifier.probabilities(clips_of(new, truth))
    right = probabilities.argmax(axis=1) == truth
    assert min(right[truth == label].mean() for label in range(3)) > 0.7
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.08)


def test_a_condensed_classifier_answers_alike_and_no_landmark_is_near_a_clip():
    (values, labels), new = blobs(600), clips_of(*blobs(300, 1))
    examples = clips_of(values, labels)
    classifier = fit(examples, np.arange(600) % 5, widths=(20, 20), penalties=1).classifier
    small = condensed(classifier, examples, pd.Series(range(600)), 16, seed=2**62)
    assert len(small.landmarks) <= 16 + 2 * 3
    assert (small.scores(new).argmax(axis=1) == classifier.scores(new).argmax(axis=1)).mean() > 0.95
    assert euclidean_distances(small.landmarks.astype(float), classifier.landmarks.astype(float)).min() > 0.3
