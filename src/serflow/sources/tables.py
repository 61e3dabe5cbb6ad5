"""Reading a text table as people save it."""

import csv
import io
import unicodedata
from collections.abc import Collection
from pathlib import Path

import charset_normalizer
import pandas as pd

from serflow.errors import SerflowError
from serflow.sources.archives import open_file

TABLE_SUFFIXES = (".csv", ".tsv")
MAX_BYTES = 200 * 2**20
HEADER_WITHIN_LINES = 20


def column_key(name: str) -> str:
    """A header without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFC", name).lower().replace("_", "").split())


def read_table(path: Path, required: Collection[str], encoding: str | None = None) -> pd.DataFrame | None:
    """Stripped text under `column_key` headers, indexed by line number; None if no line names `required`."""
    lines = io.StringIO(_decode(path, encoding), newline="").readlines()
    for skipped, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            cells = [column_key(cell).strip('"') for cell in line.split(delimiter)]
            if set(required) <= set(cells):
                return _parse(path, lines, skipped, delimiter)
    return None


def _decode(path: Path, encoding: str | None) -> str:
    with open_file(path) as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise SerflowError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a table.")
    text = charset_normalizer.from_bytes(content, cp_isolation=[encoding] if encoding else None).best()
    if text is None:
        raise SerflowError(f"{path} is not text in {encoding or 'a known encoding'}. Set corpus.encoding.")
    return unicodedata.normalize("NFC", str(text))


def _parse(path: Path, lines: list[str], skipped: int, delimiter: str) -> pd.DataFrame:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    rows = {}
    try:
        header = [column_key(cell) for cell in next(reader)]
        for row in reader:
            cells, line = [cell.strip() for cell in row], skipped + reader.line_num
            if any(cells[len(header) :]):
                raise SerflowError(
                    f"{path}, line {line}: more cells than the header has. Quote text with {delimiter!r}."
                )
            if any(cells) and list(map(column_key, cells[:2])) != header[:2]:
                rows[line] = cells[: len(header)] + [""] * (len(header) - len(cells))
    except csv.Error as error:
        raise SerflowError(f"{path}, line {skipped + reader.line_num}: {error}. Is a quote left open?") from None
    named = [name for name in header if name]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise SerflowError(f"{path} has two columns called {repeated[0]!r}.")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=range(len(header)), dtype="str")
    table.columns = [name or f"unnamed{position}" for position, name in enumerate(header)]
    return table
