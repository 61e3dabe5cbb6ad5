"""A user's own corpus with one folder per emotion, perhaps below train and test folders."""

import posixpath
import re
import unicodedata

import pandas as pd

from serflow.corpora.acted import acted_corpus
from serflow.corpora.own_names import utterance_names
from serflow.corpora.table.cells import SPLITS
from serflow.errors import SerflowError
from serflow.labels import Corpus
from serflow.settings.data import CorpusSettings
from serflow.sources.archives import ARCHIVE_SUFFIXES
from serflow.sources.manifest import AUDIO_SUFFIXES, Manifest

_ARCHIVE = re.compile(f"({'|'.join(map(re.escape, ARCHIVE_SUFFIXES))})$")
_LIKE_AN_EMOTION = re.compile(r"\b(ang|hap|sad|neu|fea|dis|sur|joy|bor|calm)")


def read(manifest: Manifest, settings: CorpusSettings) -> Corpus:
    unpacked = any(file.suffix in AUDIO_SUFFIXES and not file.packed for file in manifest.files)
    beside = [file.name for file in manifest.files if file.suffix in AUDIO_SUFFIXES and file.packed and unpacked]
    audio = sorted(
        (file for file in manifest.files if file.suffix in AUDIO_SUFFIXES and not (file.packed and unpacked)),
        key=lambda file: AUDIO_SUFFIXES.index(file.suffix),
    )
    paths = pd.Series([file.name for file in audio], dtype="str")
    # One recording in two formats would be two utterances that do not sound exactly the same.
    paths = paths[~paths.map(lambda path: posixpath.splitext(path)[0]).duplicated()]
    if paths.empty:
        raise SerflowError(f"{manifest.root} holds no audio files ({', '.join(AUDIO_SUFFIXES)}).")
    below = paths.str.removeprefix(posixpath.commonpath(paths.map(posixpath.dirname).tolist()) + "/")
    below = below.map(lambda path: unicodedata.normalize("NFC", path))
    folders = below.map(
        lambda path: [" ".join(_ARCHIVE.sub("", name.lower()).split()) for name in path.split("/")[:-1]]
    )
    rows = pd.DataFrame({"utterance": utterance_names(paths), "path": paths})
    if folders.str[0].dropna().isin(SPLITS).all():
        rows["split"], folders = folders.str[0].map(SPLITS).astype("str"), folders.str[1:]
    top, deeper = (
        {name for path in folders for name in path[part] if _LIKE_AN_EMOTION.search(name)}
        for part in (slice(1), slice(1, None))
    )
    if len(deeper) > max(1, len(top)):
        raise SerflowError(
            f"In {manifest.root}, the emotions ({', '.join(sorted(deeper))}) seem to be below other folders. "
            "Make them the top folders, or list the files in a table: corpus: {format: table, path: labels.csv}."
        )
    rows["labels"] = folders.str[:1]
    rows["dropped"] = pd.Series("not in an emotion's folder", rows.index).mask(folders.map(bool))
    if settings.speaker_pattern:
        rows["speaker"] = below.str.extract(settings.speaker_pattern)[0]
        if len(unmatched := below[rows["speaker"].isna() & rows["dropped"].isna()]):
            raise SerflowError(f"corpus.speaker_pattern finds no speaker in {unmatched.iloc[0]}.")
    packed = pd.DataFrame({"utterance": beside, "path": beside, "dropped": "in an archive beside unpacked audio"})
    return acted_corpus(pd.concat([rows, packed]) if beside else rows, settings)
