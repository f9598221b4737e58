"""Reading how the best matches are tied to other memories: by changes, links and shared names."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from openbrain.domain.details import ended_claims_of
from openbrain.domain.memory import SUPERSEDES, Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.lookup import successors
from openbrain.features.retrieval.pointing import names_of, pointed_to
from openbrain.search.following import Ending, Pointer, Ties, shares
from openbrain.search.passages import ended_sentence
from openbrain.search.query import Found, Query
from openbrain.search.rerank import DEPTH
from openbrain.store import judgements, memories
from openbrain.store.database import Connection, ahead

if TYPE_CHECKING:
    from openbrain.search.rank import Ranker

_LEAST_CHANCE = 0.001
_ROUNDS = 3  # Of following one change to the next.
_POINTS_FROM_SHARE = 0.1
_MOST_POINTING = round(1 / _POINTS_FROM_SHARE)
_MOST_CHANGES = 20


class _Step(NamedTuple):
    older: int
    newer: int
    chance: float
    older_at: int | None = None
    newer_at: int | None = None
    is_of_ended_claim: bool = False


class Announcer:
    """Announces the first reads of ties for the memories that a ranker finds."""

    def __init__(self, connection: Connection, query: Query) -> None:
        self._connection, self._query = connection, query
        self._found: set[int] = set()

    def __call__(self, best: list[int]) -> None:
        connection, is_first = self._connection, not self._found
        self._found.update(best)
        ahead(connection, lambda: judgements.open_touching(connection, self._found))
        ahead(
            connection,
            lambda: judgements.unsettled_touching(connection, best[:DEPTH], _LEAST_CHANCE),
        )
        if is_first and self._query.question.may_point:
            ahead(connection, *(partial(names_of, connection, e) for e in best[:_MOST_POINTING]))


class TieReader:
    """Adds to `found` whatever its best are tied to."""

    def __init__(
        self,
        connection: Connection,
        query: Query,
        selection: Selection,
        ranker: "Ranker",
        found: list[Found],
    ) -> None:
        self._connection, self._query, self._selection = connection, query, selection
        self._ranker, self._found = ranker, found

    def read(self, *, with_guesses: bool) -> Ties:
        question, best = self._query.question, self._found[:DEPTH]
        if question.asks_what_changed:
            self._mark_changes()
        return Ties(
            pointers=self._pointers(best) if question.may_point else [],
            endings=self._endings(best, with_guesses),
        )

    def _endings(self, best: list[Found], with_guesses: bool) -> list[Ending]:
        steps: dict[_Step, None] = {}
        reached, fresh = set(best), best
        looks_back = self._query.question.is_about_the_past
        for _ in range(_ROUNDS):
            new = [step for each in fresh for step in self._stated(each)]
            if with_guesses:
                numbers = [each.memory.number for each in fresh]
                new += [
                    _Step(e.older, e.newer, min(e.confidence, 0.999), e.older_at, e.newer_at)
                    for e in judgements.unsettled_touching(self._connection, numbers, _LEAST_CHANCE)
                ]
            steps |= dict.fromkeys(new)
            olders = [step.older for step in new if looks_back and not step.is_of_ended_claim]
            sides = self.having({*olders, *(step.newer for step in new)})
            if not (fresh := [each for each in sides if each not in reached]):
                break
            reached.update(fresh)
        by_key = {(e.memory.number, bool(ended_sentence(e.memory, e.passage))): e for e in reached}
        return [
            Ending(older, newer, *step[2:5])
            for step in steps
            if (older := by_key.get((step.older, step.is_of_ended_claim)))
            and (newer := by_key.get((step.newer, False)))
        ]

    def _stated(self, found: Found) -> Iterator[_Step]:
        """The changes that someone has recorded."""
        memory = found.memory
        if sentence := ended_sentence(memory, found.passage):
            for newer in self._with_ids(memory, [ended_claims_of(memory)[sentence]]):
                yield _Step(memory.number, newer.number, 1, is_of_ended_claim=True)
        elif memory.status == "superseded":
            yield from (
                _Step(memory.number, e.number, 1) for e in successors(self._connection, memory)
            )
        if self._query.question.is_about_the_past:
            for older in self._with_ids(memory, memory.targets(SUPERSEDES)):
                yield _Step(older.number, memory.number, 1)

    def _pointers(self, best: list[Found]) -> list[Pointer]:
        sources = [
            each
            for each, share in shares(best).items()
            if share >= _POINTS_FROM_SHARE and not each.is_turn
        ]
        reads = [partial(pointed_to, self._connection, self._query, e.memory) for e in sources]
        ahead(self._connection, *reads)
        pointed = [read() for read in reads]
        targets = self.having({number for strengths in pointed for number in strengths})
        return [
            Pointer(source, each, strengths[each.memory.number])
            for source, strengths in zip(sources, pointed, strict=True)
            for each in targets
            if each.memory.number in strengths
        ]

    def _mark_changes(self) -> None:
        selection = self._selection
        if period := self._query.question.period:
            start, end = period.readings[0]
            since, until = max(start, selection.since or start), min(end, selection.until or end)
            selection = replace(selection, since=since, until=until)
        numbers = [each.memory.number for each in self._found]
        chances = judgements.newest_changes(self._connection, selection, _MOST_CHANGES)
        chances |= judgements.newest_changes(self._connection, selection, len(numbers), numbers)
        for each in self.having(chances):
            each.give(self._query, "changed", chances[each.memory.number] ** 0.5)

    def having(self, numbers: Collection[int]) -> list[Found]:
        """The results for these memories, which are added if they are missing."""
        present = {e.memory.number for e in self._found if not ended_sentence(e.memory, e.passage)}
        if missing := set(numbers) - present:
            known = {(each.memory.number, each.passage) for each in self._found}
            more = self._ranker.of(missing)
            self._found += [e for e in more if (e.memory.number, e.passage) not in known]
        return [each for each in self._found if each.memory.number in numbers]

    def _with_ids(self, near: Memory, ids: list[str]) -> list[Memory]:
        return memories.having(self._connection, (near.namespace,), "id", ids) if ids else []
