"""Finding the phrases that name a day, and the day that each one names.

Every pattern has a bounded length, so the time is linear in that of the text.
"""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from openbrain.language import calendar_words as words
from openbrain.language.calendar_words import any_of

_SATURDAY, _SUNDAY = 5, 6
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_SHORT_ENDS = {"w": "week", "m": "month", "q": "quarter", "y": "year"}
_FURTHEST_WITHOUT_YEAR = timedelta(days=320)  # Any further, and it is a day that has just passed.
_FURTHEST_IN_FIGURES = timedelta(days=180)
_NO_DATES = frozenset({"1/2", "1/3", "2/3", "1/4", "3/4", "1/8", "3/8", "5/8", "1/1", "24/7"})


class Doubt(Enum):
    """What a phrase needs around it, to be taken for a date."""

    NONE = auto()
    SOME = auto()  # A word such as "by" before it, or the end of its clause behind it.
    MUCH = auto()  # A word such as "by" before it.


class Phrase(NamedTuple):
    start: int
    end: int
    day: date | None  # None if it is past, impossible or ambiguous.
    doubt: Doubt


_Reading = tuple[date | None, Doubt]
_Reader = Callable[[re.Match[str], date], _Reading]


def day_phrases(text: str, today: date) -> Iterator[Phrase]:
    """The phrases in a folded text with single spaces. Of two that overlap, the first is taken,
    and then the longer."""
    found = [(match, read) for pattern, read in _grammar() for match in pattern.finditer(text)]
    reached = 0
    for match, read in sorted(found, key=lambda each: (each[0].start(), -each[0].end())):
        if match.start() >= reached:
            reached = match.end()
            try:
                day, doubt = read(match, today)
            except (ValueError, OverflowError):  # The calendar has no such day.
                day, doubt = None, Doubt.NONE
            yield Phrase(*match.span(), day if day and day >= today else None, doubt)


@cache
def _grammar() -> list[tuple[re.Pattern[str], _Reader]]:
    """Each form and its reader. They are compiled late, as most commands read no date."""
    names = any_of(words.WEEKDAYS)
    weekday = rf"(?P<weekday>{names})(?:ochtend|middag|avond|abend)?"
    month = rf"(?P<month>{any_of(words.MONTHS)})"
    unit = rf"(?P<unit>{any_of(words.UNITS)})"
    count = rf"(?:a (?=couple))?(?P<count>\d{{1,3}} ?|{any_of(words.NUMBERS)} )(?:of )?"
    near = rf"(?P<near>{any_of(words.DAYS_AHEAD)})"
    articles = rf"(?:{words.ARTICLE} ){{0,2}}(?:l')?"
    lead = rf"(?:(?:{words.NEXT} |this )?{names}\.?,? {articles})?"  # The date settles which.
    day = r"(?P<day>\d\d?)(?P<th>st|nd|rd|th|er|ste|de|e|o)?"
    year = r"(?:\.?,? (?:de )?(?P<year>20\d\d))?"
    which = rf"(?:(?P<this>{words.THIS}) |(?P<next>{words.NEXT}) )?"
    behind = rf"(?: (?P<behind>{words.NEXT_BEHIND}))?"
    week = r"(?:week|wk|woche|semaine|semana|settimana)"
    next_week = rf"(?:{words.NEXT} {week}|{week} {words.NEXT_BEHIND})"
    end_of = rf"{words.END_OF} {articles}"
    forms: dict[str, _Reader] = {
        rf"{lead}(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
        r"(?:t[\d:]{5,8}z?)?": _iso,
        rf"{lead}{day}(?:\.? ?|-| of | de | di ){month}{year}": _with_month,
        rf"{lead}{month}\.? ?(?:the )?{day}{year}": _with_month,
        rf"{lead}(?P<a>\d\d?)(?P<mark>[/.]|-(?=\d\d?-\d{{4}}))(?P<b>\d\d?)"
        r"(?:(?P=mark)(?P<year>20\d\d|\d\d))?": _in_figures,
        rf"{lead}(?P<the>the |de )?(?P<day>\d\d?)(?:st|nd|rd|th|ste|(?<=\d)e)"
        rf"(?: of (?:(?:the|this)|(?P<next>next)) month)?": _day_of_month,
        rf"{lead}(?:(?P<the>le|el|il|dia)|del|al|(?:am|zum|dem|den|bis)(?= \d\d?\.)) "
        r"(?P<day>\d\d?)(?:er)?(?! de |\.? ?[%:]|\.? ?"
        + any_of(words.MONTHS)
        + r"\b)": _day_of_month,
        rf"{names} (?P<the>)(?P<day>\d\d?)(?=$|[,;!)]|\.(?!\d))": _weekday_and_number,
        rf"{which}{weekday}{behind}": _weekday,
        rf"{weekday},? (?:of |de )?{articles}(?P<next>{next_week})": _weekday,
        rf"(?P<next>{next_week}),? (?:on |am |op |by )?{weekday}": _weekday,
        rf"(?P<this>this week),? (?:on |by )?{weekday}": _weekday,
        rf"(?<=bis )(?P<weekday>{any_of(words.GERMAN_SHORT_WEEKDAYS)})(?=$|[.,!])": _weekday,
        rf"(?:{weekday}|{near}) week": _weeks_from,
        rf"{count}weeks? (?:on |from )?(?:{weekday}|{near}|now)": _weeks_from,
        near: _near,
        rf"(?:eod|cob|eob|end of (?:the )?day) (?:on )?(?:{which}{weekday}|{near})": _weeks_from,
        rf"{words.WITHIN} {count}(?P<working>working |business )?{unit}": _counted,
        rf"(?:{words.THIS} {unit})": _end_of_period,
        rf"(?P<next>{words.NEXT}) {unit}": _end_of_period,
        rf"{unit} (?P<next>{words.NEXT_BEHIND})": _end_of_period,
        rf"{end_of}{which}{unit}{behind}": _end_of_period,
        r"(?P<unit>month|quarter|year)[- ]end|"
        r"(?P<german>monat|quartal|jahr)e?sende": _end_of_period,
        r"eo(?P<short>[wmqy])": _end_of_period,
        rf"{end_of}q(?P<quarter>[1-4])": _end_of_quarter,
        rf"{which}{words.WEEKEND}{behind}": _weekend,
        rf"(?:{end_of}|(?P<mid>mid[- ]|middle of |mitte |mi-|mediados de |meados de |meta |half )|"
        rf"(?P<first>start of |beginning of |anfang |debut |begin )){month}{year}": _part_of_month,
        rf"(?P<bare>{words.DEADLINE}) {month}(?=$|[,;!)]|\.(?! ?\d))": _part_of_month,
    }
    # Not a piece of a version, a price, a path, a time or a longer word.
    opening, closing = r"(?<![\w/#$€£@])(?<!\w[.-])(?<!\d[:,])", r"(?![\w/%]|[.:,-]\d|\.[a-z]|_)"
    return [(re.compile(f"{opening}(?:{form}){closing}"), read) for form, read in forms.items()]


def _part(match: re.Match[str], *names: str) -> str:
    """The first of these groups that the form has and that matched, or nothing."""
    groups = match.groupdict()
    return next((value for name in names if (value := groups.get(name))), "")


def _iso(match: re.Match[str], today: date) -> _Reading:
    return date(int(match["year"]), int(match["month"]), int(match["day"])), Doubt.NONE


def _with_month(match: re.Match[str], today: date) -> _Reading:
    is_plain = match["month"] not in words.LOOK_ALIKES or match["th"] or match["year"]
    day = _coming(today, words.MONTHS[match["month"]], int(match["day"]), match["year"])
    return day, Doubt.NONE if is_plain else Doubt.SOME


def _in_figures(match: re.Match[str], today: date) -> _Reading:
    """With dots the day is first. Else either may be, and one has to be clearly the nearer."""
    a, b, year, is_dotted = int(match["a"]), int(match["b"]), match["year"], match["mark"] == "."
    days = set()
    for day, month in [(a, b)] if is_dotted else [(a, b), (b, a)]:
        with suppress(ValueError):
            days.add(_coming(today, month, day, year))
    waits = sorted(day - today for day in days if day and day >= today)
    if not waits or (len(waits) > 1 and waits[0] * 2 > waits[1]):
        return None, Doubt.NONE
    if year:
        return today + waits[0], Doubt.MUCH if is_dotted and len(year) < 4 else Doubt.NONE
    if waits[0] > _FURTHEST_IN_FIGURES:
        return None, Doubt.NONE
    if match.start("a") > match.start():  # It has its weekday.
        return today + waits[0], Doubt.NONE
    if is_dotted and match.string.endswith(("am ", "zum "), 0, match.start()):
        return today + waits[0], Doubt.NONE
    return today + waits[0], Doubt.MUCH if is_dotted or match[0] in _NO_DATES else Doubt.SOME


def _day_of_month(match: re.Match[str], today: date) -> _Reading:
    number = int(match["day"])
    first = 1 if _part(match, "next") or number < today.day else 0
    ends = (_end_of_month(today, ahead) for ahead in (first, first + 1))
    day = next((end.replace(day=number) for end in ends if number <= end.day), None)
    has_lead = match["the"] or match[0].startswith(("am ", "bis ", *words.WEEKDAYS))
    return day, Doubt.SOME if has_lead else Doubt.MUCH


def _weekday_and_number(match: re.Match[str], today: date) -> _Reading:
    """In "Friday 18" the number is the day if the 18th is a Friday, and else an hour."""
    weekday = words.WEEKDAYS[match[0].partition(" ")[0]]
    day = _day_of_month(match, today)[0] if 0 < int(match["day"]) <= 31 else None
    return day if day and day.weekday() == weekday else _after(today, weekday), Doubt.NONE


def _weekday(match: re.Match[str], today: date) -> _Reading:
    """The coming one; with "next", next week's. Who means the present day says "today" instead."""
    name = match["weekday"]
    weekday = (words.WEEKDAYS | words.GERMAN_SHORT_WEEKDAYS)[name]
    if _part(match, "next"):
        return today + timedelta(days=7 + weekday - today.weekday()), Doubt.NONE
    if _part(match, "this"):
        return today if weekday == today.weekday() else _after(today, weekday), Doubt.NONE
    is_doubtful = name in words.LOOK_ALIKES and match[0] == name
    return _after(today, weekday), Doubt.SOME if is_doubtful else Doubt.NONE


def _near(match: re.Match[str], today: date) -> _Reading:
    name = _part(match, "near") or "today"
    if name == "manana" and match.string.endswith((" la ", "esta "), 0, match.start()):
        return None, Doubt.NONE  # The morning.
    is_doubtful = name in ("cob", "eob")
    return today + timedelta(days=words.DAYS_AHEAD[name]), Doubt.MUCH if is_doubtful else Doubt.NONE


def _weeks_from(match: re.Match[str], today: date) -> _Reading:
    """A day, and any weeks that are added to it: "Friday week", "two weeks today"."""
    day = (_weekday if match["weekday"] else _near)(match, today)[0]
    weeks = _count(match) if "week" in match[0] else 0
    return day and day + timedelta(weeks=weeks), Doubt.NONE


def _counted(match: re.Match[str], today: date) -> _Reading:
    count, unit = _count(match), words.UNITS[match["unit"]]
    if unit in _MONTHS_IN:
        end = _end_of_month(today, count * _MONTHS_IN[unit])
        return end.replace(day=min(today.day, end.day)), Doubt.NONE
    if not match["working"]:
        doubt = Doubt.MUCH if match["unit"] == "d" and count in (2, 3) else Doubt.NONE  # "in 3D"
        return today + timedelta(days=count * _DAYS_IN[unit]), doubt
    for _ in range(count):
        today += timedelta(days=1)
        if today.weekday() >= _SATURDAY:
            today = _after(today, 0)
    return today, Doubt.NONE


def _end_of_period(match: re.Match[str], today: date) -> _Reading:
    """A week or a month stands for its last day, as it does in a task's `due`."""
    name = _part(match, "unit", "german")
    unit = words.UNITS[name] if name else _SHORT_ENDS[match["short"]]
    ahead = 1 if _part(match, "next", "behind") else 0
    if unit == "week" and name != "w":
        return today + timedelta(days=_SUNDAY - today.weekday(), weeks=ahead), Doubt.NONE
    if unit not in _MONTHS_IN or name in ("an", "mo"):
        return None, Doubt.NONE
    months = _MONTHS_IN[unit]
    # "This year" and "next quarter" mostly say which budget or report is meant.
    is_an_end = re.search(rf"{words.END_OF}\b|^eo", match[0])
    doubt = Doubt.NONE if unit == "month" or is_an_end else Doubt.MUCH
    return _end_of_month(today, -today.month % months + ahead * months), doubt


def _end_of_quarter(match: re.Match[str], today: date) -> _Reading:
    return _end_of_month(today, (3 * int(match["quarter"]) - today.month) % 12), Doubt.NONE


def _weekend(match: re.Match[str], today: date) -> _Reading:
    """What is for a weekend has until Sunday; what is due by it, until Saturday."""
    sunday = today + timedelta(days=_SUNDAY - today.weekday())
    if _part(match, "next", "behind"):
        sunday += timedelta(weeks=1)
    before = match.string[max(match.start() - 20, 0) : match.start()]
    if re.search(rf"\b{words.DEADLINE} (?:{words.ARTICLE} )?$", before):
        return max(sunday - timedelta(days=1), today), Doubt.NONE
    is_named = _part(match, "this", "next", "behind") or before.endswith(
        ("at the ", "over the ", "on the ", "for the ", "am ", "in het ", "el ", "no ", "nel ")
    )
    return sunday if is_named else None, Doubt.NONE


def _part_of_month(match: re.Match[str], today: date) -> _Reading:
    month, year = words.MONTHS[match["month"]], _part(match, "year")
    bare = _part(match, "bare")
    if bare and match["month"] in words.LOOK_ALIKES - {"may", "mai", "mars", "mayo", "mei"}:
        return None, Doubt.NONE  # "Reviewed by Jan."
    if _part(match, "first") or re.fullmatch(words.BEFORE, bare):
        return _coming(today, month, 1, year), Doubt.NONE
    if _part(match, "mid"):
        return _coming(today, month, 15, year), Doubt.NONE
    if year:
        return _end_of_month(date(int(year), month, 1), 0), Doubt.NONE
    return _end_of_month(today, (month - today.month) % 12), Doubt.NONE


def _count(match: re.Match[str]) -> int:
    written = _part(match, "count").strip() or "1"
    return words.NUMBERS.get(written) or int(written)


def _after(today: date, weekday: int) -> date:
    return today + timedelta(days=(weekday - today.weekday()) % 7 or 7)


def _end_of_month(today: date, months_ahead: int) -> date:
    year, index = divmod(today.year * 12 + today.month - 1 + months_ahead, 12)
    return date(year, index + 1, calendar.monthrange(year, index + 1)[1])


def _coming(today: date, month: int, day: int, year: str | None) -> date | None:
    if year:
        return date(2000 + int(year) % 100, month, day)
    has_passed = (month, day) < (today.month, today.day)
    found = date(today.year + 1 if has_passed else today.year, month, day)
    return found if found - today <= _FURTHEST_WITHOUT_YEAR else None
