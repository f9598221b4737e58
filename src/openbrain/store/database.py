"""A database, and its two kinds of transaction.

On both databases a namespace has one writer at a time, and readers see a snapshot and never wait.
So a rule that reads and then writes is safe as it stands, and is written once for both.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection as Connection
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from openbrain.base.errors import BrainError, DamagedError, StoreBusyError
from openbrain.store.schema import REVISION
from openbrain.store.types import GarbledValueError

if TYPE_CHECKING:
    from openbrain.store.vectors import VectorIndex

PATIENCE_SECONDS = 50.0  # MCP clients give up on a call after sixty.

# What belongs to no namespace is locked under a name that none can have.
ACCESS, SCHEDULES, USAGE = ("all access",), ("all schedules",), ("all usage",)

ANNOUNCE = "announce"  # In a connection's `info`, if it can read ahead.


def ahead(connection: Connection, *reads: Callable[[], object]) -> None:
    """Announce reads that will follow, so that a distant database answers them in one round trip.

    Each is run as far as its first statement that has not been read yet, and its result is
    dropped. So no result depends on this.
    """
    if announce := connection.info.get(ANNOUNCE):
        announce(reads)


class Database(ABC):
    kind: str
    is_shared: bool  # Other homes may use it too.
    location: str  # For people; it holds no password.
    cure_for_damage: str
    _engine: Engine

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._connection() as connection:
            self._begin_reading(connection)
            yield connection

    @contextmanager
    def writing(
        self,
        within: Collection[str] | None = None,
        *,
        patience: float = PATIENCE_SECONDS,
        durable: bool = True,
    ) -> Iterator[Connection]:
        """A transaction that locks these namespaces, or else everything, and commits on success.

        Keep it to a fraction of a second: SQLite has only the one lock.
        Derived data, which is made again if a power cut loses it, need not be `durable`.
        """
        with self._connection() as connection:
            self._begin_writing(connection, within, patience, durable)
            yield connection
            self._commit(connection)

    def migrate(self, home: Path) -> None:
        with self.reading() as connection:
            if self._revision(connection) == REVISION:
                return
        from openbrain.store import backups, migrations  # Alembic takes 0.2 s to import.

        with self.writing() as connection, ExitStack() as on_failure:
            self._before_migrating(connection)
            if (current := self._revision(connection)) not in (None, REVISION):
                migrations.refuse_newer(str(current), self.location)
                backup = backups.write_before_migrating(connection, str(current), home)
                # Or else each command would leave one more on a disk that is nearly full.
                on_failure.callback(backup.unlink, missing_ok=True)
            migrations.upgrade(connection)
            self._commit(connection)
            on_failure.pop_all()
        if current:
            self._after_upgrade()

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def vector_index(self) -> "VectorIndex": ...

    @abstractmethod
    def index_model(self, connection: Connection, model: int, dimensions: int | None) -> None:
        """Prepare for a model's vectors, or with no dimensions, drop what was prepared."""

    @abstractmethod
    def scrub(self) -> list[str]:
        """Erase what deleted rows left on disk, and name what is out of reach."""

    @abstractmethod
    def is_scrub_owed(self) -> bool:
        """Whether the last scrub was left undone."""

    @abstractmethod
    def damage(self) -> list[str]:
        """What the database's own check of its files finds."""

    def shortcomings(self, connection: Connection) -> list[str]:
        """What works less well than it could with this server, and what to do about it."""
        return []

    @abstractmethod
    def abandon_index(self, connection: Connection) -> None:
        """Empty all that is derived, without reading it."""

    @abstractmethod
    def discard(self) -> None:
        """Remove what a throwaway store keeps outside its home."""

    @abstractmethod
    def worker_lock_file(self) -> Path | None:
        """The file to lock if only one process at a time should run background jobs."""

    @abstractmethod
    def _begin_reading(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(
        self, connection: Connection, within: Collection[str] | None, patience: float, durable: bool
    ) -> None: ...

    @abstractmethod
    def _commit(self, connection: Connection) -> None: ...

    @abstractmethod
    def _after_upgrade(self) -> None: ...

    @abstractmethod
    def _revision(self, connection: Connection) -> str | None: ...

    @abstractmethod
    def _before_migrating(self, connection: Connection) -> None: ...

    @abstractmethod
    def _explain(self, error: BaseException) -> BrainError | None:
        """Our error for a driver's, or None if it shows a bug of ours."""

    def damaged(self, finding: str) -> DamagedError:
        return DamagedError(f"{self.location} is damaged: {finding}. {self.cure_for_damage}")

    def _busy(self) -> StoreBusyError:
        return StoreBusyError(
            f"Another process has kept {self.location} busy for too long, so nothing was "
            "changed. Try again."
        )

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except PoolTimeoutError as error:
            raise self._busy() from error
        except DBAPIError as error:
            if error.orig and (explained := self._explain(error.orig)):
                raise explained from error
            raise
        except GarbledValueError as error:
            raise self.damaged(str(error)) from error
