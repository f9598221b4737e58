"""Secrets in a table's column, whose heading may be many lines above them."""

from __future__ import annotations

import re

from openbrain.base.masking.signs import SECRET_KEY
from openbrain.base.masking.values import LIKELY, NO_SECRET, POSSIBLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_DIVIDERS = "|\t;,"
_MARKUP = " \r*`\"'"
_LONGEST_HEADING = 40
_WIDEST_HEAD = 1000


def in_columns(text: str, label_ends: list[int]) -> Iterator[tuple[int, int]]:
    """The span of each secret in the tables that have one of these labels as a heading."""
    done = 0
    for at in label_ends:
        following = text[at : at + _LONGEST_HEADING].removeprefix("s").lstrip(_MARKUP)[:1]
        if at < done or following not in f"{_DIVIDERS}\n(":
            continue
        start, done = text.rfind("\n", 0, at) + 1, _line_end(text, at)
        head = text[start:done]
        divider = next((each for each in _DIVIDERS if each in head), None)
        if not divider or not (headings := _headings(head, divider)):
            continue
        above = text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start]
        if divider in "|\t" and divider in above:  # A row, whose first cell is the label.
            continue
        columns = _secret_columns(headings)
        for cells in _rows(text, done + 1, divider) if columns else ():
            if divider != "|" and len(cells) != len(headings):
                break
            done = cells[-1][1]
            for number, looks in columns.items():
                if number < len(cells) and (span := _secret_in(text, *cells[number], looks)):
                    yield span


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _rows(text: str, start: int, divider: str) -> Iterator[list[tuple[int, int]]]:
    """The spans of each line's cells, for as long as the lines are divided."""
    while divider in text[start : (end := _line_end(text, start))]:
        yield _cells(text, start, end, divider)
        start = end + 1


def _cells(text: str, start: int, end: int, divider: str) -> list[tuple[int, int]]:
    """A divider that is escaped, or within a quoted cell, divides nothing."""
    cells, quoted = [], False
    for at in range(start, end):
        if text[at] == '"' and divider != "|":
            quoted = not quoted
        elif text[at] == divider and not quoted and text[at - 1] != "\\":
            cells.append((start, at))
            start = at + 1
    return [*cells, (start, end)]


def _headings(line: str, divider: str) -> list[str]:
    """The line's cells, without remarks in brackets; none if it is a sentence or code."""
    is_list = line.startswith(" ") or line.rstrip().endswith(divider)
    if len(line) > _WIDEST_HEAD or "=" in line or (divider in ",;" and is_list):
        return []
    cells = [line[start:end] for start, end in _cells(line, 0, len(line), divider)]
    headings = [each.partition(" (")[0].strip(_MARKUP).removesuffix(":") for each in cells]
    are_short = all(len(each) <= _LONGEST_HEADING and "(" not in each for each in headings)
    return headings if are_short else []


def _secret_columns(headings: list[str]) -> dict[int, str]:
    """By its number, what the secrets of each column look like."""
    return {
        number: LIKELY if heading.lower() in ("token", "secret") else POSSIBLE
        for number, heading in enumerate(headings)
        if heading == "Pass" or re.search(SECRET_KEY, heading, re.ASCII)
    }


def _secret_in(text: str, start: int, end: int, looks: str) -> tuple[int, int] | None:
    cell = text[start:end]
    value = cell.strip(_MARKUP)
    if " " in value or not re.match(looks, value, re.ASCII) or re.match(NO_SECRET, value, re.ASCII):
        return None
    start += cell.index(value)
    return start, start + len(value)
