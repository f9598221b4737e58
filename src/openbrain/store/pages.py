"""Every version of every wiki page."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from openbrain.store.schema import memories, pages


@dataclass(frozen=True, slots=True)
class WikiPage:
    namespace: str
    project: str  # "" outside any project.
    slug: str  # "" for the page of the project itself.
    version: int
    paragraphs: list[dict[str, Any]]
    sources: list[int]  # The numbers of all that it was compiled from, cited or not.
    level: str
    compiled_at: datetime
    rejection: str | None = None
    receipt: int | None = (
        None  # A memory. While that is deleted, as by an undo, so is this version.
    )


def _stands(table: FromClause) -> ColumnElement[bool]:
    is_gone = (memories.c.number == table.c.receipt, memories.c.status + "" == "deleted")
    return ~select(memories.c.number).where(*is_gone).exists()


_EVERY = select(*(pages.c[each.name] for each in fields(WikiPage)))
_ALL = _EVERY.where(_stands(pages))
_NAMES = (
    select(pages.c.project, pages.c.slug)
    .distinct()
    .where(pages.c.namespace == bindparam("space"), _stands(pages))
    .order_by(pages.c.project, pages.c.slug)
)


def versions(connection: Connection, namespace: str, project: str, slug: str) -> list[WikiPage]:
    """Every version of a page, newest first."""
    statement = _ALL.where(*_named(namespace, project, slug)).order_by(pages.c.version.desc())
    return [WikiPage(*row) for row in connection.execute(statement)]


def latest(connection: Connection, namespace: str) -> list[WikiPage]:
    """The current version of each page, newest first."""
    other = pages.alias()
    is_same_page = [other.c[name] == pages.c[name] for name in ("namespace", "project", "slug")]
    last = select(func.max(other.c.version)).where(*is_same_page, _stands(other)).scalar_subquery()
    statement = _ALL.where(pages.c.namespace == namespace, pages.c.version == last)
    rows = connection.execute(statement.order_by(pages.c.compiled_at.desc(), pages.c.slug))
    return [WikiPage(*row) for row in rows]


def names(connection: Connection, namespace: str) -> list[tuple[str, str]]:
    """The project and the slug of each page."""
    return [(project, slug) for project, slug in connection.execute(_NAMES, {"space": namespace})]


def next_version(connection: Connection, namespace: str, project: str, slug: str) -> int:
    last = select(func.max(pages.c.version)).where(*_named(namespace, project, slug))
    return (connection.scalar(last) or 0) + 1


def add(connection: Connection, page: WikiPage) -> None:
    connection.execute(insert(pages), asdict(page))


def reject(connection: Connection, page: WikiPage, reason: str) -> None:
    connection.execute(update(pages).where(*_exactly(page)).values(rejection=reason))


def move(connection: Connection, namespace: str, old: str, new: str) -> None:
    """Move a project's pages, each after any versions that it has there."""
    own = (pages.c.namespace == namespace, pages.c.project == old)
    slugs = connection.scalars(select(pages.c.slug).distinct().where(*own)).all()
    for slug in slugs:
        earlier = next_version(connection, namespace, new, slug) - 1
        moved = update(pages).where(*_named(namespace, old, slug))
        connection.execute(moved.values(project=new, version=pages.c.version + earlier))


def erase_compiled_from(connection: Connection, numbers: Iterable[int]) -> None:
    """Delete each version of a page that was compiled from any of these memories.

    A writer may have used a source without citing it, so the whole version goes.
    """
    gone = set(numbers)
    for page in [WikiPage(*row) for row in connection.execute(_EVERY)]:
        if not gone.isdisjoint(page.sources):
            connection.execute(delete(pages).where(*_exactly(page)))
        elif page.receipt in gone:  # What was undone must not come back.
            connection.execute(delete(pages).where(*_exactly(page), ~_stands(pages)))


def _named(namespace: str, project: str, slug: str) -> list[ColumnElement[bool]]:
    return [pages.c.namespace == namespace, pages.c.project == project, pages.c.slug == slug]


def _exactly(page: WikiPage) -> list[ColumnElement[bool]]:
    return [*_named(page.namespace, page.project, page.slug), pages.c.version == page.version]
