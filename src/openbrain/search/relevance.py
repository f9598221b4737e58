"""Leaving out what is not relevant, instead of filling the limit with it.

A wrong "nothing found" costs more than a useless hit, so every doubt keeps a memory: an exact
match, a named period, a language that the reranker cannot read, or a vector that stands out.
"""

import re
from collections.abc import Callable
from statistics import median

from openbrain.search.language import is_english, may_be_english
from openbrain.search.query import Found, Query
from openbrain.search.rerank import DEPTH

# The reranker gives unrelated text about -11, and the best hit of an answerable query over -10.
_IRRELEVANT_BELOW = -10.6
_IRRELEVANT_TO_A_PHRASE_BELOW = -10.9
_SHORTEST_JUDGED_PHRASE = 3
_DOUBTFUL_BELOW = -9.5  # Gibberish scores a little higher, but is far from everything.
_SURE_ABOVE = 0.0
_STANDS_OUT_BY = 0.26  # Of the room above the median cosine.
_IN_PERIOD_FROM = 0.5
_QUESTION = re.compile(r"^(?:wh(?:at|ere|en|o|y|ich)|how)\b|\?$", re.IGNORECASE)


def relevant(
    query: Query, found: list[Found], unrelated_below: float | None, knows: Callable[[str], bool]
) -> list[Found]:
    """The results that are relevant to the query.

    `unrelated_below` is the embedder's cosine for unrelated English, where that is known. `knows`
    tells the reranker's whole words.
    """
    head = found[:DEPTH]  # Whatever the limit, so that every page decides alike.
    judgements = [each.reranker_score for each in head if each.reranker_score is not None]
    best = max(judgements, default=None)
    is_far = unrelated_below is not None and all(
        each.similarity is not None and each.similarity < unrelated_below and not each.coverage
        for each in head
    )
    if is_far and (best is None or best < _DOUBTFUL_BELOW):
        is_readable = all(may_be_english(text) for text in (query.text, *(e.passage for e in head)))
        return [each for each in found if _is_in_period(query, each)] if is_readable else found
    if best is None or not (best >= _SURE_ABOVE or _is_all_irrelevant(query, best)):
        return found
    # A multilingual embedder may have understood what looks like gibberish to the reranker.
    if unrelated_below is None and not is_english(query.text, knows):
        return found
    near = standing_out(head, unrelated_below)
    if near and best < _SURE_ABOVE:
        return found
    rejects_some = min(judgements) < _IRRELEVANT_BELOW

    def stays(each: Found) -> bool:
        if each.has_exact_match or each in near or _is_in_period(query, each):
            return True
        # Beside a sure answer, only a note that shares no word with the query is left out.
        is_tied_in = each.is_turn or each.coverage or not _is_rejected(each, rejects_some)
        if best >= _SURE_ABOVE and is_tied_in:
            return True
        return (
            each in head
            and not _is_outside_nearest_three(each, head)
            and not is_english(each.passage, knows)
        )

    return list(filter(stays, found))


def _is_all_irrelevant(query: Query, best: float) -> bool:
    """Whether even the best of the reranker's scores is too low.

    The reranker learned from questions, and underrates a paraphrase of two or three words.
    """
    if _QUESTION.search(query.text):
        return best < _IRRELEVANT_BELOW
    return best < _IRRELEVANT_TO_A_PHRASE_BELOW and len(query.terms) >= _SHORTEST_JUDGED_PHRASE


def standing_out(found: list[Found], unrelated_below: float | None) -> list[Found]:
    """The results that are much nearer in meaning than the usual candidate."""
    cosines = [each.similarity for each in found if each.similarity is not None]
    if len(cosines) < 2:
        return []
    usual = median(sorted(cosines)[:-1])
    least = max(usual + _STANDS_OUT_BY * (1 - usual), (unrelated_below or 0) + 0.02)
    return [each for each in found if each.similarity is not None and each.similarity >= least]


def _is_in_period(query: Query, found: Found) -> bool:
    return found.signals.get("period", 0) > _IN_PERIOD_FROM * query.weights["period"]


def _is_rejected(found: Found, better_ones_were: bool) -> bool:
    return (
        better_ones_were
        if found.reranker_score is None
        else found.reranker_score < _IRRELEVANT_BELOW
    )


def _is_outside_nearest_three(found: Found, head: list[Found]) -> bool:
    """Whether the embedder puts it behind the first three, so behind some that are irrelevant."""
    return sum((each.similarity or 0) > (found.similarity or 0) for each in head) >= 3
