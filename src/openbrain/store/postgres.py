"""What is special to PostgreSQL."""

import re
import zlib
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Float,
    cast,
    create_engine,
    delete,
    func,
    literal_column,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DBAPIError

from openbrain.base.errors import BrainError, SettingsError, StoreError, first_line
from openbrain.base.extras import require_extra
from openbrain.domain.selection import Selection
from openbrain.store import postings, schema
from openbrain.store.database import Connection, Database
from openbrain.store.selection import selected_chunks
from openbrain.store.types import Vector

if TYPE_CHECKING:
    from openbrain.store.vectors import Model, VectorIndex

_MOST_INDEXED_DIMENSIONS = 4000  # pgvector's limit for HNSW; wider vectors are scanned.
_LARGEST_EXACT_SCAN = 20_000  # Below this an exact scan takes a few tens of milliseconds.
_CANDIDATES_PER_ROW = 20  # With two, the index misses one in twenty of the nearest.
_MOST_CANDIDATES = 1000  # pgvector's limit.
_FIRST_WITH_HALFVEC, _FIRST_WITH_ITERATIVE_SCAN = (0, 7), (0, 8)
_UPDATE_PGVECTOR = (
    "Install pgvector 0.8 or later on the server, and have a superuser run "
    "ALTER EXTENSION vector UPDATE."
)
_CONNECTIONS = 26  # For a server's readers, its writers and its jobs. They open when needed.
_LOCK_NOT_AVAILABLE = "55P03"
_INSUFFICIENT_PRIVILEGE = "42501"
_READ_ONLY = "25006"
_DISK_FULL = "53100"
_CORRUPTED = ("XX001", "XX002")  # A table, and an index.


class PostgresDatabase(Database):
    kind = "postgresql"
    is_shared = True
    cure_for_damage = "Restore your latest backup into a new database."

    def __init__(self, url: str, schema_name: str) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
            raise SettingsError(
                "OPENBRAIN_DB_URL (db_url) must look like postgresql://user:password@host/database."
                " Unset it to use SQLite."
            )
        self._schema = schema_name  # The settings allow only a plain identifier.
        self._lock = zlib.crc32(f"openbrain {schema_name}".encode())
        self.location = parsed.set(query={}).render_as_string(hide_password=True)
        require_extra("postgres")
        from openbrain.store import pipeline

        self._pipeline_of = pipeline.pipeline_of
        patience = {} if "connect_timeout" in parsed.query else {"connect_timeout": 10}
        self._engine = create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            # A pooler gives each transaction any connection, which knows no prepared statement.
            connect_args=patience | {"prepare_threshold": None},
            # Transactions are begun by hand, together with their settings and locks.
            isolation_level="AUTOCOMMIT",
            pool_size=_CONNECTIONS,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        pipeline.install(self._engine)
        self._vectors = _IndexedVectors()

    def vector_index(self) -> "VectorIndex":
        return self._vectors

    def index_model(self, connection: Connection, model: int, dimensions: int | None) -> None:
        name = f"vectors_of_model_{model}"
        if dimensions is None:
            connection.exec_driver_sql(f'DROP INDEX IF EXISTS "{self._schema}".{name}')
        elif dimensions <= _MOST_INDEXED_DIMENSIONS:
            connection.exec_driver_sql(
                f"CREATE INDEX IF NOT EXISTS {name} ON vectors USING hnsw "
                f"((embedding::halfvec({dimensions})) halfvec_cosine_ops) WHERE model = {model}"
            )

    def scrub(self) -> list[str]:
        tables = ", ".join(f'"{self._schema}".{name}' for name in schema.metadata.tables)
        with self._connection() as connection:
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {tables}")
        return ["PostgreSQL's write-ahead log, replicas, and free space until it is reused"]

    def is_scrub_owed(self) -> bool:
        return False

    def damage(self) -> list[str]:
        """Report none: the server checks its pages as it reads them."""
        return []

    def shortcomings(self, connection: Connection) -> list[str]:
        if (version := _pgvector(connection)).number >= _FIRST_WITH_ITERATIVE_SCAN:
            return []
        return [
            f"The server has pgvector {version.name}, so a narrow search among more than "
            f"{_LARGEST_EXACT_SCAN:,} passages may have to read them all. {_UPDATE_PGVECTOR}"
        ]

    def abandon_index(self, connection: Connection) -> None:
        for name in schema.DERIVED:
            connection.execute(delete(schema.metadata.tables[name]))

    def discard(self) -> None:
        with self._connection() as connection:
            connection.exec_driver_sql(f'DROP SCHEMA "{self._schema}" CASCADE')

    def worker_lock_file(self) -> None:
        """No file: leases let any number of processes work at once."""

    def _begin_reading(self, connection: Connection) -> None:
        self._begin(connection, "ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _begin_writing(
        self, connection: Connection, within: Collection[str] | None, patience: float, durable: bool
    ) -> None:
        self._begin(
            connection,
            "ISOLATION LEVEL READ COMMITTED",
            *(() if durable else ("SET LOCAL synchronous_commit = off",)),
            f"SET LOCAL lock_timeout = {max(1, round(patience * 1000))}",
        )
        if within is None:
            locks = [f"pg_advisory_xact_lock({self._lock})"]
        else:
            # In one order, so that two writers never wait for each other.
            keys = sorted(zlib.crc32(name.encode()) >> 1 for name in within)
            locks = [f"pg_advisory_xact_lock_shared({self._lock})"]
            locks += [f"pg_advisory_xact_lock({self._lock >> 1}, {key})" for key in keys]
        self._pipeline_of(connection).hold(*(f"SELECT {each}" for each in locks[:-1]))
        connection.exec_driver_sql(f"SELECT {locks[-1]}")

    def _begin(self, connection: Connection, mode: str, *statements: str) -> None:
        # Settings last for one transaction, so that a pooler may share the connection.
        # The search path keeps its tail, where hosts such as Supabase put pgvector.
        search_path = f"""'"{self._schema}",' || current_setting('search_path')"""
        self._pipeline_of(connection).hold(
            f"BEGIN {mode}",
            f"SELECT set_config('search_path', {search_path}, true)",
            "SET LOCAL jit = off",
            *statements,
        )

    def _commit(self, connection: Connection) -> None:
        if connection.in_transaction():
            connection.exec_driver_sql("COMMIT")  # As a statement, it takes along what is held.
            connection.commit()

    def _after_upgrade(self) -> None:
        """Do nothing: the server reuses the room by itself."""

    def _revision(self, connection: Connection) -> str | None:
        table = f'"{self._schema}".alembic_version'
        if not connection.scalar(select(func.to_regclass(table).is_not(None))):
            return None
        return connection.exec_driver_sql(f"SELECT version_num FROM {table}").scalar()

    def _before_migrating(self, connection: Connection) -> None:
        # The extension belongs to the whole database, so brains in other schemas wait too.
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(b"openbrain"))))
        try:
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
            if (version := _pgvector(connection)).number < _FIRST_WITH_HALFVEC:
                raise StoreError(
                    f"{self.location} has pgvector {version.name}, which is too old. "
                    f"{_UPDATE_PGVECTOR}"
                )
            connection.exec_driver_sql("SELECT '[1]'::halfvec")
        except DBAPIError as error:
            raise StoreError(
                f"{self.location} has no usable pgvector: {first_line(error.orig or error)}. "
                "Install pgvector 0.8 or later, and have a superuser run CREATE EXTENSION vector."
            ) from error
        if not connection.scalar(select(func.to_regnamespace(self._schema).is_not(None))):
            connection.exec_driver_sql(f'CREATE SCHEMA "{self._schema}"')

    def _explain(self, error: BaseException) -> BrainError | None:
        import psycopg

        state = getattr(error, "sqlstate", None)
        if state == _LOCK_NOT_AVAILABLE:
            return self._busy()
        if state in _CORRUPTED:
            return self.damaged(first_line(error))
        if state == _DISK_FULL:
            advice = "Free some disk space on the server, and try again."
        elif state in (_INSUFFICIENT_PRIVILEGE, _READ_ONLY):
            advice = f"Connect as a role that may create and write the schema {self._schema}."
        elif isinstance(error, psycopg.OperationalError | psycopg.InterfaceError):
            advice = "Check that the server is running and that OPENBRAIN_DB_URL is right."
        else:
            return None
        return StoreError(f"Cannot use {self.location}: {first_line(error)}. {advice}")


class _Version(NamedTuple):
    name: str
    number: tuple[int, ...]


def _pgvector(connection: Connection) -> _Version:
    statement = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    name = str(connection.exec_driver_sql(statement).scalar())
    # Hosts add to it, as in 0.7.0.google-1.
    return _Version(name, tuple(map(int, re.findall(r"\d+", name)[:2])))


class _IndexedVectors:
    def __init__(self) -> None:
        self._pgvector: _Version | None = None

    def begin(self, connection: Connection, model: "Model", query: bytes) -> None:
        """Do nothing: the server does the work."""

    def nearest(
        self, connection: Connection, model: "Model", query: bytes, selection: Selection, limit: int
    ) -> dict[int, float]:
        size = sum(each.chunks for each in postings.corpora_of(connection, selection))
        if size > _LARGEST_EXACT_SCAN:
            eligible = selected_chunks(selection).limit(_LARGEST_EXACT_SCAN).subquery()
            if connection.scalar(select(func.count()).select_from(eligible)) == _LARGEST_EXACT_SCAN:
                self._set_breadth(connection, limit)
                found = self._ranked(connection, model, query, selection, limit, indexed=True)
                if len(found) == limit:
                    return dict(sorted(found.items(), key=lambda item: -item[1]))
        return self._ranked(connection, model, query, selection, limit, indexed=False)

    def _set_breadth(self, connection: Connection, limit: int) -> None:
        """Have the index give enough rows that pass the filter.

        From 0.8 it is searched on until it has. Before, it gives one round of candidates.
        """
        from openbrain.store.pipeline import pipeline_of

        self._pgvector = self._pgvector or _pgvector(connection)
        breadth = _MOST_CANDIDATES
        if self._pgvector.number >= _FIRST_WITH_ITERATIVE_SCAN:
            pipeline_of(connection).hold("SET LOCAL hnsw.iterative_scan = relaxed_order")
            breadth = min(_CANDIDATES_PER_ROW * limit, breadth)
        pipeline_of(connection).hold(f"SET LOCAL hnsw.ef_search = {breadth}")

    def _ranked(
        self,
        connection: Connection,
        model: "Model",
        query: bytes,
        selection: Selection,
        limit: int,
        indexed: bool,
    ) -> dict[int, float]:
        vectors = schema.vectors.c
        distance = _distance(model, query, indexed).label("distance")
        # The planner matches a partial index only against a constant.
        of_model = vectors.model == literal_column(str(model.id))
        eligible, is_own = selected_chunks(selection), vectors.chunk == schema.chunks.c.id
        if indexed:
            # As a join, the filter is taken to leave few rows, and all are read. OFFSET keeps the
            # planner from making it one.
            passes = eligible.where(is_own).correlate(schema.vectors).offset(0).exists()
            statement = select(vectors.chunk, distance).where(passes).order_by(distance)
        else:
            statement = eligible.add_columns(distance).join(schema.vectors, is_own)
            statement = statement.order_by(distance, vectors.chunk.desc())
        statement = statement.where(of_model).limit(limit)
        return {chunk: 1 - distance for chunk, distance in connection.execute(statement)}


def _distance(model: "Model", query: bytes, indexed: bool) -> ColumnElement[Any]:
    """The cosine distance to the query, as SQL.

    Only the expression with the cast is in the index; the other forces an exact scan.
    """
    column = f"vectors.embedding::halfvec({model.dimensions})" if indexed else "vectors.embedding"
    return literal_column(column).op("<=>", return_type=Float)(cast(query, Vector))
