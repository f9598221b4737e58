"""Changes to several files, made all together or not at all, and only inside the vault."""

import errno
import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from openbrain.base.errors import InvalidInputError, StaleFileError, VaultError
from openbrain.base.files import DRAFT_PREFIX, ORDINARY, cause_and_cure, clear_draft, replacing
from openbrain.base.spool import sync_folder
from openbrain.markdown.file_names import clean_path
from openbrain.markdown.sync_tools import is_offloaded

_PATIENCE_SECONDS = 20
_BLOCK = 4096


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
    """Lock the vault against other homes that use it. Locking the folder itself writes nothing."""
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
    """Planned changes to a vault's files. Nothing reaches the disk before `apply`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._found: dict[str, bytes | None] = {}  # None: there is no such file.
        self._wanted: dict[str, bytes | None] = {}
        self._modes: dict[str, int] = {}
        self._moves: dict[str, str] = {}
        self._undoing: list[tuple[str, Callable[[], None]]] = []
        self._reserve = ExitStack()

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
        self._moves[old] = new
        if old in self._modes:
            self._modes[new] = self._modes[old]

    def free(self, path: str) -> str:
        """That path, or the first numbered one that no file has."""
        numbered = (f"{path[:-3]} {n}.md" if n > 1 else path for n in range(1, 100_000))
        here = (each for each in numbered if not is_offloaded(self._root, each))
        return next(each for each in here if self.read(each) is None)

    def reserve_room(self) -> None:
        """Hold enough disk space to undo the changes.

        A commit that fails on a full disk has used up all the rest.
        """
        if old := {path: data for path in self.changed if (data := self._found[path])}:
            file = inside(self._root, min(old))
            with _explained(file, "write"):
                reserve = self._reserve.enter_context(
                    tempfile.TemporaryFile(buffering=0, dir=file.parent, prefix=DRAFT_PREFIX)  # noqa: SIM115
                )
                # Some disks compress zeros away.
                filling = os.urandom(sum(len(data) + _BLOCK for data in old.values()))
                while filling:
                    filling = filling[reserve.write(filling) :]

    def apply(self) -> None:
        """Write the changes to disk.

        Renames and removals come last. So after a crash a note is in exactly one place, and while
        anything is left to do, it is where the same command will find it again.
        """
        for path in self.changed:
            if self._on_disk(path) != self._found[path]:
                raise StaleFileError(path)
        going = [path for path in self.changed if self._wanted[path] is None]
        coming = [path for path in self.changed if self._found[path] is None]
        origins = {new: old for old, new in self._moves.items() if old in going and new in coming}
        for path in self.changed:
            if path not in going and path not in origins:
                self._change(path, self._wanted[path])
        for new, old in origins.items():
            self._change(old, self._wanted[new])
            self._rename(old, new)
            self._undoing.append((new, partial(self._rename, new, old)))
            going.remove(old)
        for path in going:
            self._change(path, None)

    def release_room(self) -> None:
        self._reserve.close()

    def roll_back(self) -> None:
        self.release_room()
        while self._undoing:
            path, undo = self._undoing.pop()
            try:
                undo()
            except VaultError as error:
                raise VaultError(
                    f"The change failed, but {path} could not be put back, so look at it before "
                    f"you repeat anything. {error}"
                ) from error

    def _change(self, path: str, data: bytes | None) -> None:
        if data != self._found[path]:
            self._put(path, data)
            self._undoing.append((path, partial(self._put, path, self._found[path])))

    def _rename(self, old: str, new: str) -> None:
        source, target = inside(self._root, old), inside(self._root, new)
        with _explained(target, "write"):
            target.parent.mkdir(parents=True, exist_ok=True)
            clear_draft(source)
            try:
                source.rename(target)
            except OSError as error:
                if error.errno != errno.EXDEV:  # A folder of the vault may be another drive.
                    raise
                self._put(new, source.read_bytes())
                self._put(old, None)
        for folder in {source.parent, target.parent}:
            sync_folder(str(folder))

    def _on_disk(self, path: str) -> bytes | None:
        file = inside(self._root, path)
        with _explained(file, "read"), suppress(FileNotFoundError):
            self._modes[path] = stat.S_IMODE(file.stat().st_mode)
            return file.read_bytes()
        if is_offloaded(self._root, path):
            raise VaultError(
                f"{path} exists, but iCloud has offloaded it, so nothing was changed. Download it "
                "in Finder, and repeat the change."
            )
        return None

    def _put(self, path: str, data: bytes | None) -> None:
        file = inside(self._root, path)
        with _explained(file, "write"):
            if data is None:
                clear_draft(file)
                file.unlink(missing_ok=True)
                sync_folder(str(file.parent))
                return
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file, self._modes.get(path, ORDINARY), is_locked=True) as draft:
                draft.write(data)
            if path in self._modes:
                with suppress(OSError):  # The umask may have taken some of it.
                    file.chmod(self._modes[path])


@contextmanager
def _explained(file: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = cause_and_cure(error, "Check the name and the folder's mode.")
        raise VaultError(f"Cannot {verb} {file}: {why}") from error
