"""Writes that wait on disk for a store or a server: a file each, holding all that it needs.

A file is removed only after its write has been acknowledged, and every write carries a key, so a
replay stores it exactly once. There is no limit but the disk.
"""

from __future__ import annotations

import json
import os
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

FOLDER = "spool"
SLACK = "slack"  # The door that has a spool of its own.
CAPTURES = "captures"  # The spool of those that found the store busy.
_REFUSED = ".refused"
_DRAFT = ".tmp"


class Spool:
    def __init__(
        self, home: str, server: str | None = None, token: str | None = None, *, door: str = "local"
    ) -> None:
        """Choose the folder.

        Each server and token has its own, so that nothing ends up in another's namespace.
        """
        self._server = f"server-{_checksum(server.rstrip('/'))}-" if server else None
        name = f"{self._server}{_checksum(token or '')}" if server else door
        self.folder = os.path.join(home, FOLDER, name)

    def put(self, entry: dict[str, Any]) -> None:
        """Add an entry after all that wait, even if the clock has been set back."""
        stamps = (name.partition("-")[0] for name in reversed(_names_in(self.folder)))
        latest = next((int(stamp) for stamp in stamps if stamp.isdecimal()), 0)
        name = f"{max(time.time_ns(), latest + 1):020}-{os.urandom(4).hex()}.json"
        write_private(os.path.join(self.folder, name), entry, durable=True)

    def waiting(self) -> list[str]:
        """The files that wait, oldest first."""
        return _listed(self.folder, ".json")

    def refused(self) -> list[str]:
        return _listed(self.folder, _REFUSED)

    def read(self, file: str) -> Any:
        """A file's entry, or None if another process has taken it or it is damaged.

        A damaged one is set aside.
        """
        try:
            with open(file, "rb") as opened:
                if isinstance(entry := json.load(opened), dict):
                    return entry
        except FileNotFoundError:
            return None
        except ValueError:
            pass
        self.refuse(file)
        return None

    def finish(self, file: str) -> None:
        try:
            os.unlink(file)
        except FileNotFoundError:
            pass

    def refuse(self, file: str) -> None:
        """Set a file aside: it is kept, but out of the way of the others."""
        try:
            os.replace(file, file + _REFUSED)
        except FileNotFoundError:
            pass

    def retry_refused(self) -> None:
        for file in self.refused():
            os.replace(file, file.removesuffix(_REFUSED))

    def of_other_tokens(self) -> list[str]:
        """What waits for the same server under another credential."""
        folders = _listed(os.path.dirname(self.folder), "") if self._server else []
        same = [e for e in folders if os.path.basename(e).startswith(self._server or "")]
        return [file for each in same if each != self.folder for file in _listed(each, ".json")]

    def adopt(self) -> None:
        _make_private(self.folder)
        for file in self.of_other_tokens():
            os.replace(file, os.path.join(self.folder, os.path.basename(file)))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode(errors='replace')):08x}"


def _listed(folder: str, suffix: str) -> list[str]:
    return [f"{folder}{os.sep}{name}" for name in _names_in(folder) if name.endswith(suffix)]


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def erase(home: str, texts: Collection[str]) -> None:
    """Take these texts out of whatever still waits, for any destination."""
    for folder, _, names in os.walk(os.path.join(home, FOLDER)):
        for file in (os.path.join(folder, name) for name in names):
            entry = read_or_none(file)
            if file.endswith(_DRAFT) or not isinstance(entry, dict):
                _erase_remnant(file, texts)
                continue
            arguments = entry.get("arguments", {})
            turns = arguments.get("turns", [])
            if arguments.get("text") in texts:
                os.unlink(file)
            elif (staying := [each for each in turns if each.get("text") not in texts]) != turns:
                thinned = entry | {"arguments": arguments | {"turns": staying}}
                write_private(file, thinned, durable=True)


def _erase_remnant(file: str, texts: Collection[str]) -> None:
    """Delete a damaged file, or the draft of a killed writer, if it holds one of the texts."""
    try:
        with open(file, "rb") as opened:
            held = opened.read()
        if any(json.dumps(text).encode() in held for text in texts):
            os.unlink(file)
    except FileNotFoundError:
        pass


def read_or_none(file: str) -> Any:
    try:
        with open(file, "rb") as opened:
            return json.load(opened)
    except (OSError, ValueError):
        return None


def write_private(file: str, value: Any, *, durable: bool = False) -> None:
    """Write a value as JSON, all at once, in a file that only its owner can read."""
    folder = os.path.dirname(file)
    _make_private(folder)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}{_DRAFT}")
    try:
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
            opened.write(json.dumps(value).encode())
            if durable:
                opened.flush()
                os.fsync(opened.fileno())
        os.replace(draft, file)
        if durable:
            sync_folder(folder)
    except OSError:
        if os.path.exists(draft):
            os.unlink(draft)
        raise


def sync_folder(folder: str) -> None:
    """Flush a folder to disk, as only then does a rename in it outlast a power cut."""
    try:
        handle = os.open(folder, os.O_RDONLY)
    except OSError:  # Windows opens no folders.
        return
    try:
        os.fsync(handle)
    except OSError:  # Nor does every mount sync one.
        pass
    finally:
        os.close(handle)


def _make_private(folder: str) -> None:
    """Make a folder and its parents, each private.

    `makedirs` would give its mode to the last folder only.
    """
    if folder and not os.path.isdir(folder):
        _make_private(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)
