"""Recency as strong as the caller asks for. The usual signal only breaks ties."""

import math
from datetime import datetime, timedelta

from openbrain.search.query import Found

_LASTING_KINDS = ("decision", "insight")
_FLOOR = math.log(0.05)


def aged(found: list[Found], now: datetime, half_life_days: float) -> list[Found]:
    """The results, sorted again with their odds halved for each half-life of age.

    A score is the logarithm of odds, so halving those subtracts a constant.
    """
    for each in found:
        days = max((now - each.memory.created_at) / timedelta(days=1), 0)
        halvings = days / half_life_days / (2 if each.memory.kind in _LASTING_KINDS else 1)
        each.signals["recency"] = max(halvings * math.log(0.5), _FLOOR)
    return sorted(found, key=lambda each: -each.score)
