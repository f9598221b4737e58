"""From the words on a printed page to its paragraphs and tables.

The words come in the order in which they were written: column by column, and cell by cell.
"""

import re
from bisect import bisect
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from openbrain.formats.documents.content import table_lines

_OPENS_AN_ITEM = re.compile(r"[•◦▪*|–-] |\d{1,3}[.)] ")
_FIGURE = re.compile(r"\W{0,3}(?!(?:19|20)\d\d$)\d")
_FULL_LINE = 0.7  # Of the length of a page's longer lines.
_MOST_WORDS_IN_A_HEAD = 4
_MOST_LINES_IN_A_TABLE, _LONGEST_CELL = 300, 500

# In heights of a line.
_CELL_GAP, _GUTTER, _ROW_GAP = 0.65, 0.4, 4.0

Span = tuple[float, float]


class Word(NamedTuple):
    text: str
    left: float
    bottom: float
    right: float
    height: float
    is_apart: bool = False  # It was placed after a gap, and not typed after a space.


Line = list[Word]


def page_of(lines: list[Line]) -> str:
    """The page as markdown, with a line for each paragraph and each row."""
    written, at = [], 0
    while at < len(lines):
        rows, taken = _table_at(lines, at)
        written += rows or [" ".join(word.text for word in lines[at])]
        at += taken
    return _flowed(written)


def _table_at(lines: list[Line], start: int) -> tuple[list[str], int]:
    """The rows of a table that starts at that line, if one does, and how many lines it has."""
    first, following = lines[start], lines[start + 1 : start + _MOST_LINES_IN_A_TABLE]
    divides = _wide_gaps(first)
    if not divides and following:  # A head may fill its cells.
        own = _clear(_filled(first), _GUTTER * first[0].height)
        divides = [each for each in _wide_gaps(following[0]) if _overlaps(each, own)]
    table, filled = [first], _filled(first)
    for line in following if divides else ():
        height, filled = line[0].height, _filled(line, filled)
        lowest = min(each[0].bottom for each in table)
        is_near = (first[0].bottom - line[0].bottom) / height > -_ROW_GAP
        is_near = is_near and (lowest - line[0].bottom) / height < 1 + _ROW_GAP
        clear = [e for e in _clear(filled, _GUTTER * height / 2) if _overlaps(e, divides)]
        if not is_near or not all(_overlaps(e, clear) for e in divides) or _runs_on(line, clear):
            break
        table.append(line)
    while len(table) > 1 and not any((rows := _rows_of(table, divides))[-1][1:]):
        table.pop()  # A short line under the table.
    if len(table) < 2 or sum(len(list(filter(None, row))) > 1 for row in rows) < 2:
        return [], 1
    if any(len(cell) > _LONGEST_CELL for row in rows for cell in row):  # Only an indented text.
        return [], 1
    return table_lines(rows, has_head=_is_a_head(rows[0])), len(table)


def _runs_on(line: Line, gutters: list[Span]) -> bool:
    """Whether it is prose, whose spaces only happen to fall between the columns."""
    if any(each.is_apart for each in line[1:]):
        return False
    gaps = [(one.right, other.left) for one, other in pairwise(line)]
    across = [right - left for left, right in gaps if _overlaps((left, right), gutters)]
    spaces = [right - left for left, right in gaps if not _overlaps((left, right), gutters)]
    return bool(across) and len(spaces) > 2 and max(across) < 1.3 * median(spaces)


def _wide_gaps(line: Line) -> list[Span]:
    """The gaps between its words that are too wide for a space."""
    gaps = [max(b.left - a.right, 0) / a.height for a, b in pairwise(line)]
    are_even = not gaps or max(gaps) < 1.5 * min(gaps)  # Justified text may have them all wide.
    found = []
    for gap, (word, following) in zip(gaps, pairwise(line), strict=True):
        opens_an_item = _OPENS_AN_ITEM.match(f"{word.text} ")
        may_be_wide = are_even or word.text[-1] in ".!?" or opens_an_item
        is_placed = following.is_apart and gap > _GUTTER / 2 and not opens_an_item
        if is_placed or gap > (3 * _CELL_GAP if may_be_wide else _CELL_GAP):
            found.append((word.right, following.left))
    return found


def _filled(words: list[Word], earlier: list[Span] | None = None) -> list[Span]:
    """The stretches from left to right that have print in them."""
    spans: list[Span] = []
    for left, right in sorted([*(earlier or ()), *((e.left, e.right) for e in words)]):
        if spans and left <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], right))
        else:
            spans.append((left, right))
    return spans


def _clear(filled: list[Span], least: float) -> list[Span]:
    gaps = ((one[1], other[0]) for one, other in pairwise(filled))
    return [(left, right) for left, right in gaps if right - left >= least]


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(left < span[1] and span[0] < right for left, right in others)


def _rows_of(table: list[Line], divides: list[Span]) -> list[list[str]]:
    """A row ends where the words go back to an earlier column, so a cell may have many lines."""
    words, gutter = [word for line in table for word in line], _GUTTER * table[0][0].height
    edges = [
        left
        for left, right in _clear(_filled(words), gutter / 2)
        if right - left >= gutter or _overlaps((left, right), divides)
    ]
    rows: list[list[str]] = []
    previous = len(edges) + 1
    for word in words:
        column = bisect(edges, word.left)
        if column < previous:
            rows.append([""] * (len(edges) + 1))
        rows[-1][column] = f"{rows[-1][column]} {word.text}".lstrip()
        previous = column
    return rows


def _is_a_head(row: list[str]) -> bool:
    return all(
        0 < len(cell.split()) <= _MOST_WORDS_IN_A_HEAD
        and cell[-1] != "."
        and not _FIGURE.match(cell)
        for cell in row[1:]
    )


def _flowed(lines: list[str]) -> str:
    """The page with a line for each paragraph, so that a sentence can be quoted whole."""
    if not lines:
        return ""
    lengths = sorted(len(each) for each in lines if each[0] != "|") or [0]
    full = _FULL_LINE * lengths[len(lengths) * 3 // 4]
    parts = [lines[0]]
    for line, following in pairwise(lines):
        is_open = line[-1] not in ".!?:。|" and not _OPENS_AN_ITEM.match(following)
        is_wrapped = len(line) >= full and not _are_entries(line, following)
        if not (is_open and (following[0].islower() or is_wrapped)):
            parts.append("\n")
        elif not re.search(r"\w-$", line[-2:]):
            parts.append(" ")
        parts.append(following)
    return "".join(parts)


def _are_entries(line: str, following: str) -> bool:
    """Whether both may be lines of a list: they end in figures, or have few words."""
    end_in_figures = all(re.search(r"\d\W{0,3}$", each[-5:]) for each in (line, following))
    return end_in_figures or line.count(" ") < 4
