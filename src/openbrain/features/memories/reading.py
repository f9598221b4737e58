"""Reading one memory, or listing many."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, Unpack

from pydantic import BeforeValidator, Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.episodes import said_in
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, estimate_tokens, fit_list, paged
from openbrain.domain.details import PROBLEM, is_approved
from openbrain.domain.episodes import is_episode
from openbrain.domain.fields import Id, Title, as_list
from openbrain.domain.memory import EPISODE, Memory, Status
from openbrain.features.common.filters import Filters, Limit, Offset, selected
from openbrain.features.common.lookup import MemoryId, find
from openbrain.features.common.source_files import source_state
from openbrain.features.common.source_refs import SOURCE_REFS, SourceScope, refs_within
from openbrain.features.common.views import Mention, Summary, mention, summary
from openbrain.features.memories.links import neighbours
from openbrain.features.memories.sharing import shared_copy
from openbrain.features.memories.text_forms import Form, form_of
from openbrain.store import history, memories, usage
from openbrain.store.database import Connection

_TURNS_AROUND, _TURNS_PER_PAGE = 3, 40
_LONGEST_TURN = 600


class LinkedMemory(Mention):
    type: str
    direction: Literal["to", "from"]


class TurnShown(Value):
    id: str
    author: str | None
    created_at: datetime
    text: str  # Of a long one, the start.


class Whole(Summary):
    namespace: str
    salience: int | None
    updated_at: datetime
    details: dict[str, Any]
    metadata: dict[str, Any]
    uses: int
    last_used_at: datetime | None
    form: Form


class Several(Page):
    ITEMS = "memories"

    memories: list[Whole]


class Fetched(Whole, Reply):
    shared_as: str | None  # The id of its copy in the shared namespace.
    links: list[LinkedMemory]
    turns: list[TurnShown]  # Those around a turn, or an episode's.
    offset: int
    next_offset: int | None = None

    def fit(self, tokens: int) -> None:
        if left_out := fit_list(self.links, tokens // 6):
            self.notices.append(f"{left_out} links were left out; related lists them.")
        if fit_list(self.turns, tokens // 2) and self.kind == EPISODE:
            self.next_offset = self.offset + len(self.turns)
        for name in ("metadata", "details"):
            if estimate_tokens(json.dumps(self[name])) > tokens // 6:
                setattr(self, name, {})
                self.notices.append(f"The {name} is too long to show; `brain fetch` has it.")
        room = tokens - estimate_tokens(self.model_dump_json(exclude={"text"}))
        needed = estimate_tokens(json.dumps(self.text, ensure_ascii=False))
        if needed > room:
            self.text = self.text[: max(len(self.text) * room // needed, 1000)]
            self.partial, self.next_offset = True, self.offset + len(self.text)
            self.notices.append(f"The text goes on; fetch again with offset={self.next_offset}.")


class Listing(Page):
    ITEMS = "memories"

    memories: list[Summary]
    total: int


@operation(
    Right.READ,
    family=Family.MEMORY,
    commands=("fetch", "get"),
    help_group=HelpGroup.EVERYDAY,
    help_line="Read a memory in full",
)
def fetch(
    context: Context,
    id: MemoryId,
    *,
    version: Annotated[int | None, "An earlier version."] = None,
    offset: Annotated[int, Field(ge=0), "Where to go on in a long text or an episode."] = 0,
) -> Fetched:
    """Read a memory in full, with its links; a turn or an episode, with the conversation."""
    with context.reading() as connection:
        memory = find(context, connection, id)
        if version is not None:
            if not 1 <= version <= memory.version:
                raise InvalidInputError(
                    f"{memory.short_id} has versions 1 to {memory.version}. Ask for one of those."
                )
            past = (each.memory for each in history.backwards(connection, [memory.number]))
            memory = next(each for each in past if each.version == version)
        linked = neighbours(context, connection, memory)
        use = usage.uses_of(connection, [memory.number]).get(memory.number)
        turns = _conversation(connection, memory)
        whole = _whole(connection, memory, use, 0 if is_episode(memory) else offset)
        copy = shared_copy(context, connection, memory)
    if memory.status == "deleted":
        context.notice("This memory is forgotten; `brain undelete` brings it back.")
    if problem := memory.path and memory.details.get(PROBLEM):
        context.notice(f"Its frontmatter is not valid YAML ({problem}), so it was read as text.")
    if (state := source_state(context, memory)) in ("changed", "gone"):
        context.notice(f"The file that it is about has {state} since.")
    if memory.kind == "rule" and not is_approved(memory):
        context.notice("No person has approved this rule yet.")
    context.runtime.usage.record([memory.number], context.now)
    position: dict[str, Any] = {"offset": offset}
    if is_episode(memory):  # Its text has all that its details have.
        whole |= {"details": {}}
        turns, position = paged(turns[offset:], offset, _TURNS_PER_PAGE)
        context.notice("Nobody has reviewed this episode: it is drawn from the session's turns.")
    return Fetched(
        **whole,
        shared_as=copy.id if copy else None,
        links=[LinkedMemory(**mention(m), type=t, direction=d) for t, d, m in linked],
        turns=[
            TurnShown(
                id=e.id,
                author=e.author,
                created_at=e.created_at,
                text=shorten(e.text, _LONGEST_TURN),
            )
            for e in turns
        ],
        **position,
    )


def _conversation(connection: Connection, memory: Memory) -> list[Memory]:
    if is_episode(memory):
        said = said_in(connection, memory.namespace, memory.project, memory.session or "")
        return [each for each in said if each.kind == "turn"]
    if memory.kind == "turn" and memory.session:
        return memories.around(connection, memory, _TURNS_AROUND)
    return []


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def fetch_many(
    context: Context,
    ids: Annotated[list[Id], Field(max_length=1000), BeforeValidator(as_list), "Their ids."],
    *,
    source_scope: SourceScope = None,
) -> Several:
    """Read several memories in full. That does not count as using them. With a source_scope, each
    shows only the source_refs inside it."""
    with context.reading() as connection:
        found = [find(context, connection, id) for id in ids]
        uses = usage.uses_of(connection, [each.number for each in found])
        if source_scope:
            found = [
                replace(each, metadata=each.metadata | {SOURCE_REFS: refs})
                for each in found
                if (refs := refs_within(each.metadata, source_scope))
            ]
        return Several(memories=[Whole(**_whole(connection, e, uses.get(e.number))) for e in found])


def _whole(
    connection: Connection, memory: Memory, use: usage.Use | None, offset: int = 0
) -> dict[str, Any]:
    copied = ("namespace", "salience", "updated_at", "details", "metadata")
    return (
        summary(memory, memory.text[offset:])
        | {name: getattr(memory, name) for name in copied}
        | {"uses": use.times if use else 0, "last_used_at": use and use.last_at}
        | {"form": form_of(connection, memory)}
    )


@operation(
    Right.READ,
    family=Family.MEMORY,
    commands=("browse", "list"),
    help_group=HelpGroup.EVERYDAY,
    help_line="List memories by date",
)
def browse(
    context: Context,
    *,
    limit: Limit = 20,
    offset: Offset = 0,
    oldest_first: Annotated[bool, "Instead of newest first."] = False,
    status: Annotated[Status | None, "Only this status; deleted shows what was forgotten."] = None,
    ref: Annotated[Title | None, "Only with this label."] = None,
    **filters: Unpack[Filters],
) -> Listing:
    """List memories by date, without a query."""
    selection = replace(selected(context, filters), ref=ref)
    if status:
        selection = replace(selection, statuses=(status,))
    with context.reading() as connection:
        found = memories.page(
            connection, selection, oldest_first=oldest_first, offset=offset, limit=limit + 1
        )
        total = memories.count(connection, selection)
    shown, position = paged(found, offset, limit)
    return Listing(memories=[Summary(**summary(each)) for each in shown], total=total, **position)
