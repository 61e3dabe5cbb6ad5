"""Screening: which labelled recordings are usable, and which part of each."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from serflow import audio, spectra
from serflow.audio import SAMPLE_RATE, Floats
from serflow.copies.groups import copy_groups
from serflow.copies.signatures import signature
from serflow.errors import SerflowError
from serflow.labels import NO_AUDIO, Span, combinations, spans
from serflow.overruns import drop_overruns
from serflow.progress import Progress
from serflow.settings.data import ScreeningSettings
from serflow.sources.decoders import BrokenAudioError

SILENT = "silent audio"
FINDINGS = ["dropped", "broken", "duration", "file_duration", "first_sample", "n_samples", "fingerprint", "signature"]
# librosa's defaults, with which the fusion paper's -70 dB was set.
FRAME_LENGTH, HOP_LENGTH, DYNAMIC_RANGE_DB = 2048, 512, 80


def screen(
    labels: pd.DataFrame,
    root: Path,
    settings: ScreeningSettings,
    *,
    threads: int = 1,
) -> pd.DataFrame:
    """`labels` with more reasons in `dropped`, and with the usable part of each recording.

    That part is `n_samples` from `first_sample` at 16 kHz, and lasts `duration` of `file_duration` seconds. For an
    utterance with a `start` and `end`, all of these count within that span. Utterances that are one recording share a
    `copy_group`.
    """
    labels = labels.copy()
    labels.loc[labels["dropped"].isna() & labels["path"].isna(), "dropped"] = NO_AUDIO
    usable = labels[labels["dropped"].isna()]
    by_file: dict[str, dict[int, Span]] = {}
    for row, path, span in zip(usable.index, usable["path"], spans(usable), strict=True):
        by_file.setdefault(path, {})[row] = span
    rows: dict[int, dict[str, Any]] = {}
    with ThreadPoolExecutor(threads) as pool:
        pending = [pool.submit(_examine_file, root / path, parts, settings) for path, parts in by_file.items()]
        for future in Progress("screening").counting(pending, "files"):
            rows |= future.result()
    found = pd.DataFrame([rows[row] for row in usable.index], index=usable.index, columns=FINDINGS)
    table = labels.join(found.drop(columns=["dropped", "broken"])).astype(
        {"first_sample": "Int64", "n_samples": "Int64"}
    )
    table["dropped"] = table["dropped"].fillna(found["dropped"].astype("str"))
    table["screened"] = labels["dropped"].isna()
    drop_overruns(table, root, settings.max_broken_share)
    _drop_copies(table)

    broken = table.loc[found["broken"].dropna().index]
    if len(broken) > settings.max_broken_share * len(usable):
        listing = "".join(f"\n  {root / row.path}: {row.dropped}" for row in broken.head(50).itertuples())
        raise SerflowError(
            f"{len(broken)} of {len(usable)} recordings are broken, more than screening.max_broken_share "
            f"({settings.max_broken_share}) allows. Up to 50 follow:{listing}"
        )
    if table["dropped"].notna().all():
        raise SerflowError(f"Screening left no utterance: {table['dropped'].value_counts().to_dict()}")
    return table.assign(copy_group=copy_groups(table))


def loudness_db(samples: Floats) -> float:
    """The mean of the power spectrogram in dB."""
    frames = spectra.centred_frames(samples, FRAME_LENGTH, HOP_LENGTH)
    levels = spectra.decibels(spectra.power_spectrum(frames, FRAME_LENGTH))
    return float(np.maximum(levels, levels.max() - DYNAMIC_RANGE_DB).mean())


def sounding_part(samples: Floats, trim_db: float) -> tuple[int, int]:
    """The first sample and the one after the last, once leading and trailing silence is cut."""
    span = spectra.active_span(spectra.centred_frames(samples, FRAME_LENGTH, HOP_LENGTH), trim_db)
    return span.start * HOP_LENGTH, min(len(samples), span.stop * HOP_LENGTH)


def _examine_file(path: Path, parts: dict[int, Span], settings: ScreeningSettings) -> dict[int, dict[str, Any]]:
    try:
        with audio.opened(path) as file:
            return {row: _examine(file, span, settings) for row, span in parts.items()}
    except BrokenAudioError as error:
        return {row: _broken(error) for row in parts}


def _broken(reason: object) -> dict[str, Any]:
    return {"dropped": str(reason), "broken": True}


def _examine(file: audio.AudioFile, span: Span, settings: ScreeningSettings) -> dict[str, Any]:
    try:
        samples = file.load(*span)
    except BrokenAudioError as error:
        return _broken(error)
    if not len(samples) or np.ptp(samples) < 1e-6:
        return _broken(SILENT)
    first, end = sounding_part(samples, settings.trim_db) if settings.trim_db else (0, len(samples))
    row: dict[str, Any] = {
        "duration": (end - first) / SAMPLE_RATE,
        "file_duration": len(samples) / SAMPLE_RATE,
        "first_sample": first,
        "n_samples": end - first,
        "fingerprint": hashlib.sha1(samples.tobytes(), usedforsecurity=False).hexdigest(),
        "signature": signature(samples),
    }
    if settings.min_loudness_db is not None and loudness_db(samples) < settings.min_loudness_db:
        row["dropped"] = f"quieter than {settings.min_loudness_db:g} dB"
    elif row["duration"] < settings.min_seconds:
        row["dropped"] = f"shorter than {settings.min_seconds:g} s"
    return row


def _drop_copies(table: pd.DataFrame) -> None:
    """Keep one of identical recordings, so that no division can part them; none, if their labels disagree."""
    usable = table[table["dropped"].isna()]
    disputed = combinations(usable["labels"]).groupby(usable["fingerprint"]).transform("nunique") > 1
    table.loc[usable.index[usable["fingerprint"].duplicated()], "dropped"] = "copy of another recording"
    table.loc[usable.index[disputed], "dropped"] = "identical audio with other labels"
