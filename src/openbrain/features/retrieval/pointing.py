"""The memories that are one hop from a given one: by a link either way, or by a rare name."""

from collections import defaultdict
from functools import partial

from openbrain.domain.memory import Memory
from openbrain.language.facets import ENTITY, LINKS_TO, NAME, NAMED
from openbrain.search.analyse import content_terms
from openbrain.search.query import Query
from openbrain.store import labels, links, memories
from openbrain.store.database import Connection, ahead

_MOST = 30  # A page with more ties than this is an index, and each of them says little.
_FULL_STRENGTH_UP_TO = 10
_RARE_UP_TO = 5  # Memories that have the name.
_NAMES = (ENTITY, *NAMED.values())


def names_of(connection: Connection, number: int) -> list[tuple[str, str]]:
    return labels.of_memory(connection, number, _NAMES)


def pointed_to(connection: Connection, query: Query, memory: Memory) -> dict[int, float]:
    """Each one's number, and the strength of its tie from 0 to 1."""
    asked = {term.text for term in query.terms}
    names = [
        (key, name)
        for key, name in names_of(connection, memory.number)
        if asked.isdisjoint(content_terms(name))  # What the query names is found without a hop.
    ]
    holders_of = partial(labels.numbers, connection, memory.namespace, _NAMES, most=_RARE_UP_TO + 1)
    keys = sorted({key for key, _ in names})[:_RARE_UP_TO]
    ahead(connection, *(partial(holders_of, [key]) for key in keys))
    linked = _linked(connection, memory, [name for _, name in names]) - {memory.number}
    strength = min(_FULL_STRENGTH_UP_TO / max(len(linked), 1), 1)
    strengths: dict[int, float] = defaultdict(
        float, dict.fromkeys(sorted(linked)[-_MOST:], strength)
    )
    for key in keys:
        holders = holders_of([key])
        for number in holders - {memory.number} if len(holders) <= _RARE_UP_TO else ():
            strengths[number] = max(strengths[number], 1 / len(holders))
    return dict(strengths)


def _linked(connection: Connection, memory: Memory, mentioned: list[str]) -> set[int]:
    """What it links to or names, and what links to it."""
    from openbrain.markdown import links as wikilinks

    inside = (memory.namespace,)
    targets = [each.target for each in wikilinks.links_of(memory)]
    own_names = filter(None, (*wikilinks.names_of(memory), memory.path, memory.ref))
    by_name = [
        partial(labels.numbers, connection, memory.namespace, (facet,), keys, 10 * _MOST)
        for facet, names in ((NAME, [*targets, *mentioned]), (LINKS_TO, own_names))
        if (keys := sorted(set(map(wikilinks.name_key, names))))
    ]
    by_ref = partial(memories.having, connection, inside, "ref", targets) if targets else list
    by_id = partial(links.neighbours, connection, inside, memory)
    ahead(connection, *by_name, by_ref, by_id)
    others = [*by_ref(), *(each.memory for each in by_id() if _is_plain(each))]
    return {each.number for each in others}.union(*(read() for read in by_name))


def _is_plain(link: links.Neighbour) -> bool:
    """Whether it is a link that points somewhere, and does not record a change or a verdict."""
    return not link.type.startswith(("supersedes", "conflict", "both-true"))
