"""Whether one sentence only says again what another says."""

import re

from openbrain.search.analyse import content_terms

_NEGATION = re.compile(r"\b(?:not|no|never|without|stop)\b|n['’]t\b", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:instead of|rather than|over|from|not)\b", re.IGNORECASE)
_ONLY_FRAMING = content_terms(
    "decided decision agreed chose going go let's use using stick please always prefer remember "
    "really actually now forward future final note mind keep okay"
)
_FEWEST_TERMS = 2


def subject_of(text: str) -> frozenset[str]:
    """Its terms, without those that only make it a decision or a wish."""
    return frozenset(content_terms(text) - _ONLY_FRAMING)


def restates(new: str, old: str) -> bool:
    """Whether `new` only repeats `old`: it may leave things out, but adds and reverses nothing."""
    terms, known = subject_of(new), subject_of(old)
    if len(terms) < _FEWEST_TERMS or not terms <= known:
        return False
    if bool(_NEGATION.search(new)) != bool(_NEGATION.search(old)):
        return False
    # "SQLite instead of Postgres" has every word of "Postgres instead of SQLite".
    _, *rest = _CONTRAST.split(old)
    turned_down = content_terms(" ".join(word for part in rest for word in part.split()[:1]))
    return turned_down.isdisjoint(content_terms(_CONTRAST.split(new)[0]))
