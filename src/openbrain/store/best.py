"""The best-scoring chunks that a selection admits, without asking about every chunk."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from openbrain.domain.selection import Selection
from openbrain.store import chunks, memories

_DEEPEST = 20_000  # Asking about more chunks than this takes longer than listing most selections.
_SAMPLED_FROM, _SAMPLE_STEP = 100_000, 37


class Scored(NamedTuple):
    chunks: NDArray[np.int64]
    scores: NDArray[np.float32]


def best_selected(
    connection: Connection,
    selection: Selection,
    scored: Scored,
    limit: int,
    among: Callable[[NDArray[np.int64]], Scored] | None = None,
) -> dict[int, float]:
    """The best-scoring chunks that the selection admits, with their scores.

    The result is that of filtering first, but most filters admit most chunks, so the top is tried
    first. If `scored` has only the best of all chunks, `among` gives the best of some.
    """
    found: dict[int, float] = {}
    asked, depth = 0, limit + limit // 4
    while True:
        top = dict(islice(top_of(scored, depth).items(), asked, None))
        admitted = set(chunks.selected(connection, selection, top)) if top else set()
        found |= {chunk: score for chunk, score in top.items() if chunk in admitted}
        is_exhausted = depth >= len(scored.chunks)
        if len(found) >= limit or (is_exhausted and not among):
            return dict(islice(found.items(), limit))
        # As deep as the share that has passed so far makes likely to be enough.
        asked, depth = depth, min(int(1.3 * depth * limit / max(len(found), 0.5)), 6 * depth)
        if is_exhausted or depth > max(_DEEPEST, 16 * limit):
            break
        if depth > 16 * limit and memories.are_fewer(connection, selection, 4 * depth):
            break
    listed = np.array(chunks.selected(connection, selection), np.int64)
    scored = among(listed) if among else scored
    keep = np.isin(scored.chunks, listed)
    return top_of(Scored(scored.chunks[keep], scored.scores[keep]), limit)


def places_of_best(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The ascending places of the `count` highest scores, and of any that equal the last."""
    if count >= len(scores):
        return np.arange(len(scores))
    likely = np.empty(0, np.intp)
    if len(scores) > max(_SAMPLED_FROM, 20 * count):  # A sample tells which are worth sorting.
        rank = 2 * count // _SAMPLE_STEP + 5
        likely = np.flatnonzero(scores >= np.partition(scores[::_SAMPLE_STEP], -rank)[-rank])
    if len(likely) < count:
        return np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return likely.compress(scores[likely] >= np.partition(scores[likely], -count)[-count])


def top_of(scored: Scored, count: int) -> dict[int, float]:
    """The `count` highest scores by chunk, best first; of equal scores, the later chunk."""
    keep = places_of_best(scored.scores, count)
    ids, scores = scored.chunks[keep], scored.scores[keep]
    order = np.lexsort((ids, scores))[::-1][:count]
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
