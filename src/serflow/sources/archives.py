"""Reading files inside archives without unpacking them.

A member is addressed as if its archive were a folder: `emodb.zip/wav/03a01Fa.wav`.
"""

import errno
import functools
import io
import os
import tarfile
import threading
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from serflow.errors import SerflowError

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_TAR_BYTES = 2**30
MAX_MEMBER_BYTES = 2**30
MAX_ZIP_BYTES = 500 * 2**30
DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError)

_reading = threading.Lock()


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def list_members(archive: Path) -> list[tuple[str, int, int]]:
    """Name, size and CRC of each file in the archive."""
    try:
        members = _members(archive, archive.stat().st_mtime_ns)
    except DAMAGED as error:
        raise SerflowError(f"{archive} is damaged or incomplete ({error}). Get it again.") from None
    return [
        (name, len(member), zlib.crc32(member))
        if isinstance(member, bytes)
        else (name, member[1].file_size, member[1].CRC)
        for name, member in members.items()
    ]


def open_file(path: Path) -> BinaryIO:
    """Open a plain file or a member of an archive."""
    archive = next((parent for parent in path.parents if is_archive(parent.name) and parent.is_file()), None)
    if archive is None:
        return path.open("rb")
    with _reading:
        member = _members(archive, archive.stat().st_mtime_ns).get(path.relative_to(archive).as_posix())
        if member is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        if isinstance(member, bytes):
            return io.BytesIO(member)
        opened, entry = member
        if entry.file_size > MAX_MEMBER_BYTES:
            raise SerflowError(f"{path} unpacks to more than 1 GiB, the limit for a file inside an archive.")
        try:
            return io.BytesIO(opened.read(entry))
        except RuntimeError as error:
            raise SerflowError(f"{archive} has a password or a rare compression ({error}). Unpack it first.") from None


@functools.lru_cache(maxsize=8)
def _members(archive: Path, modified: int) -> dict[str, bytes | tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
    if archive.suffix.lower() == ".zip":
        opened = zipfile.ZipFile(archive)
        if sum(entry.file_size for entry in opened.infolist()) > MAX_ZIP_BYTES:
            raise SerflowError(f"{archive} unpacks to more than {MAX_ZIP_BYTES >> 30} GiB, the limit for zip.")
        return {_relative(entry.filename): (opened, entry) for entry in opened.infolist() if not entry.is_dir()}
    # A compressed tar has no index, so its files are held in memory.
    members: dict[str, bytes | tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
    total = 0
    with tarfile.open(archive) as tar:
        for entry in tar:
            total += entry.size
            if total > MAX_TAR_BYTES:
                raise SerflowError(f"{archive} holds more than 1 GiB, the limit for tar. Unpack it, or use zip.")
            if entry.isfile() and (content := tar.extractfile(entry)):
                members[_relative(entry.name)] = content.read()
    return members


def _relative(name: str) -> str:
    return "/".join(part for part in PurePosixPath(name.replace("\\", "/")).parts if part.strip("/") not in ("", ".."))
