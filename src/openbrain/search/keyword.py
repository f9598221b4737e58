"""BM25 for every chunk that shares a term with the query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from openbrain.domain.selection import Selection
from openbrain.search.analyse import Term
from openbrain.search.spelling import typo_candidates
from openbrain.store import postings
from openbrain.store.database import Connection, ahead

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
_GUESS_WEIGHT = 0.6  # A guessed word counts for less than one that was typed.
_MOST_GUESSES = 4
_SHORTEST_BEGINNING = 5

_ENTRY = np.dtype(postings.ENTRY_FIELDS)


@dataclass(frozen=True)
class KeywordMatches:
    chunks: NDArray[np.int64]
    scores: NDArray[np.float32]
    terms: list[str]  # Those that occur, guesses among them. The next three follow this order.
    lists: list[tuple[NDArray[np.int64], NDArray[np.float32]]]  # Ascending chunks, their scores.
    shares: NDArray[np.float32]  # Each term's part of the query, by rarity.
    is_identifier: NDArray[np.bool_]
    corrections: dict[str, str]

    def by_term(self, chunks: Sequence[int]) -> NDArray[np.float32]:
        """The BM25 scores, with a row per chunk and a column per term."""
        wanted = np.array(chunks, np.int64)
        table = np.zeros((len(wanted), len(self.lists)), np.float32)
        for column, (ids, scores) in enumerate(self.lists):
            at = np.minimum(ids.searchsorted(wanted), len(ids) - 1)
            table[:, column] = scores[at] * (ids[at] == wanted)
        return table


def match(connection: Connection, selection: Selection, terms: Sequence[Term]) -> KeywordMatches:
    corpora = postings.corpora_of(connection, selection) if terms else []
    packed = postings.lists(connection, corpora, [term.text for term in terms]) if terms else {}
    weights = dict.fromkeys(packed, 1.0)
    absent = [term for term in terms if term.text not in packed]
    corrections: dict[str, str] = {}
    guessed = 0
    unknown = [term.word for term in absent if term.word][:_MOST_GUESSES]
    ahead(connection, *(partial(_guess, connection, corpora, word) for word in unknown))
    for word in unknown:
        if guess := _guess(connection, corpora, word):
            term, meant, packed[term] = guess
            weights.setdefault(term, _GUESS_WEIGHT)
            corrections |= {word: meant} if meant else {}
            guessed += 1

    total = sum(corpus.chunks for corpus in corpora)
    usual_length = max(sum(corpus.length for corpus in corpora) / max(total, 1), 1)
    found = sorted(packed)  # One order of addition, so that both stores round alike.
    entries = [np.frombuffer(packed[term], _ENTRY) for term in found]
    rarities = [_rarity(len(each), total) for each in entries]
    lists = [
        _bm25(each, weights[term] * rarity, usual_length)
        for term, each, rarity in zip(found, entries, rarities, strict=True)
    ]
    whole = sum(rarities) + (len(absent) - guessed) * _rarity(1, max(total, 1))
    identifiers = {term.text for term in terms if term.is_identifier}
    return KeywordMatches(
        *_summed(lists),
        terms=found,
        lists=lists,
        shares=np.array(
            [weights[t] * r / whole for t, r in zip(found, rarities, strict=True)], np.float32
        ),
        is_identifier=np.array([term in identifiers for term in found], bool),
        corrections=corrections,
    )


def _guess(
    connection: Connection, corpora: Sequence[postings.Corpus], word: str
) -> tuple[str, str | None, bytes] | None:
    """The commonest term that the word is a typo for, or else is the beginning of."""
    meant = typo_candidates(word)
    completions = partial(postings.completions, connection, corpora, word, most=8)
    if may_be_a_beginning := len(word) >= _SHORTEST_BEGINNING:
        ahead(connection, completions)
    found = postings.lists(connection, corpora, meant) if meant else {}
    if not found and may_be_a_beginning:
        longer = completions()
        found = postings.lists(connection, corpora, longer) if longer else {}
    if not found:
        return None
    term = max(sorted(found), key=lambda each: len(found[each]))
    return term, meant.get(term), found[term]


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _bm25(
    entries: NDArray[np.void], weight: float, usual_length: float
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    ids = entries["chunk"].astype(np.int64)
    if (ids[1:] < ids[:-1]).any():  # Edits and several corpora disturb the order.
        order = np.argsort(ids, kind="stable")
        ids, entries = ids[order], entries[order]
    counts = entries["count"].astype(np.float32)
    relative_length = entries["length"] / np.float32(usual_length)
    damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_length)
    return ids, weight * (_SATURATION + 1) * counts / (counts + damping)


def _summed(
    lists: Sequence[tuple[NDArray[np.int64], NDArray[np.float32]]],
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    if not lists:
        return np.empty(0, np.int64), np.empty(0, np.float32)
    first = min(ids[0] for ids, _ in lists)
    sums = np.zeros(max(ids[-1] for ids, _ in lists) - first + 1, np.float32)
    for ids, scores in lists:
        np.add.at(sums, ids - first, scores)  # Several times quicker than `+=` on an index.
    matched = np.flatnonzero(sums > 0)
    return matched + first, sums[matched]
