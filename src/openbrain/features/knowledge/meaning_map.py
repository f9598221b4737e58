"""The memory as a map of meanings."""

from collections import Counter
from datetime import datetime
from typing import Annotated

from pydantic import Field

from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.views import Summary, summary
from openbrain.features.knowledge.topic_names import topic_names
from openbrain.store import chunks, memories, vectors


class Embedded(Summary):
    vector: list[int]  # Scaled to a byte each, so only its direction means anything.


class Embeddings(Reply):
    embeddings: list[Embedded]


class Point(Value):
    id: str
    title: str
    kind: str
    created_at: datetime
    x: float  # Both are from 0 to 1.
    y: float
    topic: int  # A position in the map's `topics`.


class Topic(Value):
    name: str  # A guess, from the words that set its memories apart.
    memories: int


class Map(Reply):
    points: list[Point]
    topics: list[Topic]  # The largest first.


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def map(
    context: Context,
    *,
    limit: Annotated[int, Field(ge=3, le=5000), "How many of the newest."] = 1000,
) -> Map:
    """Place memories on a plane, near those that mean similar things, and name their topics."""
    from openbrain.search.plane import arranged

    placed, unplaced = _with_vectors(context, limit)
    if not context.embedding.embedder and unplaced:
        context.notice("No model is set, so the meaning of new memories cannot be read.")
    elif unplaced:
        context.notice(f"Still to be read for meaning: {count(unplaced, 'memory')}.")
    if len(placed) < 3:
        return Map(points=[], topics=[])
    places, groups = arranged([vector for _, vector in placed])
    positions = {group: at for at, (group, _) in enumerate(Counter(groups).most_common())}
    points, texts = [], [list[str]() for _ in positions]
    for (memory, _), (x, y), group in zip(placed, places, groups, strict=True):
        points.append(_point(memory, x, y, positions[group]))
        texts[positions[group]].append(f"{memory.title or ''} {memory.text}")
    topics = [
        Topic(name=name, memories=len(own))
        for name, own in zip(topic_names(texts), texts, strict=True)
    ]
    return Map(points=points, topics=topics)


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def embeddings(
    context: Context, *, limit: Annotated[int, Field(ge=1, le=5000), "The newest this many."] = 1000
) -> Embeddings:
    """List memories with the vectors of their opening passages, as they are stored."""
    found, without = _with_vectors(context, limit)
    if without:
        context.notice(f"Left out for having no vector yet: {without:,}.")
    return Embeddings(
        embeddings=[
            Embedded(**summary(memory), vector=memoryview(vector).cast("b").tolist())
            for memory, vector in found
        ]
    )


def _point(memory: Memory, x: float, y: float, topic: int) -> Point:
    return Point(
        id=memory.id,
        title=memory.display_title,
        kind=memory.kind,
        created_at=memory.created_at,
        x=x,
        y=y,
        topic=topic,
    )


def _with_vectors(context: Context, limit: int) -> tuple[list[tuple[Memory, bytes]], int]:
    """Of the newest memories, those that have a vector, and how many have none."""
    among = Selection(namespaces=context.readable)
    with context.reading() as connection:
        found = memories.page(connection, among, oldest_first=False, offset=0, limit=limit)
        current = chunks.current_of(connection, [each.number for each in found])
        openings = {each.memory: each.id for each in reversed(current)}
        model = context.embedding.stored_model(connection)
        stored = vectors.of_chunks(connection, model, openings.values()) if model else {}
    placed = [each for each in found if openings.get(each.number) in stored]
    if len(found) == limit:
        context.notice(f"These are the newest {limit:,}.")
    return [(each, stored[openings[each.number]]) for each in placed], len(found) - len(placed)
