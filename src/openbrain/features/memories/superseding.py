"""Ending a memory, or one claim of it. Either is a link from the memory that takes its place."""

from dataclasses import replace

from openbrain.base.errors import InvalidInputError
from openbrain.base.sentences import clauses, sentences, stands_in, without
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.writer import Writer
from openbrain.domain.details import (
    ACTION_ITEMS,
    ENDED_CLAIMS,
    action_items_of,
    ended_claims_of,
    inferred_of,
    with_details,
)
from openbrain.domain.memory import SUPERSEDES, SUPERSEDES_PART, Link, Memory, Status
from openbrain.features.common.endings import sentences_ended, sentences_holding
from openbrain.features.common.lookup import successors
from openbrain.features.memories.inferring import read_after_saving
from openbrain.language.change import CONFLICT_FROM, claim_at, claims_in
from openbrain.language.likeness import likeness
from openbrain.store import history, judgements, links

# Where the judge is sure of no sentence, one is chosen from this chance, or else this likeness.
_LIKELIEST_FROM = 0.05
_ABOUT_IT_FROM = 0.15
_REPEATED_FROM = 0.8
_MANY_CLAIMS = 3
_ONE_THOUGHT = ("decision", "action")  # The other sentences are its reasons, and what follows.


def judge_sentences(context: Context, newer: Memory, older: Memory) -> dict[str, float]:
    """The chances that `supersede_claim_or_all` takes. Ask before the write, as a model runs."""
    return sentences_ended(context, newer, older) if _can_end_in_parts(older) else {}


def supersede_claim_or_all(
    context: Context,
    writer: Writer,
    newer: Memory,
    older: Memory,
    chances: dict[str, float],
    claim: str | None = None,
) -> tuple[Memory, Memory]:
    """End the sentences of `older` that `newer` is about, if the rest stands apart; else all of it.

    `claim` is the part of `older` that a conflict has shown to the user.
    """
    _warn_if_replaced_already(context, writer, newer, older)
    claim = claim or _judged_claim(writer, newer, older)
    if not (chosen := _sentences_to_end(newer, older, chances, claim)):
        if _can_end_in_parts(older):
            is_open = " and its open to-dos" if _has_open_to_dos(older) else ""
            context.notice(
                f"All of {older.short_id} has ended: every sentence{is_open}. If some of it still "
                "holds, run `brain undo` and correct it with `brain update` instead."
            )
        return supersede_with(writer, newer, older)
    linked = add_link(writer, newer, SUPERSEDES_PART, older)
    ended = ended_claims_of(older) | dict.fromkeys(chosen, newer.id)
    quoted = " and ".join(f'"{shorten(each, 100)}"' for each in chosen)
    context.notice(
        f"Only {quoted} ended; the rest of {older.short_id} still holds. "
        f"To end it all, supersede it with whole: `brain supersede {older.short_id} "
        f"{newer.short_id} --whole`."
    )
    after = replace(older, details=with_details(older, **{ENDED_CLAIMS: ended}))
    return linked, writer.update(older, _without_ended_to_dos(context, after, chosen))


def read_what_is_left(context: Context, older: Memory) -> None:
    """Renew the to-dos and people of a memory that has partly ended. Call it after the write."""
    if older.status == "active" and context.runtime.note_models.reader.is_prepared():
        read_after_saving(context, older)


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


def _warn_if_replaced_already(
    context: Context, writer: Writer, newer: Memory, older: Memory
) -> None:
    if older.status != "superseded":
        return
    for rival in successors(writer.connection, older):
        if rival.id != newer.id and rival.status == "active":
            context.notice(
                f"{older.short_id} had already been replaced, and its replacement is still "
                f'current: "{shorten(rival.display_title, 60)}". '
                f"To end that too, run `brain supersede {rival.short_id} {newer.short_id}`."
            )


def _sentences_to_end(
    newer: Memory, older: Memory, chances: dict[str, float], claim: str | None
) -> list[str]:
    """The sentences that end; an empty list if the memory ends whole."""
    ended = ended_claims_of(older)
    if before := [each for each, by in ended.items() if by == newer.id and each in older.text]:
        return before  # A repeat changes nothing.
    if not _can_end_in_parts(older):
        return []
    is_record = older.kind == "meeting" or _has_open_to_dos(older)
    if not (claim or is_record) and len(claims_in(newer.text)) >= _MANY_CLAIMS:
        return []  # It is a new version of the whole.

    holding = sentences_holding(older)
    chosen = [each for each in holding if chances.get(each, 0) >= CONFLICT_FROM]
    if shown := [each for each in holding if claim and each in claim]:
        if not set(shown) & set(chosen):
            chosen.append(_likeliest(shown, newer, chances) or shown[0])
    elif is_record and not chosen and (guess := _likeliest(holding, newer, chances)):
        chosen = [guess]

    is_short = not is_record and len(claims_in(older.text)) < _MANY_CLAIMS
    if holding[0] in chosen and (is_short or older.kind in _ONE_THOUGHT):
        return []  # Its point has ended.
    repeats = set(sentences(newer.text))
    rest = set(holding) - set(chosen) - repeats
    is_covered = all(any(likeness(e, r) >= _REPEATED_FROM for r in repeats) for e in rest)
    return [] if is_covered else chosen


def _without_ended_to_dos(context: Context, older: Memory, chosen: list[str]) -> Memory:
    """Take what has just ended out of its inferred to-dos, in the same change, for one undo."""
    if ACTION_ITEMS not in inferred_of(older):
        return older
    items = []
    for item in action_items_of(older):
        if item.done:
            items.append(item)
            continue
        parts = [clause for sentence in sentences(item.text) for clause in clauses(sentence)]
        ended = [part for part in parts if any(stands_in(part, claim) for claim in chosen)]
        if left := without(item.text, ended).strip(" ."):
            text = left[0].upper() + left[1:]
            items.append(item.model_copy(update={"text": text}) if ended else item)
        else:
            context.notice(f'The to-do "{item.text}" has ended with its sentence.')
    return replace(older, details=with_details(older, **{ACTION_ITEMS: items}))


def _likeliest(among: list[str], newer: Memory, chances: dict[str, float]) -> str | None:
    by_judge = max(among, key=lambda each: chances.get(each, 0))
    if chances.get(by_judge, 0) >= _LIKELIEST_FROM:
        return by_judge
    by_letters = max(among, key=lambda each: likeness(each, newer.text))
    return by_letters if likeness(by_letters, newer.text) >= _ABOUT_IT_FROM else None


def _can_end_in_parts(memory: Memory) -> bool:
    is_one_thought = memory.kind in _ONE_THOUGHT and "kind" not in inferred_of(memory)
    return memory.status == "active" and not is_one_thought and len(sentences_holding(memory)) > 1


def _has_open_to_dos(memory: Memory) -> bool:
    return not all(each.done for each in action_items_of(memory))


def _judged_claim(writer: Writer, newer: Memory, older: Memory) -> str | None:
    for each in judgements.of_newer(writer.connection, newer.number):
        if each.older == older.number and each.is_conflict:
            return claim_at(older.text, each.older_at)
    return None
