"""Links from both ends. A memory's own `links` are the truth; this table finds the reverse."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from openbrain.domain.memory import CITES, PART_OF, Memory
from openbrain.domain.selection import Selection
from openbrain.store import memories as memory_store
from openbrain.store.schema import links, memories
from openbrain.store.selection import conditions
from openbrain.store.types import among

_INCOMING = (
    memory_store.select_from(memories)
    .add_columns(links.c.type)
    .join_from(links, memories, links.c.memory == memories.c.number)
    .where(among(links.c.target, "targets"), among(memories.c.namespace + "", "namespaces"))
    .order_by(links.c.memory, links.c.type)
)


class Neighbour(NamedTuple):
    type: str
    direction: Literal["to", "from"]
    memory: Memory


def record(connection: Connection, steps: Iterable[tuple[Memory | None, Memory]]) -> None:
    for before, after in steps:
        old = before.links if before else ()
        if old and old != after.links:
            connection.execute(delete(links).where(links.c.memory == after.number))
        if after.links and old != after.links:
            rows = [{"memory": after.number, **link._asdict()} for link in after.links]
            connection.execute(insert(links), rows)


def incoming(connection: Connection, namespaces: tuple[str, ...], *targets: str) -> list[Neighbour]:
    rows = connection.execute(_INCOMING, {"targets": list(targets), "namespaces": list(namespaces)})
    return [Neighbour(row[-1], "from", memory_store.from_row(row)) for row in rows]


def count_citing(connection: Connection, selection: Selection, most: int | None = None) -> int:
    """Count the selected memories that cite one which has not been forgotten."""
    cited = memories.alias("cited")
    is_forgotten = select(cited.c.number).where(
        cited.c.id == links.c.target,
        cited.c.namespace + "" == memories.c.namespace,
        cited.c.status + "" == "deleted",
    )
    citing = select(links.c.memory).where(
        links.c.memory == memories.c.number,
        links.c.type == CITES,
        ~is_forgotten.correlate(links, memories).exists(),
    )
    some = select(memories.c.number).where(*conditions(selection), citing.exists()).limit(most)
    return connection.scalar(select(func.count()).select_from(some.subquery())) or 0


def neighbours(
    connection: Connection, namespaces: tuple[str, ...], memory: Memory
) -> list[Neighbour]:
    """The memories that link to this one, or that it links to.

    Those that are deleted, purged or in another namespace are left out.
    """
    targets = [link.target for link in memory.links]
    found = memory_store.having(connection, namespaces, "id", targets) if targets else []
    by_id = {target.id: target for target in found}
    outgoing = [Neighbour(kind, "to", by_id[id]) for kind, id in memory.links if id in by_id]
    both = outgoing + incoming(connection, namespaces, memory.id)
    return [e for e in both if e.memory.status != "deleted" and not _is_own_line(e)]


def _is_own_line(neighbour: Neighbour) -> bool:
    return neighbour.type == PART_OF and neighbour.memory.standing == "checkbox"
