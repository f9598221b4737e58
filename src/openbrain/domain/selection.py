"""Which memories a query is about."""

from dataclasses import dataclass
from datetime import datetime

from openbrain.domain.memory import Standing, Status


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """The conditions that a memory has to meet.

    Every condition must hold; within one condition, any of its values will do. `namespaces` has no
    default, so that no query can forget to keep them apart.
    """

    namespaces: tuple[str, ...]
    standings: tuple[Standing, ...] = ("kept",)
    statuses: tuple[Status, ...] = ("active",)

    project: str | None = None  # That project's memories, and those of no project.
    strict: bool = False  # Leaves out those of no project.

    kinds: tuple[str, ...] = ()
    not_kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    saliences: tuple[int, ...] = ()
    numbers: tuple[int, ...] | None = None  # Only these, which may be none at all.
    author: str | None = None
    source: str | None = None
    not_from: tuple[str, ...] = ()  # Sources.
    session: str | None = None
    ref: str | None = None
    folder: str | None = None  # Of the vault, with those inside it.
    scope: str | None = None  # What has a scope is seen only under exactly that one,
    any_scope: bool = False  # or by what has to see everything, such as an export.
    episodes: bool = False  # Among raw memories, those too. Their kind also asks for them.
    labelled: tuple[tuple[str, ...], tuple[str, ...]] | None = None  # Any facet, any key.

    now: datetime | None = None  # A memory whose successor starts after this is still active.
    since: datetime | None = None
    until: datetime | None = None
    untouched_since: datetime | None = None
    as_of: datetime | None = None  # What held then.
    known_at: datetime | None = None  # What the store knew then.
