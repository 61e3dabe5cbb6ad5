"""The benchmark: each corpus at hand on its own unseen speakers, and the mean over them."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn import metrics as reference
from workflows import CHECKOUT, snakemake, tracked_runs

import serflow
from serflow.api.preparation import Preparation
from serflow.common.errors import SerflowError
from serflow.corpora.emodb import EMOTIONS
from serflow.corpora.loading import Sources
from serflow.evaluation.design import Design
from serflow.evaluation.settings import Experiment
from serflow.report.corpus_scores import corpus_lines
from serflow.report.facts import Facts
from serflow.report.findings import Findings
from serflow.report.summary import main_table
from serflow.tasks import task_named
from serflow.workflow.session import Session

SMALL = {"features": {"encoder": {"layers": 1}}}
HELD = {"a": "0[1-4]a01[WNT]*", "b": "0[5-7]a0[12][WNF]*", "t": "0[89]a01[WT]*"}
A, B, ABSENT = ({"format": "files", "name": name, "pattern": "{speaker}_{emotion}_*.wav"} for name in ("a", "b", "c"))
T = A | {"name": "t", "test_only": True}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    """A data folder. Only a has sadness and only b happiness, and t has two speakers."""
    folder = tmp_path_factory.mktemp("apart")
    for name, files in HELD.items():
        (folder / name).mkdir()
        for path in data.glob(f"emodb/wav/{files}"):
            shutil.copy(path, folder / name / f"{path.name[:2]}_{EMOTIONS[path.name[5]]}_{path.name}")
    return folder


def sets(folder, corpus, **settings):
    """Every clip that has a role, in every fold."""
    experiment = Experiment(corpus=corpus, divisions="within-corpus", **settings)
    sources = Sources(folder, folder / "results")
    design = Design(experiment, sources)
    data = Preparation(design, sources, "cpu").dataset(None)
    return pd.concat(
        data.divider(fold, design.task)
        .select(["clean"], "train", "validation", "test")
        .assign(**fold.columns, tested=fold.division.tested)
        for fold in design.folds
    )


def test_no_test_speaker_or_other_corpus_is_in_a_training_set(folder):
    rows = sets(folder, [A, B, T]).query("division == 'within-corpus'")
    assert rows.corpus.eq(rows.tested).all()
    assert rows.groupby("corpus").fold.max().to_dict() == {"a": 4, "b": 3}
    assert rows.groupby(["fold", "speaker"]).role.nunique().eq(1).all()
    assert sorted(rows.query("role == 'test'").utterance) == sorted(set(rows.utterance))
    assert rows.utterance.nunique() == 12 + 18


def test_a_test_only_corpus_is_tested_whole_after_training_on_its_emotions_elsewhere(folder):
    second = B | {"test_only": True}
    rows = sets(folder, [A, second, T]).query("division == 'test-on-t'")
    tested, trained = rows.query("role == 'test'"), rows.query("role != 'test'")
    assert tested.corpus.tolist() == ["t"] * 4
    assert trained.corpus.tolist() == ["a"] * 8
    assert set(trained.labels.str[0]) == {"anger", "sadness"}


def test_a_corpus_has_the_same_folds_whichever_others_are_at_hand(folder):
    alone, among = (
        sets(folder, corpus, splitting={"n_folds": 3}).query("tested == 'a'")[["fold", "utterance", "role"]]
        for corpus in ([A], [B, T, A])
    )
    assert len(alone) == 36
    assert alone.values.tolist() == among.values.tolist()


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ([A, ABSENT], {}, "There is no c folder"),
        ([ABSENT | {"optional": True}], {}, "None of its corpora is at hand"),
        ([ABSENT | {"optional": True, "path": "nowhere"}, T], {}, "Only corpora that are test_only"),
        ([A, T | {"test_only": False}], {}, "t has 2. Give it test_only"),
        ([A, A | {"test_only": True}, B], {}, "all or none must be test_only"),
        ([A, B], {"unit": "corpus"}, "cannot have the unit corpus"),
        ([A, T], {"divisions": "loso"}, "test_only is for"),
        ([A, B], {"divisions": ["within-corpus", "loso"]}, "must be the only split"),
        ([A | {"max_clips": 0}], {}, "max_clips"),
    ],
)
def test_what_cannot_be_run_is_refused(folder, corpus, settings, message):
    with pytest.raises(SerflowError, match=message):
        serflow.evaluate(corpus, "a-capsnet", data=folder, **{"divisions": "within-corpus"} | settings)


def test_there_is_no_final_model(folder):
    with pytest.raises(SerflowError, match="has no final one"):
        serflow.fit([A, T], "whisper-tiny", data=folder, division="within-corpus", **SMALL)


def test_the_headline_is_the_mean_of_the_corpora_each_with_its_own_emotions(folder):
    result = serflow.evaluate([A, B, T], "whisper-tiny", data=folder, division="within-corpus", **SMALL)
    scores, given = {}, {}
    for name, own in result.predictions.groupby("corpus"):
        scores[name] = reference.balanced_accuracy_score(own.labels.str[0], own.predicted.str[0])
        given[name] = "".join(column[2] for column in own.filter(regex="^p_") if own[column].any())
    assert given == {"a": "ans", "b": "ahn", "t": "as"}
    table = result.table.set_index("division")
    assert table.UAR.to_dict() == {
        "within-corpus": f"{50 * (scores['a'] + scores['b']):.1f}",
        "test-on-t": f"{100 * scores['t']:.1f}",
    }
    assert table["seen speakers"].tolist() == ["0/7", "0/2"]
    assert set(result.metrics.query("subset == 'corpus-mean'").division) == {"within-corpus"}

    # The score over all clips must not stand in for the mean, even where the two differ.
    other = result.metrics.assign(model="other", value=result.metrics.value.mask(result.metrics.subset == "all", 0))
    both = pd.concat([result.metrics, other], ignore_index=True)
    tested = pd.concat([result.predictions, result.predictions.assign(model="other")], ignore_index=True)
    utterances = tested[["utterance"]].assign(dropped=None, sentence="s")
    findings = Findings(both, tested, utterances, Facts(experiment="", corpus="", task="classes"))
    assert main_table(findings).UAR.tolist() == [*table.UAR, table.UAR.iloc[0], "0.0"]
    _, header, *lines = filter(None, corpus_lines(both, task_named("classes")))
    assert header.split() == ["whisper-tiny", "other"]
    assert [line.split()[0] for line in lines] == ["a", "b", "mean"]


def benchmark(folder, results, **changes):
    """The shipped experiment. Generated speech stands in for EMODB, so that nothing is downloaded."""
    shipped = yaml.safe_load((CHECKOUT / "config.yaml").read_text("utf-8"))["experiments"]["benchmark"]
    experiment = shipped | {"models": ["whisper-tiny"]} | SMALL | changes
    return {"run": "benchmark", "data": str(folder), "results": str(results), "experiments": {"benchmark": experiment}}


@pytest.fixture
def at_hand(data, folder, tmp_path):
    """With an EMODB of three speakers, a TESS, and a corpus of the user's own."""
    for name in ("emodb", "tess"):
        (tmp_path / "data" / name).mkdir(parents=True)
    for path in data.glob("emodb/wav/0[1-3]a03*"):
        shutil.copy(path, tmp_path / "data" / "emodb")
    for path in (folder / "t").iterdir():
        speaker, emotion, _ = path.name.split("_")
        shutil.copy(path, tmp_path / "data" / "tess" / f"F{speaker}_word_{emotion}.wav")
    shutil.copytree(folder / "b", tmp_path / "data" / "b")
    return tmp_path / "data"


def test_jobs_read_their_own_corpus_and_nothing_beyond_the_cap_is_touched(at_hand, tmp_path):
    session = Session(
        benchmark(at_hand, tmp_path / "results", extra_corpus=B | {"max_clips": 15}), CHECKOUT / "scripts"
    )
    session.plan_jobs()
    sizes = {job.output: len(job.args.keys) for job in session.plan.jobs("features")}
    assert sum(sizes.values()) == sum(len(job.args.rows) for job in session.plan.jobs("screening")) == 12 + 4 + 15
    read = {
        (job.args.run.fold.division.tested, sum(sizes.get(path, 0) for path in job.args.data.shards[name]["clean"]))
        for job in session.plan.jobs("train")
        for name in job.args.data.shards
        if job.args.run.fold.division.confined_to
    }
    assert read == {("emodb", 12), ("b", 15)}


def test_a_users_file_changes_the_model_and_adds_a_corpus(at_hand, tmp_path):
    config = benchmark(at_hand, tmp_path / "results")
    config["experiments"]["benchmark"] = {"models": ["whisper-tiny"], "extra_corpus": B, **SMALL}
    printed = snakemake(tmp_path, config)
    note = "Not at hand, and so left out: cremad, nemo, banglaser, emotiontts, turev, urdu."
    assert note in printed
    assert "mean of corpora" in printed
    page = (tmp_path / "results/benchmark/report.html").read_text("utf-8")
    assert note in page
    assert page.index("Cross-validation within each corpus") < page.index("Testing on all of tess")
    runs = {
        run.data.params["division"]: run.data.metrics
        for run in tracked_runs(tmp_path / "results", "division", "benchmark")[1]
    }
    own = [runs["within-corpus"][f"test_clean/corpus/{name}/uar"] for name in ("emodb", "b")]
    assert runs["within-corpus"]["test_clean/corpus-mean/uar"] == pytest.approx(np.mean(own))
    assert set(runs) == {"within-corpus", "test-on-tess"}
    folds = tracked_runs(tmp_path / "results", experiment="benchmark")[1]
    tested = sum(run.data.metrics["test_clean/tested"] for run in folds if run.info.run_name.startswith("b fold"))
    assert tested == runs["within-corpus"]["test_clean/corpus/b/tested"]
