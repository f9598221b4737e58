"""The colours and descriptions that users give to kinds."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from openbrain.store.schema import kinds


class KindStyle(NamedTuple):
    name: str
    colour: str
    description: str | None


def defined(connection: Connection, namespace: str) -> dict[str, KindStyle]:
    statement = select(kinds.c.name, kinds.c.colour, kinds.c.description)
    rows = connection.execute(
        statement.where(kinds.c.namespace == namespace).order_by(kinds.c.name)
    )
    return {row.name: KindStyle(*row) for row in rows}


def define(connection: Connection, namespace: str, style: KindStyle) -> None:
    connection.execute(
        delete(kinds).where(kinds.c.namespace == namespace, kinds.c.name == style.name)
    )
    connection.execute(insert(kinds), {"namespace": namespace, **style._asdict()})
