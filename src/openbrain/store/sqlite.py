"""What is special to SQLite."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import QueuePool, create_engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from openbrain.base.errors import BrainError, DamagedError, StoreError
from openbrain.base.files import MAKE_ROOM, PRIVATE, cause_and_cure, new_draft
from openbrain.store.database import PATIENCE_SECONDS, Connection, Database
from openbrain.store.schema import DERIVED

if TYPE_CHECKING:
    from openbrain.store.vectors import VectorIndex

DATABASE_FILE = "brain.db"
RESCUE_FOLDER = "rescue"  # It is there from the start of a rescue to its end.
DAMAGED_PREFIX = "damaged-"  # What that folder is then renamed to.

# SQLite's own waiting backs off to 100 ms, and so starves behind a busy writer.
_POLL_SECONDS = 0.002
_LONG_WRITE_SECONDS, _GIVE_WAY_SECONDS = 0.03, 0.01
_LARGEST_LOG = 4 << 20
_SMALLEST_PAGE = 512
_MAKE_WRITABLE = "Make the folder and its files writable."
_RESCUE = "Run `brain rescue`, which builds a new store from all that can still be read."
_CANNOT_WRITE = {
    sqlite3.SQLITE_FULL: MAKE_ROOM,
    sqlite3.SQLITE_IOERR: f"The disk is full or failing. {MAKE_ROOM}",
    sqlite3.SQLITE_READONLY: _MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: f"{_MAKE_WRITABLE[:-1]}, and see that the disk is not full.",
    sqlite3.SQLITE_PERM: _MAKE_WRITABLE,
}
# The module or SQLite reports these kinds of damage with no code of their own.
_SIGNS_OF_DAMAGE = (
    *("Could not decode to UTF-8", "unsupported file format"),
    *("no such table", "no such column", "no column named"),
)


class _ReadOnlyConnection(sqlite3.Connection):
    """Reads a database whose log cannot be made, so that one can still search and back up."""

    write_error: sqlite3.Error


class SqliteDatabase(Database):
    kind = "sqlite"
    is_shared = False
    cure_for_damage = f"{_RESCUE} If only the index is damaged, `brain reindex` is enough."

    def __init__(self, home: Path) -> None:
        self._home = home
        self._vector_folder = home / "vectors"
        self._file, self._log = home / DATABASE_FILE, home / f"{DATABASE_FILE}-wal"
        self.location = str(self._file)
        self._scrub_mark = home / "scrub-owed"
        self._opened: os.stat_result | None = None
        self._locked_at = self._gives_way_until = 0.0
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "checkin", _discard_if_read_only)

    def vector_index(self) -> "VectorIndex":
        return self._scan

    def index_model(self, connection: Connection, model: int, dimensions: int | None) -> None:
        """Do nothing: a scan needs no index."""

    def scrub(self) -> list[str]:
        shutil.rmtree(self._vector_folder, ignore_errors=True)
        with suppress(OSError):
            self._scrub_mark.touch()
        with self._connection() as connection:
            try:
                connection.exec_driver_sql("VACUUM")
                blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            except OperationalError:  # Busy, or no room for the copy that VACUUM makes.
                blocked = True
        set_aside = [
            f"the damaged files that a rescue set aside in {each}"
            for each in sorted(self._home.glob(f"{DAMAGED_PREFIX}*"))
        ]
        if blocked:
            return [
                *set_aside,
                "the database's log, which was busy or out of space (run `brain reindex` later)",
            ]
        self._scrub_mark.unlink(missing_ok=True)
        return set_aside

    def is_scrub_owed(self) -> bool:
        return self._scrub_mark.exists()

    def damage(self) -> list[str]:
        with self.reading() as connection:
            try:
                findings = _driver_of(connection).execute("PRAGMA integrity_check(5)").fetchall()
            except (sqlite3.DatabaseError, UnicodeError) as error:
                findings = [(str(error),)]
        return [" ".join(each.split()) for (each,) in findings if each != "ok"]

    def abandon_index(self, connection: Connection) -> None:
        """Make the derived tables and the indexes anew.

        DROP would walk the damaged pages, so they are struck from the catalogue, and go with
        `scrub`.
        """
        ask = connection.exec_driver_sql
        are_derived = f"tbl_name IN {DERIVED} OR (type = 'index' AND sql IS NOT NULL)"
        listed = ask(f"SELECT sql FROM sqlite_master WHERE {are_derived} ORDER BY type DESC")
        definitions = list(filter(None, listed.scalars()))
        version = ask("PRAGMA schema_version").scalar_one()
        ask("PRAGMA writable_schema = ON")
        try:
            ask(f"DELETE FROM sqlite_master WHERE {are_derived}")
            ask(f"PRAGMA schema_version = {version + 1}")  # Other processes then read it again.
        finally:
            ask("PRAGMA writable_schema = RESET")
        for definition in definitions:
            ask(definition)

    def discard(self) -> None:
        """Do nothing: the files go with the home."""

    def worker_lock_file(self) -> Path:
        return self._home / "jobs.lock"

    @cached_property
    def _scan(self) -> "VectorIndex":
        from openbrain.store.vector_scan import ScannedVectors

        return ScannedVectors(self._vector_folder)

    def _connect(self) -> sqlite3.Connection:
        self._refuse_during_rescue()
        try:
            self._ensure_file()
            self._opened = self._opened or self._file.stat()
        except OSError as error:
            why = cause_and_cure(error, _MAKE_WRITABLE)
            raise StoreError(f"Cannot use {self.location}: {why}") from error
        try:
            return self._connect_with_log()
        except UnicodeError as error:  # SQLite's complaint quotes the garbled part.
            raise self.damaged("its list of tables cannot be read") from error
        except sqlite3.Error as error:
            # A read-only connection ignores the log, and would show less than was saved.
            if _primary_code(error) not in _CANNOT_WRITE or _size(self._log):
                raise
            read_only = sqlite3.connect(
                f"{self._file.absolute().as_uri()}?immutable=1",
                uri=True,
                isolation_level=None,
                check_same_thread=False,
                factory=_ReadOnlyConnection,
            )
            read_only.write_error = error
            return read_only

    def _connect_with_log(self) -> sqlite3.Connection:
        driver = sqlite3.connect(
            self.location, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            # Changing to WAL fails at once, whatever the timeout, if another process is doing so.
            _retry_while_busy(lambda: driver.execute("PRAGMA journal_mode = WAL"), PATIENCE_SECONDS)
            driver.executescript(
                "PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;"
                "PRAGMA cache_size = -32000;"  # It holds the inner pages of a million memories.
                f"PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {_LARGEST_LOG};"
                "PRAGMA schema_version"  # This opens the log.
            )
        except (sqlite3.Error, UnicodeError):
            driver.close()
            raise
        return driver

    def _ensure_file(self) -> None:
        """Create the file if it is missing, but refuse an emptied file or a log without one.

        SQLite would take an emptied file for a new one, and delete a log that has none.
        """
        has_log = _size(self._log)  # First, as another process may be creating both.
        if self._file.exists():
            if _size(self._file) < _SMALLEST_PAGE:
                raise DamagedError(f"{self.location} has lost its contents. {_RESCUE}")
        elif has_log:
            raise StoreError(
                f"{self._log} holds the latest changes to a {DATABASE_FILE} that is gone. Put that "
                "file back, or move the log to where it is now; delete the log to start anew."
            )
        else:
            self._create_file()

    def _create_file(self) -> None:
        """Create the file, so that it appears with its header.

        The log and its index copy its mode.
        """
        draft = new_draft(self._file)
        draft.touch(PRIVATE)
        try:
            with closing(sqlite3.connect(draft)) as driver:
                driver.execute("PRAGMA journal_mode = WAL")
            with suppress(OSError):  # Another process was first; or, with no links, SQLite does it.
                self._file.hardlink_to(draft)
        finally:
            draft.unlink()

    def _refuse_during_rescue(self) -> None:
        if (self._home / RESCUE_FOLDER).exists():
            raise StoreError(
                f"A rescue of {self.location} has begun. Wait for it, or if it was interrupted, "
                "run `brain rescue --yes` again."
            )

    def _refuse_if_replaced(self) -> None:
        """Fail if the file was moved or replaced since it was opened.

        An open connection would go on writing to the old file, wherever that is now.
        """
        with suppress(FileNotFoundError):
            if not self._opened or os.path.samestat(self._opened, self._file.stat()):
                return
        raise StoreError(
            f"{self.location} was moved or replaced while this program had it open, so nothing "
            "was saved. Restart this assistant or server."
        )

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _begin_writing(
        self, connection: Connection, within: Collection[str] | None, patience: float, durable: bool
    ) -> None:
        self._refuse_during_rescue()
        self._refuse_if_replaced()
        # SQLite has no queue, so one batch after another would never let a waiting writer in.
        time.sleep(max(self._gives_way_until - time.monotonic(), 0))
        driver = _driver_of(connection)
        try:
            if isinstance(driver, _ReadOnlyConnection):
                raise driver.write_error
            driver.executescript(
                f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}; PRAGMA busy_timeout = 0"
            )
            try:
                _retry_while_busy(lambda: driver.execute("BEGIN IMMEDIATE"), patience)
            finally:
                driver.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")
        except sqlite3.Error as error:
            raise self._explain(error) or error from error
        self._locked_at = time.monotonic()
        connection.begin()

    def _commit(self, connection: Connection) -> None:
        locked_at = self._locked_at
        self._refuse_during_rescue()  # It may have begun since, and have moved the file.
        connection.commit()
        if _size(self._log) > _LARGEST_LOG:
            with suppress(sqlite3.Error, StoreError):  # The next writer tries again.
                self._checkpoint(_driver_of(connection))
        if (now := time.monotonic()) - locked_at > _LONG_WRITE_SECONDS:
            self._gives_way_until = now + _GIVE_WAY_SECONDS

    def _checkpoint(self, driver: sqlite3.Connection) -> None:
        """Copy the log into the file, while another connection holds the write lock.

        SQLite's own checkpoint runs after the lock is released. Before 3.51.3, a commit at that
        instant can make it skip pages (sqlite.org/wal.html, "The WAL-Reset Bug").
        """
        with closing(sqlite3.connect(self.location, timeout=0, isolation_level=None)) as guard:
            _retry_while_busy(lambda: guard.execute("BEGIN IMMEDIATE"), _GIVE_WAY_SECONDS)
            driver.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _after_upgrade(self) -> None:
        """Give the room back, if the new format needs far less."""
        with self._connection() as connection:
            ask = connection.exec_driver_sql
            free, total = (ask(f"PRAGMA {e}_count").scalar_one() for e in ("freelist", "page"))
        if free > total / 2:
            self.scrub()

    def _revision(self, connection: Connection) -> str | None:
        ask = connection.exec_driver_sql
        if not ask("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").scalar():
            return None
        return ask("SELECT version_num FROM alembic_version").scalar()

    def _before_migrating(self, connection: Connection) -> None:
        """Do nothing: the file is all that SQLite needs."""

    def _explain(self, error: BaseException) -> BrainError | None:
        if _is_busy(error):
            return self._busy()
        code = _primary_code(error)
        if code == sqlite3.SQLITE_CORRUPT:
            return self.damaged(str(error))
        if sign := next((each for each in _SIGNS_OF_DAMAGE if each in str(error)), None):
            return self.damaged(sign.lower())  # The rest may quote a memory.
        if code == sqlite3.SQLITE_NOTADB:
            return DamagedError(f"Cannot use {self.location}: {error}. {_RESCUE}")
        if advice := _CANNOT_WRITE.get(code):
            return StoreError(f"Cannot use {self.location}: {error}. {advice}")
        return None


def _driver_of(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _discard_if_read_only(driver: object, entry: ConnectionPoolEntry) -> None:
    """Keep a read-only connection from being used again.

    It would never see a change, and the next transaction may find the disk in order.
    """
    if isinstance(driver, _ReadOnlyConnection):
        entry.invalidate()


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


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
