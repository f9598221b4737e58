"""Changes to files outside the home: planned first, backed up, and made together or not at all."""

import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from openbrain.base.errors import SettingsError
from openbrain.base.files import PRIVATE, replacing
from openbrain.base.paths import make_home
from openbrain.core.reply import Reply, Value
from openbrain.domain.memory import digest
from openbrain.doors.setup.config_files import ConfigFile, bytes_of

Outcome = Literal["done", "kept", "skipped", "planned", "conflict", "failed"]


class Step(Value):
    name: str
    outcome: Outcome
    detail: str = ""


class Report(Reply):
    steps: list[Step]

    def failure(self) -> str | None:
        bad = [each for each in self.steps if each.outcome in ("failed", "conflict")]
        if not bad:
            return None
        more = f" And {len(bad) - 1} more." if len(bad) > 1 else ""
        return f"{bad[0].name}: {bad[0].detail}{more}"


def fingerprint(data: bytes | None) -> str | None:
    return None if data is None else digest(data.hex())


class Changes:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._found: dict[Path, bytes | Path | None] = {}  # A path is a link's target.
        self._wanted: dict[Path, bytes | Path | None] = {}
        self._modes: dict[Path, int] = {}
        self.applied: list[Path] = []
        self.backups: dict[Path, Path] = {}

    @property
    def paths(self) -> list[Path]:
        return [path for path, wanted in self._wanted.items() if wanted != self._found[path]]

    def read(self, path: Path) -> bytes | None:
        """A file's bytes, with any planned change.

        Links are followed, as people keep their settings in a repository of dotfiles.
        """
        path = path.resolve()
        found = self._wanted.get(path, self._found.setdefault(path, bytes_of(path)))
        return found if isinstance(found, bytes) else None

    def config(self, path: Path) -> ConfigFile:
        return ConfigFile(path, self.read(path))

    def write(self, path: Path, data: bytes | None, mode: int = PRIVATE) -> bool:
        """Plan to write a file, or with None to remove it.

        Returns whether that changes anything.
        """
        is_new = self.read(path) != data
        self._wanted[path.resolve()], self._modes[path.resolve()] = data, mode
        return is_new

    def link(self, path: Path, target: Path | None) -> None:
        self._found.setdefault(path, path.readlink() if path.is_symlink() else bytes_of(path))
        self._wanted[path] = target

    def apply(self) -> None:
        make_home(self._home)
        done = self.applied
        try:
            for path in self.paths:
                found = self._found[path]
                if not isinstance(found, Path) and bytes_of(path) != found:
                    raise OSError(0, "another program has just changed it")
                if isinstance(found, bytes):
                    self._back_up(path, found)
                self._put(path, self._wanted[path])
                done.append(path)
        except OSError as error:
            for each in reversed(done):
                with suppress(OSError):
                    self._put(each, self._found[each])
            raise SettingsError(
                f"Cannot write {path}: {error.strerror}. Nothing was changed; try again."
            ) from error

    def _back_up(self, path: Path, data: bytes) -> None:
        backup = self._home / "config-backups" / f"{time.time_ns()}-{path.name.lstrip('.')}"
        backup.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(backup) as file:
            file.write(data)
        self.backups[path] = backup

    def _put(self, path: Path, content: bytes | Path | None) -> None:
        mode = (
            stat.S_IMODE(path.stat().st_mode) if path.is_file() else self._modes.get(path, PRIVATE)
        )
        if not isinstance(content, bytes) or path.is_symlink():
            path.unlink(missing_ok=True)
        if content is None:
            with suppress(OSError):  # A skill's folder goes with its last file.
                if path.parent.parent.name == "skills":
                    path.parent.rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
            return
        with replacing(path, mode) as file:
            file.write(content)
