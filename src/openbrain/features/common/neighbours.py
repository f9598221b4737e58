"""The memories that are most like a given one."""

from openbrain.core.context import Context
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.domain.signals import WEIGHTS
from openbrain.search.analyse import query_terms
from openbrain.search.passages import split
from openbrain.search.query import Found, Meaning, Query
from openbrain.store import chunks, vectors
from openbrain.store.database import Connection

_MOST_TERMS = 60
_ONLY_THE_TEXT = dict.fromkeys(WEIGHTS, 0.0) | {"keywords": 1.0, "meaning": WEIGHTS["meaning"]}


def meaning_of(
    context: Context, model: vectors.Model | None, vector: bytes | None
) -> Meaning | None:
    if vector and model and model.dimensions == len(vector):
        return Meaning(vector, model, context.runtime.database.vector_index())
    return None


def stored_vector(context: Context, connection: Connection, memory: Memory) -> bytes | None:
    """The vector of a memory's opening passage, if it has one."""
    model = context.embedding.stored_model(connection)
    opening = split(current_text(memory))[0]
    ids = [c.id for c in chunks.of_memories(connection, [memory.number]) if c.text == opening]
    return vectors.of_chunks(connection, model, ids[-1:]).get(ids[-1]) if model and ids else None


def alike(
    context: Context,
    connection: Connection,
    memory: Memory,
    vector: bytes | None,
    among: Selection,
    limit: int,
) -> list[Found]:
    """Similar memories, by rare words and by meaning: either alone misses one pair in four."""
    from openbrain.search.rank import rank

    opening = split(memory.text)[0]
    query = Query(
        text=opening,
        now=context.now,
        terms=[term._replace(word="") for term in query_terms(opening) if not term.is_stop][
            :_MOST_TERMS
        ],
        meaning=meaning_of(context, context.embedding.stored_model(connection), vector),
        weights=_ONLY_THE_TEXT,
        in_context=False,
        depth=2 * limit + 2,
    )
    found = rank(connection, query, among, limit + 1).found
    return [each for each in found if each.memory.id != memory.id][:limit]


def mentioning(
    context: Context, connection: Connection, phrase: str, among: Selection, limit: int
) -> list[Memory]:
    from openbrain.search.rank import rank

    query = Query(
        text=phrase,
        now=context.now,
        terms=query_terms(phrase),
        meaning=None,
        weights=_ONLY_THE_TEXT,
        in_context=False,
    )
    found = rank(connection, query, among, limit).found
    return [each.memory for each in found if phrase.casefold() in each.memory.text.casefold()]


def comparable_with(memory: Memory) -> Selection:
    """The memories that it can duplicate or contradict: its namespace, as its project sees it."""
    return Selection(namespaces=(memory.namespace,), project=memory.project)
