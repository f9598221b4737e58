"""CSV as spreadsheets write it: any usual separator, perhaps with titles above the header."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.domain.fields import LONGEST_TEXT
from openbrain.formats.lines import LONGEST_LINE, lines_of
from openbrain.formats.record import BadRecord, Record, names_a_text, names_a_title, recognise

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30
LONGEST_HEADER = 100_000

_MOST_READINGS = 10  # Of the average line, in a file that is full of stray quotes.


class Header(NamedTuple):
    position: int
    separator: str
    names: list[str]


def find_header(lines: list[str]) -> Header | None:
    """The header of a table with a text column, or failing that, with a title column."""
    return _best_header(lines, names_a_text) or _best_header(lines, names_a_title)


def _best_header(lines: list[str], is_enough: Callable[[list[str]], bool]) -> Header | None:
    """The line and separator that give the most known columns; a title may be the word "Notes"."""
    best, most_known = None, -1
    for separator in SEPARATORS:
        widest_above = 0
        for position, line in enumerate(each[:LONGEST_HEADER] for each in lines):
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            width, known = sum(map(bool, map(str.strip, cells))), len(recognise(cells))
            # Titles are narrower than the table. Under a row as wide, "note" is only a value.
            is_plausible = width > widest_above or known == width > 1
            if is_enough(cells) and is_plausible and known > most_known:
                best, most_known = Header(position, separator, cells), known
            widest_above = max(widest_above, width)
    return best


def read_csv(
    file: IO[str], find_header: Callable[[list[str]], Header | None] = find_header
) -> Iterator[Record | BadRecord]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))
    too_long: list[BadRecord] = []
    remaining = lines_of(file, too_long)
    opening = list(islice(remaining, HEADER_WITHIN_LINES))
    if len(opening) < HEADER_WITHIN_LINES and not any(map(str.strip, opening)):
        yield from too_long
        return
    found = find_header(opening)
    if not found:
        raise InvalidInputError(
            "No header row names a text column or a title column. Add a first row such as: "
            "text,title,created_at,tags"
        )
    position, separator, header = found
    names = _unique(header)
    lines = enumerate(chain(opening[position + 1 :], remaining), start=position + 2)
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
    yield from too_long


def _unique(header: list[str]) -> list[str]:
    names: list[str] = []
    seen = {""}
    for position, cell in enumerate(map(str.strip, header), start=1):
        names.append(f"{cell or 'column'} {position}" if cell in seen else cell)
        seen.add(cell)
    return names


def _rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Record | BadRecord]:
    """Yield each row's cells, or what is wrong with it.

    After a stray quote, reading resumes on the next line, so that it swallows no rows.
    """
    source = iter(lines)
    again: deque[tuple[int, str]] = deque()
    used: list[tuple[int, str]] = []
    read_again = 0

    def feed() -> Iterator[str]:
        length = 0
        while line := again.popleft() if again else next(source, None):
            used.append(line)
            if (length := length + len(line[1])) > LONGEST_LINE:
                raise csv.Error(f"a row of more than {LONGEST_LINE:,} characters")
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
            (first, _), (last, _) = used[0], used[-1]
            advice = "Close the quote, or double one inside a text."
            if read_again > _MOST_READINGS * last:
                yield BadRecord(first, f"Not valid CSV up to line {last} ({error}). {advice}")
            else:
                read_again += last - first
                again.extendleft(reversed(used[1:]))
                yield BadRecord(first, f"Not valid CSV ({error}). {advice}")
        else:
            yield Record(used[0][0], cells)
