"""The best-scoring chunks that a selection admits, without asking about every chunk."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from openbrain.domain.selection import Selection
from openbrain.store import chunks


def best_selected(
    connection: Connection,
    selection: Selection,
    ids: NDArray[np.int64],
    scores: NDArray[np.float32],
    limit: int,
) -> dict[int, float]:
    """The best-scoring chunks that the selection admits, with their scores.

    The result is that of filtering first, but most filters admit most chunks, so the top is tried
    first.
    """
    depths = [limit + limit // 4, 16 * limit]
    if (deeper := len(ids) // 150) > 2 * depths[-1]:  # Still cheaper than listing a large store.
        depths.append(deeper)
    for depth in depths:
        top = _top(ids, scores, depth)
        admitted = set(chunks.selected(connection, selection, top))
        if len(admitted) >= limit or depth >= len(ids):
            return dict([item for item in top.items() if item[0] in admitted][:limit])
    keep = np.isin(ids, np.array(chunks.selected(connection, selection), np.int64))
    return _top(ids[keep], scores[keep], limit)


def _top(ids: NDArray[np.int64], scores: NDArray[np.float32], count: int) -> dict[int, float]:
    """The `count` highest scores by chunk, best first; of equal scores, the later chunk."""
    if count < len(scores):
        keep = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
        ids, scores = ids[keep], scores[keep]
    order = np.lexsort((ids, scores))[::-1][:count]
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
