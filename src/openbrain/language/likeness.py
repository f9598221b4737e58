"""How alike two short texts are in their letters, which survives typos and word endings."""

import math
import re
from functools import lru_cache

from openbrain.base.folding import fold
from openbrain.search.analyse import STOP_WORDS

_RUN = 4


def likeness(first: str, second: str) -> float:
    """The cosine of their runs of four letters, from 0 to 1."""
    ours, theirs = _runs(first), _runs(second)
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs)) if ours and theirs else 0.0


@lru_cache(maxsize=2048)
def _runs(text: str) -> frozenset[str]:
    words = [f" {word} " for word in re.findall(r"\w+", fold(text)) if word not in STOP_WORDS]
    return frozenset(
        word[at : at + _RUN] for word in words for at in range(max(len(word) - _RUN, 0) + 1)
    )
