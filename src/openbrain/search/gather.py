"""Collecting candidates by keyword, by vector and by the period or person named, with context."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal

import numpy as np

from openbrain.domain.selection import Selection
from openbrain.search.keyword import KeywordMatches
from openbrain.search.pool import NEIGHBOURS, Pool
from openbrain.search.query import Query
from openbrain.search.traits import Trait
from openbrain.store import candidates
from openbrain.store.best import best_selected
from openbrain.store.database import Connection

_NAMED_DEPTH = 25
_TURNS_WITH_NEIGHBOURS = 15
_REPORTED_WITHIN = timedelta(days=7)  # People tell of a thing in the days after it.


def gather(
    connection: Connection, query: Query, matches: KeywordMatches, selection: Selection, wanted: int
) -> Pool:
    model = query.meaning.model.id if query.meaning else None

    def best(narrowed: Selection, depth: int) -> tuple[set[int], dict[int, float]]:
        by_keyword = best_selected(connection, narrowed, matches.chunks, matches.scores, depth)
        nearest = {}
        if meaning := query.meaning:
            nearest = meaning.index.nearest(
                connection, meaning.model, meaning.vector, narrowed, depth
            )
        return by_keyword.keys() | nearest.keys(), nearest

    def read(by: Literal["id", "place"], values: set[int]) -> list[candidates.Candidate]:
        rows = candidates.read(connection, selection, model, by, values)
        if "superseded" in selection.statuses or selection.as_of:
            return rows
        return [row for row in rows if not row.traits & Trait.HAS_ENDED.value]

    depth = max(query.depth, wanted)
    while True:
        ids, nearest = best(selection, depth)
        rows = read("id", ids)
        # One long text can fill a whole depth with its passages.
        if len(ids) < depth or len({row.memory for row in rows}) >= wanted:
            break
        depth *= 4
    # Not the last of all, so that asking for more results does not change the scores.
    floor = min(list(nearest.values())[: query.depth], default=0.0)
    pool = Pool(rows, query, matches, floor)

    if len(ids) >= depth:  # Otherwise everything is in the pool already.
        more = {
            id
            for each in _narrowed_selections(query, selection, pool)
            for id in best(each, _NAMED_DEPTH)[0]
        }
        if more - ids:
            rows += read("id", more - ids)
            pool = Pool(rows, query, matches, floor)

    if query.in_context and (places := _places_around_the_best(pool)):
        rows += read("place", places)
        pool = Pool(rows, query, matches, floor)
    return pool


def _narrowed_selections(query: Query, selection: Selection, pool: Pool) -> list[Selection]:
    """Narrower selections, whose best may have been crowded out."""
    narrower = []
    if query.period and query.weights["period"]:
        start, end = query.period.readings[0]
        since = max(start, selection.since or start)
        until = min(end + _REPORTED_WITHIN, selection.until or end + _REPORTED_WITHIN)
        narrower.append(replace(selection, since=since, until=until))
    if query.weights["author"] and not selection.author:
        scarce = [name for name, total in pool.named_authors.items() if total < _NAMED_DEPTH]
        narrower += [replace(selection, author=name) for name in sorted(scarce)[:2]]
    return narrower


def _places_around_the_best(pool: Pool) -> set[int]:
    best = pool.places[np.argsort(-pool.match, kind="stable")[:_TURNS_WITH_NEIGHBOURS]]
    around = {place + step for place in best[best >= 0].tolist() for step in NEIGHBOURS}
    return around - set(pool.places.tolist())
