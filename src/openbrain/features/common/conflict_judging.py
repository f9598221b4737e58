"""Storing the chance that a memory ends each of its nearest earlier ones, once for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from openbrain.core.context import Context
from openbrain.core.routines import follow_up
from openbrain.domain.fields import Title
from openbrain.domain.memory import Memory, new_id
from openbrain.features.common.endings import (
    Ending,
    Neighbourhood,
    can_end,
    endings,
    nearest_earlier,
)
from openbrain.features.common.neighbours import alike, comparable_with, stored_vector
from openbrain.language.change import CONFLICT_FROM
from openbrain.language.likeness import likeness
from openbrain.store import judgements, memories
from openbrain.store.jobs import CHECK
from openbrain.store.judgements import Judgement

PAIRS_FOR_THE_LLM = 3  # For each memory: those that the local judge finds likeliest.

_LATER_ONES = 3
_WEIGHTY_KINDS = ("decision", "fact")
_TASK = (
    "Two notes from one knowledge base, the older first. contradicts is true only if both speak of "
    "the same subject and the same attribute, and the newer makes the older no longer true. More "
    "detail, a paraphrase, another subject or a repeated event is no contradiction. severity: 1 "
    "wording, 5 incompatible major decisions. reason: one sentence."
)


class _Ruling(BaseModel):
    model_config = ConfigDict(defer_build=True)

    reason: Title
    contradicts: bool
    severity: Annotated[int, Field(ge=1, le=5)]
    confidence: Annotated[float, Field(ge=0, le=1)]


@dataclass
class Tally:
    checked: int = 0
    judged: int = 0
    judged_before: int = 0
    by_llm: int = 0
    opened: int = 0


@follow_up(CHECK)
def _check_new(context: Context, batch: Sequence[Memory]) -> None:
    later = [each for memory in batch for each in _nearest_later(context, memory)]
    check(context, list({each.number: each for each in (*batch, *later)}.values()), Tally())


def check(context: Context, batch: Sequence[Memory], tally: Tally) -> None:
    """Judge each memory, the oldest first. Verdicts are stored as they come, so that an
    interrupted audit loses little."""
    for memory in sorted(batch, key=lambda each: (each.valid_from, each.number)):
        tally.checked += 1
        around = nearest_earlier(context, memory)
        with context.reading() as connection:
            before = judgements.of_newer(connection, memory.number)
            still_open = judgements.open_touching(connection, [memory.number])
        # The judge of format 0002 named no claims, and what it left open is judged again.
        outdated = {
            each.older
            for each in still_open
            if each.newer == memory.number and each.level == "local" and each.older_at is None
        }
        done = {each.older for each in before} - outdated
        tally.judged_before += len(done)
        around = _also_with(context, memory, around, outdated)
        if not (outdated or {e.number for own in around.values() for e in own} - done):
            continue
        fresh = [each for each in endings(context, around) if each.older.number not in done]
        made = [_judged(context, memory, each, place) for place, each in enumerate(fresh)]
        stored = _store(context, memory, list(zip(fresh, made, strict=True)), outdated)
        tally.judged += len(stored)
        tally.by_llm += sum(each.level == "llm" for each in stored)
        tally.opened += sum(each.is_conflict and each.older not in outdated for each in stored)


def _nearest_later(context: Context, memory: Memory) -> list[Memory]:
    """Those that could end it, as it may have been edited, or dated back."""
    among = replace(comparable_with(memory), since=memory.created_at)
    with context.reading() as connection:
        vector = stored_vector(context, connection, memory)
        found = alike(context, connection, memory, vector, among, _LATER_ONES)
    return [each.memory for each in found if can_end(context, each.memory, memory)]


def _also_with(
    context: Context, memory: Memory, around: Neighbourhood, numbers: set[int]
) -> Neighbourhood:
    """The neighbourhood with these memories too, each beside the claim that is most like it."""
    missing = numbers - {each.number for own in around.values() for each in own}
    if not (missing and around):
        return around
    with context.reading() as connection:
        others = memories.having(connection, (memory.namespace,), "number", missing)
    around = {claim: list(own) for claim, own in around.items()}
    for older in (each for each in others if can_end(context, memory, each)):
        around[max(around, key=lambda claim: likeness(claim.text, older.text))].append(older)
    return around


def _judged(context: Context, newer: Memory, ending: Ending, place: int) -> Judgement:
    """The LLM's word on the likeliest pairs, while it answers and its budget lasts; else ours."""
    older, assistance = ending.older, context.assistance
    chance, severity, level = ending.chance, _severity(older, newer), "local"
    reason = "The newer statement seems to take the place of the older."
    if assistance.llm and place < PAIRS_FOR_THE_LLM:
        claims = (ending.older_claim.text, ending.newer_claim.text)
        if ruling := assistance.ask(
            _TASK, {"notes": assistance.quote((older, newer), claims)}, _Ruling
        ):
            chance = ruling.confidence if ruling.contradicts else 0.0
            severity, reason, level = ruling.severity, ruling.reason, "llm"
    is_conflict = chance >= CONFLICT_FROM
    return Judgement(
        id=new_id(),
        namespace=older.namespace,
        older=older.number,
        newer=newer.number,
        is_conflict=is_conflict,
        confidence=round(chance, 3),
        severity=severity,
        reason=reason if is_conflict else "",
        level=level,
        judged_at=context.now,
        older_at=ending.older_claim.at,
        newer_at=ending.newer_claim.at,
    )


def _severity(*pair: Memory) -> int:
    """How much the weightier of the two matters."""
    return max(e.salience or (4 if e.kind in _WEIGHTY_KINDS else 3) for e in pair)


def _store(
    context: Context, newer: Memory, made: list[tuple[Ending, Judgement]], outdated: set[int]
) -> list[Judgement]:
    """Store those that still apply: meanwhile, a side may have been judged, edited or purged."""
    numbers = {newer.number, *(each.older for _, each in made)}
    with context.writing(durable=False) as connection:
        found = memories.having(connection, (context.namespace,), "number", numbers)
        texts = {memory.number: memory.text for memory in found}
        if texts.get(newer.number) != newer.text:
            return []
        still_open = judgements.open_touching(connection, [newer.number])
        replaced = {
            e.older: e.id for e in still_open if e.newer == newer.number and e.older in outdated
        }
        judgements.remove(connection, newer.number, replaced)
        done = {each.older for each in judgements.of_newer(connection, newer.number)}
        fresh = [
            replace(judgement, id=replaced.get(judgement.older, judgement.id))
            for ending, judgement in made
            if texts.get(judgement.older) == ending.older.text and judgement.older not in done
        ]
        judgements.add(connection, fresh)
    return fresh
