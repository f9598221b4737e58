"""Knowing, without a scan, which notes have changed.

A watcher is asked at the start of a call, and has by then heard of every edit that came before.
One that reported in its own time would let a search miss what was saved a moment ago.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Protocol

from openbrain.base.folding import caseless
from openbrain.markdown.layout import Layout
from openbrain.markdown.sync_tools import stood_for

_PATIENCE_SECONDS = 0.5


class Watcher(Protocol):
    def enter(self, prefix: str) -> None:
        """Be told of a folder that a scan is about to list."""

    def changes(self, layout: Layout) -> set[str] | None:
        """The notes that changed since the last call; None if only a scan can tell."""

    def close(self) -> None: ...


def watch(root: Path) -> Watcher:
    return LinuxWatcher(root) if sys.platform == "linux" else PortableWatcher(root)


class LinuxWatcher:
    """Reads inotify's queue, where an event stands before the write that causes it returns.

    Where inotify is used up, it answers that anything may have changed.
    """

    def __init__(self, root: Path) -> None:
        from inotify_simple import INotify, flags

        self._root = root
        self._folders: dict[int, str] = {}
        self._wanted = (
            flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM
        ) | (flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF)
        self._is_folder = flags.ISDIR
        try:
            self._queue = INotify()
        except OSError:
            self._queue = None

    def enter(self, prefix: str) -> None:
        try:
            if self._queue:
                self._folders[self._queue.add_watch(self._root / prefix, self._wanted)] = prefix
        except (FileNotFoundError, PermissionError):  # The scan will find the same.
            return
        except OSError:
            self.close()

    def changes(self, layout: Layout) -> set[str] | None:
        if not self._queue:
            return None
        paths, is_complete = set(), True
        for event in self._queue.read(timeout=0):
            path = self._folders.get(event.wd, "") + event.name
            if not event.name:  # A watched folder went, or the queue overflowed.
                is_complete = False
            elif event.mask & self._is_folder:
                is_complete &= layout.skips_folder(path)
            elif layout.is_note(note := stood_for(path)):
                paths.add(note)
        return paths if is_complete else None

    def close(self) -> None:
        if self._queue:
            self._queue.close()
            self._queue = None


class PortableWatcher:
    """Listens through watchfiles, for macOS and Windows.

    There an event comes a little after its write. So each call writes a marker in a folder of our
    own, and listens until it hears of that: what was written earlier has come by then.
    """

    def __init__(self, root: Path) -> None:
        import watchfiles

        self._root = root.resolve()  # Events name real paths.
        self._folders: set[str] = set()
        self._markers = tempfile.TemporaryDirectory(prefix="openbrain-", ignore_cleanup_errors=True)
        self._markers_written = 0
        self._batches = watchfiles.watch(
            self._root,
            Path(self._markers.name).resolve(),
            watch_filter=None,
            step=1,
            debounce=10,
            rust_timeout=1,
            yield_on_timeout=True,
            force_polling=False,
            ignore_permission_denied=True,
        )
        self._next_batch()  # It starts to listen when it is first asked.

    def enter(self, prefix: str) -> None:
        self._folders.add(prefix)

    def changes(self, layout: Layout) -> set[str] | None:
        events = self._events_so_far()
        if events is None:
            return None
        paths = set()
        for how, file in events:
            if not file.is_relative_to(self._root):
                continue
            path = "/".join(file.relative_to(self._root).parts)
            if path[: path.rfind("/") + 1] not in self._folders:
                continue  # The folder is ignored, or is new and has an event of its own.
            if not path or f"{path}/" in self._folders:
                if how != "modified":  # Windows says that of a folder whenever a file in it is.
                    return None
            elif os.path.isdir(file):  # noqa: PTH112 - Path.is_dir raises if it may not look.
                if not layout.skips_folder(path):
                    return None
            elif layout.is_note(note := stood_for(path)):
                paths.add(note)
        # After a change of case alone, the old name still opens the file. Only a listing tells.
        return paths if len(set(map(caseless, paths))) == len(paths) else None

    def close(self) -> None:
        self._batches.close()
        self._markers.cleanup()

    def _events_so_far(self) -> set[tuple[str, Path]] | None:
        self._markers_written += 1
        marker = Path(self._markers.name, f"marker-{self._markers_written}")
        try:
            marker.touch()
        except OSError:  # Such as after a clean-up of temporary files.
            self.close()
            return None
        events: set[tuple[str, Path]] = set()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            while time.monotonic() < deadline and (batch := self._next_batch()) is not None:
                events |= batch
                if any(file.name == marker.name for _, file in batch):
                    return events
            return None
        finally:
            marker.unlink(missing_ok=True)

    def _next_batch(self) -> set[tuple[str, Path]] | None:
        try:
            return {(how.name, Path(file)) for how, file in next(self._batches)}
        except (StopIteration, OSError, RuntimeError):  # It has failed, and stays so.
            return None
