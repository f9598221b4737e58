"""Every version of every memory, and the changes that made them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from datetime import datetime
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, case, delete, func, insert, select, update

from openbrain.domain.memory import (
    ADDING_A_TASK,
    DERIVING,
    FIELDS,
    INFERRING,
    Change,
    Memory,
    Revision,
    digest,
)
from openbrain.store import counters, past_texts
from openbrain.store.memories import from_row, select_from, to_row
from openbrain.store.schema import history
from openbrain.store.selection import one_of
from openbrain.store.types import among, starts_with

_CHANGE_FIELDS = [each.name for each in fields(Change)]
_IS_DELIBERATE = (history.c.change_action != INFERRING) | (history.c.version == 1)
# A task's line changes its note, a note's edit its checkboxes, and a hand-off its lane.
_IS_NO_COMPANION = case(
    (history.c.change_action.in_((ADDING_A_TASK, "update task")), history.c.kind == "task"),
    (history.c.change_action == "wrap", history.c.kind != "session"),
    else_=history.c.standing != "checkbox",
)
# A capture that supersedes also writes a second version of itself, and one of the older memory.
_first = history.alias("first")
_IS_JUST_MADE = (
    select(_first.c.number)
    .where(_first.c.number == history.c.number, _first.c.version == 1)
    .where(_first.c.change_id == history.c.change_id)
    .exists()
)
_IS_BY_A_CAPTURE = (history.c.change_action == "capture") & (history.c.version > 1)
_IS_WHAT_WAS_MEANT = _IS_NO_COMPANION & ~(_IS_BY_A_CAPTURE & _IS_JUST_MADE)
_ALL = select_from(history).add_columns(*(history.c[f"change_{name}"] for name in _CHANGE_FIELDS))
_BACKWARDS = (
    _ALL.add_columns(history.c.text_edits)
    .where(among(history.c.number, "numbers"))
    .order_by(history.c.number, history.c.version.desc())
)
_INSERT = insert(history)
_CLOSE = update(history).where(
    history.c.number == bindparam("memory"), history.c.version == bindparam("closed")
)
_SHRINK = _CLOSE.where(history.c.text_hash == bindparam("hash"))


class Tally(NamedTuple):
    actor: str
    session: str | None
    batch: str | None
    action: str
    memories: int
    last_at: datetime
    first: int  # These two are places in the history.
    last: int
    undone: int  # Of those memories, for how many it has been taken back.


def add(
    connection: Connection, lives: Sequence[Sequence[Revision]], sequences: Sequence[int] = ()
) -> None:
    """Store the revisions of new memories, each memory's oldest first."""
    rows = [_row(*pair) for life in lives for pair in zip_longest(life, life[1:])]
    _insert(connection, rows, sequences)


def append(connection: Connection, steps: Sequence[tuple[Memory, Revision]]) -> None:
    """Store next revisions, each with the version that it replaces."""
    _insert(connection, [_row(revision, None) for _, revision in steps])
    closed, shrunk = [], []
    for before, revision in steps:
        own = {"memory": before.number, "closed": before.version}
        closed.append(own | {"replaced_at": revision.memory.updated_at})
        stored = past_texts.as_stored(before.text, _text_to_build_on(revision))
        if stored["text_edits"]:
            shrunk.append(own | stored | {"hash": digest(before.text)})
    if shrunk:
        connection.execute(_SHRINK, shrunk)
    connection.execute(_CLOSE, closed)


def overwrite(connection: Connection, versions: Sequence[Memory]) -> None:
    """Replace the contents of every version of one memory, given oldest first."""
    (life,) = of_memories(connection, [versions[0].number]).values()
    anew = [Revision(memory, old.change) for memory, old in zip(versions, life, strict=True)]
    for revision, following in zip_longest(anew, anew[1:]):
        own = {"memory": revision.memory.number, "closed": revision.memory.version}
        connection.execute(_CLOSE, own | _row(revision, following))


def _insert(
    connection: Connection, rows: list[dict[str, Any]], sequences: Sequence[int] = ()
) -> None:
    sequences = sequences or counters.take(connection, "history", len(rows))
    for row, sequence in zip(rows, sequences, strict=True):
        row["sequence"] = sequence
    connection.execute(_INSERT, rows)


def drop_if_derived(connection: Connection, memory: Memory) -> bool:
    """Remove this version, unless it is the first or somebody made it."""
    is_it = (history.c.number == memory.number) & (history.c.version == memory.version)
    is_derived = (history.c.change_action == DERIVING) & (history.c.version > 1)
    dropped = delete(history).where(is_it, is_derived).returning(history.c.version)
    return connection.scalar(dropped) is not None


def of_memories(connection: Connection, numbers: Iterable[int]) -> dict[int, list[Revision]]:
    """Each memory's revisions, oldest first.

    The numbers are of memories that the caller has already been allowed.
    """
    lives = groupby(backwards(connection, numbers), lambda each: each.memory.number)
    return {number: list(own)[::-1] for number, own in lives}


def backwards(connection: Connection, numbers: Iterable[int]) -> Iterator[Revision]:
    """Each memory's revisions, newest first. It holds one whole text at a time."""
    text = ""
    for *row, text_edits in connection.execute(_BACKWARDS, {"numbers": list(numbers)}).all():
        memory, change = _revision(row)
        text = past_texts.text_of(memory.text, text_edits, text)
        yield Revision(replace(memory, text=text) if text_edits else memory, change)


def begun_at(connection: Connection) -> datetime | None:
    """When the first of the versions was stored, in any namespace."""
    first = select(history.c.updated_at).order_by(history.c.sequence).limit(1)
    found: datetime | None = connection.scalar(first)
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
    brief: bool = False,
    between: tuple[int, int] | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[Revision]:
    """The revisions that match, newest first.

    With `undoable`, leave out undos and what they have undone. With `deliberate`, leave out what
    only filled in inferred fields. With `brief`, leave out that, side effects and recorded turns.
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
    if brief:
        statement = statement.where(_IS_DELIBERATE, _IS_WHAT_WAS_MEANT)
    if brief and batch_prefix is None:
        statement = statement.where(columns.kind != "turn")
    if between:
        statement = statement.where(columns.sequence.between(*between))
    if undoable:
        is_no_undo = columns.change_undoes.is_(None) | columns.change_batch.is_not(None)
        statement = statement.where(is_no_undo, _times_undone() % 2 == 0)
    statement = statement.order_by(columns.sequence.desc()).offset(offset).limit(limit)
    return _read(connection, statement)


def first_action(connection: Connection, number: int) -> str | None:
    first = select(history.c.change_action).where(history.c.number == number)
    found: str | None = connection.scalar(first.order_by(history.c.version).limit(1))
    return found


def reach_of(connection: Connection, changes: Iterable[str]) -> dict[str, int]:
    """By a change's id, how many memories it touched. A note's checkboxes are part of it."""
    columns = history.c
    statement = select(columns.change_id, func.count(columns.number.distinct())).where(
        among(columns.change_id, list(changes)), columns.standing != "checkbox"
    )
    return dict(connection.execute(statement.group_by(columns.change_id)).all())


def undone_among(connection: Connection, revisions: Sequence[Revision]) -> set[tuple[int, int]]:
    """The number and the version of those that have been taken back."""
    columns = history.c
    statement = select(columns.number, columns.version).where(
        among(columns.number, [each.memory.number for each in revisions]),
        among(columns.change_id, [each.change.id for each in revisions]),
        _times_undone() % 2 == 1,
    )
    return {(number, version) for number, version in connection.execute(statement)}


def last_session(
    connection: Connection, namespace: str, prefix: str, since: datetime
) -> str | None:
    """Of the sessions whose names begin so, the last to have changed something since then."""
    columns = history.c
    statement = select(columns.change_session).where(
        columns.namespace == namespace,
        columns.updated_at >= since,
        columns.change_batch.is_(None),
        columns.change_session.startswith(prefix),
    )
    found: str | None = connection.scalar(statement.order_by(columns.updated_at.desc()).limit(1))
    return found


def tallies(
    connection: Connection, namespaces: tuple[str, ...], since: datetime, *, any_scope: bool
) -> list[Tally]:
    """How many memories each actor changed in each session and way, the latest first."""
    columns = history.c
    groups = (
        columns.change_actor,
        columns.change_session,
        columns.change_batch,
        case((_IS_BY_A_CAPTURE, "replace"), else_=columns.change_action).label("meant"),
    )
    figures = (
        func.count(columns.number.distinct()),
        func.max(columns.updated_at),
        func.min(columns.sequence),
        func.max(columns.sequence),
        func.count(case((_times_undone() % 2 == 1, columns.number)).distinct()),
    )
    statement = select(*groups, *figures).where(
        one_of(columns.namespace, namespaces),
        columns.updated_at >= since,
        columns.change_batch.is_(None),
        columns.change_action != DERIVING,
        _IS_DELIBERATE,
        _IS_WHAT_WAS_MEANT,
    )
    if not any_scope:
        statement = statement.where(columns.scope.is_(None))
    found = [
        Tally._make(row) for row in connection.execute(statement.group_by(*groups[:-1], "meant"))
    ]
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
            undos = select(columns.number).where(columns.change_undoes == batch)
            gone = undos.group_by(columns.number).having(func.count() % 2 == 1).subquery()
            undone = connection.scalar(select(func.count()).select_from(gone)) or 0
            at = memory.updated_at
            yield Tally(change.actor, None, batch, "import", total, at, first, last, undone)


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
    found = [_revision(row) for row in connection.execute(statement)]
    whole = past_texts.filled_in(connection, [each.memory for each in found])
    return [Revision(memory, each.change) for memory, each in zip(whole, found, strict=True)]


def _revision(row: Sequence[Any]) -> Revision:
    return Revision(from_row(row), Change(*row[len(FIELDS) :]))


def _row(revision: Revision, following: Revision | None) -> dict[str, Any]:
    memory, change = revision
    return (
        to_row(memory)
        | {f"change_{name}": getattr(change, name) for name in _CHANGE_FIELDS}
        | past_texts.as_stored(memory.text, following and _text_to_build_on(following))
        | {"replaced_at": following and following.memory.updated_at}
    )


def _text_to_build_on(revision: Revision) -> str | None:
    """None for a derived version, as that may be dropped again."""
    return None if revision.change.action == DERIVING else revision.memory.text
