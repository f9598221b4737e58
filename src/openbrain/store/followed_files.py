"""What each file of a followed folder was like when it was last read. It is derived."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from openbrain.store.schema import followed_files
from openbrain.store.types import among

_COLUMNS = followed_files.c


class FollowedFile(NamedTuple):
    path: str
    stamp: int
    documents: list[str]  # Their ids. Only a mailbox has several.
    problem: str | None


def stamps(connection: Connection, namespace: str, folder: str) -> dict[str, int]:
    listed = select(_COLUMNS.path, _COLUMNS.stamp).where(_is_in(namespace, folder))
    return dict(connection.execute(listed).all())


def of(
    connection: Connection, namespace: str, folder: str, paths: Iterable[str] | None = None
) -> list[FollowedFile]:
    """Those with these paths, or all."""
    listed = select(*(_COLUMNS[name] for name in FollowedFile._fields))
    listed = listed.where(_is_in(namespace, folder)).order_by(_COLUMNS.path)
    if paths is not None:
        listed = listed.where(among(_COLUMNS.path, paths))
    return [FollowedFile(*row) for row in connection.execute(listed)]


def put(connection: Connection, namespace: str, folder: str, file: FollowedFile) -> None:
    remove(connection, namespace, folder, [file.path])
    connection.execute(
        insert(followed_files), file._asdict() | {"namespace": namespace, "folder": folder}
    )


def remove(connection: Connection, namespace: str, folder: str, paths: Iterable[str]) -> None:
    are_those = among(_COLUMNS.path, paths)
    connection.execute(delete(followed_files).where(_is_in(namespace, folder), are_those))


def mark_all_unread(connection: Connection) -> None:
    connection.execute(update(followed_files).values(stamp=0))


def _is_in(namespace: str, folder: str) -> ColumnElement[bool]:
    return (_COLUMNS.namespace == namespace) & (_COLUMNS.folder == folder)
