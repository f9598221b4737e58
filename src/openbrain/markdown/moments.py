"""Dates in the Moment.js formats that Obsidian's settings and templates use."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from unicodedata import normalize

from openbrain.base.folding import fold
from openbrain.markdown.locales import ENGLISH, LOCALES, Locale

_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|YYYY|YY|GGGG|gggg|Q|M{1,4}|Do|D{1,4}|d{1,4}|[wWhHms]{1,2}|[AaE]"
)
# What a token says of the date, and what it matches.
_PARTS = {
    **dict.fromkeys(("YYYY", "GGGG", "gggg"), ("year", r"\d{4}")),
    **dict.fromkeys(("MMMM", "MMM"), ("month name", r"\w+\.?")),
    "YY": ("short year", r"\d\d"),
    "Q": ("quarter", "[1-4]"),
    "MM": ("month", r"\d\d"),
    "M": ("month", r"\d\d?"),
    "DD": ("day", r"\d\d"),
    "D": ("day", r"\d\d?"),
    "Do": ("day", r"\d\d?"),
    **dict.fromkeys(("WW", "W"), ("iso week", r"\d\d?")),
    **dict.fromkeys(("ww", "w"), ("week", r"\d\d?")),
    **dict.fromkeys(("dddd", "ddd", "dd"), ("day name", r"\d?[^\W\d_]+(?:-feira)?\.?")),
}


def formatted(day: date, pattern: str, locale: Locale = ENGLISH) -> str:
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    months = locale.months
    if re.search(r"D[oD]?\.? +MMMM", pattern):
        months = locale.months_after_a_day or months
    # Moment's own weeks start on Sunday, and the first is the one that holds 1 January.
    saturday = day + timedelta(days=(5 - day.weekday()) % 7)
    numbers = {
        "M": day.month,
        "D": day.day,
        "W": day.isocalendar().week,
        "w": (saturday.timetuple().tm_yday + 6) // 7,
        "H": moment.hour,
        "h": (moment.hour - 1) % 12 + 1,
        "m": moment.minute,
        "s": moment.second,
    }
    suffix = locale.other_ordinals.get(day.day, locale.ordinal)
    values = {
        **numbers,
        **{letter * 2: f"{number:02}" for letter, number in numbers.items()},
        "YYYY": f"{day.year:04}",
        "YY": f"{day.year % 100:02}",
        "Q": (day.month + 2) // 3,
        "GGGG": day.isocalendar().year,
        "gggg": saturday.year,
        "MMMM": months.split()[day.month - 1],
        "MMM": locale.short_months.split()[day.month - 1],
        "Do": f"{day.day}{suffix}",
        "DDDD": f"{day:%j}",
        "DDD": day.timetuple().tm_yday,
        "E": day.isoweekday(),
        "dddd": locale.days.split()[day.weekday()],
        "ddd": locale.short_days.split()[day.weekday()],
        "dd": locale.shortest_days.split()[day.weekday()],
        "d": day.isoweekday() % 7,
        "A": "AM" if moment.hour < 12 else "PM",
        "a": "am" if moment.hour < 12 else "pm",
    }
    return _TOKEN.sub(lambda match: str(values.get(match[0], match[1] or match[0])), pattern)


def parsed(text: str, pattern: str) -> date | None:
    """The day that a text in this format names, in any language; of a longer period, the first."""
    expression, meanings = _reader(pattern)
    if not (match := expression.fullmatch(normalize("NFC", text))):
        return None
    said = dict(zip(meanings, match.groups(), strict=True))
    numbers = {meaning: int(value) for meaning, value in said.items() if value.isdecimal()}
    year = numbers.get("year") or ("short year" in numbers and 2000 + numbers["short year"])
    month = numbers.get("month") or month_named(said.get("month name", ""))
    with suppress(ValueError, OverflowError):
        if "day" in numbers:
            return date(year, month or 0, numbers["day"])
        if "iso week" in numbers:
            return date.fromisocalendar(year, numbers["iso week"], 1)
        if "week" in numbers:  # Its Monday, which it has wherever weeks start.
            first = date(year, 1, 1)
            return first + timedelta(weeks=numbers["week"] - 1, days=1 - first.isoweekday() % 7)
        if "month name" not in said or month:
            return date(year, month or 3 * numbers.get("quarter", 1) - 2, 1)
    return None


def has_names(pattern: str) -> bool:
    """Whether a date in this format differs by language."""
    tokens = (match[0] for match in _TOKEN.finditer(pattern))
    return any(token in ("MMMM", "MMM", "dddd", "ddd", "dd", "Do") for token in tokens)


def month_named(word: str) -> int | None:
    return _months().get(fold(word).rstrip("."))


@cache
def _months() -> dict[str, int]:
    return {"sept": 9} | {
        fold(name).rstrip("."): number
        for locale in LOCALES.values()
        for names in (locale.months, locale.short_months, locale.months_after_a_day)
        for number, name in enumerate(names.split(), start=1)
    }


@cache
def _reader(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """An expression for the format, and what each of its groups means."""
    pattern = normalize("NFC", pattern)
    pieces, meanings, position = [], [], 0
    for token in _TOKEN.finditer(pattern):
        pieces.append(re.escape(pattern[position : token.start()]))
        position = token.end()
        if token[1] is not None:
            pieces.append(re.escape(token[1]))
            continue
        meaning, matching = _PARTS.get(token[0], ("other", r"\w{1,3}"))
        pieces.append(f"({matching})" + (r"\D{0,3}?" if token[0] == "Do" else ""))
        meanings.append(meaning)
    return re.compile("".join([*pieces, re.escape(pattern[position:])])), meanings
