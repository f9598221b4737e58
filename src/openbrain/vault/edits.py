"""Changes to several files, made all together or not at all, and only inside the vault."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from openbrain.base.errors import InvalidInputError, StaleFileError, VaultError
from openbrain.base.files import ORDINARY, replacing
from openbrain.vault.layout import clean_path

_PATIENCE_SECONDS = 20


def inside(root: Path, path: str) -> Path:
    file = root
    for part in clean_path(path).split("/"):
        file /= part
        if os.path.islink(file):  # noqa: PTH114 - the method raises for a name that is too long.
            raise InvalidInputError(
                f"{path} passes through a symbolic link, which could lead out of the vault. "
                "Use a real folder."
            )
    return file


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Keeps out other homes that use this folder. Locking the folder itself writes nothing."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    deadline = time.monotonic() + _PATIENCE_SECONDS
    with _explained(root, "open"):
        descriptor = os.open(root, os.O_RDONLY)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise VaultError(f"Another process keeps {root} locked. Try again.") from None
                time.sleep(0.005)
            except OSError:  # A network drive that has no locks.
                break
        yield
    finally:
        os.close(descriptor)


class Edits:
    """Nothing reaches the disk before `apply`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._found: dict[str, bytes | None] = {}  # None: there is no such file.
        self._wanted: dict[str, bytes | None] = {}
        self._modes: dict[str, int] = {}
        self._applied: list[str] = []

    @property
    def changed(self) -> list[str]:
        return [path for path, data in self._wanted.items() if data != self._found[path]]

    def read(self, path: str) -> bytes | None:
        if path not in self._found:
            self._found[path] = self._on_disk(path)
        return self._wanted.get(path, self._found[path])

    def write(self, path: str, data: bytes | None) -> None:
        if self.read(path) != data and not self._modes.get(path, stat.S_IWUSR) & stat.S_IWUSR:
            raise VaultError(f"{path} is read-only. Make it writable, and repeat the change.")
        self._wanted[path] = data

    def move(self, old: str, new: str) -> None:
        data = self.read(old)
        self.write(old, None)
        self.write(new, data)
        if old in self._modes:
            self._modes[new] = self._modes[old]

    def free(self, path: str) -> str:
        """That path, or the first numbered one that no file has."""
        numbered = (f"{path[:-3]} {n}.md" if n > 1 else path for n in range(1, 100_000))
        return next(each for each in numbered if self.read(each) is None)

    def apply(self) -> None:
        """New files come first, so that a crash in between leaves a copy rather than nothing."""
        for path in self.changed:
            if self._on_disk(path) != self._found[path]:
                raise StaleFileError(path)
        for path in sorted(self.changed, key=lambda path: self._wanted[path] is None):
            self._put(path, self._wanted[path])
            self._applied.append(path)

    def take_back(self) -> None:
        for path in reversed(self._applied):
            with suppress(VaultError):
                self._put(path, self._found[path])

    def _on_disk(self, path: str) -> bytes | None:
        file = inside(self._root, path)
        with _explained(file, "read"), suppress(FileNotFoundError):
            self._modes[path] = stat.S_IMODE(file.stat().st_mode)
            return file.read_bytes()
        return None

    def _put(self, path: str, data: bytes | None) -> None:
        file = inside(self._root, path)
        with _explained(file, "write"):
            if data is None:
                file.unlink(missing_ok=True)
                return
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file, self._modes.get(path, ORDINARY)) as draft:
                draft.write(data)
            if path in self._modes:
                with suppress(OSError):  # The umask may have taken some of it.
                    file.chmod(self._modes[path])
            _make_durable(file.parent)


def _make_durable(folder: Path) -> None:
    with suppress(OSError):  # Not every system can.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _explained(file: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VaultError(
            f"Cannot {verb} {file}: {error.strerror}. Nothing was changed; check the name, the "
            "folder's mode and the free space."
        ) from error
