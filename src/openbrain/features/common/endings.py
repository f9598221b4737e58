"""What a memory may end: its claims, judged against those of its nearest earlier memories."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import pstdev
from typing import NamedTuple

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.sentences import clauses, sentences, stands_in, without
from openbrain.core.context import Context
from openbrain.domain.details import action_items_of, ended_claims_of, inferred_of
from openbrain.domain.documents import is_document
from openbrain.domain.memory import Memory
from openbrain.features.common.neighbours import alike, comparable_with, stored_vector
from openbrain.features.common.views import Quote, quote
from openbrain.language.change import (
    CONFLICT_FROM,
    Claim,
    Verdict,
    chance_of_state,
    claims_in,
    verdicts,
)
from openbrain.language.likeness import likeness
from openbrain.models.download import wait_until_prepared
from openbrain.models.reader import Reading
from openbrain.search.query import Found

NEAREST = 10  # However large the store is.

_NEAREST_TO_A_SENTENCE = 5
_LOOKED_AT = 30
_LIKENESS_WEIGHT = 8  # Against one standard deviation of the cosine.
_MOST_CLAIMS = 60
_NOT_STATEMENTS = ("question", "task", "action", "turn", "daily", "project", "handoff")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
# A capture cannot wait for the judge unless a change is in sight: the reader hears one, or it
# says how things stand in much the same words as an earlier claim.
_STATE_FROM = 0.2
_SOUNDS_LIKE_AN_UPDATE_FROM = 0.3
_ALIKE_FROM = 0.3
_JUDGED_AT_ONCE = 3
_ALIKE_WITHOUT_A_JUDGE_FROM = 0.6
_MOST_ON_REQUEST = 12  # Claims on each side, when someone has said that one memory ends another.


class Ending(NamedTuple):
    older: Memory
    older_claim: Claim
    newer_claim: Claim
    chance: float


Neighbourhood = dict[Claim, list[Memory]]  # For each claim, the nearest memory first.


def may_end(
    context: Context, memory: Memory, similar: Sequence[Found], reading: Reading | None = None
) -> list[Quote]:
    """The claims of these neighbours that it is likely to end; quick enough for a reply.

    Without a model, only their words are compared.
    """
    claims = _claims_to_judge(context, memory)
    if not context.embedding.embedder:
        least = _ALIKE_WITHOUT_A_JUDGE_FROM
    elif not reading or reading.is_update >= _SOUNDS_LIKE_AN_UPDATE_FROM:
        least = 0
    elif len(claims) > 1 or chance_of_state(reading) >= _STATE_FROM:
        least = _ALIKE_FROM
    else:
        return []
    pairs = [
        (claim, older, place)
        for claim in claims
        for place, older in enumerate(_nearest(context, memory, claim, similar))
        if _likeness_to(claim, older) >= least
    ]
    pairs.sort(key=lambda pair: (pair[2], -_likeness_to(*pair[:2])))
    around: Neighbourhood = {}
    for claim, older, _ in pairs[:_JUDGED_AT_ONCE]:
        around.setdefault(claim, []).append(older)
    if not context.embedding.embedder:
        return list({e.id: quote(e) for own in around.values() for e in own}.values())
    try:
        likely = [each for each in endings(context, around) if each.chance >= CONFLICT_FROM]
    except ModelUnavailableError as error:
        context.notice(f"What it may end is checked once the model is there. {error}")
        return []
    return [quote(each.older, text=each.older_claim.text) for each in likely]


def nearest_earlier(context: Context, memory: Memory) -> Neighbourhood:
    """For each of its claims, the nearest earlier memories that it could end."""
    claims = _claims_to_judge(context, memory)
    wanted = NEAREST if len(claims) == 1 else _NEAREST_TO_A_SENTENCE
    # Asking by time keeps later memories from taking the places.
    among = replace(comparable_with(memory), until=max(memory.created_at, memory.valid_from))
    around = {}
    for claim in claims:
        alone = replace(memory, text=claim.text, title=None, details={})
        vector = None if len(claims) == 1 else context.embedding.passage_vector_if_ready(alone)
        with context.reading() as connection:
            vector = vector or stored_vector(context, connection, memory)
            found = alike(context, connection, alone, vector, among, _LOOKED_AT)
        around[claim] = _nearest(context, memory, claim, found)[:wanted]
    return around


def endings(context: Context, around: Neighbourhood) -> list[Ending]:
    """The likeliest ending of each earlier memory, the likeliest of all first."""
    best: dict[int, Ending] = {}
    for claim, earlier in around.items():
        found = _verdicts_on(context, claim, earlier)
        for older, (older_claim, _, chance) in zip(earlier, found, strict=True):
            if older.number not in best or chance > best[older.number].chance:
                best[older.number] = Ending(older, older_claim, claim, chance)
    return sorted(best.values(), key=lambda each: -each.chance)


def sentences_ended(context: Context, newer: Memory, older: Memory) -> dict[str, float]:
    """For each claim of `newer`, the sentence of `older` that it is likeliest to end, with that
    chance. It is empty if the models are not at hand, as a write waits for no download."""
    reader, judge, _ = context.runtime.note_models
    if not (context.embedding.embedder and reader.is_prepared() and judge.is_prepared()):
        return {}
    holding = [Claim(0, each) for each in sentences_holding(older)]
    # A short note is one claim, and may still change two things.
    statements = [e for own in claims_in(newer.text) for e in (own.text, *sentences(own.text))]
    chances: dict[str, float] = {}
    with suppress(ModelUnavailableError):
        for text in list(dict.fromkeys(statements))[:_MOST_ON_REQUEST]:
            bare = Claim(0, text)  # With no setting: someone has said that it is the same.
            (found,) = verdicts(bare, [holding], reader, judge, claims_tried=_MOST_ON_REQUEST)
            chances[found.older.text] = max(found.chance, chances.get(found.older.text, 0))
    return chances


def sentences_holding(memory: Memory) -> list[str]:
    """The sentences that have not ended. In a longer note, one with a to-do counts clause by
    clause, so that the to-do and what is stated beside it can each end alone."""
    ended, own, parts = ended_claims_of(memory), sentences(memory.text), []
    to_dos = [each.text for each in action_items_of(memory) if not each.done and len(own) > 1]
    for sentence in own:
        its_clauses = clauses(sentence)
        has_to_do = any(stands_in(each, sentence) for each in to_dos)
        is_cut = has_to_do or any(each in ended for each in its_clauses)
        parts += its_clauses if is_cut and sentence not in ended else [sentence]
    return [each for each in parts if each not in ended]


def _verdicts_on(context: Context, claim: Claim, earlier: list[Memory]) -> list[Verdict]:
    if not earlier:
        return []
    reader, judge, _ = context.runtime.note_models
    for model in (reader, judge):
        wait_until_prepared(model, context.caller.download_patience)
    return verdicts(claim, [_claims_of(each) for each in earlier], reader, judge)


def _can_conflict(context: Context, memory: Memory) -> bool:
    is_claim = memory.standing == "kept" and (
        memory.kind not in _NOT_STATEMENTS or "kind" in inferred_of(memory)
    )
    return is_claim and bool(_claims_of(memory)) and not context.assistance.is_denied(memory)


def can_end(context: Context, newer: Memory, older: Memory) -> bool:
    """Whether nothing but their meaning could rule it out."""
    is_earlier = (older.valid_from, older.number) < (newer.valid_from, newer.number)
    still_holds = not older.valid_until or older.valid_until > newer.valid_from
    are_linked = any(
        link.target == other.id
        for one, other in ((newer, older), (older, newer))
        for link in one.links
    )
    are_two_speakers = newer.author != older.author and all(
        _FIRST_PERSON.search(each.text) for each in (newer, older)
    )
    # Those made from one template differ just as a change would. One may say that it is superseded.
    are_two_documents = is_document(newer) and is_document(older)
    return (
        is_earlier
        and still_holds
        and not (are_linked or are_two_speakers or are_two_documents or older.text == newer.text)
        and _can_conflict(context, older)
    )


def _nearest(
    context: Context, memory: Memory, claim: Claim, found: Sequence[Found]
) -> list[Memory]:
    """Those that it could end, by meaning and by shared letters together.

    The cosines are standardised, as each embedder has a range of its own.
    """
    earlier = [each for each in found if can_end(context, memory, each.memory)]
    cosines = [each.similarity or 0 for each in earlier]
    spread = (pstdev(cosines) if len(cosines) > 1 else 0) or 1

    def nearness(each: Found) -> float:
        return (each.similarity or 0) / spread + _LIKENESS_WEIGHT * _likeness_to(claim, each.memory)

    return [each.memory for each in sorted(earlier, key=nearness, reverse=True)]


def _likeness_to(claim: Claim, older: Memory) -> float:
    return max(likeness(claim.text, each.text) for each in _claims_of(older))


def _claims_to_judge(context: Context, memory: Memory) -> list[Claim]:
    return _claims_of(memory)[:_MOST_CLAIMS] if _can_conflict(context, memory) else []


def _claims_of(memory: Memory) -> list[Claim]:
    """Those that still hold, as far as they do."""
    ended, claims = ended_claims_of(memory), claims_in(memory.text, memory.title)
    if not ended:
        return claims
    left = [each._replace(text=without(each.text, ended).strip()) for each in claims]
    return [each for each in left if each.text]
