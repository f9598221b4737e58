"""Searching the events of all sessions at once, which `search` never does across scopes."""

from typing import Annotated

from pydantic import Field

from openbrain.core.context import Context
from openbrain.core.declaration import Family
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, paged
from openbrain.domain.fields import Query
from openbrain.domain.selection import Selection
from openbrain.features.agents.sessions import Event, event_fields
from openbrain.features.common.filters import Limit, OnlyIn, Saliences
from openbrain.features.retrieval.finder import Finder, Mode


class FoundEvent(Event):
    """For a long event, `text` is the passage that matched."""

    session: str | None
    namespace: str
    score: float
    similarity: float | None  # The cosine with the query.


class FoundEvents(Page):
    ITEMS = "events"

    events: list[FoundEvent]


@operation(Right.READ, family=Family.SESSIONS, commands=("session search",))
def session_search(
    context: Context,
    query: Annotated[Query, "A question or some words."],
    *,
    mode: Annotated[Mode, "Match by words, by meaning, or both."] = "hybrid",
    salience: Saliences = None,
    namespace: OnlyIn = None,
    limit: Limit = 10,
    offset: Annotated[int, Field(ge=0, le=1000), "How many to skip."] = 0,
) -> FoundEvents:
    """Find events in every session, whatever its scope or project, best first."""
    events = Selection(
        namespaces=context.reading_only(namespace).readable,
        standings=("raw",),
        kinds=("event",),
        any_scope=True,
        saliences=tuple(salience or ()),
    )
    found = Finder(context, query, mode).find(events, offset + limit + 1).found
    shown, position = paged(found[offset:], offset, limit)
    return FoundEvents(
        events=[
            FoundEvent(
                **event_fields(each.memory) | {"text": each.passage},
                session=each.memory.session,
                namespace=each.memory.namespace,
                score=round(each.score, 4),
                similarity=each.similarity and round(each.similarity, 4),
            )
            for each in shown
        ],
        **position,
    )
