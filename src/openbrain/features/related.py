"""The memories around one memory, each with the reasons why."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated

from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, paged
from openbrain.domain.memory import SUPERSEDES, Memory
from openbrain.domain.selection import Selection
from openbrain.domain.signals import WEIGHTS
from openbrain.features.filters import Limit, Offset
from openbrain.features.lookup import MemoryId, find
from openbrain.features.search import meaning_of
from openbrain.features.views import Summary, summary
from openbrain.search.analyse import query_terms
from openbrain.search.highlight import matched_words
from openbrain.search.query import Query
from openbrain.store import chunks, links, memories, vectors
from openbrain.store.database import Connection

_MOST_TERMS = 60
_WORDS_SHOWN = 5
# Without a word or a label in common, a memory must be this many times as far as a
# near-duplicate may be, at most.
_FURTHEST_IN_MEANING = 6


class RelatedMemory(Summary):
    reasons: list[str]


class Related(Page):
    ITEMS = "related"

    id: str
    related: list[RelatedMemory]


@operation(Right.READ, "memory")
def related(
    context: Context,
    id: MemoryId,
    *,
    limit: Limit = 10,
    offset: Offset = 0,
    all_projects: Annotated[bool, "Look beyond the memory's own project."] = False,
) -> Related:
    """List what a memory is linked to or resembles, with the reasons."""
    wanted = min(offset + limit + 1, 1000)
    found: dict[int, Memory] = {}
    reasons: dict[int, list[str]] = defaultdict(list)
    with context.reading() as connection:
        memory = find(context, connection, id)
        lens = Selection(
            namespaces=context.readable, project=None if all_projects else memory.project
        )
        for other, reason in (
            *_linked(connection, context, memory),
            *_alike(connection, context, memory, lens, wanted),
            *_labelled(connection, memory, lens, wanted),
        ):
            if other.number != memory.number:
                found.setdefault(other.number, other)
                reasons[other.number].append(reason)
    shown, position = paged(list(found.values())[offset:], offset, limit)
    items = [RelatedMemory(**summary(each), reasons=reasons[each.number]) for each in shown]
    return Related(id=memory.id, related=items, **position)


def _linked(connection: Connection, context: Context, memory: Memory) -> list[tuple[Memory, str]]:
    wording = {(SUPERSEDES, "to"): "superseded by this", (SUPERSEDES, "from"): "supersedes this"}
    return [
        (other, wording.get((kind, direction), f"linked: {kind}"))
        for kind, direction, other in links.neighbours(connection, context.readable, memory)
    ]


def _alike(
    connection: Connection, context: Context, memory: Memory, lens: Selection, wanted: int
) -> list[tuple[Memory, str]]:
    from openbrain.search.rank import rank

    passages = chunks.of_memories(connection, [memory.number])
    opening = next(chunk for chunk in passages if chunk.until_version is None)
    embedder, model = context.embedding.embedder, context.embedding.stored_model(connection)
    vector = vectors.of_chunks(connection, model, [opening.id]).get(opening.id) if model else None
    if embedder and not vector:
        context.notice("Compared by words only: this memory has no vector yet.")
    terms = [term for term in query_terms(opening.text) if not term.is_stop][:_MOST_TERMS]
    query = Query(
        text=opening.text,
        now=context.now,
        terms=terms,
        meaning=meaning_of(context, model, vector),
        weights=dict.fromkeys(WEIGHTS, 0.0) | {"keywords": 1.0, "meaning": WEIGHTS["meaning"]},
        in_context=False,
    )
    floor = 1 - _FURTHEST_IN_MEANING * (1 - embedder.recipe.near_duplicate) if embedder else 1
    own_terms = frozenset(term.text for term in terms)

    alike = []
    for each in rank(connection, query, lens, wanted + 1).found:
        if each.similarity is not None and each.similarity >= floor:
            alike.append((each.memory, f"similar in meaning ({each.similarity:.2f})"))
        if words := matched_words(each.passage, own_terms)[:_WORDS_SHOWN]:
            alike.append((each.memory, f"shared words: {', '.join(words)}"))
    return alike


def _labelled(
    connection: Connection, memory: Memory, lens: Selection, wanted: int
) -> list[tuple[Memory, str]]:
    sharing = []
    for field, narrowed in (
        ("tags", replace(lens, tags=memory.tags)),
        ("people", replace(lens, people=memory.people)),
    ):
        if own := set(map(fold, getattr(memory, field))):
            page = memories.page(
                connection, narrowed, oldest_first=False, offset=0, limit=wanted + 1
            )
            for other in page:
                shared = [name for name in getattr(other, field) if fold(name) in own]
                sharing.append((other, f"shared {field}: {', '.join(shared)}"))
    return sharing
