"""Notion's "Markdown & CSV": a file for each page and each database, with an id in its name.

A row of a database is there twice, as a line of the CSV and as a page, and becomes one memory.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from openbrain.domain.fields import LONGEST_TITLE
from openbrain.formats.apps.app import App, Item, Note, Problem, Reading, Sample
from openbrain.formats.archives import File
from openbrain.formats.csv_rows import (
    HEADER_WITHIN_LINES,
    SEPARATORS,
    Header,
    find_header,
    read_csv,
)
from openbrain.formats.record import BadRecord, hints_in, names_a_text, recognise, spelling_of
from openbrain.formats.row import property_lines
from openbrain.formats.systems.recognition import is_known
from openbrain.markdown.syntax import structure

_FILE = re.compile(r"(?:^|[ /])(?P<id>[0-9a-f]{32})(?P<all>_all)?(?: ?\(\d+\))?\.(?:md|csv)$")
# Folders have the whole id, its two ends or none, by the age of the export.
_ID_IN_A_PATH = re.compile(r" (?:[0-9a-f]{32}(?:_all)?|[0-9a-f]{4}-[0-9a-f]{4})(?=/|$)")
_TARGET = r"(?:[^\s()]|\([^\s()]{0,200}+\)){1,2000}+"
_LINK = re.compile(
    rf"(?P<image>!)?\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{{0,200}}+\]){{0,1000}}+)\]"
    rf"\((?P<target>{_TARGET})\)"
    rf"| \((?P<related>{_TARGET})\)"  # A relation is written as: Title (its/path.md)
    r"|</?aside>\n?"
)
_TO_A_PAGE = re.compile(r"[0-9a-f]{32}(?:(?:_all)?\.(?:md|csv)(?:#|$)|\?pvs=\d+$)")
_RELATION = re.compile(r"[0-9a-f]{32}(?:\.md|\?pvs=\d{1,3})\)")
_HAS_SCHEME = re.compile(r"[a-zA-Z][\w+.-]{0,30}:|#")
_PROPERTY = re.compile(r"([^\s:#>*|`-][^:\n]{0,99}): (.*)")
_ZONE_NAME = re.compile(r" \((?!UTC|GMT)[A-Z]{2,5}\)")
_UNTITLED = "Untitled"


@dataclass
class _Row:
    folder: str  # Of its page, without ids.
    title: str
    cells: dict[str, str]
    has_page: bool = False


def _owns(sample: Sample) -> bool:
    if named := _FILE.search(sample.name):
        return named[0].startswith(" ") or sample.head.startswith("# ")
    return sample.is_alone and sample.name.lower().endswith(".csv") and _is_nameless_table(sample)


def _is_nameless_table(sample: Sample) -> bool:
    """Whether it is a database that has lost its name.

    Its relations tell, or a header of three or more columns, some known, but no text or title.
    Any other is read as any CSV is.
    """
    lines = sample.head.split("\n")[:HEADER_WITHIN_LINES]
    header = _header(lines)
    if not (header and header.names[1:]) or is_known(set(map(spelling_of, header.names))):
        return False
    if _RELATION.search(sample.head):
        return "title" in hints_in(header.names[:1]) or not names_a_text(header.names)
    is_a_header = set(recognise(header.names).values()) - {"ref"} or hints_in(header.names)
    return bool(is_a_header and header.names[2:]) and not find_header(lines)


def _extras(names: list[str]) -> Callable[[str], bool]:
    """Attachments lie in a folder that is named after their page."""
    folders = set(map(_without_ids, names))

    def is_extra(name: str) -> bool:
        path = PurePosixPath(_ID_IN_A_PATH.sub("", name))
        return path.name == "index.html" or any(str(each) in folders for each in path.parents)

    return is_extra


def _without_ids(name: str) -> str:
    return _ID_IN_A_PATH.sub("", name.rpartition(".")[0])


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    rows: dict[str, list[_Row]] = defaultdict(list)  # By the stem of the title.

    def gather(file: File) -> Iterator[Problem]:
        new = []
        for row in _rows_in(file, reading):
            if isinstance(row, Problem):
                yield row
            elif _is_whole(file) or not _repeats(row, rows[_stem(row.title)]):
                new.append(row)
        for row in new:
            rows[_stem(row.title)].append(row)

    pages = [each for each in files if each.name.endswith(".md")]
    yield from reading.each(_tables(files), gather)
    yield from reading.each(pages, lambda file: [_page(file, rows, reading)])
    for row in (row for namesakes in rows.values() for row in namesakes if not row.has_page):
        text = f"{row.title}\n\n{property_lines(row.cells)}"
        yield _note(row.title, text, row.cells, None)


def _stem(title: str) -> str:
    """What a row's title shares with its page's, where "@August 5, 2025" may be "@Yesterday"."""
    return "".join(title.partition("@")[:2])


def _tables(files: list[File]) -> list[File]:
    """A file for each database, the whole ones first. `_all` has what its twin's view hides."""
    tables: dict[str, File] = {}
    for file in sorted(files, key=lambda each: not _is_whole(each)):
        if not file.name.endswith(".md"):
            named = _FILE.search(file.name)
            tables.setdefault(named["id"] if named else file.name, file)
    return list(tables.values())


def _is_whole(file: File) -> bool:
    named = _FILE.search(file.name)
    return bool(named and named["all"])


def _repeats(row: _Row, namesakes: list[_Row]) -> bool:
    """Whether it only repeats a row of another table, as a page's view of a database does."""
    return any(row.title == e.title and row.cells.items() <= e.cells.items() for e in namesakes)


def _header(lines: list[str]) -> Header | None:
    """The first line. A spreadsheet may have saved it with another separator."""
    with suppress(csv.Error):
        headers = [Header(0, e, next(csv.reader(lines[:1], delimiter=e), [])) for e in SEPARATORS]
        return max(headers, key=lambda each: len(each.names))
    return None


def _rows_in(file: File, reading: Reading) -> Iterator[_Row | Problem]:
    folder, is_named = _without_ids(file.name), bool(_FILE.search(file.name))
    with reading.open(file) as text:
        for number, record in enumerate(read_csv(text, _header)):
            if isinstance(record, BadRecord):
                yield Problem(f"Line {record.line}: {record.message}")
                continue
            cells = {name: _plain(cell).strip() for name, cell in record.value.items()}
            column = _title_column(list(cells), is_named=is_named)
            if not (number or is_named):
                reading.remarks.append(
                    f"No column is called text or title, so {column!r} gave the titles."
                )
            title = " ".join(cells.pop(column).split())
            filled = {name: cell for name, cell in cells.items() if cell}
            yield _Row(folder, "" if title == _UNTITLED else title, filled)


def _title_column(names: list[str], *, is_named: bool) -> str:
    """Notion puts it first, unless a view has moved it. Other tables may start with an id."""
    if "Name" in names:
        return "Name"
    if is_named:
        return names[0]
    fields = recognise(names)
    return hints_in(names).get("title") or next((e for e in names if e not in fields), names[0])


def _page(file: File, rows: dict[str, list[_Row]], reading: Reading) -> Note:
    text = _plain(reading.text(file), reading).lstrip("\n")
    title = PurePosixPath(_without_ids(file.name)).name
    if text.startswith("# "):
        title, _, text = text[2:].partition("\n")
    title, text = " ".join(title.split()), text.lstrip("\n")
    if title == _UNTITLED:
        title = ""
    lines = [_PROPERTY.fullmatch(each) for each in text.partition("\n\n")[0].split("\n")]
    properties = {line[1]: line[2].strip() for line in lines if line} if lines[0] else {}
    if row := _row_of(file, title, properties, rows.get(_stem(title), [])):
        row.has_page, title = True, row.title
        missing = {name: cell for name, cell in row.cells.items() if name not in properties}
        gap = "\n" if properties else "\n\n"
        text, properties = property_lines(missing) + gap + text, properties | row.cells
    named = _FILE.search(file.name)
    return _note(title, text, properties, named["id"] if named else None)


def _row_of(
    page: File, title: str, properties: dict[str, str], namesakes: list[_Row]
) -> _Row | None:
    """Rows have no ids, so among those of one title the folder and the properties decide."""
    folder = _ID_IN_A_PATH.sub("", str(PurePosixPath(page.name).parent))

    def likeness(row: _Row) -> tuple[bool, int, bool]:
        return row.folder == folder, len(row.cells.items() & properties.items()), row.title == title

    best = max((each for each in namesakes if not each.has_page), key=likeness, default=None)
    return best if best and any(likeness(best)[:2]) else None


def _note(title: str, text: str, properties: dict[str, str], id: str | None) -> Note:
    names = list(properties)
    hints = hints_in(names)
    columns = hints | {field: name for name, field in recognise(names).items()}
    if spelling_of(columns.get("created_at", "")) == "date":  # It may be the day of an event.
        columns["created_at"] = hints.get("created_at", columns["created_at"])
    created, tags = (properties.get(columns.get(each, ""), "") for each in ("created_at", "tags"))
    if not created and title.startswith("@") and title[-4:].isdigit():  # A mention of a day.
        created = title[1:]
    return Note(
        title,
        text,
        created=_ZONE_NAME.sub("", created),  # Such as PST: the zone of whoever exported it.
        tags=[tag.strip() for tag in tags.split(",") if tag],
        metadata={name: value for name, value in properties.items() if len(value) <= LONGEST_TITLE},
        ref=id,
    )


def _plain(text: str, reading: Reading | None = None) -> str:
    """Without the paths of pages and attachments, which mean nothing outside the export."""
    if "(" not in text and "<" not in text:
        return text
    pieces, position = [], 0
    for link in _LINK.finditer(structure(text).prose):
        target = link["target"] or link["related"] or ""
        is_to_page = bool(_TO_A_PAGE.search(target))
        is_attachment = bool(link["target"]) and not (is_to_page or _HAS_SCHEME.match(target))
        if target and not (is_to_page or is_attachment):
            continue
        if is_attachment and reading:
            reading.leave_out("attachment")
        label = text[slice(*link.span("label"))] if link["label"] and not link["image"] else ""
        pieces += [text[position : link.start()], label]
        position = link.end()
    return "".join([*pieces, text[position:]])


NOTION = App("notion", _owns, _read, _extras)
