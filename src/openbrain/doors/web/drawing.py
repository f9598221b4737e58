"""Where the nodes of a graph go."""

import math

from openbrain.features.knowledge.graph_and_map import Graph

WIDTH, HEIGHT = 1000, 640

_MARGIN = (110, 45)


def laid_out(graph: Graph) -> dict[str, tuple[int, int]]:
    import networkx

    network = networkx.Graph()  # type: ignore[var-annotated]
    network.add_nodes_from(each.id for each in graph.nodes)
    # Slack springs leave room for the labels.
    network.add_weighted_edges_from((each.source, each.target, 0.3) for each in graph.edges)
    # Parts that are not connected would push each other to the edges, so all hang on one point.
    network.add_weighted_edges_from(((), each.id, 0.12) for each in graph.nodes)
    places = networkx.spring_layout(
        network, k=1.6 / math.sqrt(len(network) or 1), iterations=150, seed=1
    )
    places.pop((), None)

    def scaled(axis: int, size: int) -> list[int]:
        values = [float(place[axis]) for place in places.values()]
        low, span = min(values, default=0), max(values, default=0) - min(values, default=0)
        room = (size - 2 * _MARGIN[axis]) * min(1, 0.3 + len(values) / 20)
        return [
            round(size / 2 + room * ((each - low) / span - 0.5 if span else 0)) for each in values
        ]

    return dict(zip(places, zip(scaled(0, WIDTH), scaled(1, HEIGHT), strict=True), strict=True))
