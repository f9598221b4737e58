"""JSON Lines, and JSON: a list of rows, an object that holds one, or rows one after another."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.formats.export import is_exported, starts_a_memory
from openbrain.formats.lines import LONGEST_JSON_LINE, lines_of
from openbrain.formats.record import REMARK, BadRecord, Record, names_a_text, names_a_title

LARGEST_DOCUMENT = 1_000_000_000  # Bytes. It is read into memory whole.

_MOST_BROKEN_ROWS = 100  # Each costs a pass over the document.
_DECODER = json.JSONDecoder(strict=False)  # People paste tabs into strings.
_FIRST_KEY = re.compile(r'\{\s*("[^"]{0,100}")')
_GAP = re.compile(rf"(?:[\s,:\ufeff\x1a]++|{REMARK})*+")
_REMARK = re.compile(REMARK)
_DISCARDED = re.compile(r"(?i)trash|deleted")

Notice = Callable[[str], None]


def _unheard(message: str) -> None:
    """For a caller to whom an object's lists are cells."""


def read_json_lines(file: IO[str], notice: Notice = _unheard) -> Iterator[Record | BadRecord]:
    rows, last = 0, None
    for record in _lines(file):
        rows, last = rows + 1, record
        yield record
    if rows == 1 and isinstance(last, Record):
        _tell_of_one_row(last.value, notice)


def _lines(file: IO[str]) -> Iterator[Record | BadRecord]:
    too_long: list[BadRecord] = []
    lines = lines_of(file, too_long, LONGEST_JSON_LINE, may_be_longer=starts_a_memory)
    for number, line in enumerate(lines, start=1):
        # Files that were joined end to end have a byte order mark in the middle.
        row = line.lstrip("\ufeff").strip().rstrip(",\x1a")
        if row and not _REMARK.fullmatch(row):
            try:
                yield Record(number, _DECODER.decode(row))
            except (ValueError, RecursionError) as error:
                yield BadRecord(number, f"Not valid JSON ({_cause(error)}). Correct the line.")
    yield from too_long


def read_json(file: IO[str], notice: Notice = _unheard) -> Iterator[Record | BadRecord]:
    cursor = _Cursor(whole_document(file))
    try:
        while start := cursor.peek():
            yield from _items(cursor) if start == "[" else _object(cursor, notice)
    except (ValueError, RecursionError) as error:
        yield BadRecord(
            getattr(error, "lineno", cursor.line),
            f"Not valid JSON ({_cause(error)}), so the rest of the file was not read. "
            "Correct it and import again.",
        )


def whole_document(file: IO[str]) -> str:
    if file.seek(0, io.SEEK_END) > LARGEST_DOCUMENT:
        raise InvalidInputError(
            f"The file has more than {LARGEST_DOCUMENT:,} bytes, which is too much for one JSON "
            "document. Save it as JSONL or CSV, which may have any size."
        )
    file.seek(0)
    return file.read()


class _Cursor:
    """Walks a document value by value, because `json.load` forgets the lines."""

    def __init__(self, text: str, line: int = 1) -> None:
        self.text = text
        self.position = 0
        self.line = line
        self.broken_rows = 0

    def peek(self) -> str:
        gap = _GAP.match(self.text, self.position)
        self.move_to(gap.end() if gap else self.position)
        return self.text[self.position : self.position + 1]

    def take(self) -> Any:
        self.peek()
        value, end = _DECODER.raw_decode(self.text, self.position)
        self.move_to(end)
        return value

    def move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position


def _items(cursor: _Cursor) -> Iterator[Record | BadRecord]:
    cursor.move_to(cursor.position + 1)
    while cursor.peek() != "]":
        line = cursor.line
        try:
            yield Record(line, cursor.take())
        except (ValueError, RecursionError) as error:
            # The next row is taken to be the next object that opens with the same key.
            opening = _FIRST_KEY.match(cursor.text, cursor.position)
            key = re.escape(opening[1]) if opening else '"'
            following = re.compile(rf",\s*(?=\{{\s*{key})").search(cursor.text, cursor.position)
            cursor.broken_rows += 1
            if not following or cursor.broken_rows > _MOST_BROKEN_ROWS:
                raise
            cursor.move_to(following.end())
            yield BadRecord(line, f"Not valid JSON ({_cause(error)}). Correct the row.")
    cursor.move_to(cursor.position + 1)


def _object(cursor: _Cursor, notice: Notice) -> Iterator[Record | BadRecord]:
    start, line = cursor.position, cursor.line
    value = cursor.take()
    holders = dict.fromkeys(keys_with_rows(value))
    if not holders:
        _tell_of_one_row(value, notice)
        yield Record(line, value)
        return
    rest = [key for key in value if key not in holders and value[key]]
    left_out = f" Left out: {_named(rest)}." if rest else ""
    notice(f"The rows were read from {_named(list(holders))}.{left_out}")
    members = _Cursor(cursor.text[start + 1 : cursor.position - 1], line)
    while members.peek():
        if members.take() in holders and members.peek() == "[":
            yield from _items(members)
        else:
            members.take()


def keys_with_rows(value: Any) -> list[str]:
    """Where an object such as {"memories": [...]} keeps its rows."""
    if not isinstance(value, dict):
        return []
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item}
    if names_a_text([key for key in value if key not in lists]):
        return []
    of_rows = _lists_of(value, names_a_text) or _lists_of(value, names_a_title)
    of_rows = [key for key in of_rows if not _DISCARDED.search(key)] or of_rows
    return of_rows or list(lists if len(value) == 1 else ())


def _lists_of(value: dict[str, Any], is_row: Callable[[list[str]], bool]) -> list[str]:
    firsts = {key: item[0] for key, item in value.items() if isinstance(item, list) and item}
    return [key for key, first in firsts.items() if isinstance(first, dict) and is_row(list(first))]


def _tell_of_one_row(value: Any, notice: Notice) -> None:
    """An object with a text of its own may yet have been meant as a wrapper."""
    if not isinstance(value, dict) or is_exported(value):
        return
    if lists := _lists_of(value, names_a_text) or _lists_of(value, names_a_title):
        notice(
            f"An object was read as one row, with {_named(lists)} in its metadata. If the rows are "
            "in there, undo the import, and save that list as a file of its own."
        )


def _named(keys: list[str]) -> str:
    return shorten(", ".join(map(repr, keys)), 300)


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
