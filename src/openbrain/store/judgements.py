"""The pairs of memories that have been judged, and which of them conflict.

A conflict stores no status. It is open while both memories are active and no link settles it, so
whatever undoes a supersession or a link reopens it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import (
    Connection,
    Exists,
    FromClause,
    and_,
    bindparam,
    case,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from openbrain.domain.memory import SUPERSEDES, SUPERSEDES_PART
from openbrain.domain.selection import Selection
from openbrain.store.schema import judgements, links, memories
from openbrain.store.selection import conditions
from openbrain.store.types import among, starts_with

ConflictStatus = Literal["open", "resolved", "both_true", "ignored"]

# The link from the newer memory to the older that records each verdict.
SETTLING_LINKS = {"both_true": "both-true", "ignored": "conflict-ignored"}


@dataclass(frozen=True, slots=True)
class Judgement:
    id: str
    namespace: str
    older: int
    newer: int
    is_conflict: bool
    confidence: float
    severity: int
    reason: str
    level: str
    judged_at: datetime
    note: str | None = None
    # Where each claim starts in its text. A judgement of format 0002 has none.
    older_at: int | None = None
    newer_at: int | None = None
    note_for: str | None = None  # The decision that the note explains, which may be undone since.


_older, _newer = memories.alias("older"), memories.alias("newer")


def _links(source: FromClause, type: str, target: FromClause) -> Exists:
    is_it = (links.c.memory == source.c.number, links.c.type == type, links.c.target == target.c.id)
    return select(links.c.memory).where(*is_it).exists()


_STATUS = case(
    (or_(_older.c.status != "active", _newer.c.status != "active"), "resolved"),
    (_links(_newer, SUPERSEDES_PART, _older) | _links(_older, SUPERSEDES_PART, _newer), "resolved"),
    *((_links(_newer, link, _older), status) for status, link in SETTLING_LINKS.items()),
    else_="open",
)
_JUDGEMENTS = select(*(judgements.c[each.name] for each in fields(Judgement)))
_WITH_STATUS = (
    _JUDGEMENTS.add_columns(_STATUS)
    .join_from(judgements, _older, _older.c.number == judgements.c.older)
    .join(_newer, _newer.c.number == judgements.c.newer)
    .order_by(judgements.c.newer.desc(), judgements.c.older.desc())
)
_CONFLICTS = _WITH_STATUS.where(judgements.c.is_conflict)
_TOUCHES = or_(among(judgements.c.older, "numbers"), among(judgements.c.newer, "numbers"))
_OPEN_TOUCHING = _CONFLICTS.where(_TOUCHES, _STATUS == "open")
_UNSETTLED_TOUCHING = _WITH_STATUS.where(
    _TOUCHES, judgements.c.confidence >= bindparam("least"), _STATUS == "open"
)


def of_newer(connection: Connection, number: int) -> list[Judgement]:
    """The judgements of what this memory may end."""
    rows = connection.execute(_JUDGEMENTS.where(judgements.c.newer == number))
    return [Judgement(*row) for row in rows]


def in_namespace(connection: Connection, namespace: str) -> list[Judgement]:
    own = _JUDGEMENTS.where(judgements.c.namespace == namespace)
    return [Judgement(*row) for row in connection.execute(own.order_by("newer", "older"))]


def remove(connection: Connection, newer: int, olders: Iterable[int]) -> None:
    those = (judgements.c.newer == newer) & among(judgements.c.older, list(olders))
    connection.execute(delete(judgements).where(those))


def add(connection: Connection, new: Sequence[Judgement]) -> None:
    if new:
        connection.execute(insert(judgements), list(map(asdict, new)))


def forget(connection: Connection, numbers: Iterable[int]) -> None:
    """Delete the judgements of memories that are gone, or whose text has changed."""
    connection.execute(delete(judgements).where(_TOUCHES), {"numbers": list(numbers)})


def annotate(connection: Connection, id: str, note: str | None, decision: str) -> None:
    own = update(judgements).where(judgements.c.id == id)
    connection.execute(own.values(note=note, note_for=decision))


def count_open(connection: Connection, namespaces: tuple[str, ...], most: int) -> int:
    own = _CONFLICTS.where(among(judgements.c.namespace, namespaces), _STATUS == "open")
    some = own.with_only_columns(judgements.c.id).order_by(None).limit(most)
    return connection.scalar(select(func.count()).select_from(some.subquery())) or 0


def open_touching(connection: Connection, numbers: Iterable[int]) -> list[Judgement]:
    """The open conflicts that involve any of these memories.

    The numbers are of memories that the caller may read; a conflict never spans namespaces.
    """
    rows = connection.execute(_OPEN_TOUCHING, {"numbers": sorted(set(numbers))})
    return [Judgement(*row[:-1]) for row in rows]


def unsettled_touching(
    connection: Connection, numbers: Iterable[int], least: float
) -> list[Judgement]:
    """As `open_touching`, with those too doubtful to be conflicts, down to that chance."""
    rows = connection.execute(_UNSETTLED_TOUCHING, {"numbers": sorted(numbers), "least": least})
    return [Judgement(*row[:-1]) for row in rows]


def newest_changes(
    connection: Connection, selection: Selection, most: int, numbers: Sequence[int] | None = None
) -> dict[int, float]:
    """The newest of the selected memories that end something or may, each with that chance."""
    own = memories.c.number
    is_stated = (links.c.memory == own, links.c.type.in_([SUPERSEDES, SUPERSEDES_PART]))
    guessed = _CONFLICTS.with_only_columns(func.max(judgements.c.confidence)).order_by(None)
    guessed = guessed.where(judgements.c.newer == own, _STATUS == "open")
    chance = case(
        (select(links.c.memory).where(*is_stated).exists(), 1.0), else_=guessed.scalar_subquery()
    )
    statement = select(own, chance).where(
        chance > 0, *conditions(replace(selection, known_at=None))
    )
    if numbers is not None:
        statement = statement.where(among(own, numbers))
    return dict(
        connection.execute(statement.order_by(memories.c.created_at.desc()).limit(most)).all()
    )


def conflicts(
    connection: Connection,
    namespaces: tuple[str, ...],
    *,
    status: ConflictStatus | None = None,
    project: str | None = None,
    since: datetime | None = None,
    id_prefix: str | None = None,
    also_from: float | None = None,
) -> list[tuple[Judgement, ConflictStatus]]:
    """The conflicts that match, each with its status, newest first.

    With `also_from`, pairs with that chance or more count too, though they are too doubtful.
    """
    statement = _CONFLICTS
    if also_from is not None:
        statement = _WITH_STATUS.where(
            judgements.c.is_conflict | (judgements.c.confidence >= also_from)
        )
    statement = statement.where(among(judgements.c.namespace, namespaces))
    if status:
        statement = statement.where(_STATUS.in_([status]))
    if project:
        sides = (
            or_(side.c.project == project, side.c.project.is_(None)) for side in (_older, _newer)
        )
        statement = statement.where(and_(*sides))
    if since:
        statement = statement.where(judgements.c.judged_at >= since)
    if id_prefix:
        statement = statement.where(starts_with(judgements.c.id, id_prefix))
    return [(Judgement(*row[:-1]), row[-1]) for row in connection.execute(statement)]
