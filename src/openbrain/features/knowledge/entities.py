"""The people, projects and things that memories name."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Annotated

from openbrain.base.errors import NotFoundError
from openbrain.base.folding import fold
from openbrain.base.sentences import sentences
from openbrain.base.wording import count, did_you_mean, shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import writing
from openbrain.domain.details import Entity, EntityType, current_text, entities_of, with_details
from openbrain.domain.fields import Name
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.entity_graph import EntityGraph, Node
from openbrain.features.common.filters import Limit, Offset, OnlyIn, selected
from openbrain.features.memories.inferring import corrected
from openbrain.language.names import key_of
from openbrain.store import jobs, memories
from openbrain.store.database import Connection

_DESCRIBED_FROM = 5  # Its newest memories.
_READ_AT_MOST = 20_000
_LONGEST_DESCRIPTION = 200


class EntityView(Value):
    name: str
    type: EntityType
    description: str
    aliases: list[str]
    memories: int
    shared: int | None  # Memories in common with the entity that was asked around.
    last_at: datetime
    recent: list[str]


class EntityList(Page):
    ITEMS = "entities"

    entities: list[EntityView]


class Merged(EntityView, Reply):
    change: str


@operation(
    Right.READ, family=Family.ENTITIES, unlisted=("namespace",), help_group=HelpGroup.KNOWLEDGE
)
def entities(
    context: Context,
    *,
    query: Annotated[Name | None, "Part of a name."] = None,
    around: Annotated[Name | None, "List this entity's neighbours instead."] = None,
    type: Annotated[EntityType | None, "Only this type."] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    all_projects: Annotated[bool, "See every project."] = False,
    namespace: OnlyIn = None,
) -> EntityList:
    """List the people, projects and things that memories name, commonest first."""
    context = context.reading_only(namespace)
    selection = selected(context, {"all_projects": all_projects})
    views: list[EntityView] = []
    with context.reading() as connection:
        graph = EntityGraph(connection, selection)
        shared = graph.neighbours(_node(graph, around)) if around else None
        for node in graph.nodes if shared is None else [each for each, _ in shared.most_common()]:
            if len(views) > offset + limit:
                break
            if not query or any(
                key_of(query) in key_of(name) for name in (node.name, *node.spellings)
            ):
                view = _view(connection, selection, node, shared[node] if shared else None)
                if type in (None, view.type):
                    views.append(view)
        unread = jobs.backlog(connection, jobs.NAMES, context.readable).waiting
    if not context.embedding.embedder:
        context.notice("No model is set, so only the names that were given are listed.")
    elif unread:
        context.notice(
            f"Still to be read for names: {count(unread, 'memory')}. `brain jobs run` does it now."
        )
    shown, position = paged(views[offset:], offset, limit)
    return EntityList(entities=shown, **position)


@operation(Right.WRITE, may_spool=True, family=Family.DIRECTORY, commands=("entities merge",))
def entities_merge(
    context: Context,
    alias: Annotated[Name, "The name that should stop being an entity of its own."],
    into: Annotated[Name, "The entity that it is another name for."],
) -> Merged:
    """Say that two names are one entity."""
    selection = Selection(namespaces=(context.namespace,))
    with writing(context, "merge") as writer:
        connection = writer.connection
        graph = EntityGraph(connection, selection)
        source, target = _node(graph, alias), _node(graph, into)
        known = _view(connection, selection, target, None)
        # The alias is kept in a memory, so that it has a history and goes with an export.
        holder = _newest(connection, selection, source)[0]
        given = {each.name: each for each in entities_of(holder)}
        entity = given.setdefault(known.name, Entity(name=known.name, type=known.type))
        entity.aliases.append(source.name)
        holder_as_set = replace(holder, details=corrected(holder, ["entities"]))
        writer.update(
            holder,
            replace(holder, details=with_details(holder_as_set, entities=list(given.values()))),
        )
        merged = _view(connection, selection, _node(EntityGraph(connection, selection), into), None)
    return Merged(**dict(merged), change=writer.change.id)


def _node(graph: EntityGraph, name: str) -> Node:
    if node := graph.find(name):
        return node
    guess = did_you_mean(name, (each.name for each in graph.nodes))
    raise NotFoundError(f"No memory names {name!r}.{guess} `brain entities` lists the names.")


def _newest(connection: Connection, selection: Selection, node: Node) -> list[Memory]:
    found = memories.selected(connection, selection, sorted(node.memories)[-_DESCRIBED_FROM:])
    return sorted(found, key=lambda memory: (memory.created_at, memory.number), reverse=True)


def _view(
    connection: Connection, selection: Selection, node: Node, shared: int | None
) -> EntityView:
    """Describe an entity. What a caller or the LLM said comes before what the rules infer."""
    keys = {key_of(name) for name in (node.name, *node.spellings)}
    recent = _newest(connection, selection, node)
    given = [each for memory in recent for each in entities_of(memory) if key_of(each.name) in keys]
    spellings = [fold(name) for name in node.spellings]
    said = (
        sentence
        for memory in recent
        for sentence in sentences(current_text(memory)[:_READ_AT_MOST])
        if any(name in fold(sentence) for name in spellings)
    )
    people = {key_of(name) for memory in recent for name in (*memory.people, memory.author or "")}
    people |= {
        key_of(memory.title) for memory in recent if memory.kind == "person" and memory.title
    }
    types = Counter[str](each.type for each in given if each.type != "concept")
    if not types:
        types = Counter(["person"]) if keys & people else node.types
    descriptions = chain((each.description for each in given if each.description), said)
    return EntityView.model_validate(
        {
            "name": node.name,
            "type": types.most_common(1)[0][0] if types else "concept",
            "description": shorten(next(descriptions, recent[0].text), _LONGEST_DESCRIPTION),
            "aliases": sorted(node.spellings.keys() - {node.name}),
            "memories": len(node.memories),
            "shared": shared,
            "last_at": recent[0].created_at,
            "recent": [memory.id for memory in recent[:3]],
        }
    )
