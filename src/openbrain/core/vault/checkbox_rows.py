"""The rows of a note's checkboxes. One keeps its id when its line is ticked, moved or reworded."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from openbrain.domain.fields import MOST_NAMES
from openbrain.domain.memory import PART_OF, Link, Memory
from openbrain.domain.task import with_task
from openbrain.markdown import checkboxes, notes
from openbrain.markdown.checkboxes import Checkbox
from openbrain.markdown.document import hunks
from openbrain.markdown.syntax import tags_in
from openbrain.store.files import File

LINE = "line"  # In a checkbox's details.

_ALIKE = 0.6
_MOST_COMPARED = 2500


class Derived(NamedTuple):
    steps: list[tuple[Memory | None, Memory]]
    lines: list[tuple[str, int]]


def derive(
    note: Memory,
    text: str,
    rows: list[Memory],
    old_file: File | None,
    expected: Sequence[Memory],
    now: datetime,
) -> Derived:
    """The steps that bring a note's checkbox rows in line with its text, and each one's line.

    `rows` are all that the note has ever had; `expected` are some as they should become.
    """
    boxes = checkboxes.checkboxes_in(notes.body_of(note))
    order = {
        id: position for position, (id, _) in enumerate(old_file.checkboxes if old_file else ())
    }
    rows = sorted(rows, key=lambda row: order.get(row.id, len(order)))
    stored, wanted = {row.id: row for row in rows}, {row.id: row for row in expected}
    matches = _matched(rows, boxes, wanted)
    parts = notes.Parts.of(text)
    first_line = (parts.header + parts.lead).count("\n") + 1
    derived, taken = Derived([], []), set(stored)
    for position, box in enumerate(boxes):
        if not (id := matches.get(position)):
            ids = (notes.derived_id(note.id, box.task.text, n) for n in itertools.count())
            taken.add(id := next(each for each in ids if each not in taken))
        row = (
            wanted.get(id)
            or stored.get(id)
            or _new_row(note, id, now if old_file else note.created_at)
        )
        row = replace(
            with_task(row, box.task),
            path=note.path,
            tags=tuple(tags_in(box.task.text))[:MOST_NAMES],
            status="archived" if note.status == "archived" else "active",
        )
        derived.steps.append((stored.get(id), replace(row, details=row.details | {LINE: box.line})))
        derived.lines.append((id, first_line + box.number))
    left = stored.keys() - matches.values()
    derived.steps.extend((row, replace(row, status="deleted")) for row in rows if row.id in left)
    return derived


def _new_row(note: Memory, id: str, at: datetime) -> Memory:
    return Memory(
        id=id,
        namespace=note.namespace,
        text="",
        kind="task",
        standing="checkbox",
        source=notes.SOURCE,
        links=(Link(PART_OF, note.id),),
        created_at=at,
        valid_from=at,
        updated_at=at,
    )


def _matched(
    rows: list[Memory], boxes: list[Checkbox], wanted: dict[str, Memory]
) -> dict[int, str]:
    """By a checkbox's position, the id of its row. The surer signs are tried first."""
    rows = [wanted.get(row.id, row) for row in rows]
    live = [row for row in rows if row.status != "deleted"]
    old_lines = [checkboxes.identity(str(row.details.get(LINE, ""))) for row in live]
    matches: dict[int, str] = {}
    in_the_same_place: list[tuple[Memory, int]] = []
    for is_same, old_span, new_span in hunks(
        old_lines, [checkboxes.identity(e.line) for e in boxes]
    ):
        pairs = list(zip(live[old_span], range(len(boxes))[new_span], strict=False))
        if is_same:
            matches |= {position: row.id for row, position in pairs}
        elif len(live[old_span]) == len(boxes[new_span]):
            in_the_same_place += pairs
    used = set(matches.values())

    def pair(row: Memory | None, position: int) -> None:
        if row and position not in matches and row.id not in used:
            matches[position] = row.id
            used.add(row.id)

    def unmatched() -> list[int]:
        return [position for position in range(len(boxes)) if position not in matches]

    moved = {row.text: row for row in live if row.id not in used}
    back = {row.details.get(LINE): row for row in rows if row.status == "deleted"}
    for position in unmatched():
        pair(moved.get(boxes[position].task.text) or back.get(boxes[position].line), position)
    spare = [row for row in live if row.id not in used]
    if len(spare) * len(unmatched()) <= _MOST_COMPARED:
        likeness = [
            (
                SequenceMatcher(None, row.text[:300], boxes[position].task.text[:300]).ratio(),
                row,
                position,
            )
            for row, position in itertools.product(spare, unmatched())
        ]
        for ratio, row, position in sorted(likeness, key=lambda each: -each[0]):
            pair(row if ratio >= _ALIKE else None, position)
    for row, position in in_the_same_place:
        pair(row, position)
    return matches
