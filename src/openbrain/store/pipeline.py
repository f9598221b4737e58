"""Sending PostgreSQL several statements in one round trip, as it may be far away.

A write that returns nothing is held back, and travels with the next statement that does; so its
error surfaces there, in the same transaction. A read that was announced with `database.ahead`
travels the same way, and its rows wait until they are asked for.
"""

import selectors
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from openbrain.store.database import ANNOUNCE
from openbrain.store.schema import metadata

_MOST_HELD = 500  # Rows.
_TRUSTED_FOR_SECONDS = 30  # A router may drop a connection that is idle for longer, unannounced.


class _OnlyAnnouncedError(Exception):
    """Ends a read at its first statement."""


class _KeptCursor(psycopg.Cursor[Any]):
    def close(self) -> None:
        """Do nothing, as its rows may be asked for again."""


class Pipeline:
    """What one transaction has yet to send, and what it has read ahead."""

    def __init__(self) -> None:
        self._held: list[tuple[str, list[Any]]] = []  # A statement, and its rows of parameters.
        self._announced: dict[tuple[str, str], Any] = {}
        self._read_ahead: dict[tuple[str, str], _KeptCursor] = {}
        self._is_announcing = False

    def hold(self, *statements: str) -> None:
        self._held += [(each, [None]) for each in statements]

    def announce(self, reads: Iterable[Callable[[], object]]) -> None:
        was_announcing, self._is_announcing = self._is_announcing, True
        try:
            for read in reads:
                with suppress(_OnlyAnnouncedError):
                    read()
        finally:
            self._is_announcing = was_announcing

    def execute(self, cursor: Any, statement: str, rows: list[Any], context: Any) -> bool:
        """Deal with a statement. Returns False if that is left to the driver."""
        if context.is_crud and (table := context.compiled.statement.table.name) in metadata.tables:
            self._forget_reads_of(table)
            if not context.compiled.effective_returning:
                self._held.append((statement, rows))
                if sum(len(each) for _, each in self._held) > _MOST_HELD:
                    self._send(cursor.connection)
                return True
        key = (statement, repr(rows))
        if kept := self._read_ahead.get(key):
            kept.set_result(0)
            context.cursor = kept
            return True
        if self._is_announcing:
            self._announced[key] = rows[0]
            raise _OnlyAnnouncedError
        if not (self._held or self._announced):
            return False
        if isinstance(cursor, psycopg.ServerCursor) or len(rows) > 1:  # These must go alone.
            self._send(cursor.connection)
            return False
        if key in self._announced:
            self._send(cursor.connection)
            context.cursor = self._read_ahead[key]
        else:
            self._send(cursor.connection, lambda: cursor.execute(statement, rows[0]))
        return True

    def _send(self, driver: psycopg.Connection, last: Callable[[], object] = lambda: None) -> None:
        held, announced, self._held, self._announced = self._held, self._announced, [], {}
        with driver.pipeline():
            for statement, rows in held:
                if len(rows) == 1:
                    driver.execute(statement, rows[0])
                else:
                    driver.cursor().executemany(statement, rows)
            cursors = {key: _KeptCursor(driver).execute(key[0], e) for key, e in announced.items()}
            last()
        self._read_ahead |= cursors

    def _forget_reads_of(self, table: str) -> None:
        self._announced = {key: e for key, e in self._announced.items() if table not in key[0]}
        self._read_ahead = {key: e for key, e in self._read_ahead.items() if table not in key[0]}


# By the driver's connection. One has none while the dialect first looks at the server.
_pipelines: WeakKeyDictionary[Any, Pipeline] = WeakKeyDictionary()


def pipeline_of(connection: Connection) -> Pipeline:
    return _pipelines[connection.connection.driver_connection]


def install(engine: Engine) -> None:
    def several(cursor: Any, statement: str, rows: Any, context: Any) -> bool:
        pipeline = _pipelines.get(cursor.connection)
        return pipeline is not None and pipeline.execute(cursor, statement, list(rows), context)

    def one(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
        return several(cursor, statement, [parameters], context)

    event.listen(engine, "do_execute", one)
    event.listen(engine, "do_executemany", several)
    event.listen(engine, "checkout", _check_out)


def _check_out(driver: psycopg.Connection, entry: ConnectionPoolEntry, proxy: object) -> None:
    """Start with nothing held, and have the pool replace a connection that has been lost."""
    now = time.monotonic()
    if now - entry.info.get("used_at", now) > _TRUSTED_FOR_SECONDS or _has_spoken(driver):
        try:
            driver.execute("SELECT 1")
        except psycopg.Error as error:
            raise DisconnectionError from error
    _pipelines[driver] = pipeline = Pipeline()
    entry.info.update({"used_at": now, ANNOUNCE: pipeline.announce})


def _has_spoken(driver: psycopg.Connection) -> bool:
    """A server that speaks unasked is saying goodbye. Looking costs no round trip."""
    if driver.closed:
        return True
    with selectors.DefaultSelector() as selector:
        selector.register(driver.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
