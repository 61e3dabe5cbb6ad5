import shutil
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest
from recordings import screen, write
from workflows import configured, snakemake

from serflow import audio
from serflow.audio import reading
from serflow.audio.files.manifest import scan
from serflow.audio.settings import ScreeningSettings
from serflow.clips import render, unmixed_clips
from serflow.common.errors import SerflowError
from serflow.corpora import folders
from serflow.corpora.settings import CorpusSettings
from serflow.corpora.table import formats as table_formats
from serflow.corpora.table import reader

CLEAN = "path,speaker,emotion\nwav/a.wav,03,기쁨\nwav/b.wav,03,anger\nwav/소리.wav,Ann,anger\n"
EXPECTED = [["a", "03", ["기쁨"]], ["b", "03", ["anger"]], ["소리", "Ann", ["anger"]]]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "wav").mkdir()
    for name in ("a", "b", unicodedata.normalize("NFD", "소리")):
        (tmp_path / "wav" / f"{name}.wav").touch()

    def read(content=None, name="labels.csv", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        checked = CorpusSettings(format="table", path=name, **settings)
        return reader.read(reader.scan(tmp_path / name, checked), checked)

    return read


def assert_expected(corpus, folder):
    assert corpus.table[["utterance", "speaker", "labels"]].values.tolist() == EXPECTED
    assert all((folder / path).exists() for path in corpus.table.path)
    assert corpus.task == "classes"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp949"),
        "Labels, third round\n\n" + CLEAN.replace(",", " , ").replace("\n", "\n,,\n"),
        CLEAN.upper().replace("ANN", "Ann"),
        CLEAN.replace("wav/", ".\\wav\\"),
        CLEAN.replace("wav/", "C:\\Users\\me\\study\\wav\\"),
        CLEAN.replace(".wav", ""),
        CLEAN + CLEAN,
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(read, tmp_path, content):
    assert_expected(read(content), tmp_path)


def test_workbooks_parquet_absolute_paths_and_other_column_names(read, tmp_path):
    table = pd.DataFrame([line.split(",") for line in CLEAN.split()[1:]], columns=["File Name", "who", "Label"])
    table["File Name"] = f"{tmp_path}/" + table["File Name"]
    columns = {"path": "file_name", "speaker": "WHO", "emotion": "label"}
    table.assign(Label=table.Label.str.split(), emotion="other").to_parquet(tmp_path / "labels.parquet")
    with pd.ExcelWriter(tmp_path / "labels.xlsx") as book:
        pd.DataFrame(["notes"]).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="One", startrow=2, startcol=1)
        table[:2].to_excel(book, sheet_name="Two")
    assert_expected(read(name="labels.parquet", columns=columns), tmp_path)
    assert_expected(read(name="labels.xlsx", columns=columns, sheet="One"), tmp_path)
    with pytest.raises(SerflowError, match=r"sheets One, Two\. Set corpus\.sheet"):
        read(name="labels.xlsx", columns=columns)


@pytest.mark.parametrize(
    "content",
    [
        "path,Rater 1,Rater 2,Rater 3\na,joy,Joy,fear\nb,fear+joy,joy;fear,\nc,,,\n",
        "path,rater,emotion\na,x,joy\na,y,joy\na,z,fear\nb,x,fear\nb,x,joy\nb,y,joy|fear\nc,x,\n",
        'path,emotion\na,joy\na,joy\na,fear\nb,"fear, joy"\nb,joy/fear\nc,n/a\n',
    ],
)
def test_the_layouts_of_ratings_agree(read, content):
    corpus = read(content)
    assert corpus.task == "tags"
    assert corpus.table.labels.tolist() == [["joy"], ["fear", "joy"], []]
    assert corpus.table.share_fear[:2].tolist() == pytest.approx([1 / 3, 1])
    assert corpus.table.dropped[2] == "no label"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,emotion\na,joy\n", "corpus.columns"),
        ("path,label\na,joy\n", "no column emotion.* but path, label"),
        ("path,emotion\n", "no rows"),
        (CLEAN + "wav/a.wav,03,fear\n", "lines 2 and 5 give a different labels"),
        (CLEAN + "wav/a.wav,04,기쁨\n", "line 2: speaker .* another row"),
        (CLEAN + "c,,fear\n", "line 5: speaker is '', but other rows name one"),
        (CLEAN + "c,3,fear\n", "also written in another way"),
        (CLEAN + ",03,fear\n", "line 5: path is ''"),
        (CLEAN + "c,03,fear,joy\n", "line 5: more cells"),
        (CLEAN.replace("03,기쁨", '03,"기쁨'), "line 2: .* quote left open"),
        ("path,from,emotion\na,0,joy\na,2,fear\n", "differ in from, which may say what part"),
        ("path,who,emotion\na,x,joy\na,y,fear\n", "differ in who. Say in corpus.columns"),
        ("path,emotion,start,end\na,joy,1,2\nb,joy,,2\n", "line 3: start is '', but the row has an end"),
        ("path,emotion,rater1\na,joy,joy\n", "Set corpus.labels"),
        ("path,emotion,split\na,joy,eval\n", "line 2: split is 'eval'"),
        ("path,emotion,start,end\na,joy,soon,2\n", "line 2: start is 'soon'"),
        ("path,emotion,start,end\na,joy,3,2\n", "not after the start"),
        ("path,emotion\nC:\\x\\wav\\a.wav,joy\nC:\\y\\wav\\a.wav,joy\n", "leads to the same file"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(SerflowError, match=message):
        read(content)


def test_western_text_stray_marks_and_awkward_column_names(read):
    table = read("path;emotion;self;group\na;Ärger;x;1\nb;colère.;y;2\nc;dégoût;z;3\n".encode("cp1252")).table
    assert table.labels.str[0].tolist() == ["ärger", "colère", "dégoût"]
    assert {"self", "table_group"} <= set(table)


def test_a_table_past_the_limit_is_refused_by_what_it_unpacks_to(read, tmp_path, monkeypatch):
    pd.DataFrame({"path": ["a"] * 2000, "emotion": "joy"}).to_excel(tmp_path / "labels.xlsx")
    monkeypatch.setattr(table_formats, "MAX_BYTES", 2 * (tmp_path / "labels.xlsx").stat().st_size)
    with pytest.raises(SerflowError, match="the limit for a table"):
        read(name="labels.xlsx")


def test_spans_of_one_recording_are_utterances(read, tmp_path, speech):
    write(tmp_path / "talk.wav", np.concatenate([np.zeros(16_000 * 61), speech]), subtype="FLOAT")
    table = read("path;start;end;emotion\ntalk.wav;61;61,5;joy\ntalk.wav;1:01.25;;fear\n").table
    assert table[["utterance", "recording"]].values.tolist() == [["talk@61-61.5", "talk"], ["talk@61.25-", "talk"]]
    utterances = screen(table, tmp_path, ScreeningSettings())
    first, second = render(unmixed_clips(utterances), utterances, tmp_path)
    assert np.array_equal(first, speech[:8000])
    assert np.array_equal(second, speech[4000:])


def test_a_recording_is_opened_once_for_all_its_spans(read, tmp_path, speech, monkeypatch):
    for name in "ab":
        write(tmp_path / f"{name}.wav", speech * (1 if name == "a" else 0.5))
    rows = "".join(f"{name}.wav,{start},{start + 0.2},joy\n" for start in (0.3, 0.1, 0.5) for name in "ab")
    table, opened, open_file = read("path,start,end,emotion\n" + rows).table, [], reading.open_file
    monkeypatch.setattr(reading, "open_file", lambda path: opened.append(path.stem) or open_file(path))
    utterances = screen(table, tmp_path, ScreeningSettings())
    assert [len(sound) for sound in render(unmixed_clips(utterances), utterances, tmp_path)] == [3200] * 6
    assert opened == list("abab")


def in_folders(root, names, **settings):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return folders.read(scan(root), CorpusSettings(format="folders", path=".", **settings)).table


def test_folders_name_the_emotion_and_the_split(tmp_path):
    names = ["all/train/Joy/p1_1.wav", "all/train/Joy/p1_1.mp3", "all/test/sad/x/p2_1.wav", "all/train/sad/p1_1.wav"]
    table = in_folders(tmp_path, [*names, "__MACOSX/a/b.wav", "all/test/sad/._a.wav"], speaker_pattern=r"(p\d)_")
    assert table[["utterance", "speaker", "split", "labels"]].values.tolist() == [
        ["test/sad/x/p2_1", "p2", "test", ["sad"]],
        ["train/Joy/p1_1", "p1", "train", ["joy"]],
        ["train/sad/p1_1", "p1", "train", ["sad"]],
    ]


def test_an_archive_left_beside_the_folders_is_no_emotion(tmp_path):
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.writestr("joy/1.wav", "")
    table = in_folders(tmp_path, ["joy/1.wav", "sad/2.wav"])
    assert table.labels.tolist() == [["joy"], ["sad"], []]
    assert table.dropped[2] == "in an archive beside unpacked audio"


@pytest.mark.parametrize(
    ("names", "pattern", "message"),
    [
        ("p1/angry p2/happy", None, "seem to be below other folders"),
        ("p03/분노 p08/슬픔", None, r"\(p03, p08\) are numbered"),
        ("train/Actor_01 test/Actor_02 train/extra", None, "are numbered"),
        ("Ses01F Ses01M", None, "are numbered"),
        ("03 08", None, "are numbered"),
        ("M1 F1", None, "are numbered"),
        ("ema emb nea", None, "or lettered"),
        ("Anna/anna Ben/ben", "/([a-z]+)/", "named after the speakers"),
        ("OAF_angry OAF_sad YAF_angry", "^(...)_", "named after the speakers"),
    ],
)
def test_speakers_folders_are_not_taken_for_emotions_unless_they_are_meant(tmp_path, names, pattern, message):
    files = [f"{name}/1.wav" for name in names.split()]
    with pytest.raises(SerflowError, match=message + ".*corpus.folders_are_emotions: true"):
        in_folders(tmp_path, files, speaker_pattern=pattern)
    table = in_folders(tmp_path, files, speaker_pattern=pattern, folders_are_emotions=True)
    assert table.labels.str[0].nunique() == len(files)


@pytest.mark.parametrize("names", ["01_anger 02_joy", "ang1 sad2", "wut1 freude2", "분노 슬픔", "low mid high e4"])
def test_other_folders_are_emotions(tmp_path, names):
    table = in_folders(
        tmp_path, [f"{name}/p{row}_1.wav" for row, name in enumerate(names.split())], speaker_pattern="(p.)_"
    )
    assert set(table.labels.str[0]) == set(names.split())


def test_speakers_from_file_names_are_read_as_a_tables_are(tmp_path):
    names = ["joy/p03_1.wav", "joy/P03_2.wav", "sad/p03_3.wav", "sad/p04_4.wav"]
    assert in_folders(tmp_path, names, speaker_pattern="/([^/_]+)_").speaker.tolist() == ["p03"] * 3 + ["p04"]
    with pytest.raises(SerflowError, match=r"file joy/P03_2\.wav: the speaker is 'P03', .* another way, 'p3'"):
        in_folders(tmp_path, ["sad/p3_5.wav"], speaker_pattern="/([^/_]+)_")


def test_skipped_files_are_counted(tmp_path):
    in_folders(tmp_path, ["joy/1.wav", "joy/1.mp3", "joy/notes.txt", "sad/2.wav"])
    remarks = folders.read(scan(tmp_path), CorpusSettings(format="folders", path=".")).remarks
    assert remarks[1:] == ("Skipped as not audio: 1 .txt.", "Skipped as another copy or format of a recording: 1.")


@pytest.fixture
def own(tmp_path, data):
    """A user's folder, with an awkward name, and the rows of its table."""
    folder = tmp_path / 'it\'s {a} "감정" $(touch x) & *'
    shutil.copytree(data / "emodb" / "wav", folder / "my wav")
    paths = sorted(folder.glob("my wav/*"))
    rows = pd.DataFrame(
        {"path": [f"my wav/{path.name}" for path in paths], "speaker": [path.name[:2] for path in paths]}
    )
    emotions = {"W": "=1*1", "F": "<b>joy"}
    return folder, rows.assign(emotion=[emotions.get(path.stem[5], "other") for path in paths])


def own_config(folder, **experiment):
    corpus = {"format": "table", "path": str(folder / "labels.csv")}
    return configured(folder, folder, **{"corpus": corpus, "conditions": "clean"} | experiment)


def test_a_users_table_becomes_an_evaluated_model(own, tmp_path, data):
    folder, rows = own
    rows["Recording Day"] = "day " + rows.speaker
    rows["split"] = np.where(rows.speaker > "08", "Test", "train")
    (folder / rows.path[0]).unlink()
    (folder / rows.path[1]).write_bytes((folder / rows.path[1]).read_bytes()[:9000])
    shutil.copy(folder / rows.path[2], folder / "copy.wav")
    pd.concat([rows, rows[2:3].assign(path="copy.wav", split="test")]).to_csv(folder / "labels.csv", index=False)
    write(folder / "noise" / "fan 1.flac", audio.load(data / "noisex92" / "white.wav"))
    raw = {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")}

    noise = {"format": "folder", "path": str(folder / "noise")}
    printed = snakemake(tmp_path, own_config(folder, unit="recording day", noise=noise, conditions=10))
    for reason in ("1 missing file", "1 truncated audio", "1 copy of another recording"):
        assert reason in printed.partition("== tiny ==")[2]
    results = folder / "results" / "tiny"
    predictions = pd.read_parquet(results / "predictions.parquet")
    assert set(predictions.speaker) == {"09", "10"}
    assert predictions.loc[0, ["division", "unit", "noise"]].tolist() == ["fixed", "recording_day", "fan 1"]
    assert "<b>joy" not in (results / "report.html").read_text()
    assert ",=1" not in (results / "metrics.csv").read_text()
    assert raw == {path: path.stat().st_mtime_ns for path in raw}


def test_an_emotion_that_a_training_set_lacks_stops_every_training(own, tmp_path):
    folder, rows = own
    rows.loc[0, "emotion"] = "awe"
    rows.to_csv(folder / "labels.csv", index=False)
    printed = snakemake(tmp_path, own_config(folder, divisions="loso", folds=None), succeeds=False)
    assert "No training clip of fold 1 of loso has awe" in printed.partition("\nSome jobs failed")[0].splitlines()[-1]
    assert "Traceback" not in printed
    assert not list(folder.glob("results/store/runs/*"))
