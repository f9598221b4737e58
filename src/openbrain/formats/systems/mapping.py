"""The terms in which a system's tables are described."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, get_args

from openbrain.base.wording import shorten
from openbrain.domain.details import EntityType
from openbrain.domain.fields import LONGEST_NAME, LONGEST_TITLE
from openbrain.formats.systems.cells import Cells
from openbrain.store.kinds import KindStyle


class Edge(NamedTuple):
    """A link, between the other system's ids."""

    source: str
    type: str
    target: str


class Draft(NamedTuple):
    fields: dict[str, Any]  # Named as in our export.
    edges: tuple[Edge, ...] = ()
    past: tuple[dict[str, Any], ...] = ()  # Earlier versions: the fields that differed.
    rejects: tuple[str, str] | None = None  # A wiki page's id, and what is wrong with it.


class Mention(NamedTuple):
    memory: str
    entity: dict[str, str]


class WikiPage(NamedTuple):
    """One version of a page."""

    id: str
    slug: str
    paragraphs: list[tuple[str, list[str]]]  # Each with the ids that it cites.
    compiled_at: datetime


class PageSource(NamedTuple):
    page: str
    memory: str


class Contradiction(NamedTuple):
    sides: tuple[str, str]
    fields: dict[str, Any]  # Named as in our export's `dispute`.


class User(NamedTuple):
    id: str
    name: str


class Omitted(NamedTuple):
    what: str  # A plural, for the reply.


Item = Draft | Edge | Mention | WikiPage | PageSource | Contradiction | User | KindStyle | Omitted


@dataclass(frozen=True)
class Table:
    name: str
    marks: str  # The columns by which it is known; `a|b` is either.
    read: Callable[[Cells], Item]
    # A table that only adds to memories lists the columns that are read. In a table of memories
    # all are, and those that `read` has no use for become metadata.
    only: str = ""
    parent: str | None = None  # Names the row whose owner, project, session and scope it has.
    numbered: bool = False  # Its ids are whole numbers, which its memories keep if they can.
    needs_name: bool = False  # Its columns are too common to know a file by.

    def fits(self, columns: Collection[str]) -> bool:
        return all(any(e in columns for e in mark.split("|")) for mark in self.marks.split())


@dataclass(frozen=True)
class System:
    name: str
    tables: tuple[Table, ...]  # A parent comes before its children.
    owner: str | None = None  # The column that says who may read a row.
    derived: str = ""  # Columns that are worked out from the text, and mean nothing here.

    def columns_read(self, table: Table, columns: Collection[str]) -> list[str]:
        if table.only:
            return [each for each in columns if each in (*table.only.split(), self.owner)]
        return [each for each in columns if each not in self.derived.split()]


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def labelled(label: str, items: list[str]) -> str | None:
    return f"{label}: {'; '.join(items)}" if items else None


def present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def entity(name: str, type: str | None, description: str | None = None) -> dict[str, str]:
    sort = (type or "").lower()
    return present(
        name=shorten(name, LONGEST_NAME),
        type=sort if sort in get_args(EntityType) else "concept",
        description=shorten(description or "", LONGEST_TITLE),
    )


def uses(cells: Cells, times: str, last_at: str) -> dict[str, Any] | None:
    found = present(times=cells.number(times), last_at=cells.moment(last_at))
    return found if len(found) == 2 else None
