"""Listing a vault's notes with a stamp each, without opening any of them."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b

from openbrain.markdown.layout import Layout
from openbrain.markdown.sync_tools import (
    PLACEHOLDER_ENDING,
    is_offloaded,
    placeholder_of,
    stood_for,
)

LARGEST_NOTE = 50_000_000  # Bytes. A note is read whole, though only its start is indexed.
READ_AGAIN = 0  # The stamp of a file that has to be read again, whatever its times say.

_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000  # FAT keeps times to two seconds.


@dataclass
class Scan:
    stamps: dict[str, int] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)  # Folders.
    passed_over: list[str] = field(default_factory=list)  # Links, odd names, and huge files.

    def add(self, path: str, status: os.stat_result, salt: str) -> None:
        if status.st_size > LARGEST_NOTE:
            self.passed_over.append(path)
        else:
            self.stamps[path] = stamp(path, status, salt)


def scan(layout: Layout, salt: str, entering: Callable[[str], None] | None = None) -> Scan:
    """List and stamp the vault's notes.

    One that is offloaded has its placeholder's stamp.
    `entering` is called with each folder before it is listed.
    """
    found, waiting = Scan(), [""]
    while waiting:
        prefix = waiting.pop()
        if entering:
            entering(prefix)
        try:
            with os.scandir(f"{layout.root}/{prefix}") as listing:
                entries = list(listing)
            for entry in entries:
                path = prefix + entry.name
                if entry.is_dir():
                    if layout.skips_folder(path):
                        continue
                elif layout.skips_file(path, entry.name):
                    if not (path.endswith(PLACEHOLDER_ENDING) and _stands_for_note(layout, path)):
                        continue
                    path = stood_for(path)
                if entry.is_symlink() or not (path.isascii() or is_text(path)):
                    found.passed_over.append(path)
                elif entry.is_dir():
                    waiting.append(f"{path}/")
                elif entry.is_file():
                    try:  # Not `suppress`, which would cost a tenth of the scan.
                        found.add(path, entry.stat(), salt)
                    except FileNotFoundError:
                        continue
        except OSError as error:
            if not (prefix and isinstance(error, FileNotFoundError)):
                found.unreadable.append(prefix)
    return found


def scan_only(layout: Layout, salt: str, paths: Iterable[str]) -> Scan:
    found = Scan()
    for path in filter(is_text, paths):
        try:
            status = status_of(layout, path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            found.unreadable.append(path)
            continue
        if stat.S_ISREG(status.st_mode):
            found.add(path, status, salt)
    return found


def status_of(layout: Layout, path: str) -> os.stat_result:
    """That of the file, or of its placeholder."""
    return (
        layout.root / (placeholder_of(path) if is_offloaded(layout.root, path) else path)
    ).lstat()


def stamp(path: str, status: os.stat_result, salt: str) -> int:
    """A hash of a file's path, times and size.

    It has five bytes, so that a million of them add up inside a database's integer.
    """
    facts = f"{path}{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}{salt}"
    return int.from_bytes(blake2b(facts.encode(), digest_size=5).digest()) or 1


def has_reliable_stamp(status: os.stat_result) -> bool:
    """Whether the file is old enough for another edit to change its stamp.

    Within one tick of the file system's clock, a second edit would get the same times.
    """
    tick = _TICK_NS if status.st_mtime_ns % 1_000_000_000 else _COARSE_TICK_NS
    now = time.time_ns()
    # On Windows, `st_ctime` is when the file was made.
    return min(abs(now - status.st_ctime_ns), abs(now - status.st_mtime_ns)) > tick


def _stands_for_note(layout: Layout, placeholder: str) -> bool:
    path = stood_for(placeholder)
    return layout.is_note(path) and is_offloaded(layout.root, path)


def is_text(name: str) -> bool:
    return not any("\ud800" <= letter <= "\udfff" for letter in name)
