"""BM25 for every chunk that shares a term with the query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from openbrain.domain.selection import Selection
from openbrain.search.analyse import Term
from openbrain.search.spelling import slips
from openbrain.store import postings
from openbrain.store.database import Connection

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
_GUESS_WEIGHT = 0.6  # A guessed word counts for less than one that was typed.
_MOST_GUESSES = 4
_SHORTEST_BEGINNING = 5

_ENTRY = np.dtype(postings.ENTRY_FIELDS)


@dataclass(frozen=True)
class KeywordMatches:
    chunks: NDArray[np.int64]  # Ascending.
    scores: NDArray[np.float32]
    terms: frozenset[str]  # Those that occur, guesses among them.
    corrections: dict[str, str]

    def scores_of(self, chunks: Sequence[int]) -> NDArray[np.float32]:
        if not len(self.chunks):
            return np.zeros(len(chunks), np.float32)
        at = np.searchsorted(self.chunks, chunks).clip(max=len(self.chunks) - 1)
        return np.where(self.chunks[at] == np.asarray(chunks), self.scores[at], np.float32(0))


def match(connection: Connection, selection: Selection, terms: Sequence[Term]) -> KeywordMatches:
    corpora = postings.corpora_of(connection, selection)
    lists = postings.lists(connection, corpora, [term.text for term in terms])
    weights = dict.fromkeys(lists, 1.0)
    corrections = {}
    unknown = [term.word for term in terms if term.word and term.text not in lists]
    for word in unknown[:_MOST_GUESSES]:
        if guess := _guess(connection, corpora, word):
            term, meant, entries = guess
            lists[term] = entries
            weights.setdefault(term, _GUESS_WEIGHT)
            if meant:
                corrections[word] = meant
    chunks, scores = _bm25(corpora, lists, weights)
    return KeywordMatches(chunks, scores, frozenset(lists), corrections)


def _guess(
    connection: Connection, corpora: Sequence[postings.Corpus], word: str
) -> tuple[str, str | None, bytes] | None:
    """The commonest term that the word is a slip for, or else is the beginning of."""
    meant = slips(word)
    found = postings.lists(connection, corpora, meant) if meant else {}
    if not found and len(word) >= _SHORTEST_BEGINNING:
        longer = postings.completions(connection, corpora, word, most=8)
        found = postings.lists(connection, corpora, longer) if longer else {}
    if not found:
        return None
    term = max(sorted(found), key=lambda each: len(found[each]))
    return term, meant.get(term), found[term]


def _bm25(
    corpora: Sequence[postings.Corpus], lists: dict[str, bytes], weights: dict[str, float]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    if not lists:
        return np.empty(0, np.int64), np.empty(0, np.float32)
    total = sum(corpus.chunks for corpus in corpora)
    usual_length = max(sum(corpus.length for corpus in corpora) / total, 1)
    ids, parts = [], []
    for term in sorted(lists):  # One order of addition, so both stores round alike.
        entries = np.frombuffer(lists[term], _ENTRY)
        rarity = math.log(1 + (total - len(entries) + 0.5) / (len(entries) + 0.5))
        counts = entries["count"].astype(np.float32)
        relative_length = entries["length"] / np.float32(usual_length)
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_length)
        parts.append(weights[term] * rarity * (_SATURATION + 1) * counts / (counts + damping))
        ids.append(entries["chunk"])
    all_ids = np.concatenate(ids).astype(np.int64)
    first = all_ids.min()
    sums = np.bincount(all_ids - first, np.concatenate(parts))
    matched = np.flatnonzero(sums)
    return matched + first, sums[matched].astype(np.float32)
