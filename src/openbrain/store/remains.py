"""What is left of a damaged store and its last backup, sorted by memory.

Every memory's latest version is stored twice, and every text has a hash, so one lost page seldom
loses anything and a garbled text is noticed. The rows wait in a scratch file, as they may be many.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Table, TypeDecorator
from sqlalchemy.dialects import sqlite

from openbrain.domain.fields import storable
from openbrain.domain.memory import FIELDS, Change, Memory, Revision, digest, new_id
from openbrain.store import backups, past_texts, salvage
from openbrain.store.schema import chunks, history, memories
from openbrain.store.types import GarbledValueError, Json

Row = dict[str, Any]  # As SQLite holds it.

# A row of the history from before format 0003 lacks the last column.
_BY_WIDTH = {len(each.c): each for each in (memories, history, chunks)}
_BY_WIDTH[len(history.c) - 1] = history
_DIALECT = sqlite.dialect()


class Version(NamedTuple):
    memory: Memory
    change: Change | None  # These two are only in the history.
    sequence: int | None
    was_replaced: bool
    is_garbled: bool


@dataclass
class Remnant:
    """All that is left under one number."""

    number: int
    in_store: list[Version]  # These two have each version once, oldest first.
    in_backup: list[Version]
    passages: list[str]  # Of its latest version, from the index.
    indexed_version: int


def gather(damaged: Path, backup: Path | None, scratch: Path) -> Iterator[Remnant]:
    driver = sqlite3.connect(scratch)
    try:
        driver.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE found (number, source, name, row); CREATE INDEX own ON found (number)"
        )
        add = "INSERT INTO found VALUES (?, ?, ?, ?)"
        driver.executemany(add, _filed("store", _in_leaves(damaged)))
        for table in (memories, history):
            rows = backups.rows_of(backup, table.name)
            driver.executemany(add, _filed("backup", ((table, each) for each in rows)))
        found = driver.execute("SELECT * FROM found ORDER BY number")
        for number, own in groupby(found, lambda each: each[0]):
            yield _remnant(number, [(*each[1:3], json.loads(each[3])) for each in own])
    finally:
        driver.close()


def checked(table: Table, row: Row) -> Row | None:
    """The row's values as we use them, or None if any is not of its column's type."""
    values = {}
    for column in table.c:
        value, kind = row.get(column.name), column.type
        stored = kind.impl_instance if isinstance(kind, TypeDecorator) else kind
        wanted = {bool: int, float: int | float}.get(stored.python_type, stored.python_type)
        if not (isinstance(value, wanted) or (value is None and column.nullable)):
            return None
        try:
            if isinstance(kind, TypeDecorator):
                value = kind.process_result_value(value, _DIALECT)
        except GarbledValueError:
            return None
        if isinstance(kind, Json) and not isinstance(value, list | dict):
            return None
        values[column.name] = value
    return values


def _in_leaves(path: Path) -> Iterator[tuple[Table, Row]]:
    for values in salvage.rows_in_leaves(path):
        if (table := _BY_WIDTH.get(len(values))) is not None:
            yield table, dict(zip(table.c.keys(), values, strict=False))


def _filed(source: str, rows: Iterable[tuple[Table, Row]]) -> Iterator[tuple[int, str, str, str]]:
    for table, row in rows:
        if checked(table, row):
            yield (
                row["memory" if table is chunks else "number"],
                source,
                table.name,
                json.dumps(row),
            )


def _remnant(number: int, rows: list[tuple[str, str, Row]]) -> Remnant:
    indexed = [row for _, name, row in rows if name == chunks.name]
    own = {
        source: [row for its, name, row in rows if its == source and name != chunks.name]
        for source in ("store", "backup")
    }
    in_backup = _versions(own["backup"], [])
    return Remnant(
        number=number,
        in_store=_versions(own["store"], in_backup),
        in_backup=in_backup,
        passages=[each["text"] for each in indexed if each["until_version"] is None],
        indexed_version=max((each["since_version"] for each in indexed), default=0),
    )


def _versions(rows: list[Row], spare: list[Version]) -> list[Version]:
    """A sound text is taken from wherever one with its hash is left."""
    texts = {digest(each.memory.text): each.memory.text for each in spare}
    texts |= {digest(each["text"]): each["text"] for each in rows}
    found: dict[int, Version] = {}
    following = ""
    for row in sorted(rows, key=lambda each: (-each["version"], "sequence" in each)):
        text = texts.get(row["text_hash"]) or _followed(row, following)
        is_garbled = digest(text) != row["text_hash"]
        if version := _version(row, storable(text), is_garbled):
            other = found.get(row["version"])
            if other and (is_garbled or not other.is_garbled):
                version = version._replace(memory=other.memory, is_garbled=other.is_garbled)
            if not (version.is_garbled and row.get("text_edits")):
                found[row["version"]] = version
            following = version.memory.text
    return [found[each] for each in sorted(found)]


def _followed(row: Row, following: str) -> str:
    try:
        return past_texts.text_of(row["text"], row.get("text_edits"), following)
    except GarbledValueError:
        return ""


def _version(row: Row, text: str, is_garbled: bool) -> Version | None:
    values = checked(history if "sequence" in row else memories, row) or {}
    try:
        given = {name: storable(values[name]) for name in FIELDS} | {"text": text}
        memory = _memory_adapter().validate_python(given)
    except ValueError:
        return None
    if "sequence" not in row:
        return Version(memory, None, None, False, is_garbled)
    change = Change(*(values[f"change_{each.name}"] for each in fields(Change)))
    return Version(memory, change, row["sequence"], bool(row["replaced_at"]), is_garbled)


def life_of(versions: list[Version], number: int) -> list[Revision]:
    """The versions as a history without gaps."""
    own = {"id": versions[-1].memory.id, "namespace": versions[-1].memory.namespace}
    return [
        Revision(
            replace(each.memory, number=number, version=place, **own),  # type: ignore[arg-type]
            each.change or Change(new_id(), "rescue", "rescue"),
        )
        for place, each in enumerate(versions, start=1)
    ]


@cache
def _memory_adapter() -> TypeAdapter[Memory]:
    return TypeAdapter(Memory)
