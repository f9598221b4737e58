"""The stages that read the store: match, gather and score. Reranking follows, outside it."""

import math
from collections.abc import Callable, Collection
from functools import partial

from openbrain.domain.selection import Selection
from openbrain.domain.signals import Weights
from openbrain.search import keyword
from openbrain.search.gather import Gathering
from openbrain.search.query import Found, Query
from openbrain.search.score import Scores
from openbrain.search.traits import Trait, last_questions
from openbrain.store import chunks, memories
from openbrain.store.database import Connection, ahead

_EXACT_FROM_COVERAGE = 0.5
_LARGE_POOL = 2001  # The largest offset and limit, and one to tell whether there are more.


class Ranker:
    """Ranks for one query, inside one transaction.

    Scores depend a little on the pool, so pools have fixed sizes and pages never overlap.
    """

    def __init__(
        self,
        connection: Connection,
        query: Query,
        selection: Selection,
        announce: Callable[[list[int]], object] = lambda numbers: None,
    ) -> None:
        """`announce` names the reads that will follow for the memories that are found."""
        self._announce = announce
        self._connection, self._query, self._selection = connection, query, selection
        self._small_pool = query.depth * 5 // 6
        for each in query.meanings:
            each.index.begin(connection, each.model, each.vector)
        ahead(
            connection,
            *(partial(e.nearest, connection, selection, query.depth) for e in query.meanings),
        )
        self.matches = keyword.match(connection, selection, query.terms)
        self._gathering = self._gathered(self._small_pool)

    def best(self, limit: int) -> list[Found]:
        scores = Scores(self._gathering.pool)
        found = self._found(scores, scores.order[: min(limit, self._small_pool)])
        if limit > self._small_pool == len(found):
            shown = {each.memory.number for each in found}
            scores = Scores(self._gathered(_LARGE_POOL).pool)
            rest = [at for at in scores.order if scores.pool.rows[at].memory not in shown]
            found += self._found(scores, rest[: limit - len(found)])
        return found

    def of(self, numbers: Collection[int]) -> list[Found]:
        """These memories, however badly they match, as far as the selection admits them."""
        ahead(self._connection, lambda: self._in_pool(numbers))  # Most are in it already.
        self._gathering.add("memory", set(numbers))
        return self._in_pool(numbers)

    def _in_pool(self, numbers: Collection[int]) -> list[Found]:
        scores = Scores(self._gathering.pool)
        rows = scores.pool.rows
        return self._found(scores, [at for at in scores.order if rows[at].memory in numbers])

    def _gathered(self, size: int) -> Gathering:
        return Gathering(self._connection, self._query, self.matches, self._selection, size)

    def _found(self, scores: Scores, places: list[int]) -> list[Found]:
        if not places:
            return []
        connection, pool = self._connection, scores.pool
        rows, previous = pool.rows, pool.neighbours[-1].tolist()
        askers = {at: rows[previous[at]] for at in places if previous[at] >= 0}
        prompts = {at: row.chunk for at, row in askers.items() if row.traits & Trait.HAS_QUESTION}
        own = [rows[at].chunk for at in places]
        numbers = [rows[at].memory for at in places]
        read = partial(memories.selected, connection, self._selection, numbers)
        ahead(connection, read, lambda: self._announce(numbers))
        passages = {e.id: e for e in chunks.with_ids(connection, [*own, *prompts.values()])}
        by_number = {memory.number: memory for memory in read()}
        is_exact = (pool.coverage >= _EXACT_FROM_COVERAGE) | pool.has_identifier
        return [
            Found(
                memory=by_number[rows[at].memory],
                passage=passages[rows[at].chunk].text,
                context=passages[rows[at].chunk].context,
                prompt=last_questions(passages[prompts[at]].text) if at in prompts else "",
                sort=Weights(*pool.sorts[at].tolist()),
                similarity=pool.nearness[at].cosine if rows[at].vector else None,
                nearness=0 if math.isnan(near := pool.nearness[at].absolute) else near,
                has_note_vector=pool.nearness[at].has_note_vector,
                coverage=float(pool.coverage[at]),
                has_exact_match=bool(is_exact[at]),
                values=dict(zip(scores.names, scores.values[at].tolist(), strict=True)),
                signals=dict(zip(scores.names, scores.weighted[at].tolist(), strict=True)),
            )
            for at in places
        ]
