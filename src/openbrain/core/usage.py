"""Use counts and search history, held back so that a search never waits for the write lock."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from openbrain.base.errors import StoreError
from openbrain.store import usage
from openbrain.store.database import USAGE, Database

_FLUSH_AT = 200
_MOST_HELD = 10_000


class UsageBuffer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._uses: dict[int, usage.Use] = {}
        self._searches: deque[usage.Search] = deque(maxlen=_MOST_HELD)

    def record(
        self, numbers: Sequence[int], at: datetime, search: usage.Search | None = None
    ) -> None:
        with self._lock:
            for number in numbers:
                earlier = self._uses[number].times if number in self._uses else 0
                self._uses[number] = usage.Use(earlier + 1, at)
            if search:
                self._searches.append(search)
        if max(len(self._searches), len(self._uses) // 10) >= _FLUSH_AT:
            self.flush(patience=0)

    def flush(self, patience: float) -> None:
        """Write what is held. If the store is busy or read-only, it waits for the next flush."""
        if not (self._uses or self._searches):
            return
        with (
            suppress(StoreError),
            self._database.writing(USAGE, patience=patience, durable=False) as connection,
        ):
            with self._lock:
                uses, searches = self._uses, list(self._searches)
                self._uses = {}
                self._searches.clear()
            usage.add_uses(connection, uses)
            usage.add_searches(connection, searches)
