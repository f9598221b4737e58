"""The context pack: what an assistant should know before it starts."""

from dataclasses import replace
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from openbrain.base.errors import NotAllowedError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.details import current_text, is_approved
from openbrain.domain.fields import Name, Names, Query, Scope, as_list
from openbrain.domain.selection import Selection
from openbrain.features.agents.episodes import build_last_episode
from openbrain.features.agents.pack_budget import Item, Pack, Part, Section, as_parts, packed
from openbrain.features.agents.pack_items import (
    action_section,
    applies_to_caller,
    episode_sections,
    fact_items,
    handoffs,
    recent_memories,
    session_items,
    standing_memories,
    what_waits,
    with_conflict_warnings,
    work_sections,
)
from openbrain.features.common.filters import OnlyIn, selected
from openbrain.features.retrieval.finder import Finder
from openbrain.search.query import Found
from openbrain.search.showing import SURE_FROM, worth_reading
from openbrain.store import memories

_SEARCHED = 30
_MOST_RECALLED, _RECALL_BUDGET = 3, 500
_PAGE, _MOST_POINTERS = 10, 20

PartName = Literal["rules", "preferences", "session", "memories", "facts", "pointers"]


class Parts(Reply):
    parts: list[Part]
    next_offset: int | None  # Of the memories.
    refusal: str | None  # Why the session was withheld.


@operation(
    Right.READ,
    family=Family.CONTEXT,
    help_group=HelpGroup.ASSISTANTS,
    help_line="Show what an assistant is told when it starts",
)
def context(
    context: Context,
    query: Annotated[Query | None, "The task at hand."] = None,
    *,
    budget: Annotated[int, Field(ge=50, le=20_000), "In tokens."] = 2000,
    project: Annotated[Name | None, "Instead of the current one."] = None,
    session: Annotated[Name | None, "The running one, to lead with it."] = None,
    scope: Annotated[Scope | None, "That session's, if it has one."] = None,
) -> Pack:
    """Get what to know before starting: the last sessions, rules, hand-offs, tasks and memories."""
    selection = selected(context, {"project": project} if project else {})
    if most := context.caller.reply_tokens:  # The citations take as much again as the text.
        budget = min(budget, most // 2)
    hits = _search(context, query, selection) if query else []
    build_last_episode(context, selection.project)
    with context.reading() as connection:
        standing = standing_memories(context, connection, selection)
        rules = [each for each in standing if each.kind == "rule"]
        parts = [
            *episode_sections(context, connection, selection.project, session, 2 if query else 6),
            Section(
                "rules",
                "Rules that the user has approved: follow these",
                [Item(e, e.text, is_signed=False) for e in rules if is_approved(e)],
                3,
                is_whole=True,
            ),
            Section(
                "preferences",
                "Preferences",
                [Item(e, e.text) for e in standing if e.kind == "preference"],
            ),
            Section(
                "handoff",
                "Hand-offs, newest first",
                handoffs(context, standing, selection),
                2,
                2000,
            ),
            Section(
                "session",
                "This session, newest first",
                session_items(context, connection, session, scope),
                2,
            ),
            *work_sections(context, connection, selection),
            action_section(context, connection, selection),
            Section("facts", "About this repository", fact_items(context, standing, hits)),
        ]
        shown = {
            item.memory.id
            for part in parts
            for item in part.items
            # A to-do does not stand for the rest of its note.
            if part.name != "actions" or item.text == item.memory.text
        }
        if query:
            items = [Item(each.memory, each.passage) for each in hits if each.memory.kind != "rule"]
        else:
            items = [
                Item(each, current_text(each)) for each in recent_memories(connection, selection)
            ]
        items = [
            each
            for each in items
            if each.memory.id not in shown and applies_to_caller(context, each.memory)
        ]
        title = "Relevant memories" if query else "Recent memories"
        parts.append(Section("memories", title, items, 4 if query else 2, 700 if query else 300))
        for part in parts:
            if part.name != "actions":  # A to-do holds, whichever claim of its note is in doubt.
                part.items = with_conflict_warnings(connection, part.items)
        unapproved = sum(not is_approved(each) for each in rules)
        footnote = what_waits(context, connection, selection.project, unapproved)
    return _record_use(context, packed(parts, budget, selection.project, footnote))


@operation(Right.READ, family=Family.SESSIONS, help_group=HelpGroup.PLUMBING)
def context_parts(
    context: Context,
    query: Annotated[Query | None, "The task at hand."] = None,
    *,
    parts: Annotated[
        Annotated[list[PartName], BeforeValidator(as_list)] | None,
        "Only these; pointers are further hits, with no text.",
    ] = None,
    max_chars: Annotated[Annotated[int, Field(ge=0)] | None, "Of all the entries, as JSON."] = None,
    project: Annotated[Name | None, "Whose rules and facts, instead of the current one's."] = None,
    session: Annotated[Name | None, "Add this session's events."] = None,
    scope: Annotated[Scope | None, "That session's, if it has one."] = None,
    exclude: Annotated[
        Annotated[list[Name], BeforeValidator(as_list)] | None,
        "Ids that the assistant has seen already.",
    ] = None,
    offset: Annotated[int, Field(ge=0, le=1000), "How many of the memories to skip."] = 0,
    namespace: OnlyIn = None,
) -> Parts:
    """Get a context as data, for an agent that writes its own prompt. Memories come from every
    project."""
    context = context.reading_only(namespace)
    wanted = [each for each in get_args(PartName) if parts is None or each in parts]
    selection, seen = selected(context, {"project": project} if project else {}), set(exclude or ())
    hits, refusal = [], None
    if query and {"memories", "pointers"} & {*wanted}:
        depth = offset + len(seen) + _PAGE + _MOST_POINTERS
        hits = Finder(context, query).find(replace(selection, project=None), depth).found
    found = [
        Item(e.memory, e.passage)
        for e in hits
        if e.memory.id not in seen
        and e.memory.kind != "rule"
        and applies_to_caller(context, e.memory)
    ][offset:]
    page = found[:_PAGE] if "memories" in wanted else []
    with context.reading() as connection:
        standing = standing_memories(context, connection, selection)
        has_session = "session" in wanted
        if has_session and context.namespace not in context.readable:
            has_session, refusal = False, "Only the sessions of your own namespace can be read."
        try:
            events = session_items(
                context, connection, session if has_session else None, scope, True
            )
        except NotAllowedError as error:
            events, refusal = [], str(error)
        sections = {
            "rules": [Item(e, e.text) for e in standing if e.kind == "rule" and is_approved(e)],
            "preferences": [Item(e, e.text) for e in standing if e.kind == "preference"],
            "session": events,
            "memories": with_conflict_warnings(connection, page),
            "facts": fact_items(
                context, [e for e in standing if e.project == selection.project], hits
            ),
            "pointers": [replace(e, text="") for e in found[len(page) :][:_MOST_POINTERS]],
        }
    fitted = as_parts({name: sections[name] for name in wanted}, max_chars)
    served = sum(len(each.entries) for each in fitted if each.name == "memories")
    if context.caller.records_use:
        context.runtime.usage.record([each.memory.number for each in page[:served]], context.now)
    next_offset = offset + served if 0 < served < len(found) else None
    return Parts(parts=fitted, next_offset=next_offset, refusal=refusal)


@operation(Right.READ, family=Family.SESSIONS, help_group=HelpGroup.PLUMBING)
def recall(
    context: Context,
    query: Annotated[Query, "A prompt."],
    *,
    exclude: Annotated[Names | None, "Ids that the assistant has seen already."] = None,
) -> Pack:
    """Get the few memories that are clearly relevant to a prompt; usually none."""
    selection = selected(context, {})
    items = [
        Item(each.memory, each.passage)
        for each in _search(context, query, selection)
        if each.confidence >= SURE_FROM
        and each.memory.id not in (exclude or ())
        and each.memory.kind != "rule"
        and applies_to_caller(context, each.memory)
    ]
    with context.reading() as connection:
        section = Section(
            "memories",
            "Possibly relevant",
            with_conflict_warnings(connection, items[:_MOST_RECALLED]),
        )
    return _record_use(context, packed([section], _RECALL_BUDGET, selection.project))


def _search(context: Context, query: str, selection: Selection) -> list[Found]:
    return worth_reading(Finder(context, query).find(selection, _SEARCHED).found)


def _record_use(context: Context, pack: Pack) -> Pack:
    if context.caller.records_use and pack.citations:
        with context.reading() as connection:
            cited = memories.having(
                connection, context.readable, "id", [e.id for e in pack.citations]
            )
        context.runtime.usage.record([each.number for each in cited], context.now)
    return pack
