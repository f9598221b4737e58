"""What goes where in a vault: brain.config.json, and Obsidian's own settings."""

import json
import re
from datetime import date
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from openbrain.base.encoding import decode
from openbrain.base.errors import VaultError
from openbrain.base.folding import caseless
from openbrain.markdown import obsidian
from openbrain.markdown.file_names import as_on_disk, clean_path
from openbrain.markdown.sync_tools import is_backup_folder, is_conflict_copy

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
_WRITTEN_TO = ("inbox", "daily", "projects", "archive")
_RULES = 2  # Raise it when the same file is to be read differently; every vault is then read again.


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
        self.obsidian = obsidian.Settings(root)
        self.sources = (root / CONFIG_FILE, *self.obsidian.sources)
        periods = self.obsidian.periods
        daily = periods.get("day", obsidian.Periodic("daily", obsidian.DAY_FORMAT, ""))
        self.daily_format, self.daily_template = daily.format, daily.template
        self._templates = {f"{each.template}.md" for each in periods.values()}
        self._exclusions, self._has_ignore = self.obsidian.exclusions, bool(self.config.ignore)
        self.folders = {key: key for key in FOLDERS}
        self.folders["daily"] = daily.folder
        self.folders["templates"] = self.obsidian.templates_folder or "templates"
        self.folders |= self.config.folders
        self._ignored = re.compile("|".join(map(_as_pattern, self.config.ignore)) or "(?!)")
        # A note that is written here has to be read back, whatever Obsidian excludes.
        own = (f"{folder}/" for key in _WRITTEN_TO if (folder := self.folders[key]))
        spared = [as_on_disk(root, f"{e}x")[:-1] for e in own if self._exclusions.has_file(e)]
        self._spared = tuple(map(caseless, spared))
        self.problems = self.obsidian.problems + [
            f"{each} is indexed all the same, though Obsidian excludes it, as notes are written "
            "there. To keep it out, name another folder for them in brain.config.json."
            for each in spared
        ]

    @cached_property
    def signature(self) -> str:
        """A text that changes with any setting that bears on how a file is read."""
        dating = {period: each[:2] for period, each in self.obsidian.periods.items()}
        return json.dumps([_RULES, self.folders, dating])

    def skips_folder(self, folder: str) -> bool:
        if self.is_foreign_folder(folder):
            return True
        if not self._exclusions.has_folder(folder):
            return False
        own = caseless(f"{folder}/")
        return not (own.startswith(self._spared) or any(e.startswith(own) for e in self._spared))

    def _is_excluded_in_obsidian(self, path: str) -> bool:
        return self._exclusions.has_file(path) and not caseless(path).startswith(self._spared)

    def is_foreign_folder(self, folder: str) -> bool:
        """Whether it is left alone altogether, which one that Obsidian only excludes is not."""
        name = folder.rpartition("/")[2]
        return (
            name.startswith(".")
            or name == "node_modules"
            or folder == self.folders["agents"]  # In this case only: "Agents" may be a topic.
            or caseless(folder) == caseless(self.folders["templates"])
            or bool(self._ignored.fullmatch(normalize("NFC", folder)))
            or is_backup_folder(folder)
            or is_conflict_copy(name)
        )

    def is_foreign_file(self, path: str, name: str) -> bool:
        if name[:1] == "." or is_conflict_copy(name):
            return True
        return bool(self._has_ignore and self._ignored.fullmatch(normalize("NFC", path)))

    def skips_file(self, path: str, name: str) -> bool:
        """Whether it is no note, whatever its folders are. A scan asks this of every file."""
        if (
            name[-3:].lower() != ".md"
            or path in self._templates
            or self.is_foreign_file(path, name)
        ):
            return True
        return bool(self._exclusions.filters) and self._is_excluded_in_obsidian(path)

    def is_excluded(self, path: str) -> bool:
        """Whether a file of any kind is hidden, ignored, excluded, or by its name a stale copy."""
        *folders, name = path.split("/")
        if self.is_foreign_file(path, name) or self._is_excluded_in_obsidian(path):
            return True
        return any(self.skips_folder("/".join(folders[: n + 1])) for n in range(len(folders)))

    def is_note(self, path: str) -> bool:
        return not (self.skips_file(path, path.rpartition("/")[2]) or self.is_excluded(path))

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

    def day_of(self, path: str) -> date | None:
        """The date in a note's name. The formats of daily and periodic notes are tried first."""
        from openbrain.markdown.moments import parsed
        from openbrain.markdown.name_dates import date_in

        path = self.within("archive", path) or path
        for period, (folder, pattern, _) in self.obsidian.periods.items():
            home = self.folders["daily"] if period == "day" else folder
            if not home or caseless(path).startswith(f"{caseless(home)}/"):
                name = "/".join(path[:-3].split("/")[-1 - pattern.count("/") :])
                if day := parsed(name, pattern):
                    return day
        return date_in(path, self.daily_format)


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
