"""Tags, people, authors and entities, folded for filtering and counting."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, delete, func, insert, select, update

from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.store.memories import from_row, having, select_from
from openbrain.store.schema import labels, memories
from openbrain.store.selection import conditions, held_by, one_of, versions_of
from openbrain.store.types import among, starts_with

Labels = dict[tuple[str, str], str]  # By facet and key, the label as it was written.

FOUND = "found "  # Facets that start so come from a job, and outlast a change of the others.

_INSERT = insert(labels)
_IS_ACTIVE_INSIDE = (
    among(memories.c.namespace + "", "namespaces"),
    memories.c.status + "" == "active",
)
_EXISTING = (
    select(labels.c.key, func.min(labels.c.label))
    .join_from(
        labels, memories, and_(labels.c.memory == memories.c.number, held_by(labels, memories))
    )
    .where(
        labels.c.facet == bindparam("of_facet"),
        among(labels.c.key, "keys"),
        *_IS_ACTIVE_INSIDE,
    )
    .group_by(labels.c.key)
)
_RECURRING = (
    select(labels.c.key, func.max(labels.c.facet), func.min(labels.c.label))
    .join_from(
        labels, memories, and_(labels.c.memory == memories.c.number, held_by(labels, memories))
    )
    .where(among(labels.c.facet, "facets"), among(labels.c.key, "keys"), *_IS_ACTIVE_INSIDE)
    .where(labels.c.memory != bindparam("other_than"))
    .group_by(labels.c.key)
    .having(func.count() >= bindparam("fewest"))
)
_HOLDERS = select(labels.c.memory).where(
    labels.c.facet == bindparam("of_facet"), among(labels.c.key, "keys"), held_by(labels, memories)
)
_OF_MEMORY = select(labels.c.key, labels.c.label).where(
    labels.c.memory == bindparam("number"),
    among(labels.c.facet + "", "facets"),
    held_by(labels, memories),
)
_NUMBERS = (
    select(labels.c.memory)
    .distinct()
    .join_from(
        labels, memories, and_(labels.c.memory == memories.c.number, held_by(labels, memories))
    )
    .where(among(labels.c.facet, "facets"), among(labels.c.key, "keys"), *_IS_ACTIVE_INSIDE)
    .limit(bindparam("most"))
)


class LabelCount(NamedTuple):
    name: str
    memories: int
    last_at: datetime


def add(connection: Connection, pasts: Mapping[int, Mapping[int, Labels]]) -> None:
    """Store new memories' labels: for each number, those that hold from each version on."""
    rows = [
        {"memory": number, "since_version": since, "until_version": until}
        | {"facet": facet, "key": key, "label": label}
        for number, past in pasts.items()
        for since, until in zip_longest(past, list(past)[1:])
        for (facet, key), label in past[since].items()
    ]
    if rows:
        connection.execute(_INSERT, rows)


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
            is_derived = ~starts_with(labels.c.facet, FOUND)
            closing = update(labels).where(is_open, is_derived)
            connection.execute(closing.values(until_version=after.version))
        owner = {"memory": after.number, "since_version": after.version}
        opened += [owner | {"facet": f, "key": k, "label": label} for (f, k), label in new.items()]
    if opened:
        connection.execute(_INSERT, opened)


def renew(connection: Connection, memory: Memory, wanted: Labels) -> None:
    """Make these the labels of its present version, whichever it has now."""
    is_open = (labels.c.memory == memory.number) & labels.c.until_version.is_(None)
    held = connection.execute(select(labels.c.facet, labels.c.key, labels.c.label).where(is_open))
    if {(facet, key): label for facet, key, label in held} != wanted:
        connection.execute(delete(labels).where(is_open, labels.c.since_version == memory.version))
        connection.execute(update(labels).where(is_open).values(until_version=memory.version))
        record(connection, [({}, wanted, memory)])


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


def of_memory(
    connection: Connection, number: int, facets: tuple[str, ...]
) -> list[tuple[str, str]]:
    """The key and the text of each label that it has now."""
    found = connection.execute(_OF_MEMORY, {"number": number, "facets": list(facets)})
    return [(key, label) for key, label in found]


def numbers(
    connection: Connection,
    namespace: str,
    facets: tuple[str, ...],
    keys: Iterable[str],
    most: int,
) -> set[int]:
    """The numbers of up to `most` active memories that have any of these labels."""
    parameters = {"namespaces": [namespace], "facets": list(facets), "keys": list(keys)}
    return set(connection.scalars(_NUMBERS, {**parameters, "most": most}))


def some_holders(
    connection: Connection, namespaces: tuple[str, ...], facet: str, key: str, most: int
) -> list[Memory]:
    """The first few active memories that have this label, however many there are."""
    statement = _HOLDERS.where(*_IS_ACTIVE_INSIDE, labels.c.memory == memories.c.number)
    parameters = {"of_facet": facet, "keys": [key], "namespaces": list(namespaces)}
    first = statement.with_only_columns(*select_from(memories).selected_columns)
    rows = connection.execute(first.order_by(labels.c.memory).limit(most), parameters)
    return [from_row(row) for row in rows]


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


def recurring(
    connection: Connection,
    namespaces: tuple[str, ...],
    facets: Iterable[str],
    keys: Iterable[str],
    fewest: int,
    other_than: int,
) -> dict[str, tuple[str, str]]:
    """For each of these keys that so many other active memories have, a facet and a label of it."""
    wanted = list(dict.fromkeys(keys))
    parameters: dict[str, object] = {
        "namespaces": list(namespaces),
        "facets": list(facets),
        "keys": wanted,
    }
    parameters |= {"fewest": fewest, "other_than": other_than}
    rows = connection.execute(_RECURRING, parameters) if wanted else ()
    found = {key: (facet, label) for key, facet, label in rows}
    return {key: found[key] for key in wanted if key in found}
