"""Where the nodes of a graph go, from 0 to 1 on both axes."""

import cmath
import math
from typing import Any

from openbrain.features.knowledge.graph import Graph

Places = dict[str, complex]

_ON_A_RING = 20
_GROWTH = 0.6  # A part of n nodes is n to this power wide: over a half, as large ones have knots.
_GAP = 0.5  # Between parts, in the same measure.
_WIDER_BY = 1.15  # Than high.


def laid_out(graph: Graph) -> dict[str, tuple[float, float]]:
    import networkx

    network: Any = networkx.Graph()
    network.add_nodes_from(each.id for each in graph.nodes)
    network.add_edges_from((each.source, each.target) for each in graph.edges)
    if graph.focus:
        network.remove_node(graph.focus)
        # Depth first, so that neighbours which know each other sit side by side.
        places = _in_rings(graph.focus, list(networkx.dfs_preorder_nodes(network)))
    else:
        parts = sorted(networkx.connected_components(network), key=len, reverse=True)
        places = _in_rows([_sprung(network, sorted(part)) for part in parts])
    return {id: (round(at.real, 4), round(at.imag, 4)) for id, at in places.items()}


def _in_rings(focus: str, others: list[str]) -> Places:
    rings = math.ceil(len(others) / _ON_A_RING)
    places = {focus: 0j}
    for step, id in enumerate(others):
        radius = 0.42 * (1 - 0.6 * (step % rings) / rings)
        # Off the level, where labels would meet that of the focus.
        places[id] = cmath.rect(radius, math.tau * (step / len(others) - 0.2))
    return {id: at + 0.5 + 0.5j for id, at in places.items()}


def _sprung(network: Any, ids: list[str]) -> Places:
    """One connected part, in the unit square."""
    import networkx

    part: Any = networkx.Graph()
    part.add_nodes_from(ids)
    # Slack springs at the busiest nodes, which would pull everything into one knot.
    part.add_weighted_edges_from(
        (a, b, 1 / math.sqrt(network.degree[a] * network.degree[b])) for a, b in network.edges(ids)
    )
    found = networkx.spring_layout(part, iterations=80, seed=1).values()
    xs, ys = (_evened([float(place[axis]) for place in found]) for axis in (0, 1))
    return {id: complex(x, y) for id, x, y in zip(ids, xs, ys, strict=True)}


def _evened(values: list[float]) -> list[float]:
    """From 0 to 1, half by value and half by rank, so that a few far nodes leave the rest room."""
    ordered = sorted(values)
    span = ordered[-1] - ordered[0]
    if not span:
        return [0.5] * len(values)
    return [((e - ordered[0]) / span + ordered.index(e) / (len(values) - 1)) / 2 for e in values]


def _in_rows(parts: list[Places]) -> Places:
    """Parts that no edge joins, the largest first: in rows, and stacked where a row is tall."""
    sides = [len(part) ** _GROWTH for part in parts]
    width = _WIDER_BY * math.sqrt(sum((side + _GAP) ** 2 for side in sides))
    places: Places = {}
    x = y = top = bottom = right = 0.0
    for part, side in zip(parts, sides, strict=True):
        if y + side > bottom:
            x, y = right, top
            if x + side > width:
                x, y, top, right = 0, bottom, bottom, 0
        corner = complex(x + _GAP, y + _GAP)
        places |= {id: corner + at * (side - _GAP) for id, at in part.items()}
        y += side + _GAP
        bottom, right = max(bottom, y), max(right, x + side + _GAP)
    wide = max((at.real for at in places.values()), default=0) + _GAP
    high = max((at.imag for at in places.values()), default=0) + _GAP
    return {id: complex(at.real / wide, at.imag / high) for id, at in places.items()}
