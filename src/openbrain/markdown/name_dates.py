"""The date that a file's name gives, in the spellings that people and their tools use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from unicodedata import normalize

from openbrain.markdown.moments import month_named

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WORD = r"(?P<month>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.|º)?"
_SPELLINGS = (
    r"^(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"(?<!\d){_YEAR}(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)(?!\d)",
    rf"(?<!\d){_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?)",
    # With a time or without, but not inside a longer number or an id.
    rf"(?<![^\W_]){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:T?(?:[0-2]\d[0-5]\d(?:\d\d)?)Z?)?(?![^\W_])",
    rf"(?<![\d.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}(?!\d)",
    rf"(?<![^\W_]){_DAY}[-_ ]?(?:de |of )?{_WORD},?[-_ ]?(?:de )?{_YEAR}(?!\d)",
    rf"(?<![^\W_]){_WORD}[-_ ]{_DAY},?[-_ ]{_YEAR}(?!\d)",
    rf"(?<!\d){_YEAR}[-_ ]{_WORD}[-_ ](?P<day>\d\d?)(?!\d)",
)
_EITHER_ORDER = rf"(?<!\d)(\d\d?)([-_. ])(\d\d?)\2{_YEAR}(?!\d)"
_IN_FOLDERS = rf"(?:^|/){_YEAR}/(?P<month>\d\d)/(?P<day>\d\d)$"
_WEEK = rf"(?<!\d){_YEAR}-W(?P<week>\d\d)(?!\d)"


def date_in(path: str, day_format: str) -> date | None:
    """The first date in the name. The format of daily notes says how to read 05-07-2024."""
    path = normalize("NFC", path[:-3])
    name = path.rpartition("/")[2]
    if not re.search(r"\d{4}", path):
        return None
    found = [each for pattern in _SPELLINGS for each in _dates(pattern, name)]
    found += [*_in_either_order(name, day_format), *_weeks(name)]
    found = found or list(_dates(_IN_FOLDERS, path))
    return min(found, key=lambda each: each[0])[1] if found else None


def _dates(pattern: str, name: str) -> Iterator[tuple[int, date]]:
    for match in re.finditer(pattern, name):
        month = int(match["month"]) if match["month"].isdecimal() else month_named(match["month"])
        with suppress(ValueError):
            yield match.start(), date(int(match["year"]), month or 0, int(match["day"]))


def _in_either_order(name: str, day_format: str) -> Iterator[tuple[int, date]]:
    for match in re.finditer(_EITHER_ORDER, name):
        first, second = int(match[1]), int(match[3])
        if first == second or max(first, second) > 12:
            month, day = sorted((first, second))
        elif order := re.search(r"([DM])\1?\W[DM]{1,2}\WY", day_format):
            month, day = (first, second) if order[1] == "M" else (second, first)
        else:
            continue
        with suppress(ValueError):
            yield match.start(), date(int(match["year"]), month, day)


def _weeks(name: str) -> Iterator[tuple[int, date]]:
    for match in re.finditer(_WEEK, name):
        with suppress(ValueError):
            yield match.start(), date.fromisocalendar(int(match["year"]), int(match["week"]), 1)
