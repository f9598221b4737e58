"""When each routine is next due in each namespace, and how its runs went."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from openbrain.store import counters
from openbrain.store.schema import corpora, runs, schedules

_KEPT = timedelta(days=90)

Intervals = Mapping[tuple[str, str], timedelta]  # By a routine's name and namespace.


class Run(NamedTuple):
    namespace: str
    name: str
    at: datetime
    outcome: str
    error: str | None
    calls: int  # To the LLM.
    tokens: int


def namespaces(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(corpora.c.namespace).distinct()))


def due_times(connection: Connection) -> dict[tuple[str, str], datetime]:
    return {(row.name, row.namespace): row.due_at for row in connection.execute(select(schedules))}


def needs_attention(connection: Connection, intervals: Intervals, now: datetime) -> bool:
    return any(_states(connection, intervals, now))


def claim(
    connection: Connection, intervals: Intervals, now: datetime, until: datetime
) -> tuple[str, str] | None:
    """Take a routine that is due, and return its name and namespace.

    A new namespace's first runs are one interval away.
    """
    unscheduled, due = _states(connection, intervals, now)
    for name, namespace in unscheduled:
        schedule(connection, name, namespace, now + intervals[name, namespace])
    if due:
        schedule(connection, *due[0], until)
    return due[0] if due else None


def schedule(connection: Connection, name: str, namespace: str, due_at: datetime) -> None:
    connection.execute(
        delete(schedules).where(schedules.c.name == name, schedules.c.namespace == namespace)
    )
    connection.execute(insert(schedules), {"name": name, "namespace": namespace, "due_at": due_at})


def record(connection: Connection, run: Run) -> None:
    connection.execute(
        delete(runs).where(runs.c.namespace == run.namespace, runs.c.at < run.at - _KEPT)
    )
    connection.execute(insert(runs), {"id": counters.take(connection, "run")[0], **run._asdict()})


def recent(connection: Connection, namespace: str) -> list[Run]:
    """A namespace's runs, newest first."""
    statement = select(*(runs.c[name] for name in Run._fields)).where(runs.c.namespace == namespace)
    return [Run(*row) for row in connection.execute(statement.order_by(runs.c.id.desc()))]


def _states(
    connection: Connection, intervals: Intervals, now: datetime
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    times = due_times(connection)
    # A time further off than two intervals was set by a clock that was wrong.
    due = [k for k in intervals if k in times and not now < times[k] <= now + 2 * intervals[k]]
    return [key for key in intervals if key not in times], due
