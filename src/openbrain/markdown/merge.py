"""Merging two versions of a note, aware of its frontmatter, its logs and its tasks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from openbrain.base.errors import ConflictError
from openbrain.domain.task import Task
from openbrain.markdown import checkboxes, frontmatter
from openbrain.markdown.document import Document, hunks
from openbrain.markdown.frontmatter import REMOVE
from openbrain.markdown.syntax import LIST_ITEM, structure

_LOG_ENTRY = re.compile(r"- (\d{4}-\d\d-\d\d )?\d\d:\d\d ")
_ALIKE = 0.7
_STATUSES_BY_PROGRESS = ("open", "blocked", "in_progress", "cancelled", "done")


class _ClashError(Exception):
    """Both sides changed the same thing, differently."""


class _Changes(NamedTuple):
    lines: dict[int, str | None]  # By line of the base, what it became; None if it went.
    before: dict[int, list[str]]  # What was put before that line.
    rewritten: list[slice]


def merged(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge two versions of a note, or return None if only a person can decide.

    With no base, both sides made the file.
    """
    documents = [Document("", data or b"", mask=False) for data in (base, ours, theirs)]
    headers, bodies = zip(*(frontmatter.split(each.text) for each in documents), strict=True)
    old, mine, other = map(_lines_of, bodies)
    try:
        if base is None and not _are_one_note(mine, other):
            return None
        lines = _lines(old, mine, other, _by_section)
        ending = "\n" if lines and (bodies[1].endswith("\n") or not bodies[1]) else ""
        return documents[1].with_text(
            frontmatter.join(_header(*headers), "\n".join(lines) + ending)
        )
    except (_ClashError, ConflictError):
        return None


def _lines_of(body: str) -> list[str]:
    return body.removesuffix("\n").split("\n") if body else []


def _are_one_note(ours: list[str], theirs: list[str]) -> bool:
    """Whether two files that both sides made are the same note.

    Two notes may only share a name. One day's note has the same template, or a log.
    """
    shared = (_sections(ours).keys() & _sections(theirs).keys()) - {""}
    has_log = any(heading.lstrip("# ").casefold() == "log" for heading in shared)
    return has_log or len(shared) > 1 or not any(map(_is_prose, set(ours) ^ set(theirs)))


def _three_way(base: Any, ours: Any, theirs: Any, both: Callable[[], Any] | None = None) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if both is None:
        raise _ClashError
    return both()


def _header(base: str, ours: str, theirs: str) -> str:
    def by_line() -> str:
        """Merge the headers line by line.

        Lines are copied as they are written. Only a list that both changed is written anew.
        """
        old, mine, other = (frontmatter.read(each) for each in (base, ours, theirs))
        sides = {
            k: [side.get(k, REMOVE) for side in (old, mine, other)] for k in mine | other | old
        }
        values = {key: _value(*each) for key, each in sides.items()}
        of_both = {key: values[key] for key, each in sides.items() if each[0] not in each[1:]}
        # What both added stays where we put it.
        added = {key: REMOVE for key in of_both if key not in old}
        aligned = [
            frontmatter.updated(side, changes)
            for side, changes in (
                (base, of_both | added),
                (ours, of_both),
                (theirs, of_both | added),
            )
        ]
        first, second, third = ((each or "---\n---\n").split("\n") for each in aligned)
        header = "\n".join(_lines(first, second, third, lambda a, b: a if a == b else a + b))
        if frontmatter.read(header) != {k: v for k, v in values.items() if v is not REMOVE}:
            raise _ClashError
        return header

    return str(_three_way(base, ours, theirs, by_line))


def _value(base: Any, ours: Any, theirs: Any) -> Any:
    def as_sets() -> list[Any]:
        old = base if isinstance(base, list) else []
        staying = [item for item in ours if item in theirs or item not in old]
        return staying + [item for item in theirs if item not in (*ours, *old)]

    are_lists = isinstance(ours, list) and isinstance(theirs, list)
    return _three_way(base, ours, theirs, as_sets if are_lists else None)


def _lines(
    base: list[str],
    ours: list[str],
    theirs: list[str],
    both: Callable[[list[str], list[str]], list[str]],
) -> list[str]:
    mine, other = _changes(base, ours), _changes(base, theirs)
    for one in mine.rewritten:
        for two in other.rewritten:
            overlap = max(one.start, two.start) < min(one.stop, two.stop)
            if overlap and (one, mine.before[one.start]) != (two, other.before[two.start]):
                raise _ClashError
    lines = []
    for number in range(len(base) + 1):
        added = [side.before.get(number, []) for side in (mine, other)]
        lines += both(*added) if all(added) else added[0] + added[1]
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
        can_pair = len(new) >= len(numbers) and (is_same or all(map(_are_alike, base[going], new)))
        paired = len(numbers) if can_pair else 0
        if is_same or paired or not numbers:
            changes.lines.update(zip(numbers, new, strict=False))
            changes.before.setdefault(going.stop, []).extend(new[paired:])
        else:
            changes.lines.update(dict.fromkeys(numbers))
            changes.before.setdefault(going.start, []).extend(new)
            changes.rewritten.append(going)
    return changes


def _are_alike(old: str, new: str) -> bool:
    """Whether the new line may be an edit of the old one.

    Only tasks are merged field by field, so only they must not be mistaken for each other.
    """
    if not (checkboxes.is_checkbox(old) and checkboxes.is_checkbox(new)):
        return True
    return (
        SequenceMatcher(None, checkboxes.read(old).text, checkboxes.read(new).text).ratio()
        >= _ALIKE
    )


def _line(base: str, ours: str | None, theirs: str | None) -> Any:
    def as_task() -> str:
        assert ours
        assert theirs
        sides = [checkboxes.read(line) for line in (base, ours, theirs)]
        values = {each.name: _task_value(each.name, sides) for each in fields(Task)}
        task = replace(sides[1], **values)
        if task.status != "cancelled":
            task = replace(task, cancelled=None)
        # One side's line is kept, so all that the other changed must be a field of the task.
        for kept, dropped in ((ours, theirs), (theirs, ours)):
            if checkboxes.rewritten(base, checkboxes.read(dropped)).split() == dropped.split():
                return checkboxes.rewritten(kept, task)
        raise _ClashError

    are_tasks = all(line and checkboxes.is_checkbox(line) for line in (base, ours, theirs))
    return _three_way(base, ours, theirs, as_task if are_tasks else None)


def _task_value(name: str, sides: Sequence[Task]) -> Any:
    base, ours, theirs = (getattr(side, name) for side in sides)
    if name == "status":
        return _three_way(
            base, ours, theirs, lambda: max(ours, theirs, key=_STATUSES_BY_PROGRESS.index)
        )
    if name in ("done", "cancelled") and ours and theirs:
        return min(ours, theirs)
    return _three_way(base, ours, theirs)


def _by_section(ours: list[str], theirs: list[str]) -> list[str]:
    """Merge what both added in one place.

    Text stays under its heading, and a heading stands once.
    """
    mine, other = _sections(ours), _sections(theirs)
    lines: list[str] = []
    for heading in mine | other:
        if heading and lines and lines[-1].strip() and not (heading in mine and heading in other):
            lines.append("")
        if heading:
            lines.append(heading.rstrip("\0"))
        lines += _one_after_another(mine.get(heading, []), other.get(heading, []))
    return lines


def _sections(lines: list[str]) -> dict[str, list[str]]:
    starts = {
        each.line
        for each in structure("\n".join(lines)).headings
        if lines[each.line].startswith("#")
    }
    sections: dict[str, list[str]] = {"": []}
    heading = ""
    for number, line in enumerate(lines):
        if number not in starts:
            sections[heading].append(line)
            continue
        heading = line
        while heading in sections:  # One side has it twice.
            heading += "\0"
        sections[heading] = []
    return sections


def _one_after_another(ours: list[str], theirs: list[str]) -> list[str]:
    texts = ["\n".join(side).strip("\n") for side in (ours, theirs)]
    if not all(texts) or texts[0] == texts[1]:
        return ours if texts[0] else theirs if texts[1] else max(ours, theirs, key=len)
    mine, other = (re.split(r"\n(?=\S)", text) for text in texts)
    if all(map(LIST_ITEM.match, mine + other)):
        text = "\n".join(_one_list(mine, other))
    else:
        start = next(
            (n for n, (a, b) in enumerate(zip(mine, other, strict=False)) if a != b),
            min(len(mine), len(other)),
        )
        start = 0 if structure("\n".join(mine[:start])).open_fence else start  # A template's text.
        text = "\n\n".join(filter(None, (texts[0], "\n".join(other[start:]))))
    blank_before = [""] if "" in (ours[0], theirs[0]) else []
    blank_after = [""] if "" in (ours[-1], theirs[-1]) else []
    return [*blank_before, *text.split("\n"), *blank_after]


def _one_list(ours: list[str], theirs: list[str]) -> list[str]:
    """Merge two lists.

    An item that both added stands once, and a log is put in the order of its times.
    """
    items = list(ours)
    places = {_item_key(item): place for place, item in enumerate(ours)}
    for item in theirs:
        if (place := places.pop(_item_key(item), None)) is None:
            items.append(item)
        elif item != items[place]:
            items[place] = min(item, items[place])  # The earlier date.
    if all(map(_LOG_ENTRY.match, items)):
        items.sort(key=lambda item: (_LOG_ENTRY.match(item) or [""])[0])
    return items


def _item_key(item: str) -> object:
    """The key by which list items count as the same.

    It leaves out a recurring task's dates: finishing one on two days gives lines that differ only
    in those.
    """
    is_recurring = checkboxes.is_checkbox(item) and checkboxes.read(item).recurrence
    return re.sub(r"\d{4}-\d\d-\d\d", "", item) if is_recurring else item


def _is_prose(line: str) -> bool:
    return bool(line[:1].strip()) and not (LIST_ITEM.match(line) or line.startswith("##"))
