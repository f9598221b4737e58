"""Reading and writing the current version of memories."""

import dataclasses
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
    type_coerce,
    update,
)

from openbrain.base.folding import fold
from openbrain.domain.memory import FIELDS, Link, Memory, digest
from openbrain.domain.selection import Selection
from openbrain.store import past_texts
from openbrain.store.schema import labels, memories
from openbrain.store.selection import conditions, one_of, versions_of
from openbrain.store.types import among, starts_with

_INSERT = insert(memories)
_REPLACE = update(memories).where(memories.c.number == bindparam("replaced"))
_FEW = 1000


def select_from(table: Table) -> Select[Any]:
    return select(*(table.c[name] for name in FIELDS))


_ALL = select_from(memories)
_WITH_SAME_TEXT = _ALL.where(
    memories.c.text_hash == bindparam("hash"),
    # As an expression, so that the planner prefers the index of hashes.
    memories.c.namespace + "" == bindparam("space"),
    memories.c.status + "" == "active",
).order_by(memories.c.number.desc())
_ARCHIVED = (
    select(memories.c.number)
    .where(memories.c.status == "archived", among(memories.c.namespace + "", "namespaces"))
    .limit(1)
)
_ANY = (
    select(memories.c.number)
    .where(among(memories.c.namespace, "namespaces"), memories.c.standing == bindparam("wanted"))
    .limit(1)
)
# Two ranges of an index, where "!=" would read all of it.
_OTHER_PROJECT = select(
    *(
        select(memories.c.number).where(among(memories.c.namespace, "namespaces"), side).exists()
        for side in (memories.c.project < bindparam("own"), memories.c.project > bindparam("own"))
    )
)


def from_row(row: Sequence[Any]) -> Memory:
    """The memory in a row, which may have more columns after those of `select_from`."""
    values = dict(zip(FIELDS, row, strict=False))
    values["tags"], values["people"] = tuple(values["tags"]), tuple(values["people"])
    values["links"] = tuple(Link(*link) for link in values["links"])
    return Memory(**values)


def to_row(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in FIELDS} | {"text_hash": digest(memory.text)}


def add(connection: Connection, new: Sequence[Memory]) -> None:
    connection.execute(_INSERT, [to_row(memory) for memory in new])


def replace(connection: Connection, memory: Memory) -> None:
    connection.execute(_REPLACE, to_row(memory) | {"replaced": memory.number})


def starting_with(connection: Connection, namespaces: tuple[str, ...], prefix: str) -> list[Memory]:
    is_match = starts_with(memories.c.id, prefix)
    return _read(connection, _ALL.where(is_match, _in_namespaces(namespaces)).limit(10))


def having(
    connection: Connection, namespaces: tuple[str, ...], field: str, values: Iterable[Any]
) -> list[Memory]:
    """The memories whose value of an indexed field, such as id or path, is in `values`."""
    is_scoped_index = field in ("ref", "path", "idempotency_key")
    inside = (
        one_of(memories.c.namespace, namespaces) if is_scoped_index else _in_namespaces(namespaces)
    )
    found = _read(connection, _ALL.where(inside, among(memories.c[field], values)))
    return sorted(found, key=lambda memory: memory.number)


def is_key_taken(connection: Connection, namespace: str, key: str) -> bool:
    return bool(having(connection, (namespace,), "idempotency_key", [key]))


def with_text(connection: Connection, namespace: str, text: str) -> list[Memory]:
    """The active memories with exactly this text, newest first."""
    rows = connection.execute(_WITH_SAME_TEXT, {"hash": digest(text), "space": namespace})
    return [from_row(row) for row in rows]


def metadata_with(
    connection: Connection, namespaces: tuple[str, ...], key: str
) -> list[tuple[int, dict[str, Any]]]:
    """The number and the metadata of each memory whose metadata has this key, and of a few that
    only mention it. No index serves this."""
    mentions = type_coerce(memories.c.metadata, Text).contains(f'"{key}"', autoescape=True)
    statement = select(memories.c.number, memories.c.metadata)
    rows = connection.execute(statement.where(mentions, _in_namespaces(namespaces)))
    return [(number, metadata) for number, metadata in rows]


def selected(connection: Connection, selection: Selection, numbers: Iterable[int]) -> list[Memory]:
    rows = connection.execute(_selected(selection), {"numbers": list(numbers)})
    return _whole(connection, selection, [from_row(row) for row in rows])


def _whole(connection: Connection, selection: Selection, found: list[Memory]) -> list[Memory]:
    return past_texts.filled_in(connection, found) if selection.known_at else found


@lru_cache(maxsize=64)
def _selected(selection: Selection) -> Select[Any]:
    table = versions_of(selection)
    is_wanted = among(table.c.number, "numbers")
    return select_from(table).where(is_wanted, *conditions(selection, of_few=True))


def has_archived(connection: Connection, namespaces: tuple[str, ...]) -> bool:
    return bool(connection.scalar(_ARCHIVED, {"namespaces": list(namespaces)}))


def has_other_project(connection: Connection, namespaces: tuple[str, ...], project: str) -> bool:
    parameters = {"namespaces": list(namespaces), "own": project}
    return any(connection.execute(_OTHER_PROJECT, parameters).one())


def page(
    connection: Connection, selection: Selection, *, oldest_first: bool, offset: int, limit: int
) -> list[Memory]:
    if len(selection.namespaces) > 1:  # An index is in order within one namespace only.
        parts = (
            dataclasses.replace(selection, namespaces=(each,)) for each in selection.namespaces
        )
        found = [
            e
            for part in parts
            for e in page(
                connection, part, oldest_first=oldest_first, offset=0, limit=offset + limit
            )
        ]
        found.sort(key=lambda each: (each.created_at, each.number), reverse=not oldest_first)
        return found[offset : offset + limit]
    table = versions_of(selection)
    order = [c if oldest_first else c.desc() for c in (table.c.created_at, table.c.number)]
    few = _if_few_are_labelled(connection, selection)
    chosen = conditions(selection, of_few=few is not None)
    chosen += [] if few is None else [table.c.number.in_(few)]
    statement = select_from(table).where(*chosen).order_by(*order)
    return _whole(connection, selection, _read(connection, statement.offset(offset).limit(limit)))


def _if_few_are_labelled(connection: Connection, selection: Selection) -> list[int] | None:
    """The memories with the selection's tags, people or labels, or None if there are many.

    Walking by time finds a common tag at once, but reads every row for a rare one.
    """
    facets: tuple[str, ...]
    if selection.tags or selection.people:
        facets = ("tag",) if selection.tags else ("person",)
        keys = tuple(map(fold, selection.tags or selection.people))
    elif selection.labelled:
        facets, keys = selection.labelled
    else:
        return None
    is_named = labels.c.facet.in_(facets) & labels.c.key.in_(keys)
    found = list(connection.scalars(select(labels.c.memory).where(is_named).limit(_FEW)))
    return found if len(found) < _FEW else None


def numbers(connection: Connection, selection: Selection) -> list[int]:
    table = versions_of(selection)
    return sorted(connection.scalars(select(table.c.number).where(*conditions(selection))))


def following(
    connection: Connection, selection: Selection, number: int, limit: int
) -> list[Memory]:
    """The memories that were stored after this one, in that order."""
    statement = _ALL.where(memories.c.number > number, *conditions(selection, of_few=True))
    return _read(connection, statement.order_by(memories.c.number).limit(limit))


def around(connection: Connection, turn: Memory, reach: int) -> list[Memory]:
    """A turn, with those that were said before and after it in its session."""
    if not turn.session:
        return [turn]
    columns = memories.c
    siblings = _ALL.where(
        *_in_session(turn.namespace, turn.project, turn.session),
        columns.standing + "" == turn.standing,
        columns.kind + "" == turn.kind,
        columns.scope == turn.scope,
        columns.status + "" == "active",
    ).limit(reach)
    is_as_old = columns.created_at == turn.created_at
    is_earlier = (columns.created_at < turn.created_at) | is_as_old & (columns.number < turn.number)
    before = siblings.where(is_earlier).order_by(columns.created_at.desc(), columns.number.desc())
    after = siblings.where(~is_earlier, columns.number != turn.number)
    after = after.order_by(columns.created_at, columns.number)
    return [*reversed(_read(connection, before)), turn, *_read(connection, after)]


def of_session(
    connection: Connection,
    namespace: str,
    project: str | None,
    session: str,
    first: int,
    last: int | None,
) -> list[Memory]:
    """So many of the first and of the last active memories that a session has stored, or all."""
    own = _ALL.where(*_in_session(namespace, project, session), memories.c.status + "" == "active")
    found = _read(connection, own.order_by(memories.c.number.desc()).limit(last))
    if len(found) == last:
        earlier = own.where(memories.c.number < found[-1].number).order_by(memories.c.number)
        found += _read(connection, earlier.limit(first))
    return found


def events_in(
    connection: Connection, namespace: str, project: str | None, session: str
) -> list[Memory]:
    """A session's events, in any status."""
    is_own = _in_session(namespace, project, session)
    return _read(connection, _ALL.where(*is_own, memories.c.kind + "" == "event"))


def last_in_sessions(
    connection: Connection, selection: Selection, after: int
) -> dict[tuple[str | None, str], int]:
    """By project and session, the last of the selected memories, if its number is above this."""
    columns = memories.c
    later = select(columns.project, columns.session, columns.number).where(
        columns.number > after, *conditions(selection, of_few=True)
    )
    rows = connection.execute(later.order_by(columns.number))
    return {(project, session): number for project, session, number in rows if session}


def _in_session(namespace: str, project: str | None, session: str) -> list[ColumnElement[bool]]:
    """The conditions, in a form that leaves the planner only the index of sessions."""
    columns = memories.c
    return [
        columns.namespace == namespace,
        columns.session == session,
        func.coalesce(columns.project, "") == (project or ""),
    ]


def has_any(connection: Connection, namespaces: tuple[str, ...], standing: str) -> bool:
    return bool(connection.scalar(_ANY, {"namespaces": list(namespaces), "wanted": standing}))


def all_numbers(connection: Connection) -> list[int]:
    """The numbers of the memories of every namespace, for rebuilding the index."""
    return sorted(connection.scalars(select(memories.c.number)))


def kept_namespaces_by_number(connection: Connection) -> dict[int, str]:
    kept = select(memories.c.number, memories.c.namespace).where(memories.c.standing == "kept")
    return dict(connection.execute(kept).all())


def count(connection: Connection, selection: Selection) -> int:
    counted = select(func.count()).select_from(versions_of(selection))
    return connection.scalar(counted.where(*conditions(selection))) or 0


def count_up_to(connection: Connection, selection: Selection, most: int) -> int:
    some = select(versions_of(selection).c.number).where(*conditions(selection)).limit(most)
    return connection.scalar(select(func.count()).select_from(some.subquery())) or 0


def are_fewer(connection: Connection, selection: Selection, most: int) -> bool:
    """Whether an index alone shows that the selection has fewer memories than this."""
    columns = memories.c
    some = select(columns.number).where(
        one_of(columns.namespace, selection.namespaces),
        one_of(columns.standing, selection.standings),
        *([one_of(columns.kind, selection.kinds)] if selection.kinds else []),
        *([columns.created_at >= selection.since] if selection.since else []),
        *([columns.created_at <= selection.until] if selection.until else []),
    )
    return connection.scalar(some.offset(most - 1).limit(1)) is None


def count_by(connection: Connection, selection: Selection, field: str) -> dict[str, int]:
    """Count the memories by a field's value, commonest first.

    Those without a value are left out.
    """
    column = versions_of(selection).c[field]
    statement = select(column, func.count()).where(column.is_not(None), *conditions(selection))
    counts = connection.execute(statement.group_by(column)).all()
    return dict(sorted(((name, total) for name, total in counts), key=lambda c: (-c[1], c[0])))


def kinds_kept(connection: Connection, namespace: str) -> list[str]:
    """The kinds that are in use. It hops from one to the next in their index."""
    own = (memories.c.namespace == namespace, memories.c.standing == "kept")
    first = select(func.min(memories.c.kind)).where(*own)
    hops = select(first.scalar_subquery().label("kind")).cte("hops", recursive=True)
    following = first.where(memories.c.kind > hops.c.kind).correlate(hops).scalar_subquery()
    hops = hops.union_all(select(following).where(hops.c.kind.is_not(None)))
    return list(connection.scalars(select(hops.c.kind).where(hops.c.kind.is_not(None))))


def newest(connection: Connection, selection: Selection) -> datetime | None:
    latest = func.max(versions_of(selection).c.created_at)
    found: datetime | None = connection.scalar(select(latest).where(*conditions(selection)))
    return found


def _in_namespaces(namespaces: tuple[str, ...]) -> ColumnElement[bool]:
    """The condition that a memory is in one of these namespaces.

    Its form does not tempt SQLite to scan a namespace instead of an index.
    """
    return one_of(memories.c.namespace + "", namespaces)


def _read(connection: Connection, statement: Select[Any]) -> list[Memory]:
    return [from_row(row) for row in connection.execute(statement)]
