"""Opening a file to import: its encoding, its format, and how far reading has come."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from openbrain.base.encoding import OR_UNFIT, detect_encoding, errors_for, named_encoding
from openbrain.base.errors import InvalidInputError
from openbrain.formats.csv_rows import find_header, read_csv
from openbrain.formats.json_rows import LARGEST_DOCUMENT, keys_with_rows, read_json, read_json_lines
from openbrain.formats.lines import LongLineError
from openbrain.formats.plain_text import read_plain_text
from openbrain.formats.record import BadRecord, Record, recognise, without_opening_remarks

Format = Literal["jsonl", "json", "csv", "text"]

_READERS: dict[Format, Callable[[IO[str]], Iterator[Record | BadRecord]]] = {
    "jsonl": read_json_lines,
    "json": read_json,
    "csv": read_csv,
    "text": read_plain_text,
}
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


@contextmanager
def open_source(path: Path, chosen: Format | None, encoding: str | None = None) -> Iterator[Source]:
    try:
        opened = _opened(path)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot read {path}: {error.strerror}. Name a JSONL, JSON, CSV or text file."
        ) from error
    with opened:
        raw = opened if opened.seekable() else _held(opened)
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        start = raw.read(4096)
        raw.seek(0)
        if encoding:
            encoding, errors = named_encoding(encoding, start), OR_UNFIT
        else:
            encoding = detect_encoding(raw)
            errors = errors_for(encoding)
        # Bytes that cannot be decoded fail their own row, and no other.
        file = io.TextIOWrapper(raw, encoding, errors)
        sample = [e for _ in range(_SAMPLE_LINES) if (e := file.readline(_LONGEST_SAMPLE_LINE))]
        if start.startswith(_BINARY_STARTS) or "".join(sample)[:4096].count("\0") > 8:
            raise InvalidInputError(
                f"{path} is not a text file. Unpack it, or save it as CSV, JSON or plain text."
            )
        file.seek(0)
        format = chosen or _detect(path.suffix.lower(), sample)
        yield Source(format, encoding, size, raw.tell, _records(format, file), file)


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


def _records(format: Format, file: IO[str]) -> Iterator[Record | BadRecord]:
    try:
        yield from _READERS[format](file)
    except LongLineError as error:
        yield BadRecord(error.line, str(error))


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
    if suffix in (".csv", ".tsv") or (header and len(recognise(header.names)) > 1):
        return "csv"
    return "text"


def _is_row(line: str) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and not keys_with_rows(value)
