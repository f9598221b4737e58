"""An attached vault, as one process sees it."""

import threading
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from openbrain.base import masking
from openbrain.base.errors import VaultError
from openbrain.core.vault.git_sync import GitSync
from openbrain.markdown.layout import Layout
from openbrain.markdown.scan import Scan, scan, scan_only

if TYPE_CHECKING:
    from openbrain.markdown.watch import Watcher

# Network and container mounts send no events for what the other side writes.
RESCAN_SECONDS = 30.0


class Vault:
    def __init__(self, home: Path, namespace: str, folder: str, inode: int, keeper: str) -> None:
        self.namespace = namespace
        self.root = Path(folder)
        self.keeper = keeper
        self.found_busy_at = float("-inf")  # When a refresh last gave up on the write lock.
        self.scan_lock = threading.Lock()
        self.is_behind = True
        self._home = home
        self._first_inode = inode
        self._layout: tuple[object, Layout] | None = None
        self._watcher: Watcher | None = None
        self._scanned: tuple[float, object] | None = None  # When, and under which conditions.
        self._to_reread: set[str] = set()

    @property
    def layout(self) -> Layout:
        """The vault's layout, read again whenever its settings are edited."""
        cached = self._layout
        if cached is None or cached[0] != _stamps(cached[1].sources):
            if not self.root.is_dir():
                raise self.missing("is missing")
            layout = Layout(self.root)
            self._layout = cached = (_stamps(layout.sources), layout)
        return cached[1]

    @cached_property
    def git_sync(self) -> GitSync:
        return GitSync(
            self._home / f"git-{self.keeper}.json", self.root, lambda: self.layout.config.git
        )

    @property
    def is_due_a_scan(self) -> bool:
        return self._scanned is None or time.monotonic() - self._scanned[0] > RESCAN_SECONDS

    def salt(self, masks: bool) -> str:
        """A text that goes into every stamp, so that files are read again when the rules change."""
        return f"{masks and masking.EDITION} {self.layout.signature}"

    def scan_changes(self, masks: bool) -> tuple[Scan, set[str] | None, set[str]]:
        """What is on disk; the paths that were looked at, if not all; and those to read anyway."""
        layout, salt = self.layout, self.salt(masks)
        try:
            conditions = (self.root.stat()[1:3], layout, salt)
        except OSError:
            raise self.missing("is missing") from None
        if self._watcher and self._scanned and self._scanned[1] != conditions:
            self._watcher.close()  # It may be listening to a folder that has been replaced.
            self._watcher = None
        touched = self._watcher.changes(layout) if self._watcher else None
        to_reread, self._to_reread = self._to_reread | (touched or set()), set()
        if touched is not None and not (self.is_behind or self.is_due_a_scan):
            return scan_only(layout, salt, to_reread), to_reread, to_reread
        if self._scanned and not self._watcher:  # A command that looks once needs none.
            from openbrain.markdown.watch import watch

            self._watcher = watch(self.root)
        self._scanned = (time.monotonic(), conditions)
        return scan(layout, salt, self._watcher.enter if self._watcher else None), None, to_reread

    def mark_for_rereading(self, path: str) -> None:
        self._to_reread.add(path)

    def check_mounted(self, known: int) -> None:
        """Raise if a vault with no note left looks like a mount point without its drive."""
        is_bare = all(each.name.startswith(".") for each in self.root.iterdir())
        if is_bare and (known > 2 or self.root.stat().st_ino != self._first_inode):
            raise self.missing("is empty, though it held notes")

    def missing(self, how: str) -> VaultError:
        return VaultError(
            f"The vault {self.root} {how}, so nothing was changed. Mount or restore it; or run "
            "`brain vault move` with its new place, or `brain vault detach`."
        )

    def close(self) -> None:
        self.git_sync.close()
        with self.scan_lock:
            if self._watcher:
                self._watcher.close()


def _stamps(files: tuple[Path, ...]) -> list[object]:
    statuses = (file.stat() if file.is_file() else None for file in files)
    return [each and (each.st_ctime_ns, each.st_mtime_ns, each.st_size) for each in statuses]
