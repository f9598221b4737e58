"""Numbers that are handed out once, in rising order.

SQLite has one writer, and keeps each counter in a row. On PostgreSQL such a row would make every
namespace wait for the others, so a counter is a sequence there, and a failed write leaves a gap.
"""

from collections.abc import Sequence
from itertools import count as counting

from sqlalchemy import Connection, bindparam, delete, func, insert, select, text, update

from openbrain.store.schema import counters, models

NAMES = ("memory", "history", "chunk", "vector", "corpus", "model", "search", "run", "trail")

_READ = select(counters.c.value).where(counters.c.name == bindparam("counter"))
_ADVANCE = (
    update(counters)
    .where(counters.c.name == bindparam("counter"))
    .values(value=counters.c.value + bindparam("step"))
    .returning(counters.c.value)
)
_NEXT = text("SELECT nextval(CAST(:counter AS text)) FROM generate_series(1, :step)")
_SEQUENCES = text(
    "SELECT sequencename, last_value FROM pg_sequences "
    "WHERE schemaname = current_schema() AND last_value IS NOT NULL"
)


def are_sequences(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def take(connection: Connection, name: str, count: int = 1) -> Sequence[int]:
    if are_sequences(connection):
        return sorted(connection.scalars(_NEXT, {"counter": _sequence(name), "step": count}))
    last = connection.scalar(_ADVANCE, {"counter": name, "step": count})
    if last is None:
        connection.execute(insert(counters), {"name": name, "value": count})
        last = count
    return range(last - count + 1, last + 1)


def read(connection: Connection, name: str) -> int:
    """The last number that was handed out."""
    if are_sequences(connection):
        return in_sequences(connection).get(name, 0)
    return connection.scalar(_READ, {"counter": name}) or 0


def skip_to(connection: Connection, name: str, last: int) -> None:
    """Hand out only numbers above this one. The transaction must hold the whole store's lock."""
    if (ahead := last - read(connection, name)) <= 0:
        return
    if are_sequences(connection):
        connection.execute(select(func.setval(_sequence(name), last)))
    else:
        take(connection, name, ahead)


def take_preferring(connection: Connection, name: str, wishes: Sequence[int]) -> Sequence[int]:
    """A number for each wish: the one wished for, if the counter has not passed it. The others
    come after all of those, so that one clash does not shift the rest."""
    if not any(wishes):
        return take(connection, name, len(wishes))
    start = read(connection, name)
    free = {wish for wish in wishes if wish > start}
    if not free:
        return take(connection, name, len(wishes))
    later, numbers = counting(max(free) + 1), []
    for wish in wishes:
        numbers.append(wish if wish in free else next(later))
        free.discard(wish)
    skip_to(connection, name, max(numbers))
    return numbers


def in_sequences(connection: Connection) -> dict[str, int]:
    """The counters that have no row. A backup holds them as rows, to suit both databases."""
    if not are_sequences(connection):
        return {}
    found: dict[str, int] = dict(connection.execute(_SEQUENCES).all())
    return {name: found[_sequence(name)] for name in NAMES if _sequence(name) in found}


def move_into_sequences(connection: Connection) -> None:
    """On PostgreSQL, continue from the rows that an upgrade or a restore has found."""
    if not are_sequences(connection):
        return
    are_ours = counters.c.name.in_(NAMES)
    rows = dict(connection.execute(delete(counters).where(are_ours).returning(counters)).all())
    rows["vector"] = connection.scalar(select(func.max(models.c.sequence))) or 0
    for name in NAMES:
        connection.exec_driver_sql(f"CREATE SEQUENCE IF NOT EXISTS {_sequence(name)}")
        skip_to(connection, name, rows.get(name, 0))


def _sequence(name: str) -> str:
    return f"{name}_numbers"
