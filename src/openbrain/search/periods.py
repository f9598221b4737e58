"""The period that a query names, as in "the outage in March 2024" or "what broke last week"."""

import re
from dataclasses import dataclass
from datetime import datetime

from openbrain.base.errors import InvalidInputError
from openbrain.domain.time import Period, parse_period

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_ORDINAL = r"(?:st|nd|rd|th)?"
_ISO = re.compile(r"\b(?:19|20)\d\d-\d\d(?:-\d\d)?\b")
_CALENDAR = re.compile(
    rf"\b(?P<lead>(?:in|of|during|from|early|late|mid|last)[ -])?"
    rf"(?:(?P<day>\d\d?){_ORDINAL},? (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?:,? (?P<late_day>\d\d?){_ORDINAL}\b)?(?:,? ?(?:of )?(?P<year>(?:19|20)\d\d)\b)?"
)
_RELATIVE = re.compile(
    rf"\b(?:yesterday|today|(?:last|this) (?:week|month|year|{WEEKDAY})"
    r"|(?:\d\d?|a|two|three) (?:day|week|month)s? ago)\b"
)
_YEAR = re.compile(r"\b(?:in|of|during) ((?:19|20)\d\d)\b")
_DAY_FIRST_OR_MONTH_FIRST = re.compile(r"\b(\d\d?)([./])(\d\d?)\2((?:19|20)\d\d)\b")
_OPEN_ENDED = re.compile(rf"\bsince (?:\d|last\b|(?:{_MONTH})\b)")  # It favours no day.
_YEARS_BACK = 10


@dataclass(frozen=True)
class NamedPeriod:
    """The periods that a query may mean, the likeliest first.

    "In June" or "03/04/2024" can mean several.
    """

    readings: tuple[Period, ...]


def named_period(query: str, now: datetime, *, any_month: bool = False) -> NamedPeriod | None:
    """With `any_month`, a month's name needs no day, year or preposition beside it."""
    readings = []
    for spelling in _spellings(query.lower(), now, any_month):
        try:
            readings.append(parse_period(spelling, now))
        except InvalidInputError:  # Such as 31 June: a query is never refused for a date.
            continue
    begun = [period for period in readings if period.start <= now]
    return NamedPeriod(tuple(begun or readings)) if readings else None


def _spellings(query: str, now: datetime, any_month: bool) -> list[str]:
    if _OPEN_ENDED.search(query):
        return []
    if match := _ISO.search(query):
        return [match[0]]
    if match := _DAY_FIRST_OR_MONTH_FIRST.search(query):
        first, second = int(match[1]), int(match[3])
        return [f"{match[4]}-{second:02}-{first:02}", f"{match[4]}-{first:02}-{second:02}"]
    for match in _CALENDAR.finditer(query):
        day = match["day"] or match["late_day"]
        is_plain = any_month and match["month"] in MONTHS and match["month"] != "may"
        if day or match["year"] or match["lead"] or is_plain:  # Alone, it may be a verb or a name.
            month = next(n for n, name in enumerate(MONTHS, 1) if name[:3] == match["month"][:3])
            years = (
                [match["year"]] if match["year"] else range(now.year, now.year - _YEARS_BACK, -1)
            )
            return [f"{year}-{month:02}" + (f"-{int(day):02}" if day else "") for year in years]
    if match := _RELATIVE.search(query):
        return [match[0]]
    return _YEAR.findall(query)[:1]
