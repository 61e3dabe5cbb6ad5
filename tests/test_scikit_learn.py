"""What is particular to users' own scikit-learn models. tests/test_contracts.py has the rest."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from learning import CPU, estimator_of, examples_of
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import serflow
from serflow import SerflowError
from serflow.estimators.estimator import Clips, TrainingSet
from serflow.estimators.own_code import OwnCode
from serflow.tasks import TASKS, task_named
from serflow.workflow.config import check_config

MINE = """
from sklearn.ensemble import RandomForestClassifier
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

def forest():
    return make_pipeline(FunctionTransformer(lambda rows: -rows), RandomForestClassifier(10))

def wide():
    return make_pipeline(PCA(80), RandomForestClassifier(2))

def pairs():
    return SVC(decision_function_shape="ovo")

def broken():
    return SVM()

def nothing():
    SVC()

def searched():
    from sklearn import calibration, feature_selection, model_selection
    steps = make_pipeline(feature_selection.SelectKBest(k=4), calibration.CalibratedClassifierCV(SVC()))
    return model_selection.GridSearchCV(steps, {"selectkbest__k": [2, 4]}, scoring="balanced_accuracy", cv=2)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path


def own(estimator, features="voice"):
    return {"name": "mine", "features": features, "estimator": estimator}


def planted(count=90):
    rng, labels = np.random.default_rng(0), np.arange(count) % 3
    values = 100 * (rng.normal(size=(count, 5, 4)) + np.eye(3, 4)[labels, None]) + 50
    values[rng.random(values.shape) < 0.1] = values[::7, :, 0] = np.nan
    return values, labels


def fit(name, values, labels, task="classes", groups=None, seed=0, final=False):
    truth = np.eye(3, dtype=bool)[labels] if task_named(task).has_classes else labels
    estimator, examples = estimator_of(own(name), task), examples_of({"voice": values}, truth)
    names = [f"u{row}" for row in range(len(labels))]
    table = pd.DataFrame({"utterance": names, "clip": names})
    clips = Clips(table, pd.Series(np.arange(len(labels)) // 15 if groups is None else groups), examples)
    training_set = TrainingSet(task_named(task), list("abc")[: truth.shape[1]], lambda part: clips, seed, CPU, final)
    return estimator, estimator.fit(training_set, None), examples


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["sklearn.svm:SVC", "mine.py:pairs"])
def test_its_scores_are_those_of_a_pipeline_on_means_and_deviations(name):
    values, labels = planted()
    rows = np.hstack([np.nanmean(values, axis=1), np.nanstd(values, axis=1)])
    unseen = examples_of({"voice": values[60:]}, labels[60:])
    reference = make_pipeline(SimpleImputer(), StandardScaler(), SVC())
    found = np.log(fit(name, values[:60], labels[:60])[1].scorer.probabilities(unseen))
    expected = reference.fit(rows[:60], labels[:60]).decision_function(rows[60:])
    assert np.corrcoef(np.diff(found).ravel(), np.diff(expected).ravel())[0, 1] > 0.9999
    found = task_named("tags").logits(fit(name, values[:60], labels[:60], "tags")[1].scorer.probabilities(unseen))
    expected = reference.fit(rows[:60], labels[:60] == 1).decision_function(rows[60:])
    assert np.corrcoef(found[:, 1], expected)[0, 1] > 0.9999


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_regressor_answers_as_a_pipeline_for_each_dimension_does_on_the_ratings_scale():
    values, labels = planted()
    rows = np.hstack([np.nanmean(values, axis=1), np.nanstd(values, axis=1)])
    rated = np.column_stack([labels + 1.0, 40.0 * (labels == 1) + 30])
    scorer = fit("sklearn.svm:SVR", values[:60], rated[:60], "dimensions")[1].scorer
    found = scorer.probabilities(examples_of({"voice": values[60:]}, rated[60:]))
    for own, answers in zip(rated[:60].T, found.T, strict=True):
        reference = make_pipeline(SimpleImputer(), StandardScaler(), SVR())
        expected = reference.fit(rows[:60], (own - own.mean()) / own.std()).predict(rows[60:])
        assert np.corrcoef(answers, expected)[0, 1] > 0.9999
        assert answers.mean() == pytest.approx(own.mean(), abs=own.std() / 2)


def test_it_is_calibrated_on_speakers_that_it_has_not_heard():
    rng, speakers = np.random.default_rng(0), np.arange(450) % 45
    # Each speaker has one emotion, and nothing else gives the emotion away.
    values = rng.normal(size=(45, 1, 20))[speakers] + 0.1 * rng.normal(size=(450, 1, 20))
    for groups, confident in [(speakers, False), (np.arange(450), True)]:
        _, learnt, examples = fit("sklearn.svm:SVC", values, speakers % 3, groups=groups)
        assert (learnt.scorer.probabilities(examples).max(axis=1).mean() > 0.6) == confident


@pytest.mark.parametrize("task", [name for name in TASKS if task_named(name).has_classes])
def test_an_emotion_that_only_one_speaker_has_is_still_learnt(task):
    values, labels = planted()
    _, learnt, examples = fit("sklearn.svm:SVC", values, labels, task, np.where(labels == 0, 9, np.arange(90) // 30))
    found = learnt.scorer.probabilities(examples)[:, 0]
    assert found[labels == 0].mean() > found[labels != 0].mean()


def test_what_cannot_be_saved_is_seeded_and_evaluated_without_a_pickle(folder):
    estimator, learnt, examples = fit("mine.py:forest", *planted())
    learnt.scorer.save(folder / "run")
    expected = learnt.scorer.probabilities(examples)
    assert np.array_equal(estimator.reopen(folder / "run", CPU).probabilities(examples), expected)
    assert not np.array_equal(fit("mine.py:forest", *planted(), seed=1)[1].scorer.probabilities(examples), expected)
    with pytest.raises(KeyError):
        estimator.load(folder / "run", {}, CPU)
    with pytest.raises(SerflowError, match="evaluated but not saved"):
        fit("mine.py:forest", *planted(), final=True)


@pytest.mark.parametrize("name", ["mine.py:forest", "mine.py:wide", "sklearn.tree:DecisionTreeClassifier"])
def test_saving_is_refused_before_any_feature_is_made(data, folder, name):
    with pytest.raises(SerflowError, match=r"not saved: it holds .*sklearn\.tree\._tree\.Tree"):
        estimator_of(own(name)).check_saving()
    if name == "mine.py:forest":
        paths = sorted(data.glob("emodb/wav/0[12]a01*.wav"))
        corpus = pd.DataFrame({"path": paths, "emotion": ["anger", "fear"] * 4})
        with pytest.raises(SerflowError, match="not saved"):
            serflow.fit(corpus, own(name), results="results")
        assert not list(folder.glob("results/store/features/*.parquet"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "name", ["mine.py:searched", "sklearn.linear_model:LogisticRegression", "sklearn.neural_network:MLPClassifier"]
)
def test_the_usual_baselines_can_be_saved(name):
    estimator_of(own(name)).check_saving()


def test_a_file_with_untrusted_types_or_a_damaged_svm_is_not_loaded(folder, monkeypatch):
    from serflow.estimators import scikit_learn

    estimator, svm, _ = fit("sklearn.svm:SVC", *planted())
    svm.scorer.classifiers[0]._dual_coef_ = svm.scorer.classifiers[0]._dual_coef_[:1]
    with monkeypatch.context() as careless:
        careless.setattr(scikit_learn, "_odd_svms", lambda classifiers: [])
        careless.setattr(scikit_learn, "TRUSTED", ["sklearn.tree._tree.Tree"])
        svm.scorer.save(folder / "svm")
        fit("sklearn.tree:DecisionTreeClassifier", *planted())[1].scorer.save(folder / "tree")
    for name, message in [("svm", "unusual SVC"), ("tree", "Untrusted")]:
        with pytest.raises((TypeError, ValueError), match=message):
            estimator.load(folder / name, {}, CPU)


@pytest.mark.parametrize("name", ["mine.py:make", "lab.models:make"])
def test_it_retrains_when_its_file_or_one_that_it_imports_changes(folder, name):
    sys.path.append(str(folder))
    (folder / "lab").mkdir()
    files = {
        "mine.py": "from lab.models import make",
        "lab/models.py": "from . import sizes\nmake = dict",
        "lab/sizes.py": "C = 1",
        "other.py": "",
    }
    for path, text in files.items():
        (folder / path).write_text(text)
    for path in files:
        before = estimator_of(own(name))
        (folder / path).write_text(files[path] + "\nC = 2")
        used = path.startswith("lab") or name.startswith(path)
        assert (estimator_of(own(name)).digest != before.digest) == used
        if used:
            with pytest.raises(SerflowError, match="has changed since"):
                before.make()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.py:make", "absent.py, which does not exist"),
        ("absent.module:Make", "in no installed package"),
        ("sklearn.svm:SVM", "has no attribute 'SVM'"),
        ("mine.py:make", "mine.py has no function make"),
        ("mine.py:broken", r"line 18 of .*mine\.py: NameError"),
        ("mine.py:nothing", "must return a scikit-learn estimator"),
        ("sklearn.svm:SVR", "must return a classifier, such as SVC"),
        ("sklearn.cluster:KMeans", "neither decision_function nor predict_proba"),
    ],
)
def test_a_mistake_in_the_users_code_is_named(name, message):
    with pytest.raises(SerflowError, match=message):
        fit(name, *planted())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": "mine.py"}, "estimator: write file.py:function"),
        ({"features": "voices"}, "unknown features 'voices'; choose from frames"),
        ({"name": "../up"}, "name: use up to 60"),
        ({"name": "VIT"}, "built-in"),
        ({"feature": "voice"}, "models.feature: unknown key; did you mean features"),
    ],
)
def test_a_mistake_in_its_entry_is_named(change, message):
    with pytest.raises(SerflowError, match=message):
        check_config({"run": "x", "experiments": {"x": {"corpus": "emodb", "models": [own("a.py:b") | change]}}})


def test_planning_runs_none_of_its_code(folder):
    program = f"""
import sys
from serflow.estimators import kind_of
from serflow.evaluation.settings import Experiment
for model in {[own("mine.py:forest"), own("sklearn.svm:SVC")]}:
    settings = Experiment(corpus="emodb", models=model)
    kind_of(*settings.models, settings).of(*settings.models, settings, None)
assert not {{"sklearn", "skops", "torch"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_process_that_lives_on_runs_the_edited_version_of_an_imported_file(tmp_path):
    (tmp_path / "caller.py").write_text("from edited_helper import VALUE\ndef make(): return VALUE")
    for value in (1, 22):
        (tmp_path / "edited_helper.py").write_text(f"VALUE = {value}")
        assert OwnCode.named(f"{tmp_path}/caller.py:make")() == value
