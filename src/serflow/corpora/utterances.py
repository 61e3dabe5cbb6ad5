"""The labelled table together with what screening has found out about its audio."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from serflow.audio.screening import FINDINGS
from serflow.audio.settings import ScreeningSettings
from serflow.common.errors import SerflowError
from serflow.corpora.copy_groups import copy_groups
from serflow.corpora.corpus import NO_AUDIO, NO_WORDS
from serflow.corpora.overruns import drop_overruns
from serflow.tasks.labels import TRUE, combinations

INTERNAL = [
    "audio_key",
    "usable",
    "screened",
    "fingerprint",
    "signature",
    "population",
    "population_named",
    "not_offered",
]
"""The columns that users are not shown."""


def read_findings(shards: Iterable[Path], columns: list[str] | None = None) -> pd.DataFrame:
    tables = (pd.read_parquet(path, columns=columns and ["audio_key", *columns]) for path in shards)
    return pd.concat(tables).drop_duplicates("audio_key").set_index("audio_key")


def flaws(findings: pd.DataFrame, settings: ScreeningSettings) -> pd.Series:
    """Why each recording is unusable, or null."""
    reasons = findings["broken"]
    if (least := settings.min_loudness_db) is not None:
        reasons = reasons.mask(findings["loudness_db"] < least, f"quieter than {least:g} dB")
    short = reasons.isna() & (findings["duration"] < settings.min_seconds)
    return reasons.mask(short, f"shorter than {settings.min_seconds:g} s")


def select_utterances(
    labels: pd.DataFrame, findings: pd.DataFrame, root: Path, settings: ScreeningSettings
) -> pd.DataFrame:
    """`labels`, which has the `audio_key` of the rows with `findings`, with those and with more reasons in `dropped`.

    Rows are `screened` if their labels kept them, and `usable` if their audio would. Utterances that are one recording
    share a `copy_group`.
    """
    if not labels["audio_key"].dropna().isin(findings.index).all():
        raise SerflowError("What screening had found was replaced during this run. Run it again.")
    table = labels.join(findings.assign(flaw=flaws(findings, settings)), on="audio_key").drop(columns="loudness_db")
    flaw, broken = table.pop("flaw"), table.pop("broken").notna()
    table.loc[table["dropped"].isna() & table["path"].isna(), "dropped"] = NO_AUDIO
    table["screened"], table["usable"] = table["dropped"].isna(), table["audio_key"].notna() & flaw.isna()
    table["dropped"] = table["dropped"].fillna(flaw)
    table.loc[~table["screened"], ["fingerprint", "signature", "duration", "file_duration"]] = None
    drop_overruns(table, root, settings.max_broken_share)
    _drop_copies(table)

    unread, count = table[broken & table["screened"]], table["screened"].sum()
    if len(unread) > settings.max_broken_share * count:
        listing = "".join(f"\n  {root / row.path}: {row.dropped}" for row in unread.head(50).itertuples())
        raise SerflowError(
            f"{len(unread)} of {count} recordings are broken, more than screening.max_broken_share "
            f"({settings.max_broken_share}) allows. Up to 50 follow:{listing}"
        )
    if table["dropped"].notna().all():
        raise SerflowError(f"Screening left no utterance: {table['dropped'].value_counts().to_dict()}")
    return table.assign(copy_group=copy_groups(table))


def utterances_of(
    labels: pd.DataFrame, shards: Sequence[Path], root: Path, settings: ScreeningSettings
) -> pd.DataFrame:
    """As `select_utterances`, from shards of findings. An experiment that opens no audio has none."""
    if shards:
        return select_utterances(labels, read_findings(shards), root, settings)
    kept = labels["dropped"].isna()
    table = labels.assign(screened=kept, usable=kept & labels["audio_key"].notna())
    table.loc[kept & ~table["usable"], "dropped"] = NO_WORDS
    table = table.join(pd.DataFrame(columns=list(FINDINGS)).astype(FINDINGS).drop(columns=["broken", "loudness_db"]))
    return table.assign(copy_group=pd.Series(dtype="str"))


def _drop_copies(table: pd.DataFrame) -> None:
    """Keep one of identical recordings, so that no division can part them; none, if their labels disagree."""
    usable = table[table["dropped"].isna()]
    ratings = usable.filter(regex=f"^{TRUE}").round(6).astype("str").fillna("").sum(axis=1).astype("str")
    labels = combinations(usable["labels"]) + ratings
    disputed = labels.groupby(usable["fingerprint"]).transform("nunique") > 1
    table.loc[usable.index[usable["fingerprint"].duplicated()], "dropped"] = "copy of another recording"
    table.loc[usable.index[disputed], "dropped"] = "identical audio with other labels"
