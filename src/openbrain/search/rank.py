"""Fusing keyword and vector scores into one order of memories."""

import numpy as np

from openbrain.domain.selection import Selection
from openbrain.search import keyword
from openbrain.search.query import Found, Query, Ranking
from openbrain.store import chunks, memories
from openbrain.store.best import best_selected
from openbrain.store.database import Connection

_DEPTH = 100
_MEANING_SHARE = 0.55


def rank(connection: Connection, query: Query, selection: Selection, limit: int) -> Ranking:
    matches = keyword.match(connection, selection, query.terms)
    depth = max(_DEPTH, 2 * limit)
    while True:
        by_keyword = best_selected(connection, selection, matches.chunks, matches.scores, depth)
        cosines: dict[int, float] = {}
        if meaning := query.meaning:
            arguments = (connection, meaning.model, meaning.vector)
            cosines = meaning.index.nearest(*arguments, selection, depth)
        is_exhausted = max(len(by_keyword), len(cosines)) < depth
        passages = chunks.with_ids(connection, by_keyword.keys() | cosines.keys())
        if is_exhausted or len({passage.memory for passage in passages}) >= limit:
            break
        depth *= 4
    if not passages:
        return Ranking()
    floor = min(cosines.values(), default=0.0)
    spread = max(max(cosines.values(), default=0.0) - floor, 0.05)
    if meaning:
        cosines |= meaning.index.similarities(*arguments, list(by_keyword.keys() - cosines.keys()))
    words = matches.scores_of([passage.id for passage in passages])
    close = np.array([(cosines.get(p.id, floor) - floor) / spread for p in passages])
    scores = _MEANING_SHARE * close + (1 - _MEANING_SHARE) * words / max(words.max(), 1e-9)
    best: dict[int, int] = {}
    for at in np.argsort(scores, kind="stable")[::-1].tolist():
        if len(best) < limit:
            best.setdefault(passages[at].memory, at)
    by_number = {m.number: m for m in memories.selected(connection, selection, best)}
    found = [
        Found(
            by_number[number],
            passages[at].text,
            float(scores[at]),
            bool(words[at]),
            cosines.get(passages[at].id),
        )
        for number, at in best.items()
    ]
    return Ranking(found, matches.terms, matches.corrections)
