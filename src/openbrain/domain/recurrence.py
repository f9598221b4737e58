"""Rules such as "every 2 weeks on Monday when done", as the Obsidian Tasks plugin words them."""

import re
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from openbrain.base.errors import InvalidInputError
from openbrain.domain.task import Task
from openbrain.domain.time import MONTHS, weekday_named

_UNITS = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY, "year": rrule.YEARLY}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_FILLERS = frozenset({"every", "on", "the", "and", "of", "in"})
_WHEN_DONE = re.compile(r"when done$")


def next_instance(task: Task, today: date) -> Task:
    """The next occurrence of a recurring task.

    The due, else the scheduled, else the start date follows the rule; the others keep step.
    """
    rule, from_today = _WHEN_DONE.subn("", (task.recurrence or "").strip().lower())
    reference = task.due or task.scheduled or task.start or today
    try:
        shift = _following(rule, today if from_today else reference) - reference
        dates: dict[str, Any] = {
            name: day + shift
            for name in ("due", "scheduled", "start")
            if (day := getattr(task, name))
        }
    except (ValueError, OverflowError, StopIteration):
        raise InvalidInputError(
            f"Cannot read {task.recurrence!r} as a recurrence. Try 'every week', "
            "'every 2 months on the 1st' or 'every weekday when done'."
        ) from None
    return replace(task.moved_to("open", today), created=task.created and today, **dates)


def _following(rule: str, after: date) -> date:
    words = [word for word in re.findall(r"\w+", rule) if word not in _FILLERS]
    interval, unit = 1, None
    if words[:1] == ["other"] or (words and words[0].isdigit()):
        interval = int(words.pop(0).replace("other", "2"))
    if words and words[0].removesuffix("s") in _UNITS:
        unit = words.pop(0).removesuffix("s")
    if not (rule.startswith("every") and interval and (unit or words)):
        raise ValueError(rule)
    if not words:  # The 31st becomes the 30th, where a calendar rule would skip the month.
        step: dict[str, Any] = {f"{unit}s": interval}
        return after + relativedelta(**step)
    limits = _limits(words)
    is_monthly = limits["bymonthday"] or any(day.n for day in limits["byweekday"])
    unit = unit or ("year" if limits["bymonth"] else "month" if is_monthly else "week")
    start = datetime.combine(after, time())
    given: dict[str, Any] = {name: values for name, values in limits.items() if values}
    days = rrule.rrule(_UNITS[unit], start, interval, **given)  # type: ignore[arg-type]
    return next(day for day in days if day > start).date()


def _limits(words: list[str]) -> dict[str, list[Any]]:
    months = []
    weekdays: list[rrule.weekday] = []
    places: list[int] = []  # Days of the month, unless a weekday follows.
    for previous, word in zip(["", *words], words, strict=False):
        if place := _place(word):
            places.append(place)
        elif word == "last":
            places.append(-places.pop() if _place(previous) else -1)
        elif word.removesuffix("s") == "weekday":
            weekdays += rrule.weekdays[:5]
        elif (number := weekday_named(word.removesuffix("s"))) is not None:
            if any(abs(place) > 5 for place in places):
                raise ValueError(word)
            weekdays += [rrule.weekday(number, n) for n in places] or [rrule.weekday(number)]
            places = []
        elif word != "day":
            months.append(next(n for n, name in enumerate(MONTHS, 1) if name[:3] == word[:3]))
    return {"bymonth": months, "bymonthday": places, "byweekday": weekdays}


def _place(word: str) -> int | None:
    digits = re.fullmatch(r"([12]?\d|3[01])(?:st|nd|rd|th)?", word)
    return int(digits[1]) if digits else _ORDINALS.get(word)
