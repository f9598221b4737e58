"""What is left to do. A job is a kind of work and the number of the thing that needs it.

Taking a job puts its due time forward, and that is the lease: if the worker dies, the job comes
due again.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, literal, select, update

from openbrain.store.schema import jobs
from openbrain.store.types import among


class Backlog(NamedTuple):
    waiting: int
    error: str | None


# No lease or retry is this long, so a time further off was set by a clock that was wrong.
_LONGEST_DELAY = timedelta(hours=1)

_IS_KIND = jobs.c.kind == bindparam("of_kind")
_ARE_THOSE = (_IS_KIND, among(jobs.c.subject, "subjects"))
_INSERT = insert(jobs)
_FINISH = delete(jobs).where(*_ARE_THOSE).returning(jobs.c.subject)
_POSTPONE = update(jobs).where(*_ARE_THOSE)
_IN_NAMESPACES = among(jobs.c.namespace, "namespaces")
_BACKLOG = select(func.count(), func.max(jobs.c.error)).where(_IS_KIND, _IN_NAMESPACES)
# What was just saved should not queue behind a long re-embedding.
_NEWEST = (
    select(jobs.c.subject).where(_IS_KIND).order_by(jobs.c.subject.desc()).limit(bindparam("most"))
)
_NEWEST_IN = _NEWEST.where(_IN_NAMESPACES)


def enqueue(connection: Connection, kind: str, subjects: Mapping[int, str], now: datetime) -> None:
    """Add a job for each subject; `subjects` gives the namespace of each."""
    rows = [
        {"kind": kind, "subject": subject, "namespace": namespace, "due_at": now, "attempts": 0}
        for subject, namespace in subjects.items()
    ]
    if rows:
        connection.execute(_INSERT, rows)


def enqueue_anew(
    connection: Connection, kind: str, subjects: Mapping[int, str], now: datetime
) -> None:
    """Queue jobs in the place of any that wait or run for the same subjects."""
    finish(connection, kind, subjects)
    enqueue(connection, kind, subjects, now)


def enqueue_selected(connection: Connection, kind: str, owned: Select[Any], now: datetime) -> None:
    """Add a job for each subject and namespace that a query gives, which may be a million."""
    rest = (literal(kind), literal(now, jobs.c.due_at.type), literal(0))
    columns = ("subject", "namespace", "kind", "due_at", "attempts")
    connection.execute(insert(jobs).from_select(columns, owned.add_columns(*rest)))


def is_any_waiting(connection: Connection, kind: str, due_by: datetime | None) -> bool:
    return connection.scalar(_due(due_by), {"of_kind": kind, "most": 1}) is not None


def claim(
    connection: Connection, kind: str, limit: int, due_by: datetime | None, until: datetime
) -> list[int]:
    """Lease some jobs. It needs no namespace's lock, as it passes over what others are changing."""
    free = _due(due_by).with_for_update(skip_locked=True)
    subjects = list(connection.scalars(free, {"of_kind": kind, "most": limit}))
    taken = _POSTPONE.values(due_at=until, attempts=jobs.c.attempts + 1)
    connection.execute(taken, {"of_kind": kind, "subjects": subjects})
    return subjects


def _due(due_by: datetime | None) -> Select[Any]:
    statement = _NEWEST
    if due_by:  # One that nobody has tried is due whatever the clock says.
        is_put_off = (jobs.c.due_at > due_by) & (jobs.c.due_at <= due_by + _LONGEST_DELAY)
        statement = statement.where((jobs.c.attempts == 0) | ~is_put_off)
    return statement


def waiting_in(
    connection: Connection, kind: str, namespaces: tuple[str, ...], limit: int
) -> list[int]:
    parameters = {"of_kind": kind, "namespaces": list(namespaces), "most": limit}
    return list(connection.scalars(_NEWEST_IN, parameters))


def fail(
    connection: Connection, kind: str, subjects: Iterable[int], error: str, retry_at: datetime
) -> None:
    those = {"of_kind": kind, "subjects": list(subjects)}
    connection.execute(_POSTPONE, {**those, "due_at": retry_at, "error": error})


def finish(connection: Connection, kind: str, subjects: Iterable[int]) -> list[int]:
    """Remove these jobs, and return the subjects of those that were still waiting."""
    return sorted(connection.scalars(_FINISH, {"of_kind": kind, "subjects": list(subjects)}))


def finish_leased(connection: Connection, kind: str, subjects: Iterable[int]) -> None:
    """Delete the jobs, but not one that was queued anew while the work went on."""
    taken = delete(jobs).where(*_ARE_THOSE, jobs.c.attempts > 0)
    connection.execute(taken, {"of_kind": kind, "subjects": list(subjects)})


def namespaces_of(connection: Connection, kind: str, subjects: Iterable[int]) -> list[str]:
    statement = select(jobs.c.namespace).distinct().where(*_ARE_THOSE)
    return sorted(connection.scalars(statement, {"of_kind": kind, "subjects": list(subjects)}))


def cancel_all(connection: Connection, kind: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.kind == kind))


def backlog(connection: Connection, kind: str, namespaces: tuple[str, ...]) -> Backlog:
    found = connection.execute(_BACKLOG, {"of_kind": kind, "namespaces": list(namespaces)})
    return Backlog(*found.one())


def backlogs(connection: Connection) -> dict[str, int]:
    """How many jobs wait, by kind, across every namespace."""
    return dict(connection.execute(select(jobs.c.kind, func.count()).group_by(jobs.c.kind)).all())


# The subjects of these are memories.
CHECK = "check"  # Judge what it may end.
ENRICH = "enrich"  # Have the LLM infer its fields.
READ = "read"  # Have the local models infer its fields.
REREAD = "reread"  # The same, for what an earlier version of the program inferred.
NAMES = "names"  # Find the people and things that it names.
OF_MEMORIES = (CHECK, ENRICH, READ, REREAD, NAMES)


def embedding_kind(model: int) -> str:
    """The kind of the jobs that make a model's vectors. The subjects of these jobs are chunks."""
    return f"embed:{model}"
