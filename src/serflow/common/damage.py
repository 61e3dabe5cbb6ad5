"""Telling a damaged file by its content alone, and getting it out of the way without losing it."""

import errno
import shutil
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from safetensors import safe_open

from serflow.common.files import read_json, unused_name

DAMAGED = "store/damaged"


def _read_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if member := archive.testzip():
            raise ValueError(member)


_READERS: dict[str, Callable[[Path], object]] = {
    ".json": read_json,
    ".parquet": pq.read_metadata,
    ".safetensors": lambda path: safe_open(path, "numpy"),
    ".pt": _read_zip,
}


def is_readable(path: Path) -> bool:
    """Whether the file opens as what its suffix says. Other kinds of file pass."""
    try:
        _READERS.get(path.suffix, Path.stat)(path)
    except Exception as error:
        # Each library has errors of its own. A fault of the machine, though, says nothing about the content.
        if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (None, errno.ENOENT, errno.EINVAL):
            raise
        return False
    return True


def read_record(path: Path) -> dict[str, Any]:
    """The mapping in a JSON file, which is empty if the file is absent or damaged."""
    try:
        content = read_json(path)
    except FileNotFoundError, ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def move_aside(path: Path, place: Path) -> Path:
    """Move it to `place`, or to a numbered name beside that. Nothing is overwritten."""
    free = unused_name(place)
    free.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, free)
    return free


def discard(results: Path, path: Path, culprit: Path | None = None) -> Path:
    """Move a damaged file, or the folder that holds the `culprit`, to `DAMAGED`, and tell the user."""
    moved = move_aside(path, results / DAMAGED / path.name)
    told = f"{culprit or path} is damaged or gone, and is made again when it is needed. What was left is in {moved}."
    print(f"serflow: {told}", file=sys.stderr)
    return moved
