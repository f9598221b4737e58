"""Telling whether a model's files are still as they were made.

Damaged weights load and run, and their nonsense would be stored as vectors.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

_SIZES = "sizes.json"
_CHECKSUMS = "checksums.json"  # A folder that has none is judged by its sizes.


def record(folder: Path) -> None:
    files = [file for file in folder.iterdir() if file.name not in (_SIZES, _CHECKSUMS)]
    for file in files:
        with file.open("rb") as opened, suppress(OSError):  # Windows syncs only what it writes.
            os.fsync(opened.fileno())
    (folder / _SIZES).write_text(json.dumps({e.name: e.stat().st_size for e in files}), "utf-8")
    (folder / _CHECKSUMS).write_text(json.dumps({e.name: _checksum(e) for e in files}), "utf-8")


def looks_intact(folder: Path) -> bool:
    """Whether the files seem unchanged.

    It is quick enough for every call: they are read only if one was written since the last check.
    """
    try:
        return is_intact(folder, reads_all=False)
    except OSError:
        return False


def is_proven_damaged(folder: Path) -> bool:
    """Whether a file is missing or wrong. One that cannot be read just now may well be sound."""
    try:
        return not is_intact(folder)
    except (OSError, MemoryError):
        return False


def is_intact(folder: Path, *, reads_all: bool = True) -> bool:
    """Whether the files are as they were made. It raises OSError if they cannot be read."""
    checksums = folder / _CHECKSUMS
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        found = {name: (folder / name).stat() for name in sizes}
        if not sizes or any(found[name].st_size != size for name, size in sizes.items()):
            return False
        if not checksums.exists():
            return True
        written_at = max(each.st_mtime_ns for each in found.values())
        is_touched = written_at > checksums.stat().st_mtime_ns
        if not (reads_all or is_touched):
            return True
        if json.loads(checksums.read_bytes()) != {name: _checksum(folder / name) for name in sizes}:
            return False
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return False
    except (ValueError, TypeError, AttributeError):  # The records themselves are damaged.
        return False
    if is_touched:
        with suppress(OSError):
            os.utime(checksums, ns=(written_at, written_at))
    return True


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as opened:
        while block := opened.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
