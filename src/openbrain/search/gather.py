"""Collecting candidates by keyword, by vector and by what the question names, with context."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal

import numpy as np

from openbrain.domain.selection import Selection
from openbrain.search.keyword import KeywordMatches
from openbrain.search.language import may_be_english
from openbrain.search.nearness import Gauge, Nearness
from openbrain.search.pool import NEIGHBOURS, Pool
from openbrain.search.query import Query
from openbrain.search.traits import Trait
from openbrain.store import candidates, chunks, vectors
from openbrain.store.best import Scored, best_selected, top_of
from openbrain.store.database import Connection, ahead

_NAMED_DEPTH = 25
_TURNS_WITH_NEIGHBOURS = 15
_REPORTED_WITHIN = timedelta(days=7)  # People tell of a thing in the days after it.
_OF_A_SERIES = 10


class Gathering:
    """The candidates for one query, which can be added to."""

    def __init__(
        self,
        connection: Connection,
        query: Query,
        matches: KeywordMatches,
        selection: Selection,
        wanted: int,
    ) -> None:
        self._connection, self._query = connection, query
        self._matches, self._selection = matches, selection
        self._rows: dict[int, candidates.Candidate] = {}
        self._nearness: dict[int, Nearness] = {}

        depth = max(query.depth, wanted)
        ahead(connection, lambda: self._read("id", self._best_if_all_admitted(depth)))
        while True:
            ids, nearest = self._best(selection, depth)
            rows = self._read("id", ids)
            # One long text can fill a whole depth with its passages.
            if len(ids) < depth or len({row.memory for row in rows}) >= wanted:
                break
            depth *= 4
        # Not the last of all, so that asking for more results does not change the scores.
        furthest = [min(list(each.values())[: query.depth], default=0.0) for each in nearest]
        self._gauge = Gauge(query.meanings, furthest)
        self._take(rows)
        every = (each.comparable for each in self._nearness.values())
        known = sorted((each for each in every if not math.isnan(each)), reverse=True)
        self._floor = min(known[: query.depth], default=0.0)
        self.pool = self._pooled()

        if len(ids) >= depth:  # Otherwise everything is in the pool already.
            narrower = _narrowed_selections(query, selection, self.pool)
            ahead(connection, *(partial(self._best, each, _NAMED_DEPTH) for each in narrower))
            self.add("id", {id for e in narrower for id in self._best(e, _NAMED_DEPTH)[0]} - ids)
        if query.in_context:
            self.add("place", _places_around_the_best(self.pool))

    def add(self, by: Literal["id", "place", "memory"], values: set[int]) -> None:
        if values and (rows := [e for e in self._read(by, values) if e.chunk not in self._rows]):
            self._take(rows)
            self.pool = self._pooled()

    def _best(self, selection: Selection, depth: int) -> tuple[set[int], list[dict[int, float]]]:
        connection, matches = self._connection, self._matches
        by_meaning = [
            partial(e.nearest, connection, selection, depth) for e in self._query.meanings
        ]
        ahead(connection, *by_meaning)
        by_keyword = best_selected(
            connection, selection, Scored(matches.chunks, matches.scores), depth
        )
        nearest = [read() for read in by_meaning]
        return set(by_keyword).union(*nearest), nearest

    def _best_if_all_admitted(self, depth: int) -> set[int]:
        matches, meanings = self._matches, self._query.meanings
        nearest = (each.nearest(self._connection, self._selection, depth) for each in meanings)
        return set(top_of(Scored(matches.chunks, matches.scores), depth)).union(*nearest)

    def _read(
        self, by: Literal["id", "place", "memory"], values: set[int]
    ) -> list[candidates.Candidate]:
        selection, meanings = self._selection, self._query.meanings
        model = meanings[0].model.id if meanings else None
        if by == "id":
            ahead(self._connection, *self._other_vectors(values))
        rows = candidates.read(self._connection, selection, model, by, sorted(values))
        if "superseded" in selection.statuses or selection.as_of:
            return rows
        return [row for row in rows if not row.traits & Trait.HAS_ENDED.value]

    def _take(self, rows: list[candidates.Candidate]) -> None:
        ids = [row.chunk for row in rows]
        others = [read() for read in self._other_vectors(ids)]
        stored = [[row.vector for row in rows], *(list(map(each.get, ids)) for each in others)]
        self._rows |= zip(ids, rows, strict=True)
        self._nearness |= zip(ids, self._gauge.measure(stored, self._foreign(ids)), strict=True)

    def _other_vectors(self, ids: Iterable[int]) -> list[Callable[[], dict[int, bytes]]]:
        """A read for each model that has joined the configured one."""
        models = [each.model for each in self._query.meanings[1:]]
        return [partial(vectors.of_chunks, self._connection, each, sorted(ids)) for each in models]

    def _foreign(self, ids: list[int]) -> list[bool]:
        """Whether each passage, or else the query, is not English; if that makes a difference."""
        query = self._query
        if all(each.recipe.reads_only_english for each in query.meanings[1:]):
            return [False] * len(ids)
        if query.is_foreign:
            return [True] * len(ids)
        texts = {each.id: each.text for each in chunks.with_ids(self._connection, ids)}
        return [not may_be_english(texts[id]) for id in ids]

    def _pooled(self) -> Pool:
        return Pool(self._rows.values(), self._query, self._matches, self._nearness, self._floor)


def _narrowed_selections(query: Query, selection: Selection, pool: Pool) -> list[Selection]:
    """Narrower selections, whose best may have been crowded out."""
    question, narrower, in_period = query.question, [], selection
    if question.period:
        start, end = question.period.readings[0]
        since = max(start, selection.since or start)
        until = min(end + _REPORTED_WITHIN, selection.until or end + _REPORTED_WITHIN)
        narrower.append(in_period := replace(selection, since=since, until=until))
    if question.kinds and not selection.kinds:
        narrower.append(replace(in_period, kinds=question.kinds))
    if question.wants_latest and pool:  # A long series fills the pool with its older members.
        best = np.argsort(-pool.match, kind="stable")[:_OF_A_SERIES]
        newest = datetime.fromtimestamp(pool.column("created_at")[best].max() / 1e6, UTC)
        narrower.append(replace(selection, since=newest))
    if "author" in query.weights and not selection.author:
        scarce = [name for name, total in pool.named_authors.items() if total < _NAMED_DEPTH]
        narrower += [replace(selection, author=name) for name in sorted(scarce)[:2]]
    return narrower


def _places_around_the_best(pool: Pool) -> set[int]:
    best = pool.places[np.argsort(-pool.match, kind="stable")[:_TURNS_WITH_NEIGHBOURS]]
    around = {place + step for place in best[best >= 0].tolist() for step in NEIGHBOURS}
    return around - set(pool.places.tolist())
