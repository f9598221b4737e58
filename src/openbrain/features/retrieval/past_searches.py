"""The record of past searches."""

from datetime import datetime

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.features.common.filters import Limit, Offset
from openbrain.store import usage


class PastSearch(Value):
    query: str
    at: datetime
    actor: str
    source: str | None
    project: str | None
    results: list[str]


class SearchHistory(Page):
    ITEMS = "searches"

    searches: list[PastSearch]


class Cleared(Reply):
    removed: int


@operation(Right.READ, family=Family.DIRECTORY, help_group=HelpGroup.KNOWLEDGE)
def search_history(context: Context, *, limit: Limit = 20, offset: Offset = 0) -> SearchHistory:
    """List past searches, newest first."""
    context.runtime.usage.flush(patience=0.5)
    with context.reading() as connection:
        recent = usage.recent_searches(connection, context.namespace, offset, limit + 1)
    shown, position = paged(recent, offset, limit)
    return SearchHistory(searches=[PastSearch(**each._asdict()) for each in shown], **position)


@operation(Right.WRITE, destructive=True, family=Family.ADMIN, help_group=HelpGroup.KNOWLEDGE)
def clear_search_history(context: Context) -> Cleared:
    """Erase the list of past searches."""
    context.runtime.usage.flush(patience=0.5)
    with context.writing() as connection:
        return Cleared(removed=usage.clear_searches(connection, context.namespace))
