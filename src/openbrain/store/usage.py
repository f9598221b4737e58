"""How often memories were returned, and what was searched for."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from openbrain.store import counters
from openbrain.store.schema import memories, searches, uses
from openbrain.store.types import among


class Use(NamedTuple):
    times: int
    last_at: datetime


class Search(NamedTuple):
    namespace: str
    at: datetime
    actor: str
    source: str | None
    project: str | None
    query: str
    results: list[str]


_USES = select(uses).where(among(uses.c.memory, "numbers"))
_UPDATE_USE = update(uses).where(uses.c.memory == bindparam("number"))
_SEARCHES = select(*(searches.c[name] for name in Search._fields))


def uses_of(connection: Connection, numbers: Iterable[int]) -> dict[int, Use]:
    rows = connection.execute(_USES, {"numbers": list(numbers)})
    return {number: Use(times, last_at) for number, times, last_at in rows}


def add_uses(connection: Connection, new: Mapping[int, Use]) -> None:
    known = uses_of(connection, new)
    existing = connection.scalars(select(memories.c.number).where(among(memories.c.number, new)))
    inserts, updates = [], []
    for number in existing:
        times, last_at = new[number]
        if number in known:
            total = times + known[number].times
            updates.append({"number": number, "count": total, "last_at": last_at})
        else:
            inserts.append({"memory": number, "count": times, "last_at": last_at})
    for statement, rows in ((insert(uses), inserts), (_UPDATE_USE, updates)):
        if rows:
            connection.execute(statement, rows)


def add_searches(connection: Connection, new: Sequence[Search]) -> None:
    """Store searches, except any that returned a memory which has since been purged."""
    returned = {id for search in new for id in search.results}
    existing = set(connection.scalars(select(memories.c.id).where(among(memories.c.id, returned))))
    kept = [search for search in new if existing.issuperset(search.results)]
    if kept:
        ids = counters.take(connection, "search", len(kept))
        rows = [{"id": id, **search._asdict()} for id, search in zip(ids, kept, strict=True)]
        connection.execute(insert(searches), rows)


def recent_searches(
    connection: Connection, namespace: str, offset: int, limit: int
) -> list[Search]:
    statement = _SEARCHES.where(searches.c.namespace == namespace).order_by(searches.c.id.desc())
    return [Search(*row) for row in connection.execute(statement.offset(offset).limit(limit))]


def all_searches(connection: Connection) -> dict[int, Search]:
    """The searches of every namespace, for a purge.

    Whoever could read a memory may have found it.
    """
    rows = connection.execute(_SEARCHES.add_columns(searches.c.id))
    return {row[-1]: Search(*row[:-1]) for row in rows}


def remove_searches(connection: Connection, ids: Iterable[int]) -> None:
    connection.execute(delete(searches).where(among(searches.c.id, ids)))


def clear_searches(connection: Connection, namespace: str, before: datetime | None = None) -> int:
    statement = delete(searches).where(searches.c.namespace == namespace)
    statement = statement.where(searches.c.at < before) if before else statement
    return len(connection.execute(statement.returning(searches.c.id)).all())
