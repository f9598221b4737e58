"""The candidates as arrays, with a row for the best passage of each memory."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from openbrain.search import analyse
from openbrain.search.keyword import KeywordMatches
from openbrain.search.query import Query
from openbrain.store.candidates import Candidate
from openbrain.store.chunks import THREAD

Floats = NDArray[np.floating[Any]]

NEIGHBOURS = (-2, -1, 1, 2)

# Where nothing is close, small differences in meaning must not be blown up to full size.
_LEAST_CLOSENESS = 0.15
_FURTHEST = -0.5


class Pool:
    def __init__(
        self, rows: Sequence[Candidate], query: Query, matches: KeywordMatches, floor: float
    ) -> None:
        """Keep each memory's best row. `floor` is the cosine that counts as no closeness at all."""
        self.query = query
        rows = sorted(rows, reverse=True)  # Of equal scores, the later memory wins.
        by_term = matches.by_term([row.chunk for row in rows])
        vectors = _unit_vectors(rows, query)
        has_vector = np.asarray(vectors.any(axis=1))
        cosines = vectors @ _unit(
            np.frombuffer(query.meaning.vector if query.meaning else b"", np.int8)
        )
        # A share of the room above the floor, which suits narrow and wide models alike.
        closeness = np.maximum((cosines - floor) / max(1 - floor, 1e-3), _FURTHEST) * has_vector
        match = share_of_best(by_term.sum(axis=1)) / 2
        match += closeness.clip(0) / closeness.max(initial=_LEAST_CLOSENESS) / 2

        order = np.argsort(-match, kind="stable")
        memories = np.array([row.memory for row in rows], np.int64)
        keep = np.sort(order[np.unique(memories[order], return_index=True)[1]])
        self.rows = [rows[at] for at in keep.tolist()]
        self.by_term: Floats = by_term[keep]
        self.vectors: Floats = vectors[keep]
        self.has_vector = has_vector[keep]
        self.cosines: Floats = cosines[keep]
        self.closeness: Floats = closeness[keep]
        self.match: Floats = match[keep]  # Keywords and meaning, evenly, from 0 to 1.
        self.places = self.column("place", -1) if query.in_context else np.full(len(keep), -1)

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

    def of_neighbour(self, step: int, values: Floats) -> Floats:
        padded = np.concatenate((values, np.zeros((1, *values.shape[1:]), values.dtype)))
        return padded[self.neighbours[step]]


def share_of_best(values: Floats) -> Floats:
    return np.asarray(values / values.max(initial=1e-9))


def _unit_vectors(rows: Sequence[Candidate], query: Query) -> Floats:
    """The rows' vectors at unit length, with zeros where one is still to be made."""
    blank = bytes(len(query.meaning.vector) if query.meaning else 0)
    joined = b"".join(row.vector or blank for row in rows)
    return _unit(np.frombuffer(joined, np.int8).reshape(len(rows), len(blank)))


def _unit(vectors: NDArray[np.int8]) -> Floats:
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", floats, floats))
    return np.asarray(floats / np.maximum(lengths, 1)[..., None])
