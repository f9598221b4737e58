"""Every version of every memory, and the changes that made them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, select, update

from openbrain.domain.memory import DERIVING, FIELDS, INFERRING, Change, Memory, Revision
from openbrain.store import counters
from openbrain.store.memories import from_row, select_from, to_row
from openbrain.store.schema import history
from openbrain.store.selection import one_of
from openbrain.store.types import among, starts_with

_CHANGE_FIELDS = [each.name for each in fields(Change)]
_IS_DELIBERATE = (history.c.change_action != INFERRING) | (history.c.version == 1)
_ALL = select_from(history).add_columns(*(history.c[f"change_{name}"] for name in _CHANGE_FIELDS))
_INSERT = insert(history)
_CLOSE = update(history).where(
    history.c.number == bindparam("memory"), history.c.version == bindparam("closed")
)


class Tally(NamedTuple):
    actor: str
    session: str | None
    batch: str | None
    action: str
    memories: int
    last_at: datetime
    first: int  # These two are places in the history.
    last: int


def append(connection: Connection, revisions: Sequence[Revision]) -> None:
    sequences = counters.take(connection, "history", len(revisions))
    rows = [
        to_row(memory)
        | {f"change_{name}": getattr(change, name) for name in _CHANGE_FIELDS}
        | {"sequence": sequence}
        for sequence, (memory, change) in zip(sequences, revisions, strict=True)
    ]
    connection.execute(_INSERT, rows)
    closed = [
        {"memory": memory.number, "closed": memory.version - 1, "replaced_at": memory.updated_at}
        for memory, _ in revisions
        if memory.version > 1
    ]
    if closed:
        connection.execute(_CLOSE, closed)


def drop_if_derived(connection: Connection, memory: Memory) -> bool:
    """Remove this version, unless it is the first or somebody made it."""
    is_it = (history.c.number == memory.number) & (history.c.version == memory.version)
    is_derived = (history.c.change_action == DERIVING) & (history.c.version > 1)
    return bool(connection.execute(delete(history).where(is_it, is_derived)).rowcount)


def of_memories(connection: Connection, numbers: Iterable[int]) -> dict[int, list[Revision]]:
    """Each memory's revisions, oldest first.

    The numbers are of memories that the caller has already been allowed.
    """
    found: dict[int, list[Revision]] = {}
    statement = _ALL.where(among(history.c.number, numbers))
    for revision in _read(connection, statement.order_by(history.c.number, history.c.version)):
        found.setdefault(revision.memory.number, []).append(revision)
    return found


def before(connection: Connection, memory: Memory) -> Memory | None:
    if memory.version == 1:
        return None
    is_previous = (history.c.number == memory.number) & (history.c.version == memory.version - 1)
    found = _read(connection, _ALL.where(is_previous))
    return found[0].memory if found else None


def has_action(
    connection: Connection, number: int, actions: Sequence[str], *, after: int = 0
) -> bool:
    """Whether any version of this memory, after that one, came from one of these actions."""
    statement = select(history.c.version).where(
        history.c.number == number, history.c.version > after, history.c.change_action.in_(actions)
    )
    return connection.scalar(statement.limit(1)) is not None


def last_deliberate(connection: Connection, number: int) -> Revision:
    """The memory's last revision that did more than fill in inferred fields."""
    statement = _ALL.where(history.c.number == number, _IS_DELIBERATE)
    return _read(connection, statement.order_by(history.c.version.desc()).limit(1))[0]


def newest_first(
    connection: Connection,
    namespaces: tuple[str, ...],
    *,
    number: int | None = None,
    session: str | None = None,
    actor: str | None = None,
    change_prefix: str | None = None,
    batch_prefix: str | None = None,
    undoable: bool = False,
    deliberate: bool = False,
    any_scope: bool = True,
    between: tuple[int, int] | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[Revision]:
    """The revisions that match, newest first.

    With `undoable`, leave out undos and what they have undone. With `deliberate`, leave out what
    only filled in inferred fields.
    """
    columns = history.c
    statement = _ALL.where(one_of(columns.namespace, namespaces))
    for name, value in {"number": number, "change_actor": actor}.items():
        if value is not None:
            statement = statement.where(columns[name] == value)
    if session is not None:  # The door's session, or the one that a memory was said in.
        said_in = (columns.session == session) & columns.change_action.in_(
            ("capture", "import", "record")
        )
        statement = statement.where((columns.change_session == session) | said_in)
    for name, prefix in {"change_id": change_prefix, "change_batch": batch_prefix}.items():
        if prefix is not None:
            statement = statement.where(starts_with(columns[name], prefix))
    if undoable or number is None:
        statement = statement.where(columns.change_action != DERIVING)
    if deliberate:
        statement = statement.where(_IS_DELIBERATE)
    if not any_scope:
        statement = statement.where(columns.scope.is_(None))
    if between:
        statement = statement.where(columns.sequence.between(*between))
    if undoable:
        is_no_undo = columns.change_undoes.is_(None) | columns.change_batch.is_not(None)
        statement = statement.where(is_no_undo, _times_undone() % 2 == 0)
    statement = statement.order_by(columns.sequence.desc()).offset(offset).limit(limit)
    return _read(connection, statement)


def tallies(
    connection: Connection, namespaces: tuple[str, ...], since: datetime, *, any_scope: bool
) -> list[Tally]:
    """How many memories each actor changed in each session and way, the latest first."""
    columns = history.c
    groups = (
        columns.change_actor,
        columns.change_session,
        columns.change_batch,
        columns.change_action,
    )
    figures = (
        func.count(columns.number.distinct()),
        func.max(columns.updated_at),
        func.min(columns.sequence),
        func.max(columns.sequence),
    )
    statement = select(*groups, *figures).where(
        one_of(columns.namespace, namespaces),
        columns.updated_at >= since,
        columns.change_batch.is_(None),
        columns.standing != "checkbox",
        columns.change_action != DERIVING,
    )
    if not any_scope:
        statement = statement.where(columns.scope.is_(None))
    found = [Tally(*row) for row in connection.execute(statement.group_by(*groups))]
    found += [each for each in _imports(connection, namespaces) if each.last_at >= since]
    return sorted(found, key=lambda each: -each.last)


def _imports(connection: Connection, namespaces: tuple[str, ...]) -> Iterator[Tally]:
    """Yield a tally for each import.

    It goes from batch to batch through their index, as one import may be most of the history.
    """
    columns, batch = history.c, ""
    while batch := connection.scalar(
        select(func.min(columns.change_batch)).where(columns.change_batch > batch)
    ):
        own = columns.change_batch == batch
        first, last = (
            connection.scalar(select(end(columns.sequence)).where(own))
            for end in (func.min, func.max)
        )
        ((memory, change),) = _read(connection, _ALL.where(columns.sequence == last))
        if memory.namespace in namespaces:
            total = connection.scalar(select(func.count()).where(own)) or 0
            yield Tally(change.actor, None, batch, "import", total, memory.updated_at, first, last)


def _times_undone() -> Any:
    """A subquery for how often a revision's change was undone.

    An undo of an undo names the first change too, so an even count means that it stands.
    """
    undos = history.alias("undos")
    unit = func.coalesce(history.c.change_batch, history.c.change_id)
    counted = select(func.count()).where(
        undos.c.change_undoes == unit, undos.c.number == history.c.number
    )
    return counted.scalar_subquery()


def _read(connection: Connection, statement: Select[Any]) -> list[Revision]:
    rows = connection.execute(statement)
    return [Revision(from_row(row), Change(*row[len(FIELDS) :])) for row in rows]
