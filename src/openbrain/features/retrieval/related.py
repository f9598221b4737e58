"""The memories around one memory, each with the reasons why."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated

from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, paged
from openbrain.domain.memory import SUPERSEDES, WIKILINK, Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import MemoryId, find
from openbrain.features.common.neighbours import alike, mentioning, stored_vector
from openbrain.features.common.views import Summary, summary
from openbrain.features.memories.links import neighbours
from openbrain.search.analyse import content_terms
from openbrain.search.highlight import matched_words
from openbrain.search.passages import split
from openbrain.store import memories
from openbrain.store.database import Connection

_WORDS_SHOWN = 5
_SHORTEST_MENTIONED = 5
# Without a word or a label in common, a memory must be this many times as far as a
# near-duplicate may be, at most.
_FURTHEST_IN_MEANING = 6


class RelatedMemory(Summary):
    reasons: list[str]


class Related(Page):
    ITEMS = "related"

    id: str
    related: list[RelatedMemory]


@operation(Right.READ, family=Family.MEMORY, help_group=HelpGroup.EVERYDAY)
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
        selection = Selection(
            namespaces=context.readable, project=None if all_projects else memory.project
        )
        for other, reason in (
            *_linked(connection, context, memory),
            *_alike(connection, context, memory, selection, wanted),
            *_labelled(connection, memory, selection, wanted),
            *(
                _through_the_vault(context, connection, memory, selection, wanted)
                if memory.path
                else ()
            ),
        ):
            if other.number != memory.number:
                found.setdefault(other.number, other)
                reasons[other.number].append(reason)
    shown, position = paged(list(found.values())[offset:], offset, limit)
    items = [RelatedMemory(**summary(each), reasons=reasons[each.number]) for each in shown]
    return Related(id=memory.id, related=items, **position)


def _linked(connection: Connection, context: Context, memory: Memory) -> list[tuple[Memory, str]]:
    wording = {(SUPERSEDES, "to"): "superseded by this", (SUPERSEDES, "from"): "supersedes this"}
    wording |= {(WIKILINK, "to"): "this links to it", (WIKILINK, "from"): "links to this"}
    return [
        (other, wording.get((kind, direction), f"linked: {kind.replace('-', ' ')}"))
        for kind, direction, other in neighbours(context, connection, memory)
    ]


def _alike(
    connection: Connection, context: Context, memory: Memory, selection: Selection, wanted: int
) -> list[tuple[Memory, str]]:
    embedder, vector = context.embedding.embedder, stored_vector(context, connection, memory)
    if embedder and not vector:
        context.notice("Compared by words only: this memory has no vector yet.")
    floor = 1 - _FURTHEST_IN_MEANING * (1 - embedder.recipe.near_duplicate) if embedder else 1
    own_terms = content_terms(split(memory.text)[0])
    reasons = []
    for each in alike(context, connection, memory, vector, selection, wanted):
        if each.similarity is not None and each.similarity >= floor:
            reasons.append((each.memory, f"similar in meaning ({each.similarity:.2f})"))
        if words := matched_words(each.passage, own_terms)[:_WORDS_SHOWN]:
            reasons.append((each.memory, f"shared words: {', '.join(words)}"))
    return reasons


def _through_the_vault(
    context: Context, connection: Connection, note: Memory, selection: Selection, wanted: int
) -> list[tuple[Memory, str]]:
    from openbrain.core.vault.naming import linking_to
    from openbrain.markdown.links import links_of, name_key

    own = {
        name_key(link.target): link.target for link in links_of(note) if not link.may_be_attachment
    }
    sharing = [
        (
            other,
            [
                own[key]
                for key in dict.fromkeys(name_key(e.target) for e in links_of(other))
                if key in own
            ],
        )
        for other in linking_to(connection, note.namespace, own)
        if other.status == "active"
    ]
    sharing.sort(key=lambda each: -len(each[1]))
    reasons = [
        (m, f"also links to: {', '.join(names[:_WORDS_SHOWN])}") for m, names in sharing[:wanted]
    ]
    title = note.display_title
    if len(title) >= _SHORTEST_MENTIONED:
        linked = {m.id for m in linking_to(connection, note.namespace, [title, note.path or ""])}
        reasons += [
            (other, "names this without a link")
            for other in mentioning(context, connection, title, selection, wanted)
            if other.id not in linked
        ]
    return reasons


def _labelled(
    connection: Connection, memory: Memory, selection: Selection, wanted: int
) -> list[tuple[Memory, str]]:
    sharing = []
    for field, narrowed in (
        ("tags", replace(selection, tags=memory.tags)),
        ("people", replace(selection, people=memory.people)),
    ):
        if own := set(map(fold, getattr(memory, field))):
            page = memories.page(
                connection, narrowed, oldest_first=False, offset=0, limit=wanted + 1
            )
            for other in page:
                shared = [name for name in getattr(other, field) if fold(name) in own]
                sharing.append((other, f"shared {field}: {', '.join(shared)}"))
    return sharing
