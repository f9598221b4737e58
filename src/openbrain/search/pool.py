"""The candidates as arrays, with a row for the best passage of each memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from openbrain.search import analyse
from openbrain.search.keyword import KeywordMatches
from openbrain.search.nearness import Floats, Nearness, unit_vectors
from openbrain.search.query import Query
from openbrain.search.traits import Trait
from openbrain.store.candidates import Candidate
from openbrain.store.chunks import THREAD

NEIGHBOURS = (-2, -1, 1, 2)

# Where nothing is close, small differences in meaning must not be blown up to full size.
_LEAST_CLOSENESS = 1.0
_FURTHEST = -3.5
_NOTE_UP_TO, _DOCUMENT_FROM = 25, 50  # In terms.


class Pool:
    def __init__(
        self,
        candidates: Iterable[Candidate],
        query: Query,
        matches: KeywordMatches,
        nearness: Mapping[int, Nearness],
        floor: float,
    ) -> None:
        """Keep each memory's best row. `floor` is the nearness that counts as none at all."""
        self.query = query
        self.is_misspelt = 0 < len(query.terms) <= len(matches.corrections)
        rows = sorted(candidates, reverse=True)  # Of equal scores, the later memory wins.
        by_term = matches.by_term([row.chunk for row in rows])
        comparable = np.array([nearness[row.chunk].comparable for row in rows])
        closeness = np.maximum(np.where(np.isnan(comparable), 0, comparable - floor), _FURTHEST)
        match = share_of_best(by_term.sum(axis=1)) / 2
        match += closeness.clip(0) / closeness.max(initial=_LEAST_CLOSENESS) / 2

        order = np.argsort(-match, kind="stable")
        # A claim that has ended stands apart from the rest of its memory.
        ended = Trait.HAS_ENDED.value
        owners = [-row.memory if row.traits & ended else row.memory for row in rows]
        keep = np.sort(order[np.unique(np.array(owners)[order], return_index=True)[1]])
        self.rows = [rows[at] for at in keep.tolist()]
        self.by_term: Floats = by_term[keep]
        self.coverage: Floats = (self.by_term > 0) @ matches.shares
        self.has_identifier = np.asarray(((self.by_term > 0) & matches.is_identifier).any(axis=1))
        self.nearness = [nearness[row.chunk] for row in self.rows]
        self.closeness: Floats = closeness[keep]
        self.match: Floats = match[keep]  # Keywords and meaning, evenly, from 0 to 1.
        self.places = self.column("place", -1) if query.in_context else np.full(len(keep), -1)

    @cached_property
    def vectors(self) -> Floats:
        """By the configured model, with zeros where one is still to be made."""
        size = len(self.query.meanings[0].vector) if self.query.meanings else 0
        return unit_vectors([row.vector for row in self.rows], size)

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str, missing: int = 0) -> NDArray[np.int64]:
        at = Candidate._fields.index(name)
        return np.array([missing if row[at] is None else row[at] for row in self.rows], np.int64)

    @cached_property
    def named_authors(self) -> Counter[str]:
        """The authors that the query names, by any part of their name, and their rows."""
        asked = {term.text for term in self.query.terms}
        totals = Counter(row.author for row in self.rows if row.author)
        return Counter(
            {
                author: total
                for author, total in totals.items()
                if any(term.text in asked for term in analyse.terms(author))
            }
        )

    @cached_property
    def neighbours(self) -> dict[int, NDArray[np.int64]]:
        """For each step, the row that many turns on, or -1 where it is not in the pool."""
        row_at = {place: row for row, place in enumerate(self.places.tolist()) if place >= 0}
        places = self.places.tolist()
        return {
            step: np.array([row_at.get(p + step, -1) if p >= 0 else -1 for p in places], np.int64)
            for step in NEIGHBOURS
        }

    @cached_property
    def is_turn(self) -> NDArray[np.bool_]:
        """For each row, whether it is a turn of a conversation.

        A memory that is alone in its session is no conversation.
        """
        is_later = (self.places >= 0) & (self.places % THREAD > 0)
        return np.asarray(is_later | (self.neighbours[1] >= 0) | (self.neighbours[2] >= 0))

    @cached_property
    def sorts(self) -> Floats:
        """For each row, how far it is a note, a document and a turn.

        Length tells the first two apart: its own, and as much, that of its company. So a long
        entry in a diary is still a note, and a short page in a wiki is a document.
        """
        alone, own = ~self.is_turn, self.column("length")
        usual = np.median(own[alone]) if alone.any() else 0
        long = np.interp(np.sqrt(own * usual), (_NOTE_UP_TO, _DOCUMENT_FROM), (0, 1))
        return np.stack([(1 - long) * alone, long * alone, self.is_turn], axis=1)

    def of_neighbour(self, step: int, values: Floats) -> Floats:
        padded = np.concatenate((values, np.zeros((1, *values.shape[1:]), values.dtype)))
        return padded[self.neighbours[step]]


def share_of_best(values: Floats) -> Floats:
    return np.asarray(values / values.max(initial=1e-9))
