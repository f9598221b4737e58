"""How good one list of results is."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

CUTOFF = 10


class Metrics(NamedTuple):
    recall: float
    mrr: float
    ndcg: float
    first_hit: float


def measure(refs: Sequence[str | None], relevant: Collection[str]) -> Metrics:
    """Score the top results against the relevant refs.

    Gains are binary, and a ref that is returned twice counts once.
    """
    top = list(refs[:CUTOFF])
    ranks = sorted(top.index(ref) + 1 for ref in relevant if ref in top)
    ideal = sum(_gain(rank) for rank in range(1, min(len(relevant), CUTOFF) + 1))
    return Metrics(
        recall=len(ranks) / len(relevant),
        mrr=1 / ranks[0] if ranks else 0.0,
        ndcg=sum(map(_gain, ranks)) / ideal,
        first_hit=float(ranks[:1] == [1]),
    )


def mean(measured: Sequence[Metrics]) -> Metrics:
    return Metrics(*map(fmean, zip(*measured, strict=True))) if measured else Metrics(0, 0, 0, 0)


def _gain(rank: int) -> float:
    return 1 / math.log2(rank + 1)
