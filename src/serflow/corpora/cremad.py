"""CREMA-D (Cao et al., 2014): 91 actors, labelled by what about ten listeners heard or by what was acted."""

import re
from dataclasses import replace

import pandas as pd

from serflow.audio.files.manifest import Manifest
from serflow.common.errors import SerflowError
from serflow.corpora.acted import acted_corpus
from serflow.corpora.corpus import Corpus
from serflow.corpora.matching import recordings, with_audio, without_repeats
from serflow.corpora.rated import rated_labels
from serflow.corpora.settings import CorpusSettings
from serflow.corpora.table.files import read_table
from serflow.corpora.votes import label_by_votes

ACTED = {"ANG": "anger", "DIS": "disgust", "FEA": "fear", "HAP": "happiness", "NEU": "neutral", "SAD": "sadness"}
VOTES = {code[0].lower(): emotion for code, emotion in ACTED.items()}
RATED = {"a": "anger", "d": "disgust", "f": "fear", "h": "happy", "s": "sad"}
VOICE_ONLY = "1"
_RATINGS = [f"mean{name}resp" for name in ("emo", "neutral", *RATED.values())] + ["medianemoresp"]
VOTE_HEADERS = (*VOTES, "numresponses", "agreement", *_RATINGS, *(f"{name}norm" for name in _RATINGS))
"""The numbers in tabulatedVotes.csv. They give away the acted labels too."""

_NAME = re.compile(rf"^(?P<speaker>\d{{4}})_(?P<sentence>[A-Z]{{3}})_(?P<acted>{'|'.join(ACTED)})_[A-Z]{{2}}$")


def read(manifest: Manifest, settings: CorpusSettings) -> Corpus:
    return replace(_labelled(manifest, settings), headers=VOTE_HEADERS)


def _labelled(manifest: Manifest, settings: CorpusSettings) -> Corpus:
    # Some copies name one file 1040_ITH_SAD_X.
    audio, remarks = recordings(manifest, rename=lambda stem: re.sub("_X$", "_XX", stem))
    by_votes = settings.labels != "acted"
    rows = _voted(manifest, settings) if by_votes else pd.DataFrame({"utterance": list(audio), "dropped": None})
    table = with_audio(rows.astype({"utterance": "str"}), audio)
    table = table.join(table["utterance"].str.extract(_NAME))
    acted = table.pop("acted").map(ACTED)
    table.loc[acted.isna(), "dropped"] = "not a CREMA-D file name"
    table["sex"] = table["speaker"].map(_sexes(manifest, settings.encoding)).astype("str")
    if settings.labels == "dimensions":
        remark = "The labels are the intensity of emotion that listeners heard in the voice, from 0 to 100."
        return Corpus.of(table, task="dimensions", remarks=[remark, *remarks])
    if by_votes:
        return Corpus.of(table, task="tags", remarks=["The labels are the votes on the voice alone.", *remarks])
    table["labels"] = acted.dropna().map(lambda emotion: [emotion])
    return acted_corpus(table, settings, ["The labels are the acted emotions.", *remarks])


def _sexes(manifest: Manifest, encoding: str | None) -> dict[str, str]:
    """By actor, where the copy has VideoDemographics.csv."""
    names = (file.name for file in manifest.files if file.name.lower().endswith("videodemographics.csv"))
    tables = (read_table(manifest.root / name, ["actorid", "sex"], encoding) for name in names)
    return {row.actorid: row.sex.lower() for table in tables if table is not None for row in table.itertuples()}


def _voted(manifest: Manifest, settings: CorpusSettings) -> pd.DataFrame:
    names = [file.name for file in manifest.files if file.stem.lower() == "tabulatedvotes"]
    if not names:
        raise SerflowError(
            f"{manifest.root} has no tabulatedVotes.csv. Copy it from CREMA-D's processedResults folder, "
            "or use the acted labels: corpus: {format: cremad, labels: acted}."
        )
    rows = without_repeats(pd.concat(_voice_ratings(manifest, name, settings.encoding) for name in names))
    if settings.labels == "dimensions":
        if rows["intensity"].hasnans:
            raise SerflowError(f"{names[0]} lacks numbers in the columns meanAngerResp to meanSadResp.")
        return rows[["utterance"]].join(rated_labels(rows[["intensity"]], settings))
    return rows[["utterance"]].join(label_by_votes(rows[list(VOTES.values())], settings))


def _voice_ratings(manifest: Manifest, name: str, encoding: str | None) -> pd.DataFrame:
    table = read_table(manifest.root / name, ["filename", *VOTES], encoding)
    if table is None:
        raise SerflowError(f"{name} lacks the columns fileName, A, D, F, H, N and S. Is it a Git LFS pointer?")
    counts = table[list(VOTES)].apply(pd.to_numeric, errors="coerce").astype(float)
    valid = (counts.ge(0) & counts.mod(1).eq(0)).all(axis=1) & table["filename"].ne("")
    if not valid.all():
        raise SerflowError(f"{name}, line {valid.idxmin()}: expected a fileName and counts of votes in A to S.")
    # A table saved from pandas or R gains a column of row numbers before the ratings' own.
    ids = [column for column in table if table[column].str.fullmatch(r"[123]0\d\D?\d{3}([.,]0+)?").all()]
    if not ids:
        raise SerflowError(f"{name} lacks its first column, whose numbers (100001, ...) mark the voice-only ratings.")
    origin = [f"{name}, line {line}" for line in table.index]
    ratings = counts.rename(columns=VOTES).assign(utterance=table["filename"].str.upper(), origin=origin)
    # A vote for neutral counts as an intensity of 0.
    means = table.reindex(columns=[f"mean{name}resp" for name in RATED.values()], fill_value="")
    means = means.apply(lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce")).to_numpy(float)
    ratings["intensity"] = (counts[list(RATED)] * means).sum(axis=1, skipna=False) / counts.sum(axis=1).clip(lower=1)
    return ratings[table[ids[0]].str.startswith(VOICE_ONLY)]
