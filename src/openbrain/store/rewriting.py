"""Changing stored words in place, where a new version would leave the old ones in the history."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Update, select, update

from openbrain.domain.memory import Memory
from openbrain.store import history, memories, schema

# What people and models have written about memories.
_REMARKS = {
    schema.judgements: ("reason", "note"),
    schema.pages: ("paragraphs", "rejection"),
    schema.searches: ("query",),
}


def numbers_in(connection: Connection, namespace: str) -> list[int]:
    """The number of every memory of the namespace, whatever its standing, status or scope."""
    columns = schema.memories.c
    return sorted(connection.scalars(select(columns.number).where(columns.namespace == namespace)))


def overwrite(connection: Connection, versions: Sequence[Memory]) -> None:
    """Replace every version of one memory, given oldest first. Its index is the caller's task."""
    history.overwrite(connection, versions)
    memories.replace(connection, versions[-1])


def has_remarks_to_reword(
    connection: Connection, namespace: str, reword: Callable[[Any], Any]
) -> bool:
    """Whether `reword` would change any conflict, wiki version or search."""
    return next(_rewordings(connection, namespace, reword), None) is not None


def reword_remarks(connection: Connection, namespace: str, reword: Callable[[Any], Any]) -> None:
    for statement in _rewordings(connection, namespace, reword):
        connection.execute(statement)


def _rewordings(
    connection: Connection, namespace: str, reword: Callable[[Any], Any]
) -> Iterator[Update]:
    for table, names in _REMARKS.items():
        rows = connection.execute(select(table).where(table.c.namespace == namespace))
        for row in rows.mappings().all():
            old = {name: row[name] for name in names}
            if (new := reword(old)) != old:
                is_it = (column == row[column.name] for column in table.primary_key)
                yield update(table).where(*is_it).values(new)
