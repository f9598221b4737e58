"""Giving each turn of a conversation its place, so that its neighbours can be looked up.

A place is a thread's number times `THREAD`, plus the turn's position in it. A thread is a run of
one session's memories with no long pause, as a label such as "daily" may be used for years.
"""

from datetime import datetime, timedelta

from openbrain.domain.episodes import is_episode
from openbrain.domain.memory import Memory
from openbrain.store import chunks
from openbrain.store.chunks import THREAD
from openbrain.store.database import Connection

_LONGEST_PAUSE = timedelta(days=1)


class Threads:
    """Places new turns, for one transaction. Ask in the order of the memories' numbers."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last: dict[tuple[str, str], tuple[int, datetime] | None] = {}

    def place_of_new(self, memory: Memory) -> int | None:
        if not memory.session or is_episode(memory):
            return None
        key = (memory.namespace, memory.session)
        if key not in self._last:
            self._last[key] = chunks.place_before(self._connection, memory)
        place = memory.number * THREAD
        if (last := self._last[key]) and abs(memory.created_at - last[1]) <= _LONGEST_PAUSE:
            place = last[0] + 1 if (last[0] + 1) % THREAD < THREAD // 2 else place
        self._last[key] = (place, memory.created_at)
        return place
