"""Corpora that meet each other or a saved model: who is the same speaker, and what the same emotion."""

import shutil

import numpy as np
import pandas as pd
import pytest
from corpus_files import measure_overlap
from recordings import screen, write

from serflow import audio
from serflow.audio.settings import ScreeningSettings
from serflow.clips import unmixed_clips
from serflow.common.errors import SerflowError
from serflow.common.files import write_table
from serflow.common.seeding import seed_for
from serflow.corpora.corpus import kept
from serflow.corpora.loading import Sources
from serflow.corpora.naming import labels_of
from serflow.corpora.origins import ORIGINS, Origin
from serflow.corpora.settings import CorpusSettings
from serflow.evaluation.settings import Experiment
from serflow.evaluation.splits.folds import Divider
from serflow.evaluation.splits.heard import describe_heard, read_heard, recognise
from serflow.evaluation.splits.overlap import count_overlap
from serflow.evaluation.splits.selection import select_folds
from serflow.tasks import task_named

EMOTIONS = {"W": "anger", "F": "happiness", "N": "neutral", "T": "sadness"}


class Project:
    def __init__(self, folder, data):
        self.folder, self.data = folder, data

    def table(self, files, folder="wav", *, speaker=str, emotions=EMOTIONS, altered=False, **settings):
        """The settings of a corpus of the generated recordings whose names match `files`."""
        rows = []
        for path in sorted(self.data.glob(f"emodb/wav/{files}.wav")):
            samples = np.pad(audio.load(path), 777) / 3 if altered else audio.load(path)
            write(self.folder / folder / path.name, samples, 44_100 if altered else 16_000)
            rows.append([f"{folder}/{path.name}", emotions[path.stem[5]], speaker and speaker(path.stem[:2])])
        table = self.folder / f"{len(list(self.folder.glob('*.csv')))}.csv"
        pd.DataFrame(rows, columns=["path", "emotion", "speaker"]).dropna(axis=1).to_csv(table, index=False)
        return {"format": "table", "path": str(table), **settings}

    def read(self, corpus, saved=(), **experiment):
        """`saved` has the emotions of a saved model."""
        sources = Sources(self.data, self.folder / "results")
        return sources.corpus(Experiment(corpus=corpus, **experiment), {"saved": saved} if saved else {})

    def screened(self, corpus):
        return screen(pd.read_parquet(self.folder / "results" / corpus.labels), corpus.root, ScreeningSettings())

    def sets(self, corpus, **experiment):
        """The training and the test set of each fold."""
        labelled = self.read(corpus, **experiment)
        utterances = self.screened(labelled)
        for fold in select_folds(Experiment(corpus=corpus, **experiment), labelled, trains=True):
            divider = Divider(utterances, lambda _: unmixed_clips(utterances), fold, task_named(labelled.task))
            yield divider.select(["clean"], "train", "validation"), divider.select(["clean"], "test")

    def save(self, corpus):
        labelled, path = self.read(corpus), self.folder / "heard.parquet"
        write_table(path, describe_heard(kept(self.screened(labelled)), ORIGINS.dump_python(labelled.origins)))
        return read_heard(path, labelled.title)

    def overlap_with(self, heard, corpus):
        utterances = self.screened(labelled := self.read(corpus))
        counts = count_overlap(kept(utterances), recognise(heard, utterances, labelled.origins))
        return counts["shared_speakers"], counts["shared_utterances"]


@pytest.fixture
def project(tmp_path, data):
    return Project(tmp_path, data)


RULE = pytest.mark.parametrize(
    ("folder", "names", "shared"),
    [
        ("wav", (None, None), 2),
        ("wav", ("ours", "theirs"), 2),
        ("other", ("ours", "Ours"), 2),
        ("other", ("ours", "theirs"), 0),
        ("other", ("ours", None), None),
        ("other", (None, None), None),
    ],
)


def two_tables(project, folder, names):
    """Speakers 2 and 3 are in both, as a spreadsheet leaves their ids in the second."""
    return project.table("0[123]a01*", name=names[0]), project.table("0[234]a02*", folder, speaker=int, name=names[1])


@RULE
def test_equal_ids_across_corpora(project, folder, names, shared):
    first, second = two_tables(project, folder, names)
    (sets,) = project.sets(first, test_corpus=second)
    assert measure_overlap(*sets)["shared_speakers"] == shared
    folds = list(project.sets([first, second], divisions="loso"))
    assert sorted(len(test) for _, test in folds) == ([4] * 6 if shared == 0 else [4, 4, 8, 8])
    assert {measure_overlap(*sets)["shared_speakers"] for sets in folds} == {None if shared is None else 0}


@RULE
def test_equal_ids_against_a_saved_model(project, folder, names, shared):
    first, second = two_tables(project, folder, names)
    assert project.overlap_with(project.save(first), second) == (shared, 0)


@pytest.mark.parametrize(("above", "same"), [("wav", True), ("../wav", True), (".", None), ("..", None)])
def test_sharing_only_the_projects_folder_says_nothing_of_speakers(tmp_path, above, same):
    first, second = (Origin.of(None, tmp_path, [f"{above}/{own}1", f"{above}/{own}2"]) for own in "ab")
    assert first.same_people(second) is same


def test_votes_can_be_counted_before_the_audio_is_there(project):
    votes = ",fileName,A,D,F,H,N,S\n100001,1001_IEO_ANG_HI,9,0,0,0,0,0\n100002,1002_IEO_SAD_HI,0,0,0,0,0,9"
    (project.folder / "votes").mkdir()
    (project.folder / "votes" / "tabulatedVotes.csv").write_text(votes)
    assert project.read({"format": "cremad", "path": str(project.folder / "votes")}).emotions == ["anger", "sadness"]


def test_a_model_of_pooled_corpora_knows_each_ones_speakers_and_keeps_no_name(project):
    first = project.table("0[12]a01*", speaker="Anna{}".format, name="ours")
    heard = project.save([first, project.table("0[34]a01*", "other", name="theirs")])
    later = project.table("0[23]a02*", "new", speaker="ANNA{}".format, name="ours")
    assert project.overlap_with(heard, later) == (1, 0)
    stored = pd.read_parquet(project.folder / "heard.parquet")
    text = f"{stored.to_csv()}{stored.attrs}".lower()
    assert not any(word in text for word in ("anna", "01a01", project.folder.name))


def test_copies_show_what_a_saved_model_heard_whatever_the_names_say(project):
    heard = project.save(project.table("0[12]a01*", name="ours"))
    copies = project.table("0[123]a0[12]*", "other", speaker="p{}".format, altered=True, name="theirs")
    assert project.overlap_with(heard, copies) == (2, 8)


def test_a_model_without_signatures_says_unknown_for_what_it_cannot_tell(project):
    utterances = project.screened(project.read("emodb")).query("speaker <= '02'")
    names = utterances[["speaker", "utterance", "sentence"]].map(lambda name: f"{seed_for(f'emodb/{name}'):x}")
    write_table(path := project.folder / "heard.parquet", names.join(utterances[["fingerprint", "labels"]]))
    heard = read_heard(path, "emodb")
    assert project.overlap_with(heard, "emodb") == (2, 24)
    assert project.overlap_with(heard, project.table("0[12]a01*", altered=True)) == (None, None)
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(SerflowError, match=r"heard\.parquet is damaged"):
        read_heard(path, "emodb")


def test_pooling_with_a_corpus_without_speakers_keeps_the_known_ones_whole(project):
    pooled = [project.table("0[1234]a0[12]*"), project.table("0[567]a01*", "other", speaker=None)]
    folds = list(project.sets(pooled))
    assert sum(len(test) for _, test in folds) == 44
    assert all(set(training.speaker.dropna()).isdisjoint(test.speaker) for training, test in folds)
    assert [len(test) for _, test in project.sets(pooled, divisions="loso")] == [8] * 4


def test_an_optional_corpus_that_is_absent_changes_nothing_but_is_named(project):
    present, absent = project.table("0[1-3]a01*"), {"format": "ravdess", "optional": True}
    corpus = project.read([absent], extra_corpus=present)
    assert corpus.labels == project.read(present).labels
    assert corpus.overview.endswith("Not at hand, and so left out: ravdess.")
    with pytest.raises(SerflowError, match="No test_corpus is at hand"):
        project.read(present, test_corpus=absent)


def test_the_usual_spellings_are_one_emotion_and_the_overview_says_so(project):
    adjectives = {"W": "angry", "F": "happy", "N": "calm", "T": "sad"}
    pooled = [project.table("01a0[12]*", name="a"), project.table("02a01*", emotions=adjectives, name="b")]
    corpus = project.read(pooled)
    assert corpus.emotions == ["anger", "happiness", "sadness"]
    whole, first, second = corpus.overview.splitlines()
    assert whole.startswith("9 utterances, 2 speakers (a/01, a/02). Classes: anger 3, happiness 3, sadness 3.")
    assert first.startswith("  a: 6 utterances, 1 speaker (01).")
    assert "Taking angry as anger, happy as happiness, sad as sadness. Not shared: calm 1." in second


def test_a_corpus_keeps_its_spelling_beside_a_saved_model(project):
    table = project.table("01a01*", emotions={"W": "angry", "F": "joy", "N": "neu", "T": "sad"})
    assert project.read(table, ["anger", "happiness", "sadness"]).emotions == ["angry", "joy", "sad"]


def test_losing_most_of_a_corpus_to_unknown_spellings_stops_the_run(project):
    first, german = project.table("01a01*"), {"W": "wut", "F": "freude", "N": "neutral", "T": "sad"}
    second = project.table("02a0[12]*", emotions=german)
    rows = pd.read_csv(second["path"], dtype=str)
    rows.drop(rows.index[rows.emotion == "sad"][0]).to_csv(second["path"], index=False)
    with pytest.raises(SerflowError, match=r"^1 would lose 4 of its 7 .* freude, neutral, sadness, wut"):
        project.read([first, second])
    assert project.read([first, second | {"ignored": ["wut", "freude"]}]).size == 5


@pytest.mark.parametrize("suffix", ["json", "parquet"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"{}", lambda old: old.replace(b"anger", b"angel")])
def test_damaged_labels_in_the_store_are_made_again(project, suffix, damage):
    pooled = [project.table("01a01*"), project.table("02a01*")]
    before = project.read(pooled)
    stored = {path: path.read_bytes() for path in project.folder.glob(f"results/store/labels/*.{suffix}")}
    for path, content in stored.items():
        path.write_bytes(damage(content))
    assert project.read(pooled) == before
    assert {path: path.read_bytes() for path in stored} == stored


def test_moving_a_project_keeps_its_pooled_labels(project, tmp_path_factory):
    pooled = [project.table("01a01*"), project.table("02a01*")]
    before, moved = project.read(pooled).labels, Project(tmp_path_factory.mktemp("moved") / "project", project.data)
    shutil.copytree(project.folder, moved.folder)
    assert moved.read([{"format": "table", "path": str(moved.folder / f"{n}.csv")} for n in (0, 1)]).labels == before


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["../data/nemo/labels.csv", "~/URDU/audio", "TESS.tar.gz"], ["nemo", "URDU", "TESS"]),
        (["calls/train.csv", "calls/test.csv", "films/test.csv"], ["train", "calls-test", "films-test"]),
        (["labels.csv", "한국어 (2)/metadata.xlsx", "a=b+c.csv"], ["labels", "한국어-2", "a-b-c"]),
        (["x/a.csv", "x/a.tsv", "."], ["a1", "a2", "table"]),
    ],
)
def test_a_corpus_without_a_name_is_called_after_its_path(paths, labels):
    assert labels_of([CorpusSettings(format="table", path=path) for path in paths]) == labels


def test_test_speakers_take_a_corpus_by_its_label_or_by_its_format_and_place(project):
    pooled = [project.table("0[12]a01*"), project.table("0[34]a01*", "other")]
    for speaker in ("1/03", "table2/03"):
        ((_, test),) = project.sets(pooled, divisions="holdout", splitting={"test_speakers": speaker})
        assert (set(test.speaker), set(test.corpus)) == ({"1/03"}, {"1"})


def test_named_emotions_are_kept_in_any_spelling_even_where_a_corpus_lacks_some(project):
    first, second = project.table("01a01*", name="a"), project.table("02a01[WN]*", name="b")
    assert project.read([first, second]).emotions == ["anger", "neutral"]
    assert project.read(first, emotions=["Sad", "joy"]).emotions == ["happiness", "sadness"]
    corpus = project.read(first, test_corpus=project.table("02a01W*", name="b"), emotions=["angry", "sad"])
    assert (corpus.emotions, corpus.size) == (["anger", "sadness"], 3)
    assert "but not in b: sadness." in corpus.overview
    for emotions, saved, message in [
        (["anger", "rage"], (), "names rage, which no corpus has: a has anger, happiness"),
        (["anger"], (), "two or more"),
        (["sad", "happy"], (), "nothing of a corpus: b has anger, neutral"),
        (["anger", "sad"], ["anger", "fear"], "the model saved has anger, fear"),
    ]:
        with pytest.raises(SerflowError, match=message):
            project.read([first, second], saved, emotions=emotions)


def test_given_folds_are_followed_unless_another_division_is_asked_for(project):
    table = project.table("0[1-5]a0[12]*")
    rows = pd.read_csv(table["path"], dtype=str)
    rows.assign(fold=[10] * 20 + [2] * 12 + [0] * 8).to_csv(table["path"], index=False)
    folds = list(project.sets(table))
    assert [(set(test.fold), len(test), len(training)) for training, test in folds] == [
        ({"0"}, 8, 32),
        ({"2"}, 12, 28),
        ({"10"}, 20, 20),
    ]
    assert [measure_overlap(*sets)["shared_speakers"] for sets in folds] == [0, 1, 1]
    assert len(list(project.sets(table, divisions="edcv"))) == 5
    pooled = [table, project.table("06a01*")]
    assert "Only some of these corpora give folds" in project.read(pooled).overview
    with pytest.raises(SerflowError, match="a fold column in every table"):
        next(project.sets(pooled, divisions="given-folds"))


def test_one_table_of_several_corpora_is_listed_once_for_each(project):
    (table := project.folder / "all.csv").write_text("path,emotion,corpus\na,joy,x\nb,sad,x\nc,joy,y\nd,sad,y")
    whole = {"format": "table", "path": str(table)}
    with pytest.raises(SerflowError, match="list the table once for each"):
        list(select_folds(Experiment(corpus=whole, unit="corpus"), project.read(whole), trains=True))
    pooled = project.read([whole | {"only": {"corpus": [name]}, "name": name} for name in "xy"])
    assert list(pooled.corpora) == ["x", "y"]
