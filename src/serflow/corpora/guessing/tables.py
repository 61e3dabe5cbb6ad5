"""Which of a table's columns are the file and the emotion, and where its recordings are."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from serflow.audio.files.manifest import AUDIO_SUFFIXES
from serflow.common.errors import SerflowError
from serflow.corpora import aihub
from serflow.corpora.guessing.guess import MAX_SHOWN, Guess, sure
from serflow.corpora.settings import CorpusSettings
from serflow.corpora.spellings import mostly_usual
from serflow.corpora.table import cells
from serflow.corpora.table.columns import is_transcript
from serflow.corpora.table.dimensions import usual_dimensions
from serflow.corpora.table.files import HEADER_WITHIN_LINES, column_key, read_table
from serflow.corpora.table.formats import readings
from serflow.corpora.table.json_records import PATH_HEADER
from serflow.corpora.table.listing import scan
from serflow.corpora.table.ratings import RATER

HEADERS = {
    "path": PATH_HEADER,
    "emotion": re.compile("emo|emotion(label|class|name|id)?|emoclass|label|labels|class|mood"),
}
_FOR_LABELS = re.compile("labels?|annotations?|meta(data)?", re.IGNORECASE)
_FOR_AUDIO = re.compile("(audio|wav|clip|recording)s?", re.IGNORECASE)
_RATED = re.compile("emo(act|val|dom)|activation|pleasure|potency|intensity|rating")
_NO_RATING = re.compile(
    "speaker|spk|actor|subject|participant|rater|session|start|end$|time|dur|channel|fold|^age$|index|(id|no|number)$"
)
MSP_CODES = {"A": "anger", "C": "contempt", "D": "disgust", "F": "fear", "H": "happiness", "N": "neutral"}
MSP_CODES |= {"S": "sadness", "U": "surprise"}
MELD_FOLDERS = {"train": "train_splits", "dev": "dev_splits_complete", "test": "output_repeated_splits_test"}


def from_table(path: Path, *, chosen: bool = True) -> Guess:
    """A table that the user has not `chosen` may be one of speakers or of predictions."""
    settings: dict[str, Any] = {"format": "table", "path": str(path)}
    if (rows := _with_header(path)) is None:
        try:
            labels = scan(path.absolute(), CorpusSettings(**settings)).rows["emotion"].str.lower()
        except SerflowError as error:
            return Guess(settings, False, (str(error),))
        return Guess(settings, bool(chosen or mostly_usual(labels) or re.search("label|utt2", path.name)))
    if not chosen and "predicted" in rows and "emotion" not in rows:
        return Guess(settings, False)
    if {aihub.ID, *aihub.JUDGES} <= set(rows):
        return sure(format="aihub", path=str(path.parent))
    headers, columns, doubts = rows.attrs["headers"], dict[str, Any](), []
    # A table in a folder such as Labels has its recordings in a folder beside that one.
    beside = (
        Path(os.path.normpath(path.parent / "..")).iterdir()
        if _FOR_LABELS.fullmatch(path.absolute().parent.name)
        else []
    )
    folders = [folder for folder in beside if _FOR_AUDIO.fullmatch(folder.name)]
    if {"dialogueid", "utteranceid", "episode"} <= set(rows):
        # MELD's times are those of the episode.
        columns = {"path": "dia{Dialogue_ID}_utt{Utterance_ID}.mp4", "start": False}
        # Each set numbers its dialogues from 0, so a search by name would find the videos of another set.
        if len(sets := [name for part, name in MELD_FOLDERS.items() if part in path.name.lower()]) == 1:
            folders = [*path.parent.glob(sets[0]), *path.parent.glob(f"*/{sets[0]}"), path.parent / sets[0]][:1]
        else:
            folders = [path.parent / "FOLDER"]
            doubts.append("MELD's three sets use the same file names. Set audio to the folder of this table's videos.")
    for role in HEADERS:
        if role in rows or role in columns or (role == "emotion" and any(map(RATER.fullmatch, rows))):
            continue
        found = [headers[key] for key in _candidates(rows, role)]
        has_other = (
            usual_dimensions(list(rows))
            if role == "emotion"
            else chosen and any(is_transcript(key, rows[key]) for key in rows)
        )
        if has_other and not found:
            continue
        columns |= {role: found[0]} if found else {}
        if len(found) != 1:
            seen = f"Each of {', '.join(found)}" if found else f"None of {', '.join(headers.values())}"
            doubts.append(f"{seen} seems to be the {role}. Name the right column in columns: {{{role}: ...}}.")
    splits = [key for key in rows if rows[key].str.lower().str.rstrip("0123456789").isin(cells.SPLITS).all()]
    if len(splits) == 1 and "split" not in rows and len(rows):
        columns["split"] = headers[splits[0]]
    settings |= {"audio": str(folders[0])} if len(folders) == 1 else {}
    settings |= {"columns": columns} if columns else {}
    if {"emoclass", "emoact"} <= set(rows):
        # In MSP-Podcast, X says that the raters did not agree, and O is any other emotion.
        settings |= {"rename": MSP_CODES, "ignored": sorted({"O", "X"} & set(rows["emoclass"]))}
    return Guess(settings, not doubts, (*doubts, *_on_ratings(rows, columns)))


def _on_ratings(rows: pd.DataFrame, columns: dict[str, Any]) -> list[str]:
    """How to predict the columns that look like ratings, unless that happens anyway."""
    has_classes = "emotion" in rows or "emotion" in columns or any(map(RATER.fullmatch, rows))
    if usual := usual_dimensions(list(rows)):
        return [f"To predict {', '.join(usual)} in place of the emotions, add labels: dimensions."] * has_classes
    rated = [
        header
        for key, header in rows.attrs["headers"].items()
        if header
        and key != "emotion"
        and header != columns.get("emotion")
        and (_RATED.fullmatch(key) or not (has_classes or _NO_RATING.search(key)))
        and rows[key].nunique() > 2
        and rows[key][rows[key] != ""].str.fullmatch(r"[-+]?\d+([.,]\d+)?").mean() > 0.9
    ]
    advice = f"name them as in columns: {{targets: [{', '.join(rated[:MAX_SHOWN])}]}}"
    return [f"Some columns look like ratings. To predict those numbers, {advice}."] * bool(rated)


def _with_header(path: Path) -> pd.DataFrame | None:
    """The header is the line with the most of the usual names, or else the first with several cells."""
    openings = (itertools.islice(reading.opening, HEADER_WITHIN_LINES) for reading in readings(path, None))
    lines = [list(filter(None, map(column_key, line))) for opening in openings for line in opening]
    lines = [line for line in lines if len(line) > 1]
    header = max(lines, key=lambda keys: sum(any(map(h.fullmatch, keys)) for h in HEADERS.values()), default=[])
    named = any(usual.fullmatch(key) for usual in HEADERS.values() for key in header)
    if not header or (not named and any(key.endswith(AUDIO_SUFFIXES) or mostly_usual([key]) for key in header)):
        return None
    return read_table(path, header)


def _candidates(rows: pd.DataFrame, role: str) -> list[str]:
    """By what they hold, and by their headers if that leaves none or several."""
    filled = {key: values for key in rows if len(values := rows[key][rows[key] != ""].str.lower())}
    if role == "path":
        holding = [key for key, values in filled.items() if values.str.endswith(AUDIO_SUFFIXES).mean() > 0.5]
    else:
        holding = [key for key, values in filled.items() if values.nunique() > 1 and mostly_usual(values)]
    return [key for key in holding or filled if HEADERS[role].fullmatch(key)] or holding
