"""Naming a day's note in the language of the others.

Obsidian keeps its language outside the vault, so the notes that are there have to tell it.
"""

from datetime import date
from unicodedata import normalize

from openbrain.markdown.file_names import clean_path
from openbrain.markdown.layout import Layout
from openbrain.markdown.locales import ENGLISH, LOCALES, Locale
from openbrain.markdown.moments import formatted, has_names, parsed
from openbrain.markdown.sync_tools import stood_for

_NOTES_ASKED = 14


def daily_path(layout: Layout, day: date) -> str:
    """The path of that day's note: the one that it has, in any language, or is to have."""
    names = _names_by_day(layout)
    name = names.get(day) or formatted(day, layout.daily_format, _locale(layout, names))
    return clean_path(layout.place("daily", f"{name}.md"))


def locale_of(layout: Layout) -> Locale:
    return _locale(layout, _names_by_day(layout))


def _locale(layout: Layout, names: dict[date, str]) -> Locale:
    """The language that fits most of the latest notes; among equals, the one that is set."""
    code = layout.obsidian.locale
    chosen = LOCALES.get(code) or LOCALES.get(code.partition("-")[0], ENGLISH)
    latest = sorted(names.items())[-_NOTES_ASKED:]

    def fitting(locale: Locale) -> int:
        spelled = ((formatted(day, layout.daily_format, locale), name) for day, name in latest)
        return sum(ours == normalize("NFC", theirs) for ours, theirs in spelled)

    return max([chosen, *LOCALES.values()], key=fitting)


def _names_by_day(layout: Layout) -> dict[date, str]:
    if not has_names(layout.daily_format):
        return {}
    folder = layout.root / layout.place("daily", "")
    names: dict[date, str] = {}
    for file in sorted(folder.glob("*/" * layout.daily_format.count("/") + "*")):
        name = stood_for(file.relative_to(folder).as_posix())
        day = parsed(name[:-3], layout.daily_format) if name.endswith(".md") else None
        # Of two for one day, the English one is not the one that Obsidian opens.
        if day and (day not in names or names[day] == formatted(day, layout.daily_format)):
            names[day] = name[:-3]
    return names
