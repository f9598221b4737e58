"""The working set: an agent's scratch for one session, which lasts half an hour.

Its items are raw rows, so that every process and server sees the same ones. Their scope has one
part more than the session's, which keeps them out of its events and of every search.
"""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.core.context import Context
from openbrain.core.declaration import Family
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value, fit_list
from openbrain.core.secrets import Secrets
from openbrain.core.writer import writing
from openbrain.domain.fields import Object, Text, Word
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.features.agents.lanes import (
    WORKING_ITEM,
    find_lane,
    parts_of,
    scope_to_read,
    working_items_in,
)
from openbrain.features.agents.sessions import GivenScope, PartialScope, SessionKey
from openbrain.features.common.filters import everything
from openbrain.store import erasure, memories
from openbrain.store.database import Connection

LASTS = timedelta(minutes=30)
MOST_ITEMS = 24
LONGEST_ITEM = 4000
LARGEST_METADATA = 4000

_BATCH = 500


class WorkingItem(Value):
    id: str
    type: str
    text: str
    metadata: dict[str, Any]
    created_at: datetime
    expires_at: datetime


class Gone(Reply):
    expired: int  # Since the last were erased.
    crowded_out: int  # By newer ones, before their time.


class WorkingSet(Gone):
    scope: dict[str, str]
    items: list[WorkingItem]  # Newest first.

    def fit(self, tokens: int) -> None:
        if left_out := fit_list(self.items, tokens):
            self.notices.append(f"The {left_out} oldest items were left out for length.")


class Jotted(WorkingItem, Gone):
    pass


@operation(Right.READ, family=Family.SESSIONS, commands=("session scratch",))
def session_scratch(
    context: Context,
    session: SessionKey,
    *,
    scope: GivenScope = None,
    partial_scope: PartialScope = False,
) -> WorkingSet:
    """Read a session's working set: its newest 24 jottings of the last half hour."""
    with context.reading() as connection:
        own = _items_of(context, connection, str(session), scope, partial_scope)
        return _working_set(context, connection, own)


@operation(Right.WRITE, family=Family.SESSIONS, commands=("session jot",))
def session_jot(
    context: Context,
    session: SessionKey,
    text: Annotated[Text, Field(max_length=LONGEST_ITEM), "What matters for the next turns."],
    *,
    type: Annotated[Word, "What sort of item, in your own word."] = "note",
    scope: GivenScope = None,
    partial_scope: PartialScope = False,
    metadata: Annotated[Object | None, "Any small JSON object."] = None,
) -> Jotted:
    """Add to a session's working set. No search finds the item, and it lasts half an hour;
    session_event keeps one."""
    if len(json.dumps(metadata, ensure_ascii=False)) > LARGEST_METADATA:
        raise InvalidInputError(
            f"The metadata has more than {LARGEST_METADATA:,} characters. Shorten it, or save it "
            "as an event of the session."
        )
    with writing(context, "jot", embed=False) as writer:
        own = _items_of(context, writer.connection, str(session), scope, partial_scope)
        draft = Memory(
            id=new_id(),
            namespace=context.namespace,
            text=text,
            kind=WORKING_ITEM,
            standing="raw",
            details={"type": type},
            metadata=metadata or {},
            author=context.actor,
            source=context.caller.source,
            session=own.session,
            scope=own.scope,
            created_at=context.now,
            valid_from=context.now,
            valid_until=context.now + LASTS,
            updated_at=context.now,
        )
        (added,) = writer.add_rows([writer.secrets.mask(draft)])
        found = _working_set(context, writer.connection, own)
    return Jotted(**dict(_item(added)), expired=found.expired, crowded_out=found.crowded_out)


def erase_expired_items(context: Context) -> int:
    """Erase the items whose time is up, and say how many. It locks the whole store, so it is for
    a routine."""
    expired = replace(
        everything((context.namespace,)),
        standings=("raw",),
        kinds=(WORKING_ITEM,),
        until=context.now - LASTS,
    )
    with context.reading() as connection:
        numbers = memories.numbers(connection, expired)
    for start in range(0, len(numbers), _BATCH):
        with writing(context, "expire", embed=False, alone=True) as writer:
            going = numbers[start : start + _BATCH]
            erasure.erase(writer.connection, context.namespace, going, remember=False)
    return len(numbers)


def _items_of(
    context: Context, connection: Connection, session: str, scope: str | None, is_partial: bool
) -> Selection:
    """A working set needs no lane, but a lane may remember the rest of its scope."""
    if is_partial:
        scope = scope_to_read(find_lane(context, connection, session, True), scope)
    return working_items_in(context.namespace, Secrets(context).mask_text(session), scope)


def _working_set(context: Context, connection: Connection, own: Selection) -> WorkingSet:
    fresh = replace(own, since=context.now - LASTS)
    newest = memories.page(connection, fresh, oldest_first=False, offset=0, limit=MOST_ITEMS)
    in_time = memories.count(connection, fresh)
    return WorkingSet(
        scope={name: value for name, value in parts_of(own.scope).items() if name != WORKING_ITEM},
        items=list(map(_item, newest)),
        expired=memories.count(connection, own) - in_time,
        crowded_out=in_time - len(newest),
    )


def _item(memory: Memory) -> WorkingItem:
    return WorkingItem(
        id=memory.id,
        type=str(memory.details.get("type")),
        text=memory.text,
        metadata=memory.metadata,
        created_at=memory.created_at,
        expires_at=memory.created_at + LASTS,
    )
