"""Choosing the part of a large network that is worth drawing."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from openbrain.base.folding import fold

Pairs = Counter[tuple[str, str]]


def degrees_of(pairs: Pairs) -> Counter[str]:
    return Counter(id for pair in pairs for id in pair)


def best_connected(pairs: Pairs, limit: int) -> list[str]:
    """The nodes with the most edges. Each brings a neighbour if need be, so none stands alone."""
    degrees, neighbours = degrees_of(pairs), _neighbours(pairs)
    kept: dict[str, None] = {}
    for id, _ in degrees.most_common():
        is_joined = any(other in kept for other in neighbours[id])
        added = [id] if is_joined else [id, max(neighbours[id], key=degrees.__getitem__)]
        if len(kept) + len(added) <= limit:
            kept |= dict.fromkeys(added)
    return sorted(kept, key=lambda id: -degrees[id])


def neighbours_of(pairs: Pairs, id: str) -> list[str]:
    """The nodes that share an edge with this one, the best connected first."""
    degrees = degrees_of(pairs)
    return sorted(_neighbours(pairs)[id], key=lambda other: -degrees[other])


def matching(wanted: str, labels: Mapping[str, str], texts: Mapping[str, str]) -> list[str]:
    """The nodes that have all these words: first in their label, the shortest first, then in text.

    A node's id means that node alone.
    """
    if wanted in labels:
        return [wanted]
    words = fold(wanted).split()

    def has_all(text: str) -> bool:
        folded = fold(text)
        return all(word in folded for word in words)

    def distance(id: str) -> tuple[bool, int]:
        return not fold(labels[id]).startswith(" ".join(words)), len(labels[id])

    by_label = sorted((id for id in labels if has_all(labels[id])), key=distance)
    return list(dict.fromkeys(by_label + [id for id in texts if has_all(texts[id])]))


def _neighbours(pairs: Pairs) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for a, b in pairs:
        found[a][b] = found[b][a] = None
    return found
