"""What is special to SQLite."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import QueuePool, create_engine
from sqlalchemy.exc import OperationalError

from openbrain.base.errors import BrainError, StoreError
from openbrain.store.database import PATIENCE_SECONDS, Connection, Database

if TYPE_CHECKING:
    from openbrain.store.vectors import VectorIndex

DATABASE_FILE = "brain.db"

# SQLite's own waiting backs off to 100 ms, and so starves behind a busy writer.
_POLL_SECONDS = 0.002
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some disk space; nothing was changed.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space.",
    sqlite3.SQLITE_READONLY: "Make the folder and its files writable.",
    sqlite3.SQLITE_CANTOPEN: "Make the folder and its files writable.",
    sqlite3.SQLITE_PERM: "Make the folder and its files writable.",
    sqlite3.SQLITE_CORRUPT: "Move the file aside, then restore your latest backup.",
    sqlite3.SQLITE_NOTADB: "Move the file aside, then restore your latest backup.",
}


class SqliteDatabase(Database):
    kind = "sqlite"
    is_shared = False

    def __init__(self, home: Path) -> None:
        self._home = home
        self._vector_folder = home / "vectors"
        self.location = str(home / DATABASE_FILE)
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )

    def vector_index(self) -> "VectorIndex":
        return self._scan

    def index_model(self, connection: Connection, model: int, dimensions: int | None) -> None:
        """A scan needs no index."""

    def scrub(self) -> list[str]:
        shutil.rmtree(self._vector_folder, ignore_errors=True)
        out_of_reach = []
        with self._connection() as connection:
            try:
                connection.exec_driver_sql("VACUUM")
                blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            except OperationalError:  # Busy, or no room for the copy that VACUUM makes.
                blocked = True
        if blocked:
            out_of_reach.append(
                "the database's log, which was busy or out of space (run `brain reindex` later)"
            )
        return out_of_reach

    def damage(self) -> list[str]:
        with self.reading() as connection:
            findings = connection.exec_driver_sql("PRAGMA quick_check(5)").scalars()
            return [each for each in findings if each != "ok"]

    def discard(self) -> None:
        """The files go with the home."""

    def worker_lock_file(self) -> Path:
        return self._home / "jobs.lock"

    @cached_property
    def _scan(self) -> "VectorIndex":
        from openbrain.store.vector_scan import ScannedVectors

        return ScannedVectors(self._vector_folder)

    def _connect(self) -> sqlite3.Connection:
        if not Path(self.location).exists():
            self._create_privately()
        driver = sqlite3.connect(
            self.location, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            # Changing to WAL fails at once, whatever the timeout, if another process is doing so.
            _retry_while_busy(lambda: driver.execute("PRAGMA journal_mode = WAL"), PATIENCE_SECONDS)
            driver.executescript(
                "PRAGMA secure_delete = ON; PRAGMA fullfsync = ON; PRAGMA cache_size = -8000;"
                "PRAGMA journal_size_limit = 33554432"
            )
        except sqlite3.Error:
            driver.close()
            raise
        return driver

    def _create_privately(self) -> None:
        """The log and its index copy this file's mode."""
        try:
            os.mknod(self.location, 0o600)
        except (OSError, AttributeError):  # Then SQLite creates it, or says why it cannot.
            return

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _begin_writing(self, connection: Connection, patience: float, durable: bool) -> None:
        driver = connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        try:
            driver.executescript(
                f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}; PRAGMA busy_timeout = 0"
            )
            try:
                _retry_while_busy(lambda: driver.execute("BEGIN IMMEDIATE"), patience)
            finally:
                driver.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")
        except sqlite3.Error as error:
            raise self._explain(error) or error from error
        connection.begin()

    def _revision(self, connection: Connection) -> str | None:
        ask = connection.exec_driver_sql
        if not ask("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").scalar():
            return None
        return ask("SELECT version_num FROM alembic_version").scalar()

    def _before_migrating(self, connection: Connection) -> None:
        """The file is all that SQLite needs."""

    def _explain(self, error: BaseException) -> BrainError | None:
        if _is_busy(error):
            return self._busy()
        if advice := _ADVICE.get(_primary_code(error)):
            return StoreError(f"Cannot use {self.location}: {error}. {advice}")
        return None


def _primary_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_busy(error: BaseException) -> bool:
    return _primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def _retry_while_busy(attempt: Callable[[], object], patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            attempt()
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_SECONDS)
        else:
            return
