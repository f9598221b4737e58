"""Column types and SQL pieces that hide how the two databases differ."""

import json
from array import array
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Dialect,
    Integer,
    LargeBinary,
    Text,
    TypeDecorator,
    bindparam,
    func,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType, UserDefinedType

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# Only a column declared INTEGER is SQLite's row id; it is 64 bits wide there.
Number = BigInteger().with_variant(Integer(), "sqlite")
# Compared byte by byte, so that ranges and order are the same on both databases.
Key = Text().with_variant(Text(collation="C"), "postgresql")


class GarbledValueError(Exception):
    """What a column holds is not what was written. SQLite has no checksums to notice."""


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970, which no driver or session zone can reinterpret."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        try:
            return None if value is None else _EPOCH + value * _MICROSECOND
        except (OverflowError, TypeError) as error:
            raise GarbledValueError("a time cannot be read") from error


class Json(TypeDecorator[Any]):
    """JSON as text, which keeps the order of keys."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        if value == "[]":  # Most values are empty, and a search reads hundreds.
            return []
        try:
            return {} if value in (None, "{}") else json.loads(value or "")
        except (ValueError, TypeError) as error:
            raise GarbledValueError("a field cannot be read") from error


class _HalfVector(UserDefinedType[bytes]):
    """A vector as pgvector's 16-bit floats.

    They hold every int8 exactly, so both stores compare the same values.
    """

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "halfvec"

    def bind_processor(self, dialect: Dialect) -> Callable[[bytes | None], Any]:
        return lambda value: value and str(array("b", value).tolist())

    def column_expression(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return func.halfvec_send(column, type_=self)  # Parsing text would take most of a search.

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        import numpy as np

        # Two bytes each for the size and for nothing, then big-endian floats.
        return lambda value: value and np.frombuffer(value, ">f2", offset=4).astype("i1").tobytes()


Vector = LargeBinary().with_variant(_HalfVector(), "postgresql")


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """The condition that the column starts with the prefix.

    It is a range, which an index serves and in which no character is special.
    """
    return (column >= prefix) & (column <= prefix + "\U0010ffff")


class _Values(TypeDecorator[Any]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return json.dumps(value) if dialect.name == "sqlite" else value


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


def among(column: ColumnElement[Any], values: Iterable[Any] | str) -> ColumnElement[bool]:
    """`column IN values` as one parameter: any length, one cached statement.

    A string names a parameter that is given when the statement runs.
    """
    if isinstance(values, str):
        parameter = bindparam(values, type_=_Values())
    else:
        parameter = bindparam(None, list(values), type_=_Values())
    return _Among(column, parameter).as_comparison(1, 2)


@compiles(_Among, "sqlite")
def _among_on_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among)
def _among_on_postgres(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY({values})"


class Joined(FunctionElement[bytes]):
    """An aggregate: the bytes of a column, end to end."""

    type = LargeBinary()
    inherit_cache = True


@compiles(Joined, "sqlite")
def _joined_on_sqlite(element: Joined, compiler: SQLCompiler, **options: Any) -> str:
    return f"CAST(group_concat({compiler.process(element.clauses, **options)}, '') AS BLOB)"


@compiles(Joined)
def _joined_on_postgres(element: Joined, compiler: SQLCompiler, **options: Any) -> str:
    return f"string_agg({compiler.process(element.clauses, **options)}, '')"
