"""The people, topics and kinds that the memories hold."""

import zlib
from datetime import datetime
from typing import Annotated, Any, Unpack

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.domain.fields import Colour, Title, Word
from openbrain.domain.memory import BUILT_IN_KINDS
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import Filters, Limit, Offset, selected
from openbrain.store import kinds as kind_store
from openbrain.store import labels, memories


class Label(Value):
    name: str
    count: int
    last_at: datetime


class People(Page):
    ITEMS = "people"

    people: list[Label]


class Topics(Page):
    ITEMS = "topics"

    topics: list[Label]


class Kind(Value):
    name: str
    colour: str
    description: str | None
    built_in: bool
    count: int


class Kinds(Page):
    ITEMS = "kinds"

    kinds: list[Kind]


class DefinedKind(Kind, Reply):
    pass


@operation(Right.READ, family=Family.DIRECTORY, help_group=HelpGroup.KNOWLEDGE)
def people(
    context: Context, *, limit: Limit = 50, offset: Offset = 0, **filters: Unpack[Filters]
) -> People:
    """List the people that memories are about or by, commonest first."""
    shown, position = _labels(context, ("person", "author"), filters, offset, limit)
    return People(people=shown, **position)


@operation(
    Right.READ, family=Family.DIRECTORY, commands=("tags", "topics"), help_group=HelpGroup.KNOWLEDGE
)
def topics(
    context: Context, *, limit: Limit = 50, offset: Offset = 0, **filters: Unpack[Filters]
) -> Topics:
    """List the tags in use, commonest first."""
    shown, position = _labels(context, ("tag",), filters, offset, limit)
    return Topics(topics=shown, **position)


@operation(Right.READ, family=Family.DIRECTORY, help_group=HelpGroup.KNOWLEDGE)
def kinds(context: Context, *, limit: Limit = 50, offset: Offset = 0) -> Kinds:
    """List the built-in kinds and your own, with their colours and counts."""
    shown, position = paged(list(_all_kinds(context).values())[offset:], offset, limit)
    return Kinds(kinds=shown, **position)


@operation(Right.WRITE, may_spool=True, family=Family.DIRECTORY, commands=("kinds define",))
def kinds_define(
    context: Context,
    name: Annotated[Word, "The kind."],
    *,
    colour: Annotated[Colour | None, "Six hex digits, such as #d29922."] = None,
    description: Annotated[Title | None, "What belongs in it."] = None,
) -> DefinedKind:
    """Give a kind a colour or a description. Capture takes any kind, defined or not."""
    with context.writing() as connection:
        old = kind_store.defined(connection, context.namespace).get(name) or default_style(name)
        text = old.description if description is None else description or None
        style = kind_store.KindStyle(name, colour or old.colour, text)
        kind_store.define(connection, context.namespace, style)
    return DefinedKind(**dict(_all_kinds(context)[name]))


def _labels(
    context: Context, facets: tuple[str, ...], filters: Filters, offset: int, limit: int
) -> tuple[list[Label], dict[str, Any]]:
    with context.reading() as connection:
        counted = labels.counts(connection, selected(context, filters), facets)
    shown, position = paged(counted[offset:], offset, limit)
    return [Label(name=name, count=total, last_at=at) for name, total, at in shown], position


def _all_kinds(context: Context) -> dict[str, Kind]:
    with context.reading() as connection:
        counts = memories.count_by(connection, Selection(namespaces=context.readable), "kind")
        defined = kind_store.defined(connection, context.namespace)
    return {
        name: Kind(
            **(defined.get(name) or default_style(name))._asdict(),
            built_in=name in BUILT_IN_KINDS,
            count=counts.get(name, 0),
        )
        for name in (*counts, *defined, *BUILT_IN_KINDS)
    }


def default_style(name: str) -> kind_store.KindStyle:
    palette = list(BUILT_IN_KINDS.values())
    colour = BUILT_IN_KINDS.get(name) or palette[zlib.crc32(name.encode()) % len(palette)]
    return kind_store.KindStyle(name, colour, None)
