"""What goes where in a vault: brain.config.json, and Obsidian's own settings."""

import json
import re
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError, VaultError
from openbrain.vault.moments import formatted

CONFIG_FILE = "brain.config.json"
TRASH = ".trash"
FOLDERS = (
    *("inbox", "daily", "projects", "areas", "notes"),
    *("people", "reference", "archive", "templates", "agents"),
)
KINDS = {
    "daily": "daily",
    "projects": "project",
    "areas": "area",
    "people": "person",
    "reference": "reference",
    "inbox": "note",
    "notes": "note",
}

_NOT_IN_NAMES = re.compile(r'[\\/:*?"<>|#^\[\]\x00-\x1f\x7f]|%%')
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)")
_LONGEST_NAME, _LONGEST_NAME_BYTES = 120, 200


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, defer_build=True)


class GitConfig(_Section):
    auto_commit: bool = False
    auto_push: bool = False
    auto_pull: bool | None = None  # As `auto_push`, unless it is given.
    author_name: str | None = None
    author_email: str | None = None

    @property
    def pulls(self) -> bool:
        return self.auto_push if self.auto_pull is None else self.auto_pull


class PathRule(_Section):
    path: str
    notes: list[str] = []
    projects: list[str] = []


class ContextConfig(_Section):
    max_chars: int = Field(default=4000, ge=500)
    paths: list[PathRule] = []


class Config(_Section):
    name: str = "Brain"
    folders: dict[str, str] = {}
    ignore: list[str] = []
    stale_project_days: float = Field(default=21, gt=0, le=36500)
    git: GitConfig = Field(default_factory=GitConfig)
    context: ContextConfig = Field(default_factory=ContextConfig)

    @field_validator("folders")
    @classmethod
    def _stay_inside(cls, folders: dict[str, str]) -> dict[str, str]:
        return {key: clean_path(folder) for key, folder in folders.items()}


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = _config(root / CONFIG_FILE)
        settings = [root / ".obsidian", *sorted(p.parent for p in root.glob(".*/daily-notes.json"))]
        settings_folder = next((each for each in settings if each.is_dir()), settings[0])
        daily_file, templates_file = (
            settings_folder / f"{n}.json" for n in ("daily-notes", "templates")
        )
        self.sources = (root / CONFIG_FILE, daily_file, templates_file)
        daily, templates = _obsidian(daily_file), _obsidian(templates_file)
        self.daily_format = daily.get("format") or "YYYY-MM-DD"
        self.daily_template = daily.get("template", "").removesuffix(".md")
        self.folders = {key: key for key in FOLDERS}
        if daily_file.exists():
            self.folders["daily"] = daily.get("folder", "")
        self.folders["templates"] = templates.get("folder") or "templates"
        self.folders |= self.config.folders
        self._ignored = re.compile("|".join(map(_as_pattern, self.config.ignore)) or "(?!)")

    @cached_property
    def signature(self) -> str:
        """Of all that bears on how a file is read."""
        return json.dumps(self.folders)

    def skips_folder(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        return (
            name.startswith(".")
            or name == "node_modules"
            or folder == self.folders["agents"]  # In this case only: "Agents" may be a topic.
            or folder.casefold() == self.folders["templates"].casefold()
            or bool(self._ignored.fullmatch(folder))
        )

    def skips_file(self, path: str, name: str) -> bool:
        if name[-3:].lower() != ".md" or name[0] == "." or path[:-3] == self.daily_template:
            return True
        return bool(self.config.ignore and self._ignored.fullmatch(path))

    def is_note(self, path: str) -> bool:
        *folders, name = path.split("/")
        above = ("/".join(folders[: depth + 1]) for depth in range(len(folders)))
        return not (self.skips_file(path, name) or any(map(self.skips_folder, above)))

    def within(self, key: str, path: str) -> str | None:
        """The rest of the path, if it lies in that folder."""
        folder = self.folders[key]
        is_inside = folder and path[: len(folder) + 1].casefold() == f"{folder}/".casefold()
        return path[len(folder) + 1 :] if is_inside else None

    def kind_of(self, path: str) -> str:
        path = self.within("archive", path) or path
        holding = [key for key in KINDS if self.within(key, path)]
        return KINDS[max(holding, key=lambda key: len(self.folders[key]))] if holding else "note"

    def place(self, key: str, rest: str) -> str:
        """A path in one of the folders, spelled as the disk spells it: "Projects" will do."""
        folder = self.folders[key]
        if folder and "/" not in folder:
            names = sorted(each.name for each in self.root.iterdir() if each.is_dir())
            if folder not in names and key != "agents":
                folder = next((n for n in names if n.casefold() == folder.casefold()), folder)
        return f"{folder}/{rest}" if folder else rest

    def daily_path(self, day: date) -> str:
        return clean_path(self.place("daily", formatted(day, self.daily_format))) + ".md"


def file_name(title: str) -> str:
    """Without the characters that some system, or a link, cannot take."""
    name = " ".join(_NOT_IN_NAMES.sub(" ", title).split())[:_LONGEST_NAME]
    name = name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return f"{name} note" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def clean_path(path: str) -> str:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"[/\\~]|[A-Za-z]:[/\\]", path):
        raise InvalidInputError(f"{path!r} leads out of the vault. Give a path inside it.")
    return "/".join(parts)


def _config(path: Path) -> Config:
    try:
        return Config.model_validate_json(decode(path.read_bytes()).strip() or "{}")
    except FileNotFoundError:
        return Config.model_construct(
            git=GitConfig.model_construct(), context=ContextConfig.model_construct()
        )
    except OSError as error:
        raise VaultError(f"Cannot read {path}: {error.strerror}. Check its mode.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"])) or "The text"
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise VaultError(f"{name} in {path}: {cause}. Correct or remove it.") from None


def _obsidian(path: Path) -> dict[str, str]:
    """Obsidian falls back on its defaults for a file that it cannot read, and so do we."""
    try:
        values: dict[str, Any] = dict(json.loads(decode(path.read_bytes())))
        return {k: clean_path(v.strip("/ ")) for k, v in values.items() if isinstance(v, str)}
    except (OSError, ValueError, TypeError):
        return {}


def _as_pattern(glob: str) -> str:
    """As in .gitignore, a pattern with no slash inside matches at any depth."""
    glob = (
        glob.removeprefix("./").removesuffix("/**").removesuffix("/")
        if "/" in glob
        else f"**/{glob}"
    )
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/?|[*?])", glob.lstrip("/"))
    return "".join(wildcards.get(piece) or re.escape(piece) for piece in pieces)
