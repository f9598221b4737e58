"""Which of the ranked memories are shown, and which are set apart as weak."""

from collections import defaultdict
from collections.abc import Sequence

from openbrain.search.following import concern
from openbrain.search.language import may_be_english
from openbrain.search.query import Found, Query
from openbrain.search.rerank import DEPTH
from openbrain.store.judgements import Judgement

CERTAIN_FROM = 0.8
SURE_FROM = 0.6
LIKELY_FROM = 0.2
_WORTH_READING_FROM = 0.03
# A wrong "nothing found" costs more than a useless hit.
IRRELEVANT_BELOW = 0.01
# In nearness. A word or two lie far from everything, even from what they mean.
_FAR_BELOW, _FAR_FROM_A_PHRASE_BELOW = 0.0, -0.5
_LONGEST_PHRASE = 2
_TIED_FROM = {"period": 0.25, "changed": 0.25, "linked": 0.5}
_KIN_FROM = 0.8  # A little under the strength of a conflict.


def is_likely(found: Found) -> bool:
    return found.confidence >= LIKELY_FROM or found.has_exact_match


def worth_reading(found: list[Found]) -> list[Found]:
    """For a reader who is not told which hits are weak. A turn may hold a part of an answer."""
    least = _WORTH_READING_FROM if any(map(is_likely, found)) else LIKELY_FROM
    return [e for e in found if e.confidence >= least or e.is_turn or is_likely(e) or is_paired(e)]


def is_paired(found: Found) -> bool:
    return "paired" in found.signals


def holding(query: Query, found: list[Found]) -> list[Found]:
    """Each memory once, without those that have ended, unless the question is about their time."""
    shown: dict[int, Found] = {}
    for each in found:
        # Without meaning to go by, what a weak tie brought in has nothing to show for itself.
        has_a_basis = query.meanings or each.is_turn or each.coverage or _is_tied(each)
        if has_a_basis and (not each.has_ended or _held_then(query, each)):
            shown.setdefault(each.memory.number, each)
    return list(shown.values())


def relevant(query: Query, found: list[Found]) -> list[Found]:
    """Without those that are nearly certain not to be meant.

    Only what every effort knows can empty a reply, so that `best` never has nothing where `fast`
    has something.
    """
    if not (found and query.meanings) or query.is_unreadable:
        return found
    if all(_is_far(query, each) for each in found[:DEPTH]):
        return [each for each in found if _has_a_claim(query, each)]
    if found[0].confidence < CERTAIN_FROM or query.question.wants_several or query.question.browses:
        return found
    return [
        each
        for place, each in enumerate(found)
        if each.confidence >= IRRELEVANT_BELOW
        or each.is_turn
        or each.has_exact_match
        or (place < DEPTH and _has_a_claim(query, each))  # So that every page decides alike.
    ]


def _is_far(query: Query, found: Found) -> bool:
    calibration = query.meanings[0].recipe.calibration
    if found.coverage or found.similarity is None or calibration is None:
        return False
    by_configured = (found.similarity - calibration.mean) / calibration.deviation
    least = _FAR_BELOW if len(query.terms) > _LONGEST_PHRASE else _FAR_FROM_A_PHRASE_BELOW
    return max(by_configured, found.nearness) < least


def _has_a_claim(query: Query, found: Found) -> bool:
    """Whether it shares a word, a time or a tie with the query, or no model could read it."""
    if found.coverage or _is_tied(found):
        return True
    return query.reads_only_english and not may_be_english(found.passage)


def _is_tied(found: Found) -> bool:
    if found.kinship >= _KIN_FROM:
        return True
    return any(found.values.get(name, 0) > least for name, least in _TIED_FROM.items())


def paired(
    query: Query, shown: list[Found], found: list[Found], conflicts: Sequence[Judgement]
) -> list[Found]:
    """After each likely hit, the other side of its open conflict, if the query is about that;
    and after one that has ended, its successor."""
    terms = frozenset(term.text for term in query.terms)
    sides = {each.memory.number: each for each in found}
    rivals: dict[int, list[tuple[Found, int | None]]] = defaultdict(list)
    for each in (e for e in conflicts if e.older in sides and e.newer in sides):
        rivals[each.older].append((sides[each.newer], each.older_at))
        rivals[each.newer].append((sides[each.older], each.newer_at))
    for hit in (each for each in shown if each.successor in found):
        rivals[hit.memory.number].append((hit.successor or hit, None))
    order: dict[Found, None] = {}
    for hit in shown:
        if hit in order:
            continue
        order[hit] = None
        for rival, at in rivals[hit.memory.number] if is_likely(hit) else ():
            if rival not in order and concern(terms, hit.memory.text, at):
                rival.signals["paired"] = hit.score - rival.score  # So that scores still fall.
                order[rival] = None
    return list(order)


def _held_then(query: Query, found: Found) -> bool:
    question, memory = query.question, found.memory
    if question.period and question.held_until:
        start = question.period.readings[0].start
        return memory.valid_from <= question.held_until and (memory.valid_until or start) >= start
    return question.looks_back
