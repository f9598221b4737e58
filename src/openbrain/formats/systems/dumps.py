"""Finding tables in JSON and CSV dumps: one file, or a folder with a file for each."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from openbrain.base.errors import InvalidInputError
from openbrain.formats.csv_rows import (
    HEADER_WITHIN_LINES,
    LONGEST_HEADER,
    SEPARATORS,
    Header,
    read_csv,
)
from openbrain.formats.detect import Source, open_source
from openbrain.formats.json_rows import read_json, read_json_lines, whole_document
from openbrain.formats.lines import LONGEST_JSON_LINE
from openbrain.formats.record import BadRecord, Record, spelling_of
from openbrain.formats.systems.recognition import Found, is_known

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_HEAD = 1 << 20
_SAMPLE_ROWS = 100
_KEY = re.compile(r'(?<!\\)"([\w -]{1,63})"\s*:')

Rows = Callable[[], Iterable[Record | BadRecord]]


def tables_in_folder(folder: Path, files: ExitStack, encoding: str | None) -> list[Found]:
    """A file that holds no known table is listed without columns, so that the reply names it."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or not path.is_file():
            continue
        tables: list[Found] = []
        if path.suffix.lower() in _SUFFIXES:
            with suppress(InvalidInputError), ExitStack() as own:
                source = own.enter_context(open_source(path, None, encoding))
                if tables := tables_in_file(source, path.name):
                    files.push(own.pop_all())
        found += tables or [_found(path.name, (), tuple)]
    return found


def tables_in_file(source: Source, name: str) -> list[Found]:
    """The file is left at its start, to be read in the usual way if it holds none."""
    file = source.file
    try:
        if source.format in ("csv", "text"):
            header = _header([file.readline(_HEAD) for _ in range(HEADER_WITHIN_LINES)])
            read = partial(_from_start, file, partial(read_csv, find_header=_header))
            return [_found(name, header.names, read)] if header else []
        head = file.read(_HEAD)
        # Other files, such as years of chats, are not parsed only to learn that they are no dump.
        if not is_known({spelling_of(key) for key in set(_KEY.findall(head))}):
            return []
        if head.lstrip().startswith("{") and (tables := _tables_in_object(source)):
            return tables
        read = partial(_from_start, file, read_json if source.format == "json" else read_json_lines)
        values = (each.value for each in read() if isinstance(each, Record))
        return [_found(name, _columns(values), read)]
    finally:
        file.seek(0)


def _header(lines: list[str]) -> Header | None:
    for position, line in enumerate(each[:LONGEST_HEADER] for each in lines):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if is_known(set(map(spelling_of, cells))):
                    return Header(position, separator, cells)
    return None


def _tables_in_object(source: Source) -> list[Found]:
    """Such as {"thoughts": [...], "thought_links": [...]}. Its lines are the rows' positions."""
    source.file.seek(0)
    whole = _object_in(source.file.readline(LONGEST_JSON_LINE))
    if not whole and source.format == "json":
        whole = _object_in(whole_document(source.file))
    if not whole or "id" in whole:  # One row, whose lists are cells.
        return []
    return [
        _found(name, _columns(rows), partial(_numbered, rows))
        for name, rows in whole.items()
        if isinstance(rows, list) and rows and isinstance(rows[0], dict)
    ]


def _object_in(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    return None


def _columns(rows: Iterable[Any]) -> list[str]:
    """From several rows, as some writers leave out the keys of empty cells."""
    sample = (row for row in islice(rows, _SAMPLE_ROWS) if isinstance(row, dict))
    return list(dict.fromkeys(key for row in sample for key in row))


def _numbered(rows: list[Any]) -> Iterator[Record]:
    return (Record(number, row) for number, row in enumerate(rows, 1))


def _from_start(
    file: IO[str], read: Callable[[IO[str]], Iterator[Record | BadRecord]]
) -> Iterator[Record | BadRecord]:
    file.seek(0)
    return read(file)


def _found(name: str, columns: Iterable[str], read: Rows) -> Found:
    known = [spelling_of(each) for each in columns if each.strip()]

    def rows(wanted: Sequence[str], by_id: bool) -> Iterator[Record | BadRecord]:
        unwanted = set(known).difference(wanted)
        narrowed = (_without(unwanted, each) for each in read())
        # PostgreSQL dumps a row that was edited after the others.
        return iter(sorted(narrowed, key=_id_order)) if by_id else narrowed

    return Found(name, known, rows)


def _without(unwanted: set[str], record: Record | BadRecord) -> Record | BadRecord:
    if isinstance(record, BadRecord):
        return record
    if not isinstance(record.value, dict):
        return BadRecord(record.line, "This is not a row of the table. Remove it.")
    cells = ((spelling_of(name), value) for name, value in record.value.items())
    return Record(record.line, {name: value for name, value in cells if name not in unwanted})


def _id_order(record: Record | BadRecord) -> tuple[int, str]:
    id = str(record.value.get("id")).strip() if isinstance(record, Record) else ""
    return len(id), id
