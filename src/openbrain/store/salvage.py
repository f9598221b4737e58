"""Reading rows out of a damaged SQLite file, page by page, where SQLite itself gives up.

A table's rows lie in leaf pages, which can be read without the pages that lead to them.
The layout is that of sqlite.org/fileformat2.html.
"""

import shutil
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_PAGE = 4096  # SQLite's default, which we never change. The header that says so may be gone.
_FILE_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
_TABLE_LEAF = 13
_MOST_IN_PAGE = _PAGE - 35
_LEAST_IN_PAGE = (_PAGE - 12) * 32 // 255 - 23
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}


def copy_with_log(file: Path, log: Path, target: Path) -> None:
    """Copy the file, and write over the copy the pages that the log has committed."""
    target.touch(0o600)
    with suppress(FileNotFoundError):
        shutil.copyfile(file, target)
    with suppress(FileNotFoundError), log.open("rb") as frames, target.open("r+b") as copy:
        frames.seek(_LOG_HEADER)
        pages, salt = {}, None
        while len(frame := frames.read(_FRAME_HEADER + _PAGE)) == _FRAME_HEADER + _PAGE:
            number, size_after_commit, own_salt = struct.unpack_from(">II8s", frame)
            salt = salt or own_salt  # Frames with another are left over from before.
            if own_salt == salt and number:
                pages[number] = frame[_FRAME_HEADER:]
                if size_after_commit:
                    for number in (each for each in pages if each <= size_after_commit):
                        copy.seek((number - 1) * _PAGE)
                        copy.write(pages[number])
                    pages = {}


def rows_in_leaves(path: Path) -> Iterator[list[Any]]:
    """Every row that can be read, of whichever table. Its first value is its row id if it was null.

    Only their number of values and their content tell the tables apart.
    """
    with path.open("rb") as file:
        for number in range(1, -(-path.stat().st_size // _PAGE) + 1):
            page, start = _page(file, number), _FILE_HEADER if number == 1 else 0
            if page[start] != _TABLE_LEAF:
                continue
            cells = min(int.from_bytes(page[start + 3 : start + 5]), _PAGE // 8)
            for offset in struct.unpack_from(f">{cells}H", page, start + 8):
                with suppress(IndexError, ValueError, struct.error):
                    yield _row(file, page, offset)


def row_ids(path: Path, table: str) -> set[int] | None:
    """Those of a table, or None if SQLite cannot walk through all of it."""
    with suppress(sqlite3.Error, UnicodeError, MemoryError), _opened(path) as driver:
        found = [id for (id,) in driver.execute(f'SELECT rowid FROM "{table}" NOT INDEXED')]
        # A page that is partly gone reads as rows without an id.
        return set(found) if found == sorted(set(found)) and 0 not in found else None
    return None


def rows_by_sql(path: Path, table: str, key: Sequence[str]) -> tuple[list[dict[str, Any]], bool]:
    """A small table's rows, read from both ends up to any damage; and whether there was none."""
    rows: list[dict[str, Any]] = []
    backwards = ", ".join(f'"{each}" DESC' for each in key)
    for order in ("", f"ORDER BY {backwards}"):
        with suppress(sqlite3.Error, UnicodeError, MemoryError), _opened(path) as driver:
            cursor = driver.execute(f'SELECT * FROM "{table}" {order}')
            names = [column[0] for column in cursor.description]
            for row in cursor:
                rows.append(dict(zip(names, row, strict=True)))
            return rows, not order
    return rows, False


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as driver:
        driver.execute("PRAGMA writable_schema = ON")  # It then opens a file that is cut short.
        driver.text_factory = lambda value: value.decode(errors="replace")
        yield driver


def _page(file: IO[bytes], number: int) -> bytes:
    file.seek((number - 1) * _PAGE)
    return file.read(_PAGE).ljust(_PAGE, b"\0")


def _row(file: IO[bytes], page: bytes, offset: int) -> list[Any]:
    size, offset = _varint(page, offset)
    row_id, offset = _varint(page, offset)
    in_page = size
    if size > _MOST_IN_PAGE:
        in_page = _LEAST_IN_PAGE + (size - _LEAST_IN_PAGE) % (_PAGE - 4)
        in_page = in_page if in_page <= _MOST_IN_PAGE else _LEAST_IN_PAGE
    record, seen = bytearray(page[offset : offset + in_page]), {0}
    following = int.from_bytes(page[offset + in_page : offset + in_page + 4])
    while len(record) < size and following not in seen:
        seen.add(following)
        overflow = _page(file, following)
        following = int.from_bytes(overflow[:4])
        record += overflow[4:]
    first, *others = _values(bytes(record[:size]))
    return [row_id if first is None else first, *others]


def _values(record: bytes) -> Iterator[Any]:
    """The values of a record. A text whose end is lost is cut short."""
    position, at = _varint(record, 0)
    end_of_header = position
    while at < end_of_header:
        kind, at = _varint(record, at)
        size = _INTEGER_SIZES.get(kind, 8 if kind == 7 else max(kind - 12, 0) // 2)
        data, position = record[position : position + size], position + size
        if kind in _INTEGER_SIZES:
            yield int.from_bytes(data, signed=True)
        elif kind >= 12:
            yield data.decode(errors="replace") if kind % 2 else data
        else:
            yield struct.unpack(">d", data)[0] if kind == 7 else {8: 0, 9: 1}.get(kind)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number that starts there, and where it ends. None of ours needs the ninth byte."""
    value = 0
    for position in range(at, at + 8):
        value = value << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return value, position + 1
    raise ValueError
