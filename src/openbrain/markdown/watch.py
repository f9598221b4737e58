"""Knowing, without a scan, which notes have changed.

The kernel queues an event before the write that causes it returns, and the queue is read at the
start of a call. So no edit is missed, as one could be by a watcher on a thread of its own.
"""

import sys
from pathlib import Path

from openbrain.markdown.layout import Layout
from openbrain.markdown.sync_tools import stood_for


class Watcher:
    """Tells which notes have changed.

    Where inotify is missing or used up, it answers that anything may have changed.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[int, str] = {}
        self._queue = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._wanted = (
                flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM
            ) | (flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF)
            self._is_folder = flags.ISDIR
            try:
                self._queue = INotify()
            except OSError:
                return

    def enter(self, prefix: str) -> None:
        try:
            if self._queue:
                self._folders[self._queue.add_watch(self._root / prefix, self._wanted)] = prefix
        except (FileNotFoundError, PermissionError):  # The scan will find the same.
            return
        except OSError:
            self.close()

    def changes(self, layout: Layout) -> set[str] | None:
        """The notes that changed since the last call; None if only a scan can tell."""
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
