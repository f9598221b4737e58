"""Finding the action items that are open, and telling which of them matter now."""

from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from openbrain.base.wording import shorten
from openbrain.domain.details import ACTION_ITEMS, ActionItem, action_items_of, inferred_of
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.language.deadlines import deadline_in
from openbrain.language.facets import OPEN_ACTION
from openbrain.store import memories
from openbrain.store.database import Connection

EVERY_MEMORY = 2**31 - 1
_NEWEST_MEMORIES = 1000  # So that a session starts as quickly after years of notes.
_FADES_AFTER = timedelta(days=30)


class LocatedAction(NamedTuple):
    memory: Memory
    number: int
    item: ActionItem

    @property
    def handle(self) -> str:
        """What a command or a tool takes in the place of a task's id."""
        return f"{self.memory.short_id}:{self.number}"

    @property
    def is_inferred(self) -> bool:
        return ACTION_ITEMS in inferred_of(self.memory)

    @property
    def facts(self) -> list[str]:
        """What is shown beside its text."""
        item = self.item
        facts = (
            item.due and f"due {item.due}",
            item.owner and shorten(item.owner, 30),
            item.owed_to and f"owed to {shorten(item.owed_to, 30)}",
            self.is_inferred and "inferred",
        )
        return [fact for fact in facts if fact]

    def has_faded(self, today: date) -> bool:
        """Whether it is a guess that was due, or else said, long ago. Few people tick those off."""
        day = self.item.due or self.memory.created_at.astimezone().date()
        return self.is_inferred and today - day > _FADES_AFTER


def dated_items(memory: Memory) -> list[ActionItem]:
    """A memory's action items, with the deadline of any that was stored without a `due`.

    Those are an earlier release's, another system's, and an action that is its own item.
    """
    items = action_items_of(memory)
    for item in items:
        if "due" not in item.model_fields_set:
            item.due = deadline_in(item.text, memory.created_at)
            if not (item.due or memory.details.get(ACTION_ITEMS)):  # Its title may be cut short.
                item.due = deadline_in(memory.text.lstrip().partition("\n")[0], memory.created_at)
    return items


def actions_of(memory: Memory) -> list[LocatedAction]:
    return [LocatedAction(memory, *each) for each in enumerate(dated_items(memory), start=1)]


def newest_actions(
    connection: Connection, selection: Selection, most_memories: int = _NEWEST_MEMORIES
) -> list[LocatedAction]:
    labelled = replace(selection, labelled=((OPEN_ACTION,), ("yes",)))
    found = memories.page(connection, labelled, oldest_first=False, offset=0, limit=most_memories)
    return [each for memory in found for each in actions_of(memory) if not each.item.done]


def by_urgency(newest_first: list[LocatedAction], today: date) -> list[LocatedAction]:
    """Those with a deadline by that, then the others, and last the faded ones."""
    current = [each for each in newest_first if not each.has_faded(today)]
    current.sort(key=lambda each: each.item.due or date.max)
    return current + [each for each in newest_first if each.has_faded(today)]


def current_actions(
    connection: Connection, selection: Selection, today: date
) -> list[LocatedAction]:
    """What is shown unasked: the open items that have not faded.

    The deadline nearest to today comes first, so that old ones cannot fill a short list.
    """
    current = [e for e in newest_actions(connection, selection) if not e.has_faded(today)]
    return sorted(current, key=lambda each: abs((each.item.due or date.max) - today))
