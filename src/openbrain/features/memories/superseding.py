"""Ending a memory, or one claim of it. Either is a link from the memory that takes its place."""

from dataclasses import replace

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.writer import Writer
from openbrain.domain.details import ENDED_CLAIMS, action_items_of, ended_claims_of, with_details
from openbrain.domain.memory import SUPERSEDES, SUPERSEDES_PART, Link, Memory, Status
from openbrain.features.common.lookup import successors
from openbrain.language.change import claim_at, claims_in
from openbrain.language.likeness import likeness
from openbrain.language.sentences import sentences
from openbrain.store import history, judgements, links

_ABOUT_IT_FROM = 0.15  # The likeness by which a sentence is chosen that no judge has named.
_MANY_CLAIMS = 3


def supersede_claim_or_all(
    context: Context, writer: Writer, newer: Memory, older: Memory, claim: str | None = None
) -> tuple[Memory, Memory]:
    """End the sentence of `older` that `newer` is about, if the rest stands apart; else all of it.

    `claim` is the part of `older` that a conflict has shown to the user.
    """
    if not (sentence := _sentence_to_end(writer, newer, older, claim)):
        return supersede_with(writer, newer, older)
    linked = add_link(writer, newer, SUPERSEDES_PART, older)
    ended = ended_claims_of(older) | {sentence: newer.id}
    context.notice(
        f'Only "{shorten(sentence, 100)}" has ended; the rest of {older.short_id} still holds. '
        f"To end it all, supersede it with whole: `brain supersede {older.short_id} "
        f"{newer.short_id} --whole`."
    )
    details = with_details(older, **{ENDED_CLAIMS: ended})
    return linked, writer.update(older, replace(older, details=details))


def supersede_with(writer: Writer, newer: Memory, older: Memory) -> tuple[Memory, Memory]:
    """Let `newer` supersede `older`, and return both as they now are."""
    linked = add_link(writer, newer, SUPERSEDES, older)
    # Where the replacement was said first, the old statement stood until now.
    is_later = newer.valid_from >= older.valid_from
    end = newer.valid_from if is_later else max(writer.now, older.valid_from)
    status: Status = "archived" if older.status == "archived" else "superseded"
    ended = replace(older, status=status, valid_until=min(end, older.valid_until or end))
    return linked, writer.update(older, ended)


def add_link(writer: Writer, source: Memory, type: str, target: Memory) -> Memory:
    if source.id == target.id:
        raise InvalidInputError(
            f"Both ends are {source.short_id}, and a memory cannot be linked to itself or "
            "supersede itself. Name two different memories."
        )
    with_link = tuple(dict.fromkeys((*source.links, Link(type, target.id))))
    return writer.update(source, replace(source, links=with_link))


def reopened(writer: Writer, memory: Memory) -> Memory:
    """Restore a superseded memory's status and end, unless something still supersedes it."""
    if successors(writer.connection, memory):
        return memory
    status = "active" if memory.status == "superseded" else memory.status
    life = history.of_memories(writer.connection, [memory.number])[memory.number]
    own_ends = [version.valid_until for version, _ in life if version.status == "active"]
    return writer.update(
        memory, replace(memory, status=status, valid_until=(own_ends or [None])[-1])
    )


def with_claims_back(writer: Writer, memory: Memory) -> Memory:
    """Let each sentence hold again that no memory ends any more."""
    pointing = links.incoming(writer.connection, (memory.namespace,), memory.id)
    ending = {e.memory.id for e in pointing if e.type == SUPERSEDES_PART}
    ended = {text: by for text, by in ended_claims_of(memory).items() if by in ending}
    details = with_details(memory, **{ENDED_CLAIMS: ended})
    return writer.update(memory, replace(memory, details=details))


def _sentence_to_end(writer: Writer, newer: Memory, older: Memory, claim: str | None) -> str | None:
    ended = ended_claims_of(older)
    if newer.id in ended.values():  # A repeat changes nothing.
        return next(text for text, by in ended.items() if by == newer.id)
    holding = [each for each in sentences(older.text) if each not in ended]
    if older.status != "active" or len(holding) < 2 or not _stands_in_parts(older, claim):
        return None
    claim = claim or _judged_claim(writer, newer, older)
    if not claim and len(claims_in(newer.text)) >= _MANY_CLAIMS:
        return None  # It is a new version of the whole.
    among = [each for each in holding if each in claim] if claim else holding
    best = max(among, key=lambda each: likeness(each, newer.text), default=None)
    return best if best and (claim or likeness(best, newer.text) >= _ABOUT_IT_FROM) else None


def _stands_in_parts(memory: Memory, claim: str | None) -> bool:
    """Whether its other sentences can hold when one ends."""
    if memory.kind in ("decision", "action"):  # They are its reasons, and what follows from it.
        return False
    if memory.kind == "meeting" or not all(each.done for each in action_items_of(memory)):
        return True
    return claim is not None and len(claims_in(memory.text)) >= _MANY_CLAIMS


def _judged_claim(writer: Writer, newer: Memory, older: Memory) -> str | None:
    for each in judgements.of_newer(writer.connection, newer.number):
        if each.older == older.number and each.is_conflict:
            return claim_at(older.text, each.older_at)
    return None
