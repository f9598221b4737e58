"""Reading dates, from ISO 8601 to "last friday". A time without a zone is local."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache
from typing import Any, Literal, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten

Clock = Callable[[], datetime]
DateOrder = Literal["dmy", "mdy"]

_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
_QUARTER = re.compile(r"[qQ]([1-4]) (\d{4})")
_YEAR_FIRST = re.compile(r"\d{4}[./-](\d\d?)[./-]")
_UNIX_TIME = re.compile(r"\d{9,13}(?:\.\d+)?")
_DAY_NUMBER = re.compile(r"[2-5]\d{4}(?:[.,]\d+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(?:\d{4}|\d\d)\b")
_BEFORE_A_WEEKDAY = re.compile(r"^(last|on|this) (?=(?:mon|tue|wed|thu|fri|sat|sun)(?!th))")
_A_CLOCK_READING = re.compile(r"now|hour|minute|second|noon|midnight|\d ?[ap]m|\d:\d")
_SAYS_WHICH_YEAR = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d|ago|last|yesterday")
# As in "(GMT+9)" and JavaScript's "GMT+0900 (Japan Standard Time)".
_NAMED_OFFSET = re.compile(
    r"\(?(?<![A-Za-z/])(?:(?i:GMT|UTC?)|(?!OCT|SEPT|SAT)[A-Z]{2,3}T) ?(?P<sign>[+−–-]) ?"
    r"(?P<hours>\d\d?)(?:[:.]?(?P<minutes>[0-5]\d))?(?![\d:.])\)?(?: \([^()]{1,60}\))?"
)
_NUMBER = re.compile(r"\d+")
_LANGUAGES = (
    *("es", "pt", "fr", "de", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs"),
    *("ru", "uk", "tr", "id", "vi", "ja", "zh", "ko"),
)
_LONGEST_DATE = 120
RANGE_SIGN = "→"  # Between the two ends of a date in Notion.
_CALENDAR = (datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC))

# Not from `calendar`, whose names follow the locale.
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)


class Period(NamedTuple):
    """A span of time that includes both its ends: "until friday" includes Friday evening."""

    start: datetime
    end: datetime


def system_clock() -> datetime:
    return datetime.now(UTC)


def parse_period(value: str | datetime, now: datetime) -> Period:
    """What a person means by a date: an instant, or a whole day, week, month or year."""
    if isinstance(value, datetime):
        return _period(value, "instant")
    text = value.strip()
    try:
        if match := _YEAR_OR_MONTH.fullmatch(text):
            start = datetime.fromisoformat(f"{match[1]}-{match[2] or '01'}-01")
            return _period(start, "month" if match[2] else "year")
        if match := _QUARTER.fullmatch(text):
            first = datetime.fromisoformat(f"{match[2]}-{3 * int(match[1]) - 2:02}-01")
            last = first.replace(month=first.month + 2)
            return Period(_period(first, "month").start, _period(last, "month").end)
        if moment := _written_moment(text, None):
            return _written_period(text, moment)
        if period := _spoken_period(text.lower(), now):
            return period
    except (ValueError, OverflowError, OSError) as error:
        if isinstance(error, InvalidInputError):
            raise
    raise InvalidInputError(
        f"Cannot read {shorten(text, 40)!r} as a date. "
        "Try 2024-03-01, 2024-03, 'yesterday', 'last friday' or '3 weeks ago'."
    )


def parse_day_ahead(value: str | datetime, now: datetime) -> date:
    """A deadline: "friday" and "3 March" are the next ones, and a week or month is its end."""
    text = str(value).strip().lower().removeprefix("by ").removeprefix("on ")
    today = now.astimezone().date()
    if (weekday := weekday_named(text.removeprefix("this "))) is not None:
        return today + timedelta(days=(weekday - today.weekday()) % 7)
    text = re.sub(r"^end of (?:the )?(?=week|month|year)", "this ", text).removeprefix("end of ")
    day = parse_period(text, now).end.astimezone().date()
    if day < today and not _SAYS_WHICH_YEAR.search(text):
        ahead = _spoken_period(text, now, ahead=True)
        return ahead.end.astimezone().date() if ahead else day
    return day


def in_calendar(moment: datetime) -> datetime:
    """The moment in UTC, moved inside the years that Python can hold.

    Databases write "never" as 9999-12-31, which in some zone is past the last day.
    """
    first, last = (each.replace(tzinfo=moment.tzinfo) for each in _CALENDAR)
    return min(max(moment, first), last).astimezone(UTC)


def weekday_named(word: str) -> int | None:
    fits = (len(word) >= 3 and name.startswith(word.lower()) for name in WEEKDAYS)
    return next((number for number, is_it in enumerate(fits) if is_it), None)


def parse_recorded(value: object, order: DateOrder | None = None) -> Period:
    """A date from a file. "Yesterday" is refused, as nobody knows when that was written."""
    text = str(value).strip()
    try:
        if RANGE_SIGN in text:
            return _recorded_range(text, order)
        if not _DAY_NUMBER.fullmatch(text) and (moment := _written_moment(text, order)):
            return _written_period(text, moment)
    except (ValueError, OverflowError, OSError) as error:
        if isinstance(error, InvalidInputError):
            raise
    if _DAY_NUMBER.fullmatch(text):
        raise InvalidInputError(
            f"{text!r} looks like a spreadsheet's number for a date. Format the column as "
            "YYYY-MM-DD, and save the file again."
        )
    raise InvalidInputError(
        f"Cannot read {shorten(text, 40)!r} as a date. Write it as 2024-03-01 or 2024-03-01T09:30Z."
    )


def _recorded_range(text: str, order: DateOrder | None) -> Period:
    """Its zone is written once, on either side, and an end on the same day may be only a time."""
    if len(text) > _LONGEST_DATE:
        raise ValueError(text)
    offset = _NAMED_OFFSET.search(text)
    zone = offset[0] if offset else ""
    first, last = (each.strip() for each in _NAMED_OFFSET.sub("", text).split(RANGE_SIGN))
    start = parse_recorded(f"{first} {zone}", order)
    if not _SAYS_WHICH_YEAR.search(last):
        return start
    return Period(start.start, parse_recorded(f"{last} {zone}", order).end)


def _written_period(text: str, moment: datetime) -> Period:
    has_time = _A_CLOCK_READING.search(text.lower()) or _UNIX_TIME.fullmatch(text)
    return _period(moment, "instant" if has_time or moment.hour else "day")


def _written_moment(text: str, order: DateOrder | None) -> datetime | None:
    """A complete date in any common spelling, or None."""
    if len(text) > _LONGEST_DATE:
        raise ValueError(text)
    if offset := _NAMED_OFFSET.search(text):
        # dateutil reads GMT+9 as POSIX does, nine hours behind.
        moment = _written_moment(text.replace(offset[0], " ").strip(" ,"), order)
        ahead = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return moment and moment.replace(
            tzinfo=timezone(ahead if offset["sign"] == "+" else -ahead)
        )
    if _UNIX_TIME.fullmatch(text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if (year_first := _YEAR_FIRST.match(text)) and int(year_first[1]) > 12:
        raise ValueError(text)  # The parsers would swap the day and the month.
    from dateutil import parser

    day_first = _is_day_first(text, order)
    try:
        # Two readings with different defaults agree only if the text gave year, month and day.
        first, second = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
            for default in map(datetime.fromisoformat, ("2000-01-01", "2004-03-03"))
        )
    except parser.ParserError:
        return _in_another_language(text)
    return first if first == second else None


def _in_another_language(text: str) -> datetime | None:
    """Such as "5 de marzo de 2024 15:04". The parser is slow to load, so it is asked only about
    what has a year, a day and a word."""
    numbers = _NUMBER.findall(text)
    years = [int(each) for each in numbers if len(each) == 4]
    if len(numbers) < 2 or not years or not any(map(str.isalpha, text)) or _YEAR_LAST.search(text):
        return None
    moment: datetime | None = _reader_of_languages().get_date_data(text).date_obj
    # It mends a day that no calendar has by taking the numbers in another order.
    return moment if moment and moment.year in years and moment.day in map(int, numbers) else None


@cache
def _reader_of_languages() -> Any:
    from dateparser.date import DateDataParser

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "TIMEZONE": "UTC"}
    return DateDataParser(languages=list(_LANGUAGES), settings=settings)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise InvalidInputError(
            f"The time zone {name!r} means different things in different places. "
            "Write an offset, as in 2024-03-01T09:30-05:00."
        )
    return offset


def _is_day_first(text: str, order: DateOrder | None) -> bool:
    match = _YEAR_LAST.search(text)
    if not match or (match.start() and text[match.start() - 1].isdigit()):
        return False
    if order:
        return order == "dmy"
    first, separator, second = int(match[1]), match[2], int(match[3])
    if separator != "." and first != second and max(first, second) <= 12:
        raise InvalidInputError(
            f"{match[0]!r} could start with the day or with the month. Write it as YYYY-MM-DD, "
            "or import with --date-order dmy or --date-order mdy."
        )
    return second <= 12


def _spoken_period(text: str, now: datetime, ahead: bool = False) -> Period | None:
    from dateparser.date import DateDataParser

    local_now = now.astimezone().replace(tzinfo=None)
    ahead = ahead or text.startswith("next ")
    phrase = _BEFORE_A_WEEKDAY.sub("", re.sub("^next ", "on ", text))
    if ahead and phrase.startswith("on "):
        phrase = text
    if text.startswith("this ") and phrase != text:  # The one in this week, past or to come.
        local_now, ahead = local_now - timedelta(days=local_now.weekday() + 1), True
    reader = DateDataParser(
        languages=["en"],
        settings={
            "RELATIVE_BASE": local_now,
            "TIMEZONE": "UTC",  # Wall-clock time goes in and out; it cannot read every local zone.
            "PREFER_DATES_FROM": "future" if ahead else "past",
        },
    )
    found = reader.get_date_data(phrase)
    if found.date_obj is None or text.isdigit():
        return None
    if _A_CLOCK_READING.search(text):
        return _period(found.date_obj, "instant")
    counted = text.endswith(" ago") or text.startswith("in ")
    return _period(found.date_obj, "day" if counted else found.period or "day")


def _period(moment: datetime, unit: str) -> Period:
    start = end = moment
    if unit != "instant":
        start = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        days = 1
        if unit == "week":
            start, days = start - timedelta(days=start.weekday()), 7
        elif unit == "month":
            start, days = start.replace(day=1), calendar.monthrange(start.year, start.month)[1]
        elif unit == "year":
            start, days = start.replace(month=1, day=1), 366 if calendar.isleap(start.year) else 365
        end = start + timedelta(days=days, microseconds=-1)
    return Period(in_calendar(start), in_calendar(end))
