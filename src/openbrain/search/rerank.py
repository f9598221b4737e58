"""Letting a model read the query together with each of the best few, under a budget."""

from itertools import accumulate

from openbrain.models.answerer import Answerer
from openbrain.models.reranker import Reranker
from openbrain.search.language import may_be_english
from openbrain.search.query import Found, Query, best_first
from openbrain.search.tables import spelled_out

DEPTH = 16  # Reading thirty is no better.
_TOKEN_BUDGET = 900
_LONGEST_QUERY = 300
_LEADERS = 5
_ANSWERS_READ = 8
_ANSWERS_BUDGET = 5000  # Characters.


def readable(query: Query, found: list[Found]) -> list[Found]:
    """The results that an English model may read.

    There are none unless the query and most of them are English.
    """
    best = found[:DEPTH]
    english = [each for each in best if may_be_english(each.passage)]
    return english if may_be_english(query.text) and 2 * len(english) > len(best) else []


def needs_reranker(query: Query, found: list[Found]) -> bool:
    """It adds nothing for notes that the model for notes has read, or that are only browsed."""
    browses = query.question.browses
    return not all(e.has_note_vector or (browses and not e.is_turn) for e in found[:_LEADERS])


def reranked(query: Query, found: list[Found], reranker: Reranker) -> list[Found]:
    chosen = readable(query, found)
    texts = [_lead_in(each) + each.passage for each in chosen]
    scores = reranker.score(query.text[:_LONGEST_QUERY], texts, _TOKEN_BUDGET)
    return _with_readings(query, found, "reranker", dict(zip(chosen, scores, strict=False)))


def read_for_answers(query: Query, found: list[Found], answerer: Answerer) -> list[Found]:
    best = readable(query, found)[:_ANSWERS_READ]
    spent = accumulate(len(each.passage) for each in best)
    chosen = [each for each, total in zip(best, spent, strict=True) if total <= _ANSWERS_BUDGET]
    shown = {each: spelled_out(each.passage, each.memory.text) for each in chosen}
    read = answerer.read(query.text[:_LONGEST_QUERY], [_lead_in(e) + shown[e].text for e in chosen])
    for each, reading in zip(chosen, read, strict=True):
        start = len(_lead_in(each))
        each.answer_at = [
            (shown[each].in_passage(at - start), chance)
            for at, chance in reading.places
            if at >= start
        ]
    scores = {each: reading.score for each, reading in zip(chosen, read, strict=True)}
    return _with_readings(query, found, "answer", scores)


def _lead_in(found: Found) -> str:
    """An answer such as "Three years" means something only after its question."""
    return f"{found.prompt} {found.context}".lstrip()


def _with_readings(
    query: Query, found: list[Found], signal: str, scores: dict[Found, float]
) -> list[Found]:
    if not scores:
        return found
    worst, middle = min(scores.values()), sorted(scores.values())[len(scores) // 2]
    for each, score in scores.items():
        each.readings[signal] = score
    for each in found[: max(map(found.index, scores)) + 1]:
        # One that was skipped for its language is neither helped nor hurt.
        each.give(query, signal, scores.get(each, middle) - worst)
    return best_first(found)
