"""Writing files so that a crash leaves the old content or the new, never a part."""

import itertools
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """The same for a folder. A crash may leave none, but never a part of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.", suffix=".draft") as scratch:
        (draft := Path(scratch, "new")).mkdir()
        yield draft
        if path.exists():
            path.rename(Path(scratch, "old"))
        draft.rename(path)


def remove_abandoned_drafts(folder: Path) -> None:
    """Those that killed jobs left. A recent one may belong to another run."""
    for draft in [*folder.glob("*/.*.draft"), *folder.glob("*/*/.*.draft")]:
        with suppress(OSError):
            if time.time() - draft.lstat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def unused_name(path: Path) -> Path:
    """The path itself or, if that is taken, the first free one with a number."""
    stem, suffix = (path.name, "") if path.is_dir() else (path.stem, path.suffix)
    numbered = (path.with_name(f"{stem}-{number}{suffix}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists(follow_symlinks=False))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_table(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as draft:
        table.to_parquet(draft, index=False)


@contextmanager
def writing_table(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends rows, for a table that is too large to hold."""
    with replacing(path) as draft, ExitStack() as closing:
        writer: pq.ParquetWriter | None = None

        def append(rows: pd.DataFrame) -> None:
            nonlocal writer
            table = pa.Table.from_pandas(rows, writer and writer.schema, preserve_index=False)
            writer = writer or closing.enter_context(pq.ParquetWriter(draft, table.schema))
            writer.write_table(table)

        yield append
