"""The memory as a graph, and as a map of meanings."""

from collections import Counter
from typing import Annotated, Literal

from pydantic import Field

from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.core.vault.naming import resolver_of
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.entity_graph import EntityGraph
from openbrain.features.common.views import Summary, summary
from openbrain.features.knowledge.entities import entities
from openbrain.markdown.links import links_of
from openbrain.store import chunks, judgements, memories, vectors
from openbrain.store.database import Connection

_NEWEST = 2000


class Node(Value):
    id: str  # A memory's, or an entity's name.
    label: str
    kind: str
    weight: int


class Edge(Value):
    source: str
    target: str
    weight: int


class Embedded(Summary):
    vector: list[int]  # Scaled to a byte each, so only its direction means anything.


class Embeddings(Reply):
    embeddings: list[Embedded]


class Graph(Reply):
    nodes: list[Node]
    edges: list[Edge]


class Point(Value):
    id: str
    title: str
    kind: str
    x: float  # Both are from 0 to 1.
    y: float


class Map(Reply):
    points: list[Point]


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def graph(
    context: Context,
    of: Annotated[
        Literal["links", "entities", "conflicts"], "links, entities or conflicts."
    ] = "links",
    *,
    limit: Annotated[int, Field(ge=2, le=300), "How many nodes, the best connected first."] = 60,
) -> Graph:
    """Get a graph of the links between memories, of the entities, or of the open conflicts."""
    if of == "entities":
        return _of_entities(context, limit)
    with context.reading() as connection:
        found, weights = (_linked if of == "links" else _conflicting)(context, connection)
    degrees = Counter(id for pair in weights for id in pair)
    kept = dict(degrees.most_common(limit))
    if len(degrees) > limit:
        context.notice(f"These are the {limit} best connected of {len(degrees):,}.")
    return Graph(
        nodes=[
            Node(id=id, label=found[id].display_title, kind=found[id].kind, weight=n)
            for id, n in kept.items()
        ],
        edges=[
            Edge(source=a, target=b, weight=n)
            for (a, b), n in weights.items()
            if a in kept and b in kept
        ],
    )


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def map(
    context: Context,
    *,
    limit: Annotated[int, Field(ge=3, le=5000), "How many of the newest."] = 1000,
) -> Map:
    """Place memories on a plane by their meaning, along the two main axes of their vectors."""
    import numpy as np

    placed = _with_vectors(context, limit)
    if len(placed) < 3:
        return Map(points=[])
    matrix = np.array([np.frombuffer(vector, "i1") for _, vector in placed], "f4")
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix -= matrix.mean(axis=0)
    plane = matrix @ np.linalg.svd(matrix, full_matrices=False)[2][:2].T
    plane = (plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-6)
    return Map(
        points=[
            Point(id=m.id, title=m.display_title, kind=m.kind, x=round(x, 4), y=round(y, 4))
            for (m, _), (x, y) in zip(placed, plane.tolist(), strict=True)
        ]
    )


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def embeddings(
    context: Context, *, limit: Annotated[int, Field(ge=1, le=5000), "The newest this many."] = 1000
) -> Embeddings:
    """List memories with the vectors of their opening passages, as they are stored."""
    return Embeddings(
        embeddings=[
            Embedded(**summary(memory), vector=memoryview(vector).cast("b").tolist())
            for memory, vector in _with_vectors(context, limit)
        ]
    )


def _with_vectors(context: Context, limit: int) -> list[tuple[Memory, bytes]]:
    with context.reading() as connection:
        found = memories.page(
            connection,
            Selection(namespaces=context.readable),
            oldest_first=False,
            offset=0,
            limit=limit,
        )
        current = [
            e
            for e in chunks.of_memories(connection, [m.number for m in found])
            if e.until_version is None
        ]
        openings = {each.memory: each.id for each in reversed(current)}
        model = context.embedding.stored_model(connection)
        stored = vectors.of_chunks(connection, model, openings.values()) if model else {}
    placed = [each for each in found if openings.get(each.number) in stored]
    if len(found) == limit:
        context.notice(f"These are the newest {limit:,}.")
    if len(placed) < len(found):
        context.notice(f"Left out for having no vector yet: {len(found) - len(placed):,}.")
    return [(each, stored[openings[each.number]]) for each in placed]


def _of_entities(context: Context, limit: int) -> Graph:
    listed = entities.function(context, limit=limit, all_projects=True).entities
    with context.reading() as connection:
        known = EntityGraph(connection, Selection(namespaces=context.readable))
    nodes = {each.name: node for each in listed if (node := known.find(each.name))}
    shared = (
        (a, b, len(nodes[a].memories & nodes[b].memories)) for a in nodes for b in nodes if a < b
    )
    return Graph(
        nodes=[Node(id=e.name, label=e.name, kind=e.type, weight=e.memories) for e in listed],
        edges=[Edge(source=a, target=b, weight=total) for a, b, total in shared if total],
    )


def _linked(
    context: Context, connection: Connection
) -> tuple[dict[str, Memory], Counter[tuple[str, str]]]:
    among = Selection(namespaces=context.readable, statuses=("active", "superseded"))
    newest = memories.page(connection, among, oldest_first=False, offset=0, limit=_NEWEST)
    if len(newest) == _NEWEST:
        context.notice(f"It is drawn from the newest {_NEWEST:,} memories.")
    found, by_path = (
        {each.id: each for each in newest},
        {each.path: each.id for each in newest if each.path},
    )
    resolver, weights = resolver_of(newest), Counter[tuple[str, str]]()
    for each in newest:
        written = (
            [resolver.resolve(link.target, each.path) for link in links_of(each)]
            if each.path
            else []
        )
        targets = [link.target for link in each.links] + [by_path[path] for path in written if path]
        weights.update(
            (each.id, target) for target in targets if target in found and target != each.id
        )
    return found, weights


def _conflicting(
    context: Context, connection: Connection
) -> tuple[dict[str, Memory], Counter[tuple[str, str]]]:
    disputes = [
        each for each, _ in judgements.conflicts(connection, context.readable, status="open")
    ]
    numbers = {number for each in disputes for number in (each.older, each.newer)}
    sides = {
        each.number: each
        for each in memories.having(connection, context.readable, "number", numbers)
    }
    weights = Counter({(sides[e.newer].id, sides[e.older].id): e.severity for e in disputes})
    return {each.id: each for each in sides.values()}, weights
