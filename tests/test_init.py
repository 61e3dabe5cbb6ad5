"""What `serflow init` makes of a user's data."""

import argparse
import itertools
import shlex
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pympi import Eaf

from serflow.cli.init import init
from serflow.common.errors import SerflowError
from serflow.corpora.guessing import certain_settings, guess
from serflow.workflow.config import check_config

PEOPLE, EMOTIONS = ["AB1", "CD2", "EF3"], ["angry", "sad", "neutral"]

pytestmark = pytest.mark.usefixtures("in_a_project")


def put(layout, folder="in", **texts):
    cases = itertools.product(enumerate(zip(PEOPLE, ["ann", "ben", "cem"], strict=True)), enumerate(EMOTIONS), "12")
    names = [
        layout.format(id=id_, name=name, number=number + 1, emotion=emotion, code=code + 1, take=take)
        for (number, (id_, name)), (code, emotion), take in cases
    ]
    for name, text in (dict.fromkeys(names, "") | texts).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, "utf-8")
    return Path(folder)


@pytest.fixture
def run(capsys):
    def run(*paths):
        """The experiment that was written, and what was printed."""
        init(argparse.Namespace(paths=list(map(Path, paths))))
        printed = capsys.readouterr().out
        written = Path(shlex.split(printed.rpartition("then: ")[2])[-1]).read_text("utf-8")
        return check_config(yaml.safe_load(written)).experiments["mine"], " ".join(printed.split())

    return run


def test_without_data_it_writes_a_starter_and_never_overwrites(run):
    assert run()[0].corpus[0].path == "labels.csv"
    assert run("it's $(mine).yaml")[0].divisions == ["loso"]
    Path("mine.yaml").write_text("mine")
    with pytest.raises(SerflowError, match=r"mine\.yaml exists already\. Name another file: serflow init in FILE"):
        run(put("{emotion}/{id}_{take}.wav"))
    assert Path("mine.yaml").read_text() == "mine"
    with pytest.raises(SerflowError, match="recordngs is neither a folder nor a file"):
        run("recordngs", "other.yaml")


@pytest.mark.parametrize(
    ("layout", "likely", "certain"),
    [
        ("{id}_{emotion}_{take}.wav", "{speaker}_{emotion}_*.*", False),
        ("all/{name}/{emotion}-{take}.wav", "*/{speaker}/{emotion}-*.*", False),
        ("{emotion}/take{take}_{id}.wav", "{emotion}/*_{speaker}.*", False),
        ("Actor_0{number}/{emotion} {take}.wav", "*_{speaker}/{emotion} *.*", True),
        ("{emotion}/{number}{take}.wav", "folders", True),
        ("{name}_x{take}_{emotion}.wav", "{part1}_{part2}_{emotion}.*", False),
    ],
)
def test_a_speaker_is_certain_only_where_the_paths_say_so(layout, likely, certain):
    found = guess(put(layout))
    assert found.settings.get("pattern", found.settings["format"]) == likely
    assert found.certain == (not found.doubts) == certain


def test_python_is_asked_about_a_likely_speaker_instead_of_dividing_without_one():
    with pytest.raises(SerflowError, match=r"(?s)AB1, CD2, EF3 are taken for.*'pattern': '\{speaker\}_\{emotion\}_"):
        certain_settings(put("{id}_{emotion}_{take}.wav"))


def test_it_shows_what_results_and_that_the_speakers_are_a_guess(run):
    folder = 'it\'s "a": {b} #c\n- $(d)'
    experiment, printed = run(put("{id}_{emotion}_{take}.wav", folder), "-my study.yaml")
    assert (experiment.corpus[0].path, experiment.divisions) == (folder, ["loso"])
    assert "18 utterances, 3 speakers (AB1, CD2, EF3). Classes: angry 6, neutral 6, sad 6." in printed
    assert "which is a guess" in printed
    assert printed.endswith("--configfile './-my study.yaml'")


@pytest.mark.parametrize("layout", ["03-01-0{code}-01-01-0{take}-0{number}.wav", "0{number}/x_y_{code}_{take}.wav"])
def test_codes_are_listed_and_not_guessed(run, layout):
    experiment, printed = run(put(layout))
    assert "{emotion}" not in experiment.corpus[0].pattern
    assert "has 3 values: 01, 02, 03" in printed
    with pytest.raises(SerflowError, match=r"(?s)not certain.*call it \{emotion\}"):
        certain_settings(Path("in"))


def test_a_table_is_preferred_to_the_paths_and_its_columns_are_found(run):
    lines = ["Round 2", "Recording;Feeling;actor;set", "1sad1.wav;Sad;a;train", "1sad2.wav;happy;b;test"]
    others = {"who.csv": "1sad1.wav,a\n1sad2.wav,a", "out.csv": "path,predicted\na.wav,sad\nb.wav,joy"}
    experiment, printed = run(put("wav/{number}{emotion}{take}.wav", **others, **{"round2.csv": "\n".join(lines)}))
    named = experiment.corpus[0].columns.model_dump(exclude_none=True)
    assert (named, experiment.divisions) == ({"path": "Recording", "emotion": "Feeling", "split": "set"}, None)
    assert "2 speakers (a, b). Classes: happy 1, sad 1." in printed


def test_two_columns_of_emotions_are_not_certain():
    table = put("{id}.wav", t="path,acted,heard\nAB1.wav,sad,joy\nCD2.wav,joy,sad") / "t"
    with pytest.raises(SerflowError, match="Each of acted, heard seems to be the emotion"):
        certain_settings(table)


@pytest.mark.parametrize(
    ("layout", "texts", "expected"),
    [
        ("0{number}a0{take}Wa.wav", {}, {"format": "emodb"}),
        ("100{number}_DFA_ANG_XX.wav", {}, {"format": "cremad", "labels": "acted"}),
        ("{id}.wav", {"AB1.txt": "0.5\t1.0\tjoy"}, {"format": "annotations"}),
        ("{id}.wav", {"data/all/utt2emo": "AB1 wut"}, {"format": "table", "path": "in/data/all/utt2emo"}),
        ("감정{name}/{take}.wav", {}, {"format": "folders"}),
    ],
)
def test_other_kinds_of_corpora(layout, texts, expected):
    assert certain_settings(put(layout, **texts)) == {"path": "in"} | expected


@pytest.mark.parametrize("files", [["1.wav", "2.wav"], ["1", "2"]])
def test_the_row_numbers_of_json_are_not_taken_for_files(files):
    text = pd.DataFrame({"wav": files, "emotion": ["joy", "sad"]}).to_json(orient="index")
    assert certain_settings(put("{number}.wav", **{"t.json": text}) / "t.json")["columns"] == {"path": "wav"}


def test_melds_rows_are_not_paired_with_the_videos_of_another_set(run):
    text = "Dialogue_ID,Utterance_ID,Episode,Emotion\n1,1,1,joy\n1,2,1,sadness"
    table = put("dev_splits_complete/dia1_utt{take}.mp4", **{"train_sent_emo.csv": text}) / "train_sent_emo.csv"
    experiment, printed = run(table)
    assert experiment.corpus[0].audio == "in/train_splits"
    assert "corpus.audio names in/train_splits, which is neither" in printed


@pytest.mark.parametrize(
    ("tier", "label", "certain"), [("words", "cat", False), ("Emotion", "wut", True), ("default", "Sad", True)]
)
def test_a_lone_tier_is_certain_only_if_it_seems_to_hold_emotions(tier, label, certain):
    folder, eaf = put("{id}.wav"), Eaf()
    eaf.add_tier(tier)
    eaf.add_annotation(tier, 0, 1000, label)
    eaf.to_file("in/AB1.eaf")
    for found in (guess(folder), guess(folder / "AB1.eaf")):
        assert (found.settings["format"], found.certain, not found.doubts) == ("annotations", certain, certain)


def test_a_table_with_tabs_and_times_is_not_taken_for_audacitys_labels():
    table = put("{id}.wav", **{"t.txt": "path\tstart\tend\temotion\nAB1.wav\t1\t2\tjoy"}) / "t.txt"
    assert certain_settings(table) == {"format": "table", "path": "in/t.txt"}


def test_a_table_of_transcripts_gets_the_model_of_the_words(run):
    Path("lines.csv").write_text("text,emotion\nso good,happy\nso bad,sad\n")
    assert run("lines.csv")[0].models == ["text"]
    assert "models/text AUDIO" in Path("mine.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("path,speaker,end,Pleasure\na.wav,1,2,1.5\nb.wav,2,3,4\nc.wav,3,4,2\n", "{targets: [Pleasure]}"),
        ("path,emotion,Arousal\na.wav,sad,1.5\nb.wav,happy,4\n", "labels: dimensions"),
    ],
)
def test_it_says_how_to_learn_columns_that_look_like_ratings(run, text, advice):
    Path("labels.csv").write_text(text)
    assert advice in run("labels.csv")[1]
