"""Writing a file so that a reader sees all of it or none of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PRIVATE, ORDINARY = 0o600, 0o666
DRAFT_PREFIX = ".brain-"

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place on success. The umask applies to `mode`."""
    path = path.resolve()  # A symlink stays a symlink.
    draft = path.with_name(f"{DRAFT_PREFIX}{os.urandom(6).hex()}.tmp")
    descriptor = os.open(draft, _NEW_FILE, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
