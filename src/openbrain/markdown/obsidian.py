"""The settings that Obsidian and its plugins keep in a vault."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError
from openbrain.markdown.file_names import clean_path

DAY_FORMAT = "YYYY-MM-DD"

# What Periodic Notes calls each period since its version 1 and before, and the usual format.
_PERIODS = (
    ("day", "daily", DAY_FORMAT),
    ("week", "weekly", "gggg-[W]ww"),
    ("month", "monthly", "YYYY-MM"),
    ("quarter", "quarterly", "YYYY-[Q]Q"),
    ("year", "yearly", "YYYY"),
)
_FILES = (
    *("app", "daily-notes", "templates", "community-plugins"),
    *("plugins/periodic-notes/data", "plugins/calendar/data"),
)


class Periodic(NamedTuple):
    """Where the notes of a day, a week or a longer period go."""

    folder: str
    format: str
    template: str  # Without ".md".


class Exclusions:
    """Obsidian's "Excluded files": starts of paths, and patterns between slashes, in any case."""

    def __init__(self, written: object) -> None:
        listed = written if isinstance(written, list) else []
        self.filters = [normalize("NFC", e.strip()) for e in listed if isinstance(e, str)]
        self.filters = list(filter(None, self.filters))
        self.unreadable: list[str] = []
        self._starts: tuple[str, ...] = ()
        self._patterns: list[re.Pattern[str]] = []
        for each in self.filters:
            if len(each) > 2 and each[0] == each[-1] == "/":
                try:  # JavaScript names a group without the P.
                    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", each[1:-1])
                    self._patterns.append(re.compile(pattern, re.IGNORECASE))
                except (re.error, OverflowError):
                    self.unreadable.append(each)
            else:
                self._starts += (each.lower(),)

    def has_folder(self, folder: str) -> bool:
        """Whether all in it is excluded. A pattern may spare some, so it is tried on files only."""
        return f"{normalize('NFC', folder).lower()}/".startswith(self._starts)

    def has_file(self, path: str) -> bool:
        path = normalize("NFC", path)
        return path.lower().startswith(self._starts) or any(e.search(path) for e in self._patterns)


class Settings:
    """What cannot be read counts as not set, as Obsidian too falls back on its defaults."""

    def __init__(self, root: Path) -> None:
        folder = root / ".obsidian"
        if not folder.is_dir():  # It can have any name that starts with a dot.
            found = (each for name in _FILES[:2] for each in root.glob(f".*/{name}.json"))
            folder = min((each.parent for each in found), default=folder)
        self.sources = tuple(folder / f"{name}.json" for name in _FILES)
        self.problems: list[str] = []
        app, daily, templates, plugins, periodic, calendar = map(self._read, self.sources)
        if isinstance(plugins, list):
            periodic = periodic if "periodic-notes" in plugins else None
            calendar = calendar if "calendar" in plugins else None
        self.exclusions = Exclusions(_value(app, "userIgnoreFilters"))
        self.problems += [
            f"Obsidian's excluded files have {each}, a pattern that cannot be read here, so it "
            "excludes nothing. Put those files under `ignore` in brain.config.json."
            for each in self.exclusions.unreadable
        ]
        self.templates_folder = _path(templates, "folder")
        self.periods = {"day": _periodic(daily, DAY_FORMAT)} if self.sources[1].exists() else {}
        self.periods |= _periodic_notes(periodic)
        locales = (_value(each, "localeOverride") for each in (periodic, calendar))
        self.locale = next((str(e) for e in locales if e and e != "system-default"), "")

    def _read(self, path: Path) -> object:
        try:
            return json.loads(decode(path.read_bytes()).strip() or "{}")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, RecursionError):
            self.problems.append(
                f"{path} cannot be read as JSON, so its settings are not used. Correct it, or set "
                "them again in Obsidian."
            )
            return None


def _periodic_notes(settings: object) -> dict[str, Periodic]:
    sets, active = _value(settings, "calendarSets"), _value(settings, "activeCalendarSet")
    if isinstance(sets, list) and sets:
        settings = next((each for each in sets if _value(each, "id") == active), sets[0])
    periods = {}
    for period, former_name, usual_format in _PERIODS:
        given = _value(settings, period) or _value(settings, former_name)
        if _value(given, "enabled"):
            periods[period] = _periodic(given, usual_format)
    return periods


def _periodic(given: object, usual_format: str) -> Periodic:
    template = _path(given, "template") or _path(given, "templatePath")
    return Periodic(
        _path(given, "folder"), _path(given, "format") or usual_format, template.removesuffix(".md")
    )


def _value(settings: object, key: str) -> Any:
    return settings.get(key) if isinstance(settings, dict) else None


def _path(settings: object, key: str) -> str:
    value = _value(settings, key)
    with suppress(InvalidInputError):
        return clean_path(value.strip("/ ")) if isinstance(value, str) else ""
    return ""
