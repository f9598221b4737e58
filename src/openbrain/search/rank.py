"""The stages that read the store: match, gather and score. Reranking follows, outside it."""

import numpy as np

from openbrain.domain.selection import Selection
from openbrain.search import keyword
from openbrain.search.gather import gather
from openbrain.search.query import Found, Query, Ranking
from openbrain.search.score import signals
from openbrain.search.traits import Trait, last_questions
from openbrain.store import chunks, memories
from openbrain.store.database import Connection

_EXACT_FROM_COVERAGE = 0.5
_LARGE_POOL = 2001  # The largest offset and limit, and one to tell whether there are more.


def rank(connection: Connection, query: Query, selection: Selection, limit: int) -> Ranking:
    """The best `limit` memories for a query.

    Scores depend a little on the pool, so pools have fixed sizes and pages never overlap.
    """
    matches = keyword.match(connection, selection, query.terms)
    small_pool = query.depth * 5 // 6
    found = _best(connection, query, matches, selection, small_pool, min(limit, small_pool), set())
    if limit > small_pool == len(found):
        shown = {each.memory.number for each in found}
        found += _best(
            connection, query, matches, selection, _LARGE_POOL, limit - small_pool, shown
        )
    return Ranking(found, frozenset(matches.terms), matches.corrections)


def _best(
    connection: Connection,
    query: Query,
    matches: keyword.KeywordMatches,
    selection: Selection,
    pool_size: int,
    limit: int,
    shown: set[int],
) -> list[Found]:
    pool = gather(connection, query, matches, selection, pool_size)
    if not pool:
        return []
    values = signals(pool)
    weighted = np.stack([query.weights[name] * value for name, value in values.items()], axis=1)
    order = np.argsort(-weighted.sum(axis=1), kind="stable").tolist()
    best = [at for at in order if pool.rows[at].memory not in shown][:limit]

    rows, previous = pool.rows, pool.neighbours[-1].tolist()
    askers = {at: rows[previous[at]] for at in best if previous[at] >= 0}
    prompts = {at: row.chunk for at, row in askers.items() if row.traits & Trait.HAS_QUESTION}
    wanted = [rows[at].chunk for at in best] + list(prompts.values())
    passages = {chunk.id: chunk for chunk in chunks.with_ids(connection, wanted)}
    read = memories.selected(connection, selection, [rows[at].memory for at in best])
    by_number = {memory.number: memory for memory in read}
    has_term = pool.by_term > 0
    coverage = has_term @ matches.shares
    is_exact = (coverage >= _EXACT_FROM_COVERAGE) | (has_term & matches.is_identifier).any(axis=1)
    return [
        Found(
            memory=by_number[rows[at].memory],
            passage=passages[rows[at].chunk].text,
            context=passages[rows[at].chunk].context,
            prompt=last_questions(passages[prompts[at]].text) if at in prompts else "",
            signals=dict(zip(values, weighted[at].tolist(), strict=True)),
            similarity=float(pool.cosines[at]) if pool.has_vector[at] else None,
            coverage=float(coverage[at]),
            has_exact_match=bool(is_exact[at]),
            is_turn=bool(pool.is_turn[at]),
        )
        for at in best
    ]
