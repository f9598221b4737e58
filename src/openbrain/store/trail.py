"""Who wrote, when, with which operation and to which ids. It holds no text."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from openbrain.store import counters
from openbrain.store.schema import trail


class Entry(NamedTuple):
    at: datetime
    namespace: str
    actor: str
    source: str
    operation: str
    outcome: str
    targets: list[str]
    request: str | None


_ALL = select(*(trail.c[name] for name in Entry._fields))
_OF_REQUEST = _ALL.where(
    trail.c.namespace == bindparam("space"),
    trail.c.request == bindparam("key"),
    trail.c.request.is_not(None),
)
_INSERT = insert(trail)


def append(connection: Connection, entry: Entry) -> None:
    connection.execute(_INSERT, {"id": counters.take(connection, "trail")[0], **entry._asdict()})


def of_request(connection: Connection, namespace: str, request: str) -> Entry | None:
    row = connection.execute(_OF_REQUEST, {"space": namespace, "key": request}).first()
    return Entry(*row) if row else None


def newest_first(
    connection: Connection, namespace: str | None, since: datetime | None, offset: int, limit: int
) -> list[Entry]:
    statement = _ALL.where(trail.c.namespace == namespace) if namespace else _ALL
    statement = statement.where(trail.c.at >= since) if since else statement
    rows = connection.execute(statement.order_by(trail.c.id.desc()).offset(offset).limit(limit))
    return [Entry(*row) for row in rows]
