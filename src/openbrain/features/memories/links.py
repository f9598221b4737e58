"""The operations that link memories, and that let one supersede another."""

from dataclasses import replace
from typing import Annotated

from openbrain.base.errors import NotFoundError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.writer import Writer, writing
from openbrain.domain.fields import Id, Word
from openbrain.domain.memory import SUPERSEDES, SUPERSEDES_PART, Memory
from openbrain.features.common.lookup import IfVersion, MemoryId, find, find_to_change
from openbrain.features.common.views import Mention, mention
from openbrain.features.memories.superseding import (
    add_link,
    judge_sentences,
    read_what_is_left,
    reopened,
    supersede_claim_or_all,
    supersede_with,
    with_claims_back,
)
from openbrain.store import links
from openbrain.store.database import Connection


class Linked(Reply):
    source: Mention
    type: str
    target: Mention
    removed: bool = False
    change: str | None


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.MEMORY,
    unlisted=("whole",),
    help_group=HelpGroup.CHANGES,
    help_line="Let a new memory replace an old one",
)
def supersede(
    context: Context,
    old: Annotated[Id, "The memory that is no longer true."],
    new: Annotated[Id, "The memory that replaces it."],
    *,
    if_version: Annotated[int | None, "Refuse if the old one is no longer at this version."] = None,
    whole: Annotated[bool, "End all of a longer note, not only what changed."] = False,
) -> Linked:
    """Mark an old memory as replaced by a new one. Search then finds the old one only on
    request, or as of a time when it held."""
    with context.reading() as connection:
        sides = [find_to_change(context, connection, each) for each in (new, old)]
    chances = {} if whole else judge_sentences(context, *sides)
    with writing(context, "supersede") as writer:
        older = find_to_change(context, writer.connection, old, if_version)
        newer = find_to_change(context, writer.connection, new)
        if whole:
            after = supersede_with(writer, newer, older)
        else:
            after = supersede_claim_or_all(context, writer, newer, older, chances)
        type = SUPERSEDES_PART if after[1].status == "active" else SUPERSEDES
        reply = _reply(writer, type, (newer, older), after)
    read_what_is_left(context, after[1])
    return reply


@operation(Right.WRITE, may_spool=True, family=Family.MEMORY, help_group=HelpGroup.CHANGES)
def link(
    context: Context,
    id: MemoryId,
    to: Annotated[Id, "The memory to link it to."],
    *,
    type: Annotated[Word, "related, cites, conflicts, derived-from, or your own word."] = "related",
    if_version: IfVersion = None,
) -> Linked:
    """Link one memory to another."""
    with writing(context, "link") as writer:
        source = find_to_change(context, writer.connection, id, if_version)
        target = find_to_change(context, writer.connection, to)
        if type == SUPERSEDES:
            after = supersede_with(writer, source, target)
        else:
            after = (add_link(writer, source, type, target), target)
        return _reply(writer, type, (source, target), after)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.LIFECYCLE,
    help_group=HelpGroup.CHANGES,
)
def unlink(
    context: Context,
    id: MemoryId,
    to: Annotated[Id, "The memory at the link's other end."],
    *,
    type: Annotated[Word | None, "Only the link of this type."] = None,
) -> Linked:
    """Remove the links between two memories. One that nothing supersedes any more is current
    again."""
    with writing(context, "unlink") as writer:
        first, second = find(context, writer.connection, id), find(context, writer.connection, to)
        for source, target in ((first, second), (second, first)):
            removed = [e for e in source.links if e.target == target.id and type in (None, e.type)]
            if removed:
                staying = tuple(each for each in source.links if each not in removed)
                freed = writer.update(source, replace(source, links=staying))
                types = [each.type for each in removed]
                other = reopened(writer, target) if SUPERSEDES in types else target
                if SUPERSEDES_PART in types:
                    other = with_claims_back(writer, other)
                reply = _reply(writer, ", ".join(types), (source, target), (freed, other))
                return reply.model_copy(update={"removed": True})
    raise NotFoundError(
        f"{first.short_id} and {second.short_id} have no such link. Fetch one to see its links."
    )


def neighbours(context: Context, connection: Connection, memory: Memory) -> list[links.Neighbour]:
    """Both ends of its typed links, and for a note those of the links in its text."""
    typed = links.neighbours(connection, context.readable, memory)
    if not memory.path:
        return typed
    from openbrain.core.vault.naming import wikilinks

    return typed + wikilinks(connection, memory)


def _reply(
    writer: Writer, type: str, before: tuple[Memory, Memory], after: tuple[Memory, Memory]
) -> Linked:
    return Linked(
        source=Mention(**mention(after[0])),
        type=type,
        target=Mention(**mention(after[1])),
        change=None if before == after else writer.change.id,
    )
