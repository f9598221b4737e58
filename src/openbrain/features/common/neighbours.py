"""The memories that are most like a given one."""

from openbrain.core.context import Context
from openbrain.core.embedding import Embedding
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.domain.signals import Weights
from openbrain.search.analyse import query_terms
from openbrain.search.passages import split
from openbrain.search.query import Found, Meaning, Query
from openbrain.store import chunks, postings, vectors
from openbrain.store.database import Connection, ahead

_MOST_TERMS = 60
_ONLY_THE_TEXT = {"keywords": Weights.alike(1.0), "meaning": Weights.alike(0.65)}


def meanings_of(
    context: Context, embedding: Embedding, model: vectors.Model | None, vector: bytes | None
) -> list[Meaning]:
    """The vector as a meaning to search by, or none if the store has nothing to compare it with."""
    if vector and embedding.embedder and model and model.dimensions == len(vector):
        index = context.runtime.database.vector_index()
        return [Meaning(vector, model, embedding.embedder.recipe, index)]
    return []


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
    from openbrain.search.rank import Ranker

    opening, embedding = split(memory.text)[0], context.embedding
    ahead(connection, lambda: postings.corpora_of(connection, among))
    query = Query(
        text=opening,
        now=context.now,
        terms=[term._replace(word="") for term in query_terms(opening) if not term.is_stop][
            :_MOST_TERMS
        ],
        meanings=meanings_of(context, embedding, embedding.stored_model(connection), vector),
        weights=_ONLY_THE_TEXT,
        in_context=False,
        depth=2 * limit + 2,
    )
    found = Ranker(connection, query, among).best(limit + 1)
    return [each for each in found if each.memory.id != memory.id][:limit]


def mentioning(
    context: Context, connection: Connection, phrase: str, among: Selection, limit: int
) -> list[Memory]:
    from openbrain.search.rank import Ranker

    query = Query(
        text=phrase,
        now=context.now,
        terms=query_terms(phrase),
        meanings=[],
        weights=_ONLY_THE_TEXT,
        in_context=False,
    )
    found = Ranker(connection, query, among).best(limit)
    return [each.memory for each in found if phrase.casefold() in each.memory.text.casefold()]


def comparable_with(memory: Memory) -> Selection:
    """The memories that it can duplicate or contradict: its namespace, as its project sees it."""
    return Selection(namespaces=(memory.namespace,), project=memory.project)
