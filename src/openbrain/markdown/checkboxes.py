"""Checkbox lines, in both formats of the Obsidian Tasks plugin: emoji, and Dataview's fields."""

import re
from contextlib import suppress
from dataclasses import fields
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from openbrain.domain.task import DATES, PRIORITIES, Task, TaskStatus
from openbrain.markdown.syntax import LIST_MARKER, structure

_BOX = re.compile(rf"(?P<margin>{LIST_MARKER}[ \t]+)\[(?P<symbol>[^\0\]])\](?=\s)")
_STATUSES: dict[str, TaskStatus] = {"x": "done", "X": "done", "-": "cancelled", "/": "in_progress"}
_SYMBOLS = {"done": "x", "cancelled": "-", "in_progress": "/"}
_PRIORITY_SIGNS = {"highest": "🔺", "high": "⏫", "medium": "🔼", "low": "🔽", "lowest": "⏬"}
_DAY, _ID = r"\d{4}-\d\d-\d\d", r"[\w-]+"

# In the order in which the plugin writes them: its signs, its Dataview key, and its values.
# The first four are ours. They go before the others, as the plugin reads a line from its end.
_FIELDS = {
    "status": ("", "status", "blocked"),
    "assignee": ("", "assignee", r"(?:\[\[[^\]]{1,200}+\]\]|[^\[\]() ]| ++(?![\])])){1,200}+"),
    "repo": ("", "repo", r"(?:[^\[\] ]| ++(?![\])])){1,200}?"),
    "related": ("", "related", r"[0-9a-f-]{36}(?:, [0-9a-f-]{36})*"),
    "id": ("🆔", "id", _ID),
    "depends_on": ("⛔", "dependsOn", rf"{_ID}(?: *, *{_ID})*"),
    "priority": ("", "priority", "|".join(PRIORITIES)),
    "recurrence": ("🔁", "repeat", r"[a-zA-Z0-9, !]{0,200}[a-zA-Z0-9]"),
    "on_completion": ("🏁", "onCompletion", "[a-zA-Z]+"),
    "created": ("➕", "created", _DAY),
    "start": ("🛫", "start", _DAY),
    "scheduled": ("⏳⌛", "scheduled", _DAY),
    "due": ("📅📆🗓", "due", _DAY),
    "cancelled": ("❌", "cancelled", _DAY),
    "done": ("✅", "completion", _DAY),
}
_OURS = list(_FIELDS)[:4]
_ORDER = [*_FIELDS, "block"]
_PATTERNS = [
    *(
        (name, True, re.compile(rf"[\[(] *+{key}:: *+(?P<value>{value}) *+[\])],?"))
        for name, (_, key, value) in _FIELDS.items()
    ),
    *(
        (name, False, re.compile(rf"[{signs}]\ufe0f?\s*+(?P<value>{value})"))
        for name, (signs, _, value) in _FIELDS.items()
        if signs
    ),
    ("priority", False, re.compile(f"(?P<value>[{''.join(_PRIORITY_SIGNS.values())}])\ufe0f?")),
    ("block", False, re.compile(r"(?<=\s)\^(?P<value>[A-Za-z0-9-]+)(?=\s*$)")),
]


class Checkbox(NamedTuple):
    number: int  # Of its line in the body.
    line: str
    task: Task


class _Field(NamedTuple):
    name: str
    is_dataview: bool
    match: re.Match[str]


def checkboxes_in(body: str) -> list[Checkbox]:
    if not re.search(r"\[.\]\s", body):
        return []
    pairs = enumerate(zip(body.split("\n"), structure(body).prose.split("\n"), strict=True))
    found = (Checkbox(n, line, read(line)) for n, (line, prose) in pairs if _BOX.match(prose))
    return [each for each in found if each.task.text]


def is_checkbox(line: str) -> bool:
    return bool(_BOX.match(line))


def identity(line: str) -> str:
    """The key by which a line is matched with its other versions.

    A task is the same task when it is ticked or given a date. Not so a recurring one.
    """
    if not is_checkbox(line):
        return line
    task = read(line)
    return f"\0{task.text}{task.recurrence and (task.due, task.scheduled, task.start)}"


@lru_cache(maxsize=4096)
def read(line: str) -> Task:
    box, found = _box(line), _fields_in(line)
    raw = {each.name: each.match["value"] for each in found}
    values: dict[str, Any] = {name: raw.get(name) for name in ("recurrence", "repo")}
    for name in raw.keys() & DATES:
        with suppress(ValueError):  # A day that no calendar has.
            values[name] = date.fromisoformat(raw[name])
    by_sign = {sign: name for name, sign in _PRIORITY_SIGNS.items()}
    if priority := raw.get("priority"):
        values["priority"] = by_sign.get(priority, priority)
    return Task(
        text=" ".join(_without(line, found)[box.end() :].split()),
        status=_STATUSES.get(box["symbol"]) or ("blocked" if "status" in raw else "open"),
        assignee=raw.get("assignee", "").strip("[]") or None,
        related=tuple(filter(None, raw.get("related", "").split(", "))),
        **values,
    )


def new_line(task: Task) -> str:
    return rewritten(f"- [ ] {' '.join(task.text.split())}", task, keeps_own_fields=True)


def next_line(line: str, task: Task) -> str:
    """The line for the next instance of a recurring task, which must not share its ids."""
    own = [each for each in _fields_in(line) if each.name in ("id", "depends_on", "block")]
    return rewritten(_without(line, own), task)


def rewritten(line: str, task: Task, *, keeps_own_fields: bool = False) -> str:
    """The line, changed to hold this task.

    Only what differs is changed. With `keeps_own_fields`, nothing in the line is taken out.
    """
    old, box = read(line), _box(line)
    is_dataview = any(e.is_dataview and e.name not in _OURS for e in _fields_in(line))
    if task.text != old.text and not keeps_own_fields:
        kept = [each.match[0] for each in _fields_in(line)]
        line = " ".join([box[0], *task.text.split(), *kept])
    if task.status != old.status:
        line = f"{box['margin']}[{_SYMBOLS.get(task.status, ' ')}]{line[box.end() :]}"
    for name in (each.name for each in fields(Task)[1:]):
        value = _field_text(task, name)
        if value != _field_text(old, name) and (value or not keeps_own_fields):
            line = _with_field(line, name, value, is_dataview)
    return line


def _field_text(task: Task, name: str) -> str:
    value = getattr(task, name)
    if name == "status":
        return "blocked" if value == "blocked" else ""
    if name == "related":
        return ", ".join(value)
    if name == "assignee":
        value = re.sub(r"[\[\]()]", "", value or "")
    return "" if name == "priority" and value == "normal" else " ".join(str(value or "").split())


def _with_field(line: str, name: str, value: str, is_dataview: bool) -> str:
    found = _fields_in(line)
    own = [each for each in found if each.name == name]
    if not value:
        return _without(line, own)
    signs, key, _ = _FIELDS[name]
    is_dataview = own[-1].is_dataview if own else is_dataview or name in _OURS
    if name == "priority" and not is_dataview:
        value = _PRIORITY_SIGNS[value]
    if own:
        start, end = own[-1].match.span("value")
        return line[:start] + value + line[end:]
    written = f"[{key}:: {value}]" if is_dataview else f"{signs[:1]} {value}".strip()
    later = (e.match.start() for e in found if _ORDER.index(e.name) > _ORDER.index(name))
    at = len(line[: next(later, len(line))].rstrip())
    return f"{line[:at]} {written}{line[at:]}"


def _fields_in(line: str) -> list[_Field]:
    if line.isascii() and "::" not in line and "^" not in line:
        return []
    prose = structure(line.lstrip()).prose.rjust(len(line)) if "`" in line else line
    found = [
        _Field(name, is_dataview, match)
        for name, is_dataview, pattern in _PATTERNS
        for match in pattern.finditer(prose)
        if "\0" not in match[0]
    ]
    return sorted(found, key=lambda each: each.match.start())


def _without(line: str, going: list[_Field]) -> str:
    position = _box(line).end() + 1
    pieces = [line[:position]]
    for each in going:
        pieces.append(line[position : each.match.start()].rstrip())
        position = max(position, each.match.end())
    return "".join([*pieces, line[position:]])


def _box(line: str) -> re.Match[str]:
    box = _BOX.match(line)
    assert box, "only a checkbox line has a box"
    return box
