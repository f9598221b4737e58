"""Leaving out what is not relevant, instead of filling the limit with it.

A wrong "nothing found" costs more than a useless hit, so every doubt keeps a memory: an exact
match, a language that the reranker cannot read, or a vector that stands out from the rest.
"""

from openbrain.search.language import may_be_english
from openbrain.search.query import Found, Query

# The reranker gives unrelated text about -11, and the best hit of an answerable query over -10.
_IRRELEVANT_BELOW = -10.6
_DOUBTFUL_BELOW = -9.5  # Gibberish scores a little higher, but is far from everything.
_SURE_ABOVE = -5.0
_STANDS_OUT_BY = 0.12  # Of the room above the second-nearest cosine.


def relevant(query: Query, found: list[Found], unrelated_below: float | None) -> list[Found]:
    """`unrelated_below` is the embedder's cosine for unrelated English, where it is known."""
    kept = _by_the_models(found, unrelated_below)
    if len(kept) == len(found) or not may_be_english(query.text):
        return found
    unreadable = [each for each in found if not may_be_english(each.passage)]
    if found[0] in unreadable or 2 * len(unreadable) >= len(found):
        return found
    return [each for each in found if each in kept or each in unreadable]


def _by_the_models(found: list[Found], unrelated_below: float | None) -> list[Found]:
    judgements = [each.judgement for each in found if each.judgement is not None]
    best = max(judgements, default=None)
    is_far = unrelated_below is not None and all(
        each.similarity is not None and each.similarity < unrelated_below and not each.coverage
        for each in found
    )
    if is_far and (best is None or best < _DOUBTFUL_BELOW):
        return []
    if best is None or _IRRELEVANT_BELOW <= best < _SURE_ABOVE:
        return found
    spared = [
        *_standing_out(found, unrelated_below or 0.0),
        *(each for each in found if each.has_exact_match),
    ]
    if best < _IRRELEVANT_BELOW:
        return spared
    # There is a sure answer. A note that shares no word and was not found relevant adds nothing.
    rejects_some = min(judgements) < _IRRELEVANT_BELOW
    return [
        each
        for each in found
        if each.is_turn or each.coverage or each in spared or not _is_rejected(each, rejects_some)
    ]


def _is_rejected(found: Found, better_ones_were: bool) -> bool:
    return better_ones_were if found.judgement is None else found.judgement < _IRRELEVANT_BELOW


def _standing_out(found: list[Found], unrelated_below: float) -> list[Found]:
    cosines = sorted((each.similarity for each in found if each.similarity), reverse=True)
    runner_up = max([unrelated_below, *cosines[1:2]])
    if len(cosines) < 2 or cosines[0] - runner_up < _STANDS_OUT_BY * (1 - runner_up):
        return []
    return [each for each in found if each.similarity == cosines[0]]
