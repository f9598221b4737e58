"""Reading the PostgreSQL database of another program, without ever changing it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import InvalidInputError, SettingsError, StoreError, first_line

if TYPE_CHECKING:
    from psycopg import Connection

# A stray @, / or ? would make part of the password the host or the database, which errors quote.
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://((?:[^@/?]*@)?[^@]*)", re.IGNORECASE)
_ROWS_AT_ONCE = 500
_SETTINGS = (
    # The transaction waits while we save what it has read.
    "SET LOCAL statement_timeout = 0",
    "SET LOCAL idle_in_transaction_session_timeout = 0",
    # A role from which policies hide rows gets an error, and not a part of the table.
    "SET LOCAL row_security = off",
)
_TABLES = """
    SELECT relname::text, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relkind IN ('r', 'p') AND NOT relispartition AND attnum > 0 AND NOT attisdropped
      AND pg_table_is_visible(pg_class.oid) AND relnamespace <> 'pg_catalog'::regnamespace
    GROUP BY relname ORDER BY relname
"""


class ForeignDatabase:
    def __init__(self, connection: "Connection[Any]") -> None:
        self._connection = connection

    def tables(self) -> dict[str, list[str]]:
        """The tables on the search path, with their columns."""
        return dict(self._connection.execute(_TABLES).fetchall())

    def rows(
        self, table: str, columns: Sequence[str], order: Sequence[str]
    ) -> Iterator[dict[str, Any]]:
        """Yield a table's rows as JSON values, so that they are just what a JSON dump holds."""
        from psycopg.sql import SQL, Identifier

        statement = SQL("SELECT to_json(wanted) FROM (SELECT {} FROM {}) wanted").format(
            SQL(", ").join(map(Identifier, columns)), Identifier(table)
        )
        if order:
            statement += SQL(" ORDER BY ") + SQL(", ").join(map(Identifier, order))
        with self._connection.cursor(name="openbrain_import") as cursor:
            cursor.itersize = _ROWS_AT_ONCE
            for (row,) in cursor.execute(statement):
                yield row


@contextmanager
def reading(url: str) -> Iterator[ForeignDatabase]:
    """Open one read-only snapshot, so that a system that is still in use gives consistent rows."""
    try:
        import psycopg
    except ImportError as error:
        raise SettingsError(
            "PostgreSQL needs its driver. Install it with: pip install 'openbrain[postgres]'"
        ) from error
    try:
        with closing(psycopg.connect(**_parameters(url))) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            for setting in _SETTINGS:
                connection.execute(setting)
            yield ForeignDatabase(connection)
    except psycopg.Error as error:
        raise StoreError(
            f"Cannot read the database to import: {first_line(error)}. Check the URL, and use "
            "a role that may read every row, such as the tables' owner."
        ) from None


def _parameters(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        if match := _URL.fullmatch(url):
            given = conninfo_to_dict(f"postgresql://{match[1]}")
            return {"connect_timeout": 10, "client_encoding": "utf8"} | given
    except (ProgrammingError, UnicodeError):
        pass  # Its message quotes the URL.
    raise InvalidInputError(
        "A database to import must look like postgresql://user:password@host/database. "
        "Percent-encode signs such as @, / and % in the password, or put it in PGPASSWORD."
    )
