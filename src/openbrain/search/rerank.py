"""Letting a cross-encoder read the best few, under a budget of tokens."""

from openbrain.models.reranker import Reranker
from openbrain.search.language import may_be_english
from openbrain.search.query import Found, Query

DEPTH = 16  # Reading thirty is no better.
_TOKEN_BUDGET = 1100
_LONGEST_QUERY = 300


def readable(query: Query, found: list[Found]) -> list[Found]:
    """The results that the reranker may read.

    There are none unless the query and most of them are English.
    """
    best = found[:DEPTH]
    english = [each for each in best if may_be_english(each.passage)]
    return english if may_be_english(query.text) and 2 * len(english) > len(best) else []


def rerank(query: Query, found: list[Found], reranker: Reranker) -> None:
    """Add the `reranker` signal, and sort again."""
    chosen = readable(query, found)
    # An answer such as "Three years" means something only after its question.
    texts = [f"{each.prompt} {each.context}{each.passage}".lstrip() for each in chosen]
    scores = reranker.score(query.text[:_LONGEST_QUERY], texts, _TOKEN_BUDGET)
    if not scores:
        return
    worst, middle = min(scores), sorted(scores)[len(scores) // 2]
    for each, score in zip(chosen, scores, strict=False):
        each.reranker_score = score
    last_read = found.index(chosen[len(scores) - 1])
    for each in found[: last_read + 1]:
        # One that it skipped for its language is neither helped nor hurt.
        score = middle if each.reranker_score is None else each.reranker_score
        each.signals["reranker"] = query.weights["reranker"] * (score - worst)
    found.sort(key=lambda each: -each.score)
