"""Finding the pairs of memories that may conflict, and having each judged once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from openbrain.core.context import Context
from openbrain.core.routines import follow_up
from openbrain.domain.details import inferred_of
from openbrain.domain.fields import Title
from openbrain.domain.memory import Memory, new_id
from openbrain.features.common.neighbours import alike, comparable_with, stored_vector
from openbrain.language.change import CONFLICT_FROM, is_statement, same_subject, verdicts
from openbrain.models.download import wait_until_prepared
from openbrain.search.query import Found
from openbrain.store import judgements, memories
from openbrain.store.jobs import CHECK
from openbrain.store.judgements import Judgement

PAIRS_PER_MEMORY = 3  # However large the store is.

_LOOKED_AT = 8
_BATCH = 32
_NOT_STATEMENTS = ("question", "task", "action", "turn", "daily", "project", "handoff")
_WEIGHTY_KINDS = ("decision", "fact")
_TASK = (
    "Two notes from one knowledge base, the older first. contradicts is true only if both speak of "
    "the same subject and the same attribute, and the newer makes the older no longer true. More "
    "detail, a paraphrase, another subject or a repeated event is no contradiction. severity: 1 "
    "wording, 5 incompatible major decisions. reason: one sentence."
)

Pair = tuple[Memory, Memory]  # The older first.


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


def possible_conflicts(context: Context, memory: Memory, similar: Sequence[Found]) -> list[Memory]:
    """The similar memories that speak of the same subject. No model is asked."""
    if not _can_conflict(context, memory):
        return []
    linked = {link.target for link in memory.links}
    found = (
        other
        for other in (each.memory for each in similar)
        if other.text != memory.text
        and other.id not in linked
        and all(link.target != memory.id for link in other.links)
        and _can_conflict(context, other)
        and _overlap_in_time(memory, other)
        and same_subject(
            memory.text,
            other.text,
            same_author=memory.author == other.author,
            are_turns=all(m.session and m.author for m in (memory, other)),
        )
    )
    return list(islice(found, PAIRS_PER_MEMORY))


@follow_up(CHECK)
def _check_new(context: Context, batch: Sequence[Memory]) -> None:
    check(context, batch, Tally())


def check(context: Context, batch: Sequence[Memory], tally: Tally) -> None:
    """Judge the memories' new pairs. Verdicts are stored as they come, so a stop loses little."""
    for start in range(0, len(batch), _BATCH):
        some = batch[start : start + _BATCH]
        made = _judge(context, _unjudged_pairs(context, some, tally))
        stored = _store(context, made) if made else []
        tally.checked += len(some)
        tally.judged += len(stored)
        tally.by_llm += sum(each.level == "llm" for each in stored)
        tally.opened += sum(each.is_conflict for each in stored)


def _can_conflict(context: Context, memory: Memory) -> bool:
    is_claim = memory.standing == "kept" and (
        memory.kind not in _NOT_STATEMENTS or "kind" in inferred_of(memory)
    )
    return is_claim and is_statement(memory.text) and not context.assistance.is_denied(memory)


def _overlap_in_time(first: Memory, second: Memory) -> bool:
    return all(
        not a.valid_until or a.valid_until > b.valid_from
        for a, b in ((first, second), (second, first))
    )


def _unjudged_pairs(context: Context, batch: Sequence[Memory], tally: Tally) -> list[Pair]:
    pairs = []
    with context.reading() as connection:
        seen = judgements.judged(connection, [memory.number for memory in batch])
        tally.judged_before += len(seen)
        for memory in (each for each in batch if _can_conflict(context, each)):
            vector = stored_vector(context, connection, memory)
            similar = alike(
                context, connection, memory, vector, comparable_with(memory), _LOOKED_AT
            )
            for other in possible_conflicts(context, memory, similar):
                if (both := frozenset((memory.number, other.number))) not in seen:
                    seen.add(both)
                    older, newer = sorted((memory, other), key=lambda m: (m.valid_from, m.number))
                    pairs.append((older, newer))
    return pairs


def _judge(context: Context, pairs: list[Pair]) -> list[tuple[Pair, Judgement]]:
    """Judge the pairs: by the LLM while it answers and its budget lasts, and the rest locally."""
    made, left = [], []
    for pair in pairs:
        assistance = context.assistance
        ruling = assistance.llm and assistance.ask(
            _TASK, {"notes": assistance.quote(pair)}, _Ruling
        )
        if ruling:
            chance = ruling.confidence if ruling.contradicts else 0.0
            made.append(
                (pair, _judgement(context, pair, chance, ruling.severity, ruling.reason, "llm"))
            )
        else:
            left.append(pair)
    if left:
        models = (context.runtime.inference, context.runtime.cross_encoder)
        for model in models:
            wait_until_prepared(model, context.caller.download_patience)
        texts = [(older.text, newer.text) for older, newer in left]
        for pair, verdict in zip(left, verdicts(texts, *models), strict=True):
            made.append(
                (
                    pair,
                    _judgement(
                        context, pair, verdict.chance, _severity(pair), verdict.reason, "local"
                    ),
                )
            )
    return made


def _severity(pair: Pair) -> int:
    """The higher salience of the two, as a conflict matters as much as its weightier side."""
    return min(
        5, max(memory.salience or (4 if memory.kind in _WEIGHTY_KINDS else 3) for memory in pair)
    )


def _judgement(
    context: Context, pair: Pair, chance: float, severity: int, reason: str, level: str
) -> Judgement:
    is_conflict = chance >= CONFLICT_FROM
    return Judgement(
        id=new_id(),
        namespace=pair[0].namespace,
        older=pair[0].number,
        newer=pair[1].number,
        is_conflict=is_conflict,
        confidence=round(chance, 3),
        severity=severity,
        reason=reason if is_conflict else "",
        level=level,
        judged_at=context.now,
    )


def _store(context: Context, made: list[tuple[Pair, Judgement]]) -> list[Judgement]:
    """Store and return the judgements that still apply.

    While the model ran, a pair may have been judged elsewhere, edited or purged.
    """
    numbers = {memory.number for pair, _ in made for memory in pair}
    with context.runtime.database.writing(durable=False) as connection:
        texts = {
            m.number: m.text
            for m in memories.having(connection, (context.namespace,), "number", numbers)
        }
        seen = judgements.judged(connection, numbers)
        fresh = [
            judgement
            for pair, judgement in made
            if all(texts.get(memory.number) == memory.text for memory in pair)
            and frozenset((judgement.older, judgement.newer)) not in seen
        ]
        judgements.add(connection, fresh)
    return fresh
