"""What each file of a vault was like when it was last read. It is derived, as the notes are."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from openbrain.store.schema import files, vault_keepers
from openbrain.store.types import among, starts_with


class File(NamedTuple):
    path: str
    note: str | None  # None if it asks not to be indexed, is a stale copy, or was never here.
    stamp: int
    digest: str
    touched_at: datetime
    checkboxes: list[tuple[str, int]]  # In order, each one's id and line.


_IS_OWN = files.c.namespace == bindparam("space")
_ARE_THOSE = (_IS_OWN, among(files.c.path, "paths"))
_ALL = select(*(files.c[name] for name in File._fields))
_THOSE = _ALL.where(*_ARE_THOSE)
_REMOVE = delete(files).where(*_ARE_THOSE)
_INSERT = insert(files)


def totals(connection: Connection, namespace: str) -> tuple[int, int]:
    """The number of files and the sum of their stamps: enough to tell that none has changed."""
    summed = select(func.count(), func.sum(files.c.stamp)).where(_IS_OWN)
    count, total = connection.execute(summed, {"space": namespace}).one()
    return count, int(total or 0)


def stamps(connection: Connection, namespace: str) -> dict[str, int]:
    listed = select(files.c.path, files.c.stamp).where(_IS_OWN)
    return dict(connection.execute(listed, {"space": namespace}).all())


def at(connection: Connection, namespace: str, paths: Iterable[str]) -> dict[str, File]:
    rows = connection.execute(_THOSE, {"space": namespace, "paths": list(paths)})
    return {row.path: File(*row) for row in rows}


def notes(connection: Connection, namespace: str) -> list[tuple[str, str, datetime]]:
    """The path, id and time of each note, the last touched first."""
    listed = select(files.c.path, files.c.note, files.c.touched_at)
    listed = listed.where(_IS_OWN, files.c.note.is_not(None))
    ordered = listed.order_by(files.c.touched_at.desc(), files.c.path)
    return list(map(tuple, connection.execute(ordered, {"space": namespace})))


def starting_with(connection: Connection, namespace: str, start: str) -> list[str]:
    listed = select(files.c.path).where(_IS_OWN, starts_with(files.c.path, start))
    return list(connection.scalars(listed, {"space": namespace}))


def with_digest(connection: Connection, namespace: str, digest: str) -> list[str]:
    listed = select(files.c.path).where(_IS_OWN, files.c.digest == digest).order_by(files.c.path)
    return list(connection.scalars(listed, {"space": namespace}))


def put(connection: Connection, namespace: str, new: Sequence[File]) -> None:
    if new:
        remove(connection, namespace, [each.path for each in new])
        connection.execute(_INSERT, [each._asdict() | {"namespace": namespace} for each in new])


def remove(connection: Connection, namespace: str, paths: Iterable[str]) -> None:
    connection.execute(_REMOVE, {"space": namespace, "paths": list(paths)})


def mark_all_unread(connection: Connection, namespace: str) -> None:
    """Clear every stamp and digest, so that the next scan reads every file."""
    connection.execute(
        update(files).where(files.c.namespace == namespace).values(stamp=0, digest="")
    )


def owning_home(connection: Connection, namespace: str) -> str | None:
    asked = select(vault_keepers.c.home).where(vault_keepers.c.namespace == namespace)
    home: str | None = connection.scalar(asked)
    return home


def set_owning_home(connection: Connection, namespace: str, home: str | None) -> None:
    connection.execute(delete(vault_keepers).where(vault_keepers.c.namespace == namespace))
    if home:
        connection.execute(insert(vault_keepers), {"namespace": namespace, "home": home})
