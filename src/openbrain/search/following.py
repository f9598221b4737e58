"""Passing relevance on: to what probably ends a match, and to what a match points to."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from openbrain.base.sentences import CLAIMS_READ_UP_TO, claim_spans
from openbrain.search.analyse import content_terms
from openbrain.search.query import Found, Query, best_first
from openbrain.search.rerank import DEPTH

_LONGEST_CHAIN = 4
_HAIR = 0.01
_USUAL_GAP = 5
_MOST_OF_A_GAP = 0.85
_NEARLY_CERTAIN = 0.97  # A strength; the chance is 0.9.
_A_MATCH_FROM = 0.25  # A share.
_RELATED_FROM = 0.8  # Nearness.


class Ending(NamedTuple):
    older: Found
    newer: Found
    chance: float  # 1 if someone has said so.
    older_at: int | None = None  # Where each claim starts in its text, if that is known.
    newer_at: int | None = None


class Pointer(NamedTuple):
    source: Found
    target: Found
    strength: float


@dataclass
class Ties:
    endings: list[Ending] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)


def shares(found: Sequence[Found]) -> dict[Found, float]:
    """For each of the best, the chance that it is the one that is meant, if any is."""
    best = best_first(list(found))[:DEPTH]
    odds = [math.exp(each.score - best[0].score) for each in best]
    return {each: own / sum(odds) for each, own in zip(best, odds, strict=True)}


def followed(query: Query, found: list[Found], ties: Ties) -> list[Found]:
    """The results with the signals that they get from each other, best first.

    A guess moves a score by a bounded amount, which grows with its chance.
    """
    share, before = shares(found), {each: each.score for each in found}

    def lent(source: Found, target: Found) -> float:
        """An update or a linked page seldom has the query's words, so it has a gap to make up."""
        gap = min(max(before[source] - before[target], 0) / _USUAL_GAP, 2)
        return share.get(source, 0) * (0.5 + gap)

    steps = list(_steps(query, ties.endings))
    heirs = {source: _heirs(source, steps) for source in found}
    values: dict[Found, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for source, own in heirs.items():
        if own:
            values[source]["ended"] = -(max(own.values()) ** 2)
        for heir, strength in own.items():
            values[heir]["inherits"] += strength * lent(source, heir)
            if source.coverage or share.get(source, 0) >= _A_MATCH_FROM:
                heir.kinship = max(heir.kinship, strength)
    for source, target, strength in ties.pointers:
        values[target]["linked"] += strength * lent(source, target)
    for each, signals in values.items():
        for signal, value in signals.items():
            each.give(query, signal, value)

    named = [Pointer(e.older, e.newer, 1) for e in ties.endings if e.chance == 1]
    for each in (e for e in found if e.has_ended):
        each.successor = next((heir for heir in _heirs(each, named) if not heir.has_ended), None)
    _keep_behind_the_best(found)
    for source, own in heirs.items() if any(query.weights["inherits"]) else ():
        for heir, strength in own.items():
            _bound(query, heir, source, strength, before[source])
    return best_first(found)


def _keep_behind_the_best(found: list[Found]) -> None:
    """A link lifts a page at most to just under the best match, which often has the answer too."""
    own = {each: each.score - each.signals.get("linked", 0) for each in found}
    best = max(own.values())
    for each in (e for e in found if "linked" in e.signals and own[e] < best):
        each.signals["linked"] = min(each.signals["linked"], _MOST_OF_A_GAP * (best - own[each]))


def _bound(query: Query, heir: Found, source: Found, strength: float, earned: float) -> None:
    """A successor that someone has named takes the place of what it ends. So does one that is
    nearly certain, but no guess gets ahead without some relevance of its own."""
    is_named = strength == 1 and source.has_ended
    is_related = heir.coverage or not query.meanings or heir.nearness >= _RELATED_FROM
    if is_named or (strength >= _NEARLY_CERTAIN and is_related):
        heir.signals["inherits"] += max(earned + _HAIR - heir.score, 0)
    elif strength < 1 and not is_related:
        excess = max(heir.score - source.score + _HAIR, 0)
        heir.signals["inherits"] -= min(excess, heir.signals["inherits"])


def concern(terms: frozenset[str], text: str, at: int | None) -> float:
    """How far a query is about the claim that starts there, and not about the text's others."""
    text = text[:CLAIMS_READ_UP_TO]
    shared = {start: terms & content_terms(text[start:end]) for start, end in claim_spans(text)}
    if at not in shared:
        return 1.0
    # An opening says what a note is about, and a question about any of its claims may repeat that.
    first = min(shared)
    subject = shared[first] if first != at else frozenset()
    telling = frozenset().union(*shared.values()) - subject or terms
    counts = {start: len(own & telling) for start, own in shared.items()}
    best = [start for start, count in counts.items() if count == max(counts.values())]
    return (at in best) / len(best)


def _steps(query: Query, endings: list[Ending]) -> Iterator[Pointer]:
    """Each ending as a step towards what held at the time that the question is about."""
    question, terms = query.question, frozenset(term.text for term in query.terms)
    for older, newer, chance, older_at, newer_at in endings:
        came_later = question.held_until and newer.memory.valid_from > question.held_until
        if question.looks_back or came_later:
            source, target, at = newer, older, newer_at
        else:
            source, target, at = older, newer, older_at
        # The query makes even a doubtful pair likelier, as it shows that the two share a subject.
        if strength := chance**0.25 * concern(terms, source.memory.text, at) ** 0.5:
            yield Pointer(source, target, strength)


def _heirs(source: Found, steps: list[Pointer]) -> dict[Found, float]:
    """All that a chain of steps leads to, each with the strength of its strongest chain."""
    reached = {source: 1.0}
    for _ in range(_LONGEST_CHAIN):
        for start, end, strength in steps:
            if (through := reached.get(start, 0) * strength) > reached.get(end, 0):
                reached[end] = through
    del reached[source]
    return reached
