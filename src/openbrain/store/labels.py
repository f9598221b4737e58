"""Tags, people, authors and entities, folded for filtering and counting."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, insert, select, update

from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.store.memories import having
from openbrain.store.schema import labels, memories
from openbrain.store.selection import conditions, held_by, one_of, versions_of
from openbrain.store.types import among

Labels = dict[tuple[str, str], str]  # By facet and key, the label as it was written.

_INSERT = insert(labels)
_EXISTING = (
    select(labels.c.key, func.min(labels.c.label))
    .join_from(
        labels, memories, and_(labels.c.memory == memories.c.number, held_by(labels, memories))
    )
    .where(
        labels.c.facet == bindparam("of_facet"),
        among(labels.c.key, "keys"),
        among(memories.c.namespace + "", "namespaces"),
        memories.c.status + "" == "active",
    )
    .group_by(labels.c.key)
)
_HOLDERS = select(labels.c.memory).where(
    labels.c.facet == bindparam("of_facet"), among(labels.c.key, "keys"), held_by(labels, memories)
)


class LabelCount(NamedTuple):
    name: str
    memories: int
    last_at: datetime


def record(connection: Connection, steps: Iterable[tuple[Labels, Labels, Memory]]) -> None:
    """Store changes of labels.

    Each step is a memory's old labels, its new ones, and its new version.
    """
    opened = []
    for old, new, after in steps:
        if old == new:
            continue
        if old:
            is_open = (labels.c.memory == after.number) & labels.c.until_version.is_(None)
            connection.execute(update(labels).where(is_open).values(until_version=after.version))
        owner = {"memory": after.number, "since_version": after.version}
        opened += [owner | {"facet": f, "key": k, "label": label} for (f, k), label in new.items()]
    if opened:
        connection.execute(_INSERT, opened)


def counts(
    connection: Connection, selection: Selection, facets: tuple[str, ...]
) -> list[LabelCount]:
    """Each label, with how many of the selected memories have it, commonest first."""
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
    counted = sorted(connection.execute(statement), key=lambda row: (-row[2], row[0]))
    return [LabelCount(*row[1:]) for row in counted]


def rows(
    connection: Connection, selection: Selection, facets: tuple[str, ...]
) -> list[tuple[int, str, str, str]]:
    """The memory, facet, key and text of each label of the selected memories."""
    table = versions_of(selection)
    statement = (
        select(labels.c.memory, labels.c.facet, labels.c.key, labels.c.label)
        .join_from(labels, table, and_(labels.c.memory == table.c.number, held_by(labels, table)))
        .where(one_of(labels.c.facet, facets), *conditions(selection, of_few=True))
    )
    return sorted(map(tuple, connection.execute(statement)))


def holders(
    connection: Connection, namespaces: tuple[str, ...], facet: str, keys: Iterable[str]
) -> list[Memory]:
    """The memories that have any of these labels now, in any status."""
    numbers = connection.scalars(_HOLDERS, {"of_facet": facet, "keys": list(keys)}).all()
    return having(connection, namespaces, "number", numbers) if numbers else []


def count_holders(
    connection: Connection, namespaces: tuple[str, ...], facet: str, keys: Iterable[str]
) -> int:
    """Count the active memories that have any of these labels."""
    counted = select(func.count()).where(
        memories.c.number.in_(_HOLDERS),
        among(memories.c.namespace + "", namespaces),
        memories.c.status + "" == "active",
    )
    return connection.scalar(counted, {"of_facet": facet, "keys": list(keys)}) or 0


def existing(
    connection: Connection, namespaces: tuple[str, ...], facet: str, keys: Iterable[str]
) -> dict[str, str]:
    """For each of these keys that an active memory has, its label; in the order given."""
    wanted = list(dict.fromkeys(keys))
    parameters = {"namespaces": list(namespaces), "of_facet": facet, "keys": wanted}
    found = dict(connection.execute(_EXISTING, parameters).all()) if wanted else {}
    return {key: found[key] for key in wanted if key in found}
