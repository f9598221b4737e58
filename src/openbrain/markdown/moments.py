"""Dates in the Moment.js formats that Obsidian's settings and templates use."""

import re
from datetime import date, datetime, time, timedelta

from openbrain.domain.time import MONTHS, WEEKDAYS

_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|YYYY|YY|GGGG|gggg|Q|M{1,4}|Do|D{1,4}|d{1,4}|[wWhHms]{1,2}|[AaE]"
)


def formatted(day: date, pattern: str) -> str:
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    month, weekday = MONTHS[day.month - 1].title(), WEEKDAYS[day.weekday()].title()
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
    suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    values = {
        **numbers,
        **{letter * 2: f"{number:02}" for letter, number in numbers.items()},
        "YYYY": f"{day.year:04}",
        "YY": f"{day.year % 100:02}",
        "Q": (day.month + 2) // 3,
        "GGGG": day.isocalendar().year,
        "gggg": saturday.year,
        "MMMM": month,
        "MMM": month[:3],
        "Do": f"{day.day}{suffix}",
        "DDDD": f"{day:%j}",
        "DDD": day.timetuple().tm_yday,
        "E": day.isoweekday(),
        "dddd": weekday,
        "ddd": weekday[:3],
        "dd": weekday[:2],
        "d": day.isoweekday() % 7,
        "A": "AM" if moment.hour < 12 else "PM",
        "a": "am" if moment.hour < 12 else "pm",
    }
    return _TOKEN.sub(lambda match: str(values.get(match[0], match[1] or match[0])), pattern)
