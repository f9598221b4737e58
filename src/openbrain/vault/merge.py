"""Merging two versions of a note, aware of its frontmatter, its logs and its tasks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from openbrain.base.errors import ConflictError
from openbrain.domain.task import Task
from openbrain.vault import checkboxes, frontmatter
from openbrain.vault.document import Document, hunks
from openbrain.vault.frontmatter import REMOVE
from openbrain.vault.markdown import LIST_ITEM

_LOG_ENTRY = re.compile(r"- (\d{4}-\d\d-\d\d )?\d\d:\d\d ")
_HOW_FAR_ON = ("open", "blocked", "in_progress", "cancelled", "done")


class _ClashError(Exception):
    """Both sides changed the same thing, differently."""


class _Changes(NamedTuple):
    lines: dict[int, str | None]  # By line of the base, what it became; None if it went.
    before: dict[int, list[str]]  # What was put before that line.
    rewritten: list[slice]


def merged(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """None if only a person can decide. With no base, both sides made the file."""
    documents = [Document("", data or b"", mask=False) for data in (base, ours, theirs)]
    headers, bodies = zip(*(frontmatter.split(each.text) for each in documents), strict=True)
    old, mine, other = (body.removesuffix("\n").split("\n") * bool(body) for body in bodies)
    try:
        if base is None and any(map(_is_prose, set(mine) ^ set(other))):
            return None  # Two notes that only share a name.
        lines = _lines(old, mine, other)
        ending = "\n" * bool(lines and (bodies[1].endswith("\n") or not bodies[1]))
        return documents[1].with_text(
            frontmatter.join(_header(*headers), "\n".join(lines) + ending)
        )
    except (_ClashError, ConflictError):
        return None


def _either(base: Any, ours: Any, theirs: Any, both: Callable[[], Any] | None = None) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if both is None:
        raise _ClashError
    return both()


def _header(base: str, ours: str, theirs: str) -> str:
    def by_key() -> str:
        sides = [frontmatter.read(each) for each in (base, ours, theirs)]
        keys = sides[1] | sides[2] | sides[0]
        values = {key: _value(*(side.get(key, REMOVE) for side in sides)) for key in keys}
        return frontmatter.updated(ours, values)

    return str(_either(base, ours, theirs, by_key))


def _value(base: Any, ours: Any, theirs: Any) -> Any:
    def as_sets() -> list[Any]:
        old = base if isinstance(base, list) else []
        staying = [item for item in ours if item in theirs or item not in old]
        return staying + [item for item in theirs if item not in (*ours, *old)]

    are_lists = isinstance(ours, list) and isinstance(theirs, list)
    return _either(base, ours, theirs, as_sets if are_lists else None)


def _lines(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    mine, other = _changes(base, ours), _changes(base, theirs)
    for one in mine.rewritten:
        for two in other.rewritten:
            overlap = max(one.start, two.start) < min(one.stop, two.stop)
            if overlap and (one, mine.before[one.start]) != (two, other.before[two.start]):
                raise _ClashError
    lines = []
    for number in range(len(base) + 1):
        lines += _interleaved(mine.before.get(number, []), other.before.get(number, []))
        if number < len(base):
            line = _line(base[number], mine.lines[number], other.lines[number])
            lines += [] if line is None else [line]
    return lines


def _changes(base: list[str], side: list[str]) -> _Changes:
    changes = _Changes({}, {}, [])
    for is_same, going, coming in hunks(
        list(map(checkboxes.identity, base)), list(map(checkboxes.identity, side))
    ):
        numbers, new = range(len(base))[going], side[coming]
        # Lines that are paired off one for one can be merged one by one.
        paired = len(numbers) if len(new) >= len(numbers) else 0
        if is_same or paired or not numbers:
            changes.lines.update(zip(numbers, new, strict=False))
            changes.before.setdefault(going.stop, []).extend(new[paired:])
        else:
            changes.lines.update(dict.fromkeys(numbers))
            changes.before.setdefault(going.start, []).extend(new)
            changes.rewritten.append(going)
    return changes


def _line(base: str, ours: str | None, theirs: str | None) -> Any:
    def as_task() -> str:
        assert ours
        assert theirs
        sides = [checkboxes.read(line) for line in (base, ours, theirs)]
        values = {each.name: _task_value(each.name, sides) for each in fields(Task)}
        task = replace(sides[1], **values)
        if task.status != "cancelled":
            task = replace(task, cancelled=None)
        return checkboxes.rewritten(ours, task)

    are_tasks = all(line and checkboxes.is_checkbox(line) for line in (base, ours, theirs))
    return _either(base, ours, theirs, as_task if are_tasks else None)


def _task_value(name: str, sides: Sequence[Task]) -> Any:
    base, ours, theirs = (getattr(side, name) for side in sides)
    if name == "status":
        return _either(base, ours, theirs, lambda: max(ours, theirs, key=_HOW_FAR_ON.index))
    if name in ("done", "cancelled") and ours and theirs:
        return min(ours, theirs)
    return _either(base, ours, theirs)


def _interleaved(ours: list[str], theirs: list[str]) -> list[str]:
    """What both sides added in one place, with a heading or a task that both have only once."""
    if not (ours and theirs):
        return ours or theirs
    lines = []
    for is_same, mine, other in hunks(
        list(map(checkboxes.identity, ours)), list(map(checkboxes.identity, theirs))
    ):
        if is_same:
            for one, two in zip(ours[mine], theirs[other], strict=True):
                lines.append(
                    one if one == two else _line(f"- [ ] {checkboxes.read(one).text}", one, two)
                )
        else:
            lines += _in_time_order(ours[mine], theirs[other])
    return lines


def _in_time_order(ours: list[str], theirs: list[str]) -> list[str]:
    """Log entries are sorted, each with its indented lines. Anything else stays as it came."""
    both = "\n".join([*ours, *theirs])
    entries = re.split(r"\n(?=\S)", both)
    if ours and theirs and all(map(_LOG_ENTRY.match, entries)):
        by_time = sorted(entries, key=lambda entry: (_LOG_ENTRY.match(entry) or [""])[0])
        return "\n".join(by_time).split("\n")
    is_run_on = ours and theirs and _is_prose(ours[-1]) and theirs[0].strip()
    return [*ours, *[""] * bool(is_run_on), *theirs]


def _is_prose(line: str) -> bool:
    return bool(line[:1].strip()) and not (LIST_ITEM.match(line) or line.startswith("##"))
