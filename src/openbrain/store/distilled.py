"""How far distillation has read in each namespace.

The mark is a memory's number. A namespace has one writer at a time, so its numbers are committed
in order, and no turn can appear behind the mark.
"""

from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select

from openbrain.domain.selection import Selection
from openbrain.store.schema import counters, memories

# Before turns are distilled, each session that lacks an episode gets one.
Step = Literal["episodes", "distilled"]

_KINDS = ("turn", "event")


def readable(namespace: str) -> Selection:
    """What distillation reads. What was said under a scope is left out."""
    return Selection(namespaces=(namespace,), standings=("raw",), kinds=_KINDS)


def mark(connection: Connection, namespace: str, of: Step = "distilled") -> int:
    own = select(counters.c.value).where(counters.c.name == f"{of} {namespace}")
    return connection.scalar(own) or 0


def advance(connection: Connection, namespace: str, number: int, of: Step = "distilled") -> None:
    if number > mark(connection, namespace, of):
        connection.execute(delete(counters).where(counters.c.name == f"{of} {namespace}"))
        connection.execute(insert(counters), {"name": f"{of} {namespace}", "value": number})


def turns_through(connection: Connection, namespace: str, number: int) -> tuple[int, int]:
    """How many turns there are up to this number, in any status, and the number of the last."""
    columns = memories.c
    counted = select(func.count(), func.max(columns.number)).where(
        columns.namespace == namespace,
        columns.standing == "raw",
        columns.kind.in_(_KINDS),
        columns.number <= number,
    )
    total, last = connection.execute(counted).one()
    return total, last or 0
