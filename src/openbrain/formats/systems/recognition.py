"""Telling from its columns which system a table belongs to."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.formats.record import BadRecord, Record, names_a_text
from openbrain.formats.systems.dagonet import DAGONET
from openbrain.formats.systems.mapping import System, Table
from openbrain.formats.systems.openbrain_mcp import OPENBRAIN_MCP
from openbrain.formats.systems.rodaddy import RODADDY

SYSTEMS = (DAGONET, OPENBRAIN_MCP, RODADDY)


class Found(NamedTuple):
    """A table in a file or a database."""

    name: str
    columns: Sequence[str]
    # Given the columns that are wanted, and whether the rows must come in the order of their ids.
    rows: Callable[[Sequence[str], bool], Iterator[Record | BadRecord]]


class Recognised(NamedTuple):
    system: System
    tables: list[tuple[Table, Found]]  # In the system's order.
    others: list[str]


def is_known(columns: Collection[str]) -> bool:
    return any(table.fits(columns) for system in SYSTEMS for table in system.tables)


def is_auxiliary(found: Found) -> bool:
    """Whether it is a table such as that of links, which means nothing without its memories."""
    tables = (table for system in SYSTEMS for table in system.tables)
    return not names_a_text(list(found.columns)) and any(
        table.only and not table.needs_name and table.fits(found.columns) for table in tables
    )


def recognise(found: Sequence[Found], *, by_name: bool) -> Recognised | None:
    """The system that these tables belong to, if any.

    In a database, names count too: a copy such as thoughts_backup is not read.
    """
    fitting = []
    for system in SYSTEMS:
        matches = [(_table(system, each, by_name), each) for each in found]
        tables = [(table, e) for table in system.tables for match, e in matches if match is table]
        if any(not table.only for table, _ in tables):
            others = [each.name for match, each in matches if not match]
            fitting.append(Recognised(system, tables, others))
    if len(fitting) > 1:
        names = " and ".join(each.system.name for each in fitting)
        raise InvalidInputError(f"These are tables of {names}. Import one system at a time.")
    return next(iter(fitting), None)


def _table(system: System, found: Found, by_name: bool) -> Table | None:
    def is_named(table: Table) -> bool:
        return table.name == found.name if by_name else table.name in found.name.lower()

    fitting = [
        table
        for table in system.tables
        if table.fits(found.columns) and (is_named(table) or not (by_name or table.needs_name))
    ]
    return max(fitting, key=is_named, default=None)
