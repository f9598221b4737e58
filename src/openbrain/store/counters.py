"""Numbers that are handed out once. With one writer at a time, their order is commit order."""

from collections.abc import Sequence
from itertools import count as counting

from sqlalchemy import Connection, bindparam, insert, select, update

from openbrain.store.schema import counters

_READ = select(counters.c.value).where(counters.c.name == bindparam("counter"))
_ADVANCE = (
    update(counters)
    .where(counters.c.name == bindparam("counter"))
    .values(value=counters.c.value + bindparam("step"))
    .returning(counters.c.value)
)


def take(connection: Connection, name: str, count: int = 1) -> range:
    last = connection.scalar(_ADVANCE, {"counter": name, "step": count})
    if last is None:
        connection.execute(insert(counters), {"name": name, "value": count})
        last = count
    return range(last - count + 1, last + 1)


def read(connection: Connection, name: str) -> int:
    return connection.scalar(_READ, {"counter": name}) or 0


def take_preferring(connection: Connection, name: str, wishes: Sequence[int]) -> Sequence[int]:
    """A number for each wish: the one wished for, if the counter has not passed it. The others
    come after all of those, so that one clash does not shift the rest."""
    if not any(wishes):
        return take(connection, name, len(wishes))
    start = read(connection, name)
    free = {wish for wish in wishes if wish > start}
    later, numbers = counting(max(free, default=start) + 1), []
    for wish in wishes:
        numbers.append(wish if wish in free else next(later))
        free.discard(wish)
    take(connection, name, max(numbers) - start)
    return numbers
