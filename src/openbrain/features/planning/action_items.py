"""The action items inside memories."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Unpack

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import writing
from openbrain.domain.details import action_items_of, with_details
from openbrain.domain.selection import Selection
from openbrain.domain.task import Task
from openbrain.features.common.filters import Filters, Limit, Offset, selected
from openbrain.features.common.lookup import MemoryId, find_to_change
from openbrain.features.planning.task_homes import add_task
from openbrain.language.facets import OPEN_ACTION
from openbrain.store import memories
from openbrain.store.database import Connection


class OpenAction(Value):
    id: str  # The memory's.
    item: int
    text: str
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
    context: Context, *, limit: Limit = 50, offset: Offset = 0, **filters: Unpack[Filters]
) -> Actions:
    """List the action items that are still open, newest first."""
    with context.reading() as connection:
        found = open_actions(connection, selected(context, filters), offset + limit + 1)
    shown, position = paged(found[offset:], offset, limit)
    return Actions(actions=shown, **position)


@operation(Right.WRITE, may_spool=True, family=Family.ACTIONS, commands=("actions resolve",))
def actions_resolve(
    context: Context,
    id: MemoryId,
    *,
    item: Annotated[Annotated[int, Field(ge=1)] | None, "One item, by number; else all."] = None,
    as_task: Annotated[bool, "Carry it on as a task of its own."] = False,
) -> Settled:
    """Mark a memory's action items as done, or make tasks of them."""
    with writing(context, "resolve") as writer:
        memory = find_to_change(context, writer.connection, id)
        items = action_items_of(memory)
        chosen = [e for number, e in enumerate(items, 1) if item in (None, number) and not e.done]
        if not chosen:
            raise InvalidInputError(
                f"{memory.short_id} has {count(len(items), 'action item')}, and no such open one. "
                "`brain actions` lists those that are open."
            )
        for each in chosen:
            each.done = True
            if as_task:
                task = Task(text=each.text, repo=memory.project)
                each.task = add_task(context, writer, task, origin=memory).id
        memory = find_to_change(context, writer.connection, memory.id)  # The task may be in it.
        writer.update(memory, replace(memory, details=with_details(memory, action_items=items)))
    tasks = [each.task for each in chosen if each.task]
    return Settled(
        id=memory.id, resolved=[each.text for each in chosen], tasks=tasks, change=writer.change.id
    )


def open_actions(connection: Connection, selection: Selection, limit: int) -> list[OpenAction]:
    labelled = replace(selection, labelled=((OPEN_ACTION,), ("yes",)))
    return [
        OpenAction(id=memory.id, item=number, text=item.text, created_at=memory.created_at)
        for memory in memories.page(connection, labelled, oldest_first=False, offset=0, limit=limit)
        for number, item in enumerate(action_items_of(memory), start=1)
        if not item.done
    ]
