"""What goes where in a vault: brain.config.json, and Obsidian's own settings."""

import json
import re
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError, VaultError
from openbrain.base.folding import caseless
from openbrain.markdown.file_names import as_on_disk
from openbrain.markdown.moments import formatted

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
        """A text that changes with any setting that bears on how a file is read."""
        return json.dumps(self.folders)

    def skips_folder(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        return (
            name.startswith(".")
            or name == "node_modules"
            or folder == self.folders["agents"]  # In this case only: "Agents" may be a topic.
            or caseless(folder) == caseless(self.folders["templates"])
            or bool(self._ignored.fullmatch(normalize("NFC", folder)))
        )

    def skips_file(self, path: str, name: str) -> bool:
        if name[-3:].lower() != ".md" or name[0] == "." or path[:-3] == self.daily_template:
            return True
        return bool(self.config.ignore and self._ignored.fullmatch(normalize("NFC", path)))

    def is_note(self, path: str) -> bool:
        *folders, name = path.split("/")
        above = ("/".join(folders[: depth + 1]) for depth in range(len(folders)))
        return not (self.skips_file(path, name) or any(map(self.skips_folder, above)))

    def within(self, key: str, path: str) -> str | None:
        """The rest of the path, if it lies in that folder."""
        folder = self.folders[key]
        *above, rest = path.split("/", folder.count("/") + 1)
        return rest if folder and caseless("/".join(above)) == caseless(folder) else None

    def kind_of(self, path: str) -> str:
        path = self.within("archive", path) or path
        holding = [key for key in KINDS if self.within(key, path)]
        return KINDS[max(holding, key=lambda key: len(self.folders[key]))] if holding else "note"

    def place(self, key: str, rest: str) -> str:
        """A path in one of the folders, spelled as the disk spells it: "Projects" will do."""
        folder = self.folders[key]
        path = f"{folder}/{rest}" if folder else rest
        return path if key == "agents" else as_on_disk(self.root, path)

    def daily_path(self, day: date) -> str:
        return clean_path(self.place("daily", f"{formatted(day, self.daily_format)}.md"))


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
    """Read one of Obsidian's settings files.

    One that cannot be read counts as empty, as Obsidian too falls back on its defaults.
    """
    try:
        values: dict[str, Any] = dict(json.loads(decode(path.read_bytes())))
        return {k: clean_path(v.strip("/ ")) for k, v in values.items() if isinstance(v, str)}
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def _as_pattern(glob: str) -> str:
    """A glob as a regular expression.

    As in .gitignore, one with no slash inside matches at any depth.
    """
    glob = normalize("NFC", glob).replace("\\", "/")
    glob = (
        glob.removeprefix("./").removesuffix("/**").removesuffix("/")
        if "/" in glob
        else f"**/{glob}"
    )
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/?|[*?])", glob.lstrip("/"))
    return "".join(wildcards.get(piece) or re.escape(piece) for piece in pieces)
