"""The passages in which two versions of a text differ."""

import re
from collections.abc import Iterator
from itertools import accumulate

from openbrain.base.wording import count
from openbrain.markdown.document import hunks

Stretch = tuple[int, int, int, int]  # Its start and end in the old text, and in the new.

_SHOWN_WHOLE_UP_TO = 100
_AROUND = 40
_LONGEST_PASSAGE, _LONGEST_IN_ALL = 600, 2400
_MOST_COMPARED_BY_WORD = 50_000  # Characters. Comparing takes more than linear time.
_WORD = re.compile(r"\S+\s*|\s+")
_SENTENCE = re.compile(r"[^.]++\.?|\.")


def changed_passages(old: str, new: str) -> tuple[str, str]:
    """Each changed passage with a few words around it, as it was and as it is."""
    if max(len(old), len(new)) <= _SHOWN_WHOLE_UP_TO:
        return old, new
    stretches = _joined(_changed(old, new))
    before, after, size = list[str](), list[str](), 0
    for position, (old_start, old_end, new_start, new_end) in enumerate(stretches):
        if size > _LONGEST_IN_ALL:
            rest = f"(and {count(len(stretches) - position, 'more change')})"
            return "\n".join([*before, rest]), "\n".join([*after, rest])
        before.append(_passage(old, old_start, old_end))
        after.append(_passage(new, new_start, new_end))
        size += max(len(before[-1]), len(after[-1]))
    return "\n".join(before), "\n".join(after)


def _changed(old: str, new: str) -> Iterator[Stretch]:
    for a, b, c, d in _differing(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        unit = _SENTENCE if (b - a) + (d - c) > _MOST_COMPARED_BY_WORD else _WORD
        within = _differing(unit.findall(old[a:b]), unit.findall(new[c:d]))
        yield from ((a + e, a + f, c + g, c + h) for e, f, g, h in within)


def _differing(old: list[str], new: list[str]) -> Iterator[Stretch]:
    old_at, new_at = ([0, *accumulate(map(len, pieces))] for pieces in (old, new))
    for is_same, one, other in hunks(old, new):
        if not is_same:
            yield old_at[one.start], old_at[one.stop], new_at[other.start], new_at[other.stop]


def _joined(stretches: Iterator[Stretch]) -> list[Stretch]:
    """Make one of those whose surroundings would overlap, as far as it can be shown whole."""
    joined: list[Stretch] = []
    for a, b, c, d in stretches:
        if joined:
            start, end, new_start, _ = joined[-1]
            if a - end <= 2 * _AROUND and max(b - start, d - new_start) <= _LONGEST_PASSAGE:
                joined[-1] = (start, b, new_start, d)
                continue
        joined.append((a, b, c, d))
    return joined


def _passage(text: str, start: int, end: int) -> str:
    changed = text[start:end]
    if len(changed) > _LONGEST_PASSAGE:
        changed = f"{changed[: _LONGEST_PASSAGE // 2]}…{changed[-_LONGEST_PASSAGE // 2 :]}"
    lead, trail = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
    if start > _AROUND:
        lead = f"…{lead.partition(' ')[2] or lead}"
    if end + _AROUND < len(text):
        trail = f"{trail.rpartition(' ')[0] or trail}…"
    return lead + changed + trail
