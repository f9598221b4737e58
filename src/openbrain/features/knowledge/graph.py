"""The memory as a graph: of links, of entities, or of open conflicts."""

from dataclasses import replace
from itertools import combinations
from typing import Annotated, Literal

from pydantic import Field

from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.core.vault.naming import resolver_of
from openbrain.domain.fields import Name
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.entity_graph import EntityGraph
from openbrain.features.knowledge.entities import EntityView, entities
from openbrain.features.knowledge.networks import (
    Pairs,
    best_connected,
    degrees_of,
    matching,
    neighbours_of,
)
from openbrain.markdown.links import links_of
from openbrain.store import jobs, judgements, memories
from openbrain.store.database import Connection

_NEWEST = 10_000
_MOST_MATCHES = 8


class Node(Value):
    id: str  # A memory's, or an entity's name.
    label: str
    kind: str
    weight: int  # A memory's edges, drawn or not; the memories that name an entity.


class Edge(Value):
    source: str
    target: str
    weight: int


class Match(Value):
    id: str
    label: str


class Graph(Reply):
    nodes: list[Node]
    edges: list[Edge]
    focus: str | None = None  # The node that `around` found. It is the first.
    also_matching: list[Match] = Field(default_factory=list)  # The next few that it could mean.


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def graph(
    context: Context,
    of: Annotated[
        Literal["links", "entities", "conflicts"], "links, entities or conflicts."
    ] = "links",
    *,
    limit: Annotated[int, Field(ge=2, le=300), "How many nodes, the best connected first."] = 60,
    around: Annotated[
        Name | None, "Only one node and its neighbours: its id, or words that it has."
    ] = None,
) -> Graph:
    """Get a graph of the links between memories, of the entities, or of the open conflicts."""
    if of == "entities":
        return _of_entities(context, limit, around)
    with context.reading() as connection:
        found, pairs = (_linked if of == "links" else _conflicting)(context, connection)
    degrees = degrees_of(pairs)
    labels = {id: found[id].display_title for id in degrees}
    matches = matching(around, labels, {id: found[id].text for id in degrees}) if around else []
    if matches:
        neighbours = neighbours_of(pairs, matches[0])
        kept = [matches[0], *neighbours][:limit]
        _say_what_is_drawn(context, len(kept) - 1, len(neighbours), "best connected neighbours")
    elif around:
        return Graph(nodes=[], edges=[])
    else:
        kept = best_connected(pairs, limit)
        _say_what_is_drawn(context, len(kept), len(degrees), "best connected")
    nodes = [Node(id=id, label=labels[id], kind=found[id].kind, weight=degrees[id]) for id in kept]
    return _graph(nodes, pairs, [Match(id=id, label=labels[id]) for id in matches])


def _graph(nodes: list[Node], pairs: Pairs, matches: list[Match]) -> Graph:
    kept = {each.id for each in nodes}
    return Graph(
        nodes=nodes,
        edges=[Edge(source=a, target=b, weight=n) for (a, b), n in pairs.items() if {a, b} <= kept],
        focus=matches[0].id if matches else None,
        also_matching=matches[1 : 1 + _MOST_MATCHES],
    )


def _say_what_is_drawn(context: Context, drawn: int, total: int, chosen_as: str) -> None:
    if drawn < total:
        context.notice(f"These are the {drawn} {chosen_as} of {total:,}.")


def _of_entities(context: Context, limit: int, around: str | None) -> Graph:
    with context.reading() as connection:
        known = EntityGraph(connection, Selection(namespaces=context.readable))
        unread = jobs.backlog(connection, jobs.NAMES, context.readable).waiting
    if not context.embedding.embedder:
        context.notice("No model is set, so only the names that were given are drawn.")
    elif unread:
        context.notice(f"Still to be read for names: {count(unread, 'memory')}.")
    named = {each.name: each for each in known.nodes}
    spellings = {name: " ".join(each.spellings) for name, each in named.items()}
    matches = matching(around, {name: name for name in named}, spellings) if around else []
    if matches:
        focus = matches[0]
        listed = [e for e in _entities(context, len(named), query=focus) if e.name == focus]
        listed += _entities(context, limit - 1, around=focus)
        total = len(known.neighbours(named[focus]))
        _say_what_is_drawn(context, len(listed) - 1, total, "closest neighbours")
    elif around:
        return Graph(nodes=[], edges=[])
    else:
        listed = _entities(context, limit)
        _say_what_is_drawn(context, len(listed), len(named), "most often named")
    both = combinations(sorted(each.name for each in listed if each.name in named), 2)
    shared = Pairs({(a, b): len(named[a].memories & named[b].memories) for a, b in both})
    nodes = [Node(id=e.name, label=e.name, kind=e.type, weight=e.memories) for e in listed]
    return _graph(nodes, +shared, [Match(id=name, label=name) for name in matches])


def _entities(
    context: Context, limit: int, *, query: str | None = None, around: str | None = None
) -> list[EntityView]:
    quiet = replace(context, notices=[])  # Its notices speak of a list and of commands.
    return entities.function(
        quiet, query=query, around=around, limit=limit, all_projects=True
    ).entities


def _linked(context: Context, connection: Connection) -> tuple[dict[str, Memory], Pairs]:
    among = Selection(namespaces=context.readable, statuses=("active", "superseded"))
    newest = memories.page(connection, among, oldest_first=False, offset=0, limit=_NEWEST)
    if len(newest) == _NEWEST:
        context.notice(f"It is drawn from the newest {_NEWEST:,} memories.")
    found, by_path = (
        {each.id: each for each in newest},
        {each.path: each.id for each in newest if each.path},
    )
    resolver, weights = resolver_of(newest), Pairs()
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


def _conflicting(context: Context, connection: Connection) -> tuple[dict[str, Memory], Pairs]:
    disputes = [
        each for each, _ in judgements.conflicts(connection, context.readable, status="open")
    ]
    numbers = {number for each in disputes for number in (each.older, each.newer)}
    sides = {
        each.number: each
        for each in memories.having(connection, context.readable, "number", numbers)
    }
    weights = Pairs({(sides[e.newer].id, sides[e.older].id): e.severity for e in disputes})
    return {each.id: each for each in sides.values()}, weights
