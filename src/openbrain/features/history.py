"""What changed."""

from datetime import datetime
from typing import Annotated, Any

from pydantic_core import to_jsonable_python

from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.domain.details import INFERRED
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import Memory, Revision
from openbrain.features.filters import Limit, Offset
from openbrain.features.lookup import find
from openbrain.store import history as history_store
from openbrain.store.database import Connection

_LONGEST_VALUE = 500


class HistoryEntry(Value):
    id: str
    version: int
    title: str
    action: str
    at: datetime
    actor: str
    change: str
    session: str | None
    batch: str | None
    before: dict[str, Any]  # The fields that changed; `fetch` has whole versions.
    after: dict[str, Any]


class History(Page):
    ITEMS = "history"

    history: list[HistoryEntry]


@operation(Right.READ, "lifecycle")
def history(
    context: Context,
    id: Annotated[Id | None, "One memory; without it, all."] = None,
    *,
    session: Annotated[Name | None, "Only the changes of this session."] = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> History:
    """List changes, newest first."""
    with context.reading() as connection:
        number = find(context, connection, id).number if id else None
        revisions = history_store.newest_first(
            connection,
            context.readable,
            number=number,
            session=session,
            offset=offset,
            limit=limit + 1,
        )
        shown, position = paged(revisions, offset, limit)
        return History(history=[_entry(connection, each) for each in shown], **position)


def _entry(connection: Connection, revision: Revision) -> HistoryEntry:
    memory, change = revision
    previous = history_store.before(connection, memory)
    fields = memory.differences(previous) if previous else ["text"]
    fields = [name for name in fields if name != "idempotency_key"]
    if previous and _own_details(previous) == _own_details(memory):
        fields = [name for name in fields if name != "details"]
    return HistoryEntry(
        id=memory.id,
        version=memory.version,
        title=memory.display_title,
        action=change.action,
        at=memory.updated_at,
        actor=change.actor,
        change=change.id,
        session=change.session,
        batch=change.batch,
        before={name: _brief(getattr(previous, name)) for name in fields if previous},
        after={name: _brief(getattr(memory, name)) for name in fields},
    )


def _own_details(memory: Memory) -> dict[str, Any]:
    """Which fields were inferred is bookkeeping, not a change worth showing."""
    return {name: value for name, value in memory.details.items() if name != INFERRED}


def _brief(value: object) -> Any:
    plain = to_jsonable_python(value)
    return plain if len(str(plain)) <= _LONGEST_VALUE else f"{str(plain)[:_LONGEST_VALUE]}…"
