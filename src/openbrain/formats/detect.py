"""Opening a file to import: its encoding, its format, and how far reading has come."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal

from openbrain.base.encoding import OR_UNFIT, detect_encoding, errors_for, is_binary, named_encoding
from openbrain.base.errors import InvalidInputError
from openbrain.formats.csv_rows import find_header, read_csv
from openbrain.formats.json_rows import (
    LARGEST_DOCUMENT,
    Notice,
    keys_with_rows,
    read_json,
    read_json_lines,
)
from openbrain.formats.plain_text import read_plain_text
from openbrain.formats.record import (
    BadRecord,
    Record,
    names_a_text,
    recognise,
    without_opening_remarks,
)

Format = Literal["jsonl", "json", "csv", "text"]

_MOST_NOTICES = 10
_BINARY_STARTS = (b"PK\x03\x04", b"%PDF-", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_JSON_START = re.compile(r'\[\s*(?:\{|"|\]\s*$)|\{\s*"')
_SAMPLE_LINES = 30
_LONGEST_SAMPLE_LINE = 1 << 20
_STANDARD_INPUT = Path("/dev/stdin")  # By this name on Windows too, which has no such file.


@dataclass(frozen=True)
class Source:
    format: Format
    encoding: str
    size: int
    position: Callable[[], int]
    records: Iterator[Record | BadRecord]
    file: IO[str]
    remarks: list[str]  # What the reader has had to say so far.

    def notices(self) -> list[str]:
        return list(dict.fromkeys(self.remarks))[:_MOST_NOTICES]


@contextmanager
def open_source(path: Path, chosen: Format | None, encoding: str | None = None) -> Iterator[Source]:
    try:
        opened = _opened(path)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot read {path}: {error.strerror}. Name a file, a folder or a zip."
        ) from error
    with opened:
        raw = opened if opened.seekable() else _held(opened)
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        start = raw.read(4096)
        raw.seek(0)
        file = as_text(raw, encoding)
        sample = [e for _ in range(_SAMPLE_LINES) if (e := file.readline(_LONGEST_SAMPLE_LINE))]
        if start.startswith(_BINARY_STARTS) or is_binary("".join(sample)):
            raise InvalidInputError(
                f"{path} is not a text file. Unpack it, or save it as CSV, JSON, PDF or text."
            )
        file.seek(0)
        format = chosen or _detect(path.suffix.lower(), sample)
        remarks: list[str] = []
        records = _records(format, file, remarks.append)
        yield Source(format, file.encoding, size, raw.tell, records, file, remarks)


def as_text(raw: IO[bytes], named: str | None) -> io.TextIOWrapper:
    """Bytes that cannot be decoded fail their own row, and no other."""
    if not named:
        encoding = detect_encoding(raw)
        return io.TextIOWrapper(raw, encoding, errors_for(encoding))
    start = raw.read(4096)
    raw.seek(0)
    return io.TextIOWrapper(raw, named_encoding(named, start), OR_UNFIT)


def _opened(path: Path) -> IO[bytes]:
    if path == _STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return path.open("rb")


def _held(pipe: IO[bytes]) -> IO[bytes]:
    """In memory, as its secrets are not masked yet and must not reach the disk."""
    held = io.BytesIO()
    while held.write(pipe.read(1 << 20)):
        if held.tell() > LARGEST_DOCUMENT:
            raise InvalidInputError(
                f"The input has more than {LARGEST_DOCUMENT:,} bytes, which is too much for a "
                "pipe. Save it as a file, and import that."
            )
    return held


def _records(format: Format, file: IO[str], notice: Notice) -> Iterator[Record | BadRecord]:
    readers: dict[Format, Callable[[IO[str]], Iterator[Record | BadRecord]]] = {
        "jsonl": partial(read_json_lines, notice=notice),
        "json": partial(read_json, notice=notice),
        "csv": read_csv,
        "text": read_plain_text,
    }
    yield from readers[format](file)


def _detect(suffix: str, sample: list[str]) -> Format:
    """The content decides where it can, since files are often misnamed."""
    lines = [line.strip() for line in sample if without_opening_remarks(line)]
    opening, opening_line = "".join(lines[:3]), "".join(lines[:1])
    # In a text file, a line that starts with "#" is a thought.
    is_prose = suffix in (".txt", ".md") and "".join(sample).lstrip().startswith("#")
    if (_JSON_START.match(opening) and not is_prose) or suffix in (".json", ".jsonl", ".ndjson"):
        is_line_by_line = not opening.startswith("[") and not opening_line.endswith(("{", "["))
        if is_line_by_line and (suffix in (".jsonl", ".ndjson") or any(map(_is_row, lines[:2]))):
            return "jsonl"
        return "json"
    header = find_header(sample[:1])
    if suffix in (".csv", ".tsv") or (header and _is_surely_a_header(header.names)):
        return "csv"
    return "text"


def _is_surely_a_header(names: list[str]) -> bool:
    return names_a_text(names) and len(recognise(names)) > 1


def _is_row(line: str) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and not keys_with_rows(value)
