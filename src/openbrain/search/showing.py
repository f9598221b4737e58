"""Which of the ranked memories are shown, and which are set apart as weak."""

from collections import defaultdict
from collections.abc import Sequence

from openbrain.search.following import concern
from openbrain.search.language import may_be_english
from openbrain.search.query import Found, Query
from openbrain.search.rerank import DEPTH
from openbrain.store.judgements import Judgement

SURE_FROM = 0.6
LIKELY_FROM = 0.12
# A wrong "nothing found" costs more than a useless hit.
_IRRELEVANT_BELOW = 0.002
_FAR_BELOW = 0.0  # Nearness.
_TIES = ("period", "inherits", "linked", "changed")
_TIED_FROM = 0.25


def is_likely(found: Found) -> bool:
    return found.confidence >= LIKELY_FROM or found.has_exact_match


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
    if found[0].confidence < SURE_FROM:
        return found
    return [
        each
        for each in found
        if each.confidence >= _IRRELEVANT_BELOW or each.is_turn or _has_a_claim(query, each)
    ]


def _is_far(query: Query, found: Found) -> bool:
    calibration = query.meanings[0].recipe.calibration
    if found.coverage or found.similarity is None or calibration is None:
        return False
    by_configured = (found.similarity - calibration.mean) / calibration.deviation
    return max(by_configured, found.nearness) < _FAR_BELOW


def _has_a_claim(query: Query, found: Found) -> bool:
    """Whether it shares a word, a time or a tie with the query, or no model could read it."""
    if found.coverage or _is_tied(found):
        return True
    return query.reads_only_english and not may_be_english(found.passage)


def _is_tied(found: Found) -> bool:
    return any(found.values.get(name, 0) > _TIED_FROM for name in _TIES)


def paired(
    shown: list[Found], found: list[Found], conflicts: Sequence[Judgement], terms: frozenset[str]
) -> list[Found]:
    """After each likely hit, the other side of its open conflict, if the query is about that."""
    sides = {each.memory.number: each for each in found}
    rivals: dict[int, list[tuple[Found, int | None]]] = defaultdict(list)
    for each in (e for e in conflicts if e.older in sides and e.newer in sides):
        rivals[each.older].append((sides[each.newer], each.older_at))
        rivals[each.newer].append((sides[each.older], each.newer_at))
    order: dict[Found, None] = {}
    for hit in shown:
        if hit in order:
            continue
        order[hit] = None
        for rival, at in rivals[hit.memory.number] if is_likely(hit) else ():
            if rival not in order and concern(terms, hit.memory.text, at):
                rival.signals["conflict"] = hit.score - rival.score  # So that scores still fall.
                order[rival] = None
    return list(order)


def _held_then(query: Query, found: Found) -> bool:
    question, memory = query.question, found.memory
    if question.period and question.held_until:
        start = question.period.readings[0].start
        return memory.valid_from <= question.held_until and (memory.valid_until or start) >= start
    return question.looks_back
