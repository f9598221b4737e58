"""Where else a search might look. It is read along with the search, to spare transactions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from openbrain.domain.selection import Selection
from openbrain.store import memories, pages, postings
from openbrain.store.database import Connection, ahead


class Surroundings(NamedTuple):
    has_archived: bool
    has_conversations: bool
    has_other_project: bool
    pages: list[tuple[str, str]]  # The project and the slug of each in the caller's namespace.


def announce(connection: Connection, selection: Selection, namespace: str) -> None:
    ahead(
        connection,
        lambda: postings.corpora_of(connection, selection),
        *_reads(connection, selection, namespace),
    )


def read(connection: Connection, selection: Selection, namespace: str) -> Surroundings:
    return Surroundings(*(each() for each in _reads(connection, selection, namespace)))


def _reads(connection: Connection, selection: Selection, namespace: str) -> list[Callable[[], Any]]:
    inside, project = selection.namespaces, selection.project
    return [
        lambda: memories.has_archived(connection, inside),
        lambda: memories.has_any(connection, inside, "raw"),
        lambda: bool(project and memories.has_other_project(connection, inside, project)),
        lambda: pages.names(connection, namespace),
    ]
