"""The action items inside memories."""

import re
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Unpack

from pydantic import Field

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.base.folding import fold
from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import ACTION_ITEMS, ActionItem, with_details
from openbrain.domain.selection import Selection
from openbrain.domain.task import Task
from openbrain.features.common.filters import Filters, Limit, Offset, selected
from openbrain.features.common.lookup import MemoryId, find_to_change
from openbrain.features.memories.inferring import corrected
from openbrain.features.planning.open_actions import (
    EVERY_MEMORY,
    LocatedAction,
    actions_of,
    by_urgency,
    current_actions,
    dated_items,
    newest_actions,
)
from openbrain.features.planning.task_homes import add_task
from openbrain.store.database import Connection

_HANDLE = re.compile(r"([0-9a-f][0-9a-f-]{7,35}):([1-9][0-9]{0,3})")


class OpenAction(Value):
    id: str  # The memory's.
    item: int
    handle: str  # Both in one, as task_update takes them.
    text: str
    due: date | None
    owner: str | None
    owed_to: str | None
    inferred: bool
    created_at: datetime


class Actions(Page):
    ITEMS = "actions"

    actions: list[OpenAction]


class Settled(Reply):
    id: str
    resolved: list[str]
    tasks: list[str]
    change: str


@operation(Right.READ, family=Family.ACTIONS, help_group=HelpGroup.NOTES)
def actions(
    context: Context,
    *,
    current: Annotated[bool, "Without old guesses, and the nearest deadline first."] = False,
    newest_first: Annotated[bool, "Instead of the most urgent first."] = False,
    limit: Limit = 50,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Actions:
    """List the action items that are still open, the most urgent first."""
    selection, today = selected(context, filters), context.today
    with context.reading() as connection:
        if current:
            found = current_actions(connection, selection, today)
        else:
            found = by_urgency(newest_actions(connection, selection, EVERY_MEMORY), today)
    if newest_first:
        found.sort(key=lambda each: (each.memory.created_at, each.memory.number), reverse=True)
    shown, position = paged(found[offset:], offset, limit)
    return Actions(actions=[_view(each) for each in shown], **position)


@operation(Right.WRITE, may_spool=True, family=Family.ACTIONS, commands=("actions resolve",))
def actions_resolve(
    context: Context,
    id: MemoryId,
    *,
    item: Annotated[Annotated[int, Field(ge=1)] | None, "One item, by number; else all."] = None,
    as_task: Annotated[bool, "Carry it on as a task of its own."] = False,
) -> Settled:
    """Mark a memory's action items as done, or make tasks of them."""
    if handle := _HANDLE.fullmatch(str(id)):
        id, item = handle[1], item or int(handle[2])
    with writing(context, "resolve") as writer:
        memory = find_to_change(context, writer.connection, id)
        items = dated_items(memory)
        chosen = [e for number, e in enumerate(items, 1) if item in (None, number) and not e.done]
        if not chosen:
            raise InvalidInputError(
                f"{memory.short_id} has {count(len(items), 'action item')}, and no such open one. "
                "`brain actions` lists those that are open."
            )
        for each in chosen:
            each.done = True
            if as_task:
                task = Task(text=each.text, due=each.due, assignee=each.owner, repo=memory.project)
                each.task = add_task(context, writer, task, origin=memory).id
        memory = find_to_change(context, writer.connection, memory.id)  # The task may be in it.
        writer.update(memory, replace(memory, details=with_details(memory, action_items=items)))
    tasks = [each.task for each in chosen if each.task]
    return Settled(
        id=memory.id, resolved=[each.text for each in chosen], tasks=tasks, change=writer.change.id
    )


def open_actions(connection: Connection, selection: Selection, limit: int) -> list[OpenAction]:
    """The open items of the newest `limit` memories that have any."""
    return [_view(each) for each in newest_actions(connection, selection, limit)]


def action_with_handle(
    context: Context, connection: Connection, name: str | int
) -> LocatedAction | None:
    """The item, open or done, that a handle names. None if the name is no handle."""
    if not (handle := _HANDLE.fullmatch(str(name))):
        return None
    memory = find_to_change(context, connection, handle[1])
    found = actions_of(memory)
    if int(handle[2]) > len(found):
        raise NotFoundError(
            f"{memory.short_id} has {count(len(found), 'action item')}, so there is no {name}. "
            "`brain actions` lists those that are open."
        )
    return found[int(handle[2]) - 1]


def action_called(
    context: Context, connection: Connection, name: str | int
) -> LocatedAction | None:
    """The one open item of the memory with this id, or else the one with these words."""
    try:
        found = [
            e for e in actions_of(find_to_change(context, connection, name)) if not e.item.done
        ]
    except (NotFoundError, InvalidInputError):
        words = " ".join(fold(str(name)).split())
        current = current_actions(connection, Selection(namespaces=context.readable), context.today)
        found = [each for each in current if words in fold(each.item.text)]
    if len(found) > 1:
        choices = "; ".join(f"{e.handle} {shorten(e.item.text, 50)!r}" for e in found[:5])
        raise InvalidInputError(
            f"{name!r} fits {len(found)} action items: {choices}. Use one of those handles."
        )
    return next(iter(found), None)


def change_action(writer: Writer, old: LocatedAction, values: dict[str, Any]) -> LocatedAction:
    """Store an item with these values. After a correction, no guess replaces the list."""
    memory, items = old.memory, dated_items(old.memory)
    item = items[old.number - 1] = ActionItem(**dict(old.item) | values)
    if item == old.item:
        return old
    if values.keys() - {"done"}:
        memory = replace(memory, details=corrected(memory, [ACTION_ITEMS]))
    wanted = replace(memory, details=with_details(memory, action_items=items))
    return LocatedAction(writer.update(old.memory, wanted), old.number, item)


def _view(each: LocatedAction) -> OpenAction:
    return OpenAction(
        id=each.memory.id,
        item=each.number,
        handle=each.handle,
        inferred=each.is_inferred,
        created_at=each.memory.created_at,
        **each.item.model_dump(include={"text", "due", "owner", "owed_to"}),
    )
