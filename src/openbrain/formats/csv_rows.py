"""CSV as spreadsheets write it: any usual separator, perhaps with titles above the header."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.domain.fields import LONGEST_TEXT
from openbrain.formats.record import BadRecord, Record, names_a_text, recognise

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30


class Header(NamedTuple):
    position: int
    separator: str
    names: list[str]


def find_header(lines: list[str]) -> Header | None:
    """The line and separator that give the most known columns; a title may be the word "Notes"."""
    best, most_known = None, 0
    for separator in SEPARATORS:
        widest_above = 0
        for position, line in enumerate(lines):
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            width, known = sum(map(bool, map(str.strip, cells))), len(recognise(cells))
            # Titles are narrower than the table. Under a row as wide, "note" is only a value.
            is_plausible = width > widest_above or known == width > 1
            if names_a_text(cells) and is_plausible and known > most_known:
                best, most_known = Header(position, separator, cells), known
            widest_above = max(widest_above, width)
    return best


def read_csv(
    file: IO[str], find_header: Callable[[list[str]], Header | None] = find_header
) -> Iterator[Record | BadRecord]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))
    opening = list(islice(file, HEADER_WITHIN_LINES))
    found = find_header(opening)
    if not found:
        raise InvalidInputError(
            "No header row names a text column. Add a first row such as: text,created_at,tags"
        )
    position, separator, header = found
    names = _unique(header)
    lines = enumerate(chain(opening[position + 1 :], file), start=position + 2)
    for row in _rows(lines, separator):
        if isinstance(row, BadRecord):
            yield row
            continue
        line, cells = row
        if not any(map(str.strip, cells)) or cells in (header, ["```"]):
            continue
        if len(names) == 1:  # Nothing to separate, so nobody quoted the commas.
            cells = [separator.join(cells)]
        if any(map(str.strip, cells[len(names) :])):
            yield BadRecord(
                line,
                f"{len(cells)} cells under a header of {len(names)}. "
                f"Put double quotes around a text that holds {separator!r}.",
            )
        else:
            yield Record(line, dict(zip(names, cells, strict=False)))


def _unique(header: list[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(map(str.strip, header), start=1):
        names.append(cell if cell and cell not in names else f"{cell or 'column'} {position}")
    return names


def _rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Record | BadRecord]:
    """After a stray quote, reading resumes on the next line, so that it swallows no rows."""
    source = iter(lines)
    again: deque[tuple[int, str]] = deque()
    used: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, None):
            used.append(line)
            yield line[1]

    while True:
        used.clear()
        try:
            cells = next(
                csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True)
            )
        except StopIteration:
            return
        except csv.Error as error:
            again.extendleft(reversed(used[1:]))
            yield BadRecord(
                used[0][0],
                f"Not valid CSV ({error}). Close the quote, or double one inside a text.",
            )
        else:
            yield Record(used[0][0], cells)
