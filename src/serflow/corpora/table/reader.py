"""Reading the table."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from serflow.corpora.acted import acted_corpus
from serflow.corpora.own_names import utterance_names
from serflow.corpora.table import cells
from serflow.corpora.table.paths import PathFinder
from serflow.corpora.table.ratings import label, rater_columns, ratings
from serflow.errors import SerflowError
from serflow.labels import Corpus
from serflow.settings.data import CorpusSettings
from serflow.sources.manifest import Manifest, describe
from serflow.sources.tables import column_key, read_table

PER_UTTERANCE = {"speaker": cells.speakers, "split": cells.splits}
OUR_COLUMNS = re.compile(
    "utterance|labels|raters|dropped|corpus|clip|noise|snr|bandwidth|role|group|screened|broken|fingerprint|"
    "(file_)?duration|first_sample|n_samples|share_.*|path|speaker|start|end|split"
)


@dataclass(frozen=True)
class Listed(Manifest):
    """The table and the files that it names."""

    table: Path
    rows: pd.DataFrame


def scan(path: Path, settings: CorpusSettings) -> Listed:
    if not path.is_file():
        raise SerflowError(f"corpus.path must be the table of labels, and {path} is not a file.")
    mapped = {name: column_key(header) for name, header in settings.columns if header and name != "raters"}
    wanted = [settings.columns.path or "path", *filter(None, settings.columns.model_dump(exclude={"raters"}).values())]
    wanted = list(dict.fromkeys(wanted + (settings.columns.raters or [])))
    rows = read_table(path, list(map(column_key, wanted)), settings.encoding, settings.sheet)
    if rows is None:
        where = f"the sheet {settings.sheet} of {path}" if settings.sheet else path
        raise SerflowError(
            f"None of the first lines of {where} is a header with {', '.join(wanted)}. If its columns have other "
            "names, give them, as in corpus.columns: {path: file, emotion: label}."
        )
    # A mapped name wins over a column that happens to have ours.
    displaced = {name: f"table_{name}" for name in mapped if name not in mapped.values()}
    rows = rows.rename(columns=displaced | {key: name for name, key in mapped.items()})
    found = rows["path"].map(functools.cache(PathFinder(path.parent))).astype("str")
    files = [describe(path.parent, name) for name in sorted({path.name, *found[rows["path"] != ""]})]
    return Listed(path.parent, files, path, rows.assign(written=rows["path"], path=found))


def read(manifest: Listed, settings: CorpusSettings) -> Corpus:
    try:
        return _read(manifest.rows.copy(), settings)
    except SerflowError as error:
        raise SerflowError(f"{manifest.table}: {error}") from None


def _read(table: pd.DataFrame, settings: CorpusSettings) -> Corpus:
    written, headers = table.pop("written").rename("path"), table.attrs.pop("headers")
    if table.empty:
        raise SerflowError("it has no rows below its header.")
    cells.refuse(written == "", written, "but the row has other cells. Fill it in, or delete the row.")
    on_a_drive = written.str.replace("\\", "/").str.casefold().where(written.str.match(r'"?[a-zA-Z]:'))
    merged = on_a_drive.groupby(table["path"]).transform("nunique") > 1
    cells.refuse(merged, written, "and another path leads to the same file here. Give paths relative to the table.")
    spans = _spans(table)
    table["utterance"] = utterance_names(table["path"]) + spans.pop("name")

    raters = rater_columns(table, settings)
    rated = ratings(table, raters)
    if rated.empty:
        raise SerflowError("none of its rows has a label.")
    labels, multilabel = label(rated, settings)
    labelled = table[table["utterance"].isin(labels.index)]
    own = table.columns.difference(["path", "utterance", "start", "end", "emotion", "rater", *raters], sort=False)
    facts = {
        _column_name(key, headers): values
        for key in own
        if (values := _per_utterance(labelled[key], labelled["utterance"])) is not None
        and not key.startswith("unnamed")
    }
    rows = table[["utterance", "path"]].join(spans).drop_duplicates("utterance").set_index("utterance")
    if "start" in rows and rows["path"].duplicated().any():
        rows["recording"] = utterance_names(rows["path"])
    rows = rows.drop(columns=list(facts), errors="ignore").join(pd.DataFrame(facts)).join(labels).reset_index()
    corpus = Corpus.of(rows, multilabel=True) if multilabel else acted_corpus(rows, settings)
    corpus.table.loc[~corpus.table["utterance"].isin(labels.index), "dropped"] = "no label"
    return corpus


def _spans(table: pd.DataFrame) -> pd.DataFrame:
    """`start` and `end` if any row has them, and what they add to an utterance's `name`."""
    spans = pd.DataFrame({name: cells.seconds(table[name]) for name in ("start", "end") if name in table}, table.index)
    if spans.isna().all(axis=None):
        return pd.DataFrame({"name": ""}, table.index)
    if len(spans.columns) == 2 and spans["start"].notna().any():
        cells.refuse(spans["start"].isna() & spans["end"].notna(), table["start"], "but the row has an end.")
    spans = spans.reindex(columns=["start", "end"]).fillna({"start": 0})
    if "end" in table:
        cells.refuse(spans["end"] <= spans["start"], table["end"], "which is not after the start.")
    text = spans.map(lambda value: "" if pd.isna(value) else f"{value:.10g}")
    return spans.assign(name="@" + text["start"] + "-" + text["end"])


def _per_utterance(column: pd.Series, utterances: pd.Series) -> pd.Series | None:
    """None for a column that is empty, or that describes the ratings."""
    if column.eq("").all():
        return None
    values = PER_UTTERANCE.get(str(column.name), cells.names)(column).groupby(utterances)
    varies = values.transform("nunique") > 1
    if column.name in PER_UTTERANCE:
        cells.refuse(varies, column, "but another row of the same recording says otherwise.")
    return None if varies.any() else values.first()


def _column_name(key: str, headers: dict[str, str]) -> str:
    name = key if key in PER_UTTERANCE else re.sub(r"[\s_-]+", "_", headers.get(key, key).lower())
    return f"table_{name}" if key not in PER_UTTERANCE and OUR_COLUMNS.fullmatch(name) else name
