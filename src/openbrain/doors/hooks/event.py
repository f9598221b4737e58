"""What a client told a hook, and the few settings that a hook needs."""

from __future__ import annotations

import os
import zlib

from openbrain.base.home import home_folder
from openbrain.base.project import PROJECT_VARIABLES, detect_project, is_listed
from openbrain.base.spool import FOLDER, read_or_none, write_private
from openbrain.base.transcripts.transcript import CURSOR, GEMINI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NEEDED = ("hooks", "project", "namespace", "mask_secrets", "url", "token")
_FALSE_WORDS = ("0", "false", "no", "off")


class Event:
    def __init__(self, client: str, given: dict[str, Any], home: str | None) -> None:
        self.client, self.given = client, given
        self.name = self.text("hook_event_name")
        self.home = os.path.abspath(home_folder(home))
        self.is_reported = client in (CURSOR, GEMINI)  # Its transcript is not read.
        self.folder = self._workspace() or self.text("cwd") or _default_folder()
        self.session = (self.text("conversation_id") or self.text("session_id"))[:200]
        self._off: dict[str, bool] = {}
        self._settings = self._read_settings()
        project = self.setting("project")
        self.project: str | None = (
            detect_project(self.folder) if project is None else project or None
        )

    def text(self, name: str) -> str:
        value = self.given.get(name)
        return value if isinstance(value, str) else ""

    def setting(self, name: str) -> Any:
        variables = PROJECT_VARIABLES if name == "project" else [f"OPENBRAIN_{name.upper()}"]
        return next(filter(None, map(os.environ.get, variables)), self._settings.get(name))

    @property
    def masks(self) -> bool:
        return str(self.setting("mask_secrets")).lower() not in _FALSE_WORDS

    @property
    def is_off(self) -> bool:
        return self.is_off_in(self.folder)

    def is_off_in(self, folder: str) -> bool:
        if os.environ.get("OPENBRAIN_HOOKS", "").lower() in _FALSE_WORDS:
            return True
        listed = self._settings.get("hooks", {}).get("off", [])
        if listed and folder not in self._off:
            self._off[folder] = is_listed(folder, self.setting("project"), listed)
        return self._off.get(folder, False)

    def progress_file(self, purpose: str) -> str:
        """Where the hook notes how far it has come in this session."""
        path = "" if self.is_reported else self.text("transcript_path")
        own = f"{self.client} {self.session} {path}".encode(errors="replace")
        name = f"{purpose}-{zlib.crc32(own):08x}{zlib.adler32(own):08x}"
        return os.path.join(self.home, FOLDER, "marks", name)

    def _workspace(self) -> str:
        """Cursor's first folder. On Windows it is written as /c:/work."""
        root = str(next(iter(self.given.get("workspace_roots") or ()), ""))
        return root[1:] if root[2:3] == ":" else root

    def _read_settings(self) -> dict[str, Any]:
        """Read the settings that hooks need, through a cached copy in JSON.

        Importing the TOML parser takes as long as all the rest.
        """
        source, copy = (
            os.path.join(self.home, "config.toml"),
            os.path.join(self.home, FOLDER, "settings"),
        )
        try:
            status = os.stat(source)
        except FileNotFoundError:
            return {}
        stamp = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
        cached = read_or_none(copy) or {}
        if cached.get("stamp") != stamp:
            import tomllib

            from openbrain.base.encoding import decode

            try:
                with open(source, "rb") as file:
                    values = tomllib.loads(decode(file.read()))
            except ValueError:
                # Without the last good copy, nobody knows where the hooks are to be off.
                if not cached:
                    raise
            else:
                cached = {"stamp": stamp} | {
                    name: values[name] for name in _NEEDED if name in values
                }
                write_private(copy, cached)
        return cached


def _default_folder() -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
