"""Tags, people and authors, folded for filtering and counting."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, and_, func, insert, select, update

from openbrain.base.folding import fold
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.store.schema import labels
from openbrain.store.selection import conditions, held_by, one_of, versions_of

_INSERT = insert(labels)


class LabelCount(NamedTuple):
    name: str
    memories: int
    last_at: datetime


def record(connection: Connection, steps: Iterable[tuple[Memory | None, Memory]]) -> None:
    """Follow each memory from one version to the next; a memory appears once."""
    rows = []
    for before, after in steps:
        old, new = _labels_of(before) if before else {}, _labels_of(after)
        if old == new:
            continue
        if old:
            is_open = (labels.c.memory == after.number) & labels.c.until_version.is_(None)
            connection.execute(update(labels).where(is_open).values(until_version=after.version))
        owner = {"memory": after.number, "since_version": after.version}
        rows += [owner | {"facet": f, "key": k, "label": label} for (f, k), label in new.items()]
    if rows:
        connection.execute(_INSERT, rows)


def counts(
    connection: Connection, selection: Selection, facets: tuple[str, ...]
) -> list[LabelCount]:
    """Commonest first."""
    table = versions_of(selection)
    statement = (
        select(
            labels.c.key,
            func.min(labels.c.label),
            func.count(labels.c.memory.distinct()),
            func.max(table.c.created_at),
        )
        .join_from(labels, table, and_(labels.c.memory == table.c.number, held_by(labels, table)))
        .where(one_of(labels.c.facet, facets), *conditions(selection))
        .group_by(labels.c.key)
    )
    rows = sorted(connection.execute(statement), key=lambda row: (-row[2], row[0]))
    return [LabelCount(*row[1:]) for row in rows]


def _labels_of(memory: Memory) -> dict[tuple[str, str], str]:
    author = [memory.author] if memory.author else []
    named = {"tag": memory.tags, "person": memory.people, "author": author}
    return {(facet, fold(name)): name for facet, names in named.items() for name in names}
