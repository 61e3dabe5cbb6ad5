"""Matching the rows of a corpus's tables to its audio files."""

from collections.abc import Mapping

import pandas as pd

from serflow.errors import SerflowError
from serflow.labels import NO_AUDIO
from serflow.sources.manifest import RawFile


def without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """One row per utterance. A table that is there twice is harmless; two that disagree are an error."""
    distinct = rows.drop_duplicates([column for column in rows if column != "origin"])
    if len(disputed := distinct[distinct["utterance"].duplicated(keep=False)]):
        name = disputed["utterance"].iloc[0]
        places = " and ".join(disputed.loc[disputed["utterance"] == name, "origin"][:2])
        raise SerflowError(f"{name} has two different rows: {places}. Keep one.")
    return distinct.drop(columns="origin").reset_index(drop=True)


def with_audio(rows: pd.DataFrame, audio: Mapping[str, RawFile]) -> pd.DataFrame:
    """Add `path`. Rows without audio and audio without a row are listed as dropped.

    With no audio at all, rows are left to screening, so that labels can be counted from the tables alone.
    """
    if not audio:
        return rows.assign(path=None)
    files = pd.DataFrame({"utterance": list(audio), "path": [file.name for file in audio.values()]}, dtype="str")
    table = rows.merge(files, how="outer", on="utterance", indicator=True)
    reasons = table.pop("_merge").map({"left_only": NO_AUDIO, "right_only": "no row in the label table"})
    return table.assign(dropped=table["dropped"].astype("str").fillna(reasons.astype("str")))
