"""Writing a file so that a reader sees all of it or none of it."""

import errno
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from openbrain.base.spool import sync_folder

PRIVATE, ORDINARY = 0o600, 0o666
DRAFT_PREFIX = ".brain-"
MAKE_ROOM = "Free some disk space, and try again."

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


@contextmanager
def replacing(
    path: Path, mode: int = PRIVATE, *, is_locked: bool = False, draft: Path | None = None
) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place on success. The umask applies to `mode`.

    A writer that holds a lock always uses the same draft, so a killed one leaves no litter.
    """
    path = path.resolve()  # A symlink stays a symlink.
    draft = draft or (clear_draft(path) if is_locked else new_draft(path))
    descriptor = os.open(draft, _NEW_FILE, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(str(path.parent))


def new_draft(path: Path) -> Path:
    return path.with_name(f"{DRAFT_PREFIX}{os.urandom(6).hex()}.tmp")


def clear_draft(path: Path) -> Path:
    """Remove what a writer that held a lock may have left of `path`, and return its name."""
    draft = path.with_name(f"{DRAFT_PREFIX}{zlib.crc32(os.fsencode(path.name)):08x}.tmp")
    draft.unlink(missing_ok=True)
    return draft


def drafts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{DRAFT_PREFIX}*.tmp"))


def cause_and_cure(error: OSError, cure: str = "Check the disk and the folder's mode.") -> str:
    """The end of a message: the system's cause, and what to do.

    A full disk gets the same advice wherever it is met.
    """
    return f"{error.strerror or error}. {MAKE_ROOM if error.errno in _OUT_OF_ROOM else cure}"
