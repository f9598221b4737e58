"""Removing rows for good: purged memories, and derived data that is about to be rebuilt."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, insert, select

from openbrain.domain.memory import digest
from openbrain.store import chunks, jobs, judgements, pages, postings, schema, vectors
from openbrain.store.schema import history, purged
from openbrain.store.types import among


def erase(
    connection: Connection, namespace: str, numbers: Sequence[int], *, remember: bool = True
) -> None:
    """Delete everything about these memories, but keep a hash of each text if `remember`."""
    texts = select(history.c.text_hash).where(among(history.c.number, numbers))
    hashes = set(connection.scalars(texts)) if remember else set()
    if new := hashes - _purged(connection, namespace, hashes):
        connection.execute(insert(purged), [{"namespace": namespace, "text_hash": h} for h in new])

    unindex(connection, numbers)
    for kind in jobs.OF_MEMORIES:
        jobs.finish(connection, kind, numbers)
    judgements.forget(connection, numbers)
    pages.erase_compiled_from(connection, numbers)
    connection.execute(delete(schema.uses).where(among(schema.uses.c.memory, numbers)))
    for table in (history, schema.memories):
        connection.execute(delete(table).where(among(table.c.number, numbers)))


def unindex(connection: Connection, numbers: Sequence[int], *, is_for_good: bool = True) -> None:
    """Delete all that an indexer and the embedders derived from any version of these memories."""
    passages = chunks.of_memories(connection, numbers)
    ids = [chunk.id for chunk in passages]
    postings.apply(connection, removed=passages, added=[])
    chunks.remove(connection, passages)
    vectors.remove(connection, ids)
    if is_for_good:
        vectors.start_generation(connection)
    for model in vectors.all_models(connection):
        jobs.finish(connection, jobs.embedding_kind(model.id), ids)
    for table in (schema.labels, schema.links):
        connection.execute(delete(table).where(among(table.c.memory, numbers)))


def purged_texts(connection: Connection, namespace: str, texts: Iterable[str]) -> set[str]:
    by_hash = {digest(text): text for text in texts}
    return {by_hash[found] for found in _purged(connection, namespace, by_hash)}


def allow_again(connection: Connection, namespace: str, text: str) -> None:
    is_its_hash = (purged.c.namespace == namespace) & (purged.c.text_hash == digest(text))
    connection.execute(delete(purged).where(is_its_hash))


_PURGED_HASHES = select(purged.c.text_hash).where(
    among(purged.c.namespace, "namespaces"), among(purged.c.text_hash, "hashes")
)


def _purged(connection: Connection, namespace: str, hashes: Iterable[str]) -> set[str]:
    return set(
        connection.scalars(_PURGED_HASHES, {"namespaces": [namespace], "hashes": list(hashes)})
    )
