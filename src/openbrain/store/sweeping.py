"""Clearing away what a rebuilt index no longer needs. A sound index leaves nothing.

The looking is done in snapshots, so that writers wait only for the mending.
"""

from sqlalchemy import Connection, Table, Tuple, and_, delete, func, select, tuple_

from openbrain.store import counters, postings, schema, vectors
from openbrain.store.database import Database
from openbrain.store.schema import chunks, corpora, labels, links, memories

_BATCH = 500


def draw_line(connection: Connection) -> int:
    """Return an id that no chunk has yet, and at which a block of postings starts."""
    last = max(
        counters.read(connection, "chunk"), connection.scalar(select(func.max(chunks.c.id))) or 0
    )
    first = (last // postings.BLOCK + 1) * postings.BLOCK
    counters.skip_to(connection, "chunk", first - 1)
    return first


def sweep(database: Database, first_new: int) -> None:
    """Delete all that belongs to a chunk before `first_new`, or to no memory."""
    is_left_over = {
        chunks: chunks.c.id < first_new,
        schema.postings: schema.postings.c.block < first_new // postings.BLOCK,
        schema.vectors: schema.vectors.c.chunk < first_new,
        schema.jobs: and_(schema.jobs.c.kind.like("embed:%"), schema.jobs.c.subject < first_new),
        labels: ~select(memories.c.number).where(memories.c.number == labels.c.memory).exists(),
        links: ~select(memories.c.number).where(memories.c.number == links.c.memory).exists(),
    }
    for table, condition in is_left_over.items():
        with database.reading() as connection:
            keys = connection.execute(select(*_key_of(table).clauses).where(condition)).all()
        for start in range(0, len(keys), _BATCH):
            with database.writing() as connection:
                those = _key_of(table).in_(list(map(tuple, keys[start : start + _BATCH])))
                connection.execute(delete(table).where(those))
    _recount(database)


def _key_of(table: Table) -> Tuple:
    return tuple_(*(table.primary_key or (table.c.chunk, table.c.model)))


def _recount(database: Database) -> None:
    totals = select(chunks.c.corpus, func.count(), func.sum(chunks.c.length))
    with database.reading() as connection:
        counted = {id: own for id, *own in connection.execute(totals.group_by(chunks.c.corpus))}
        recorded = connection.execute(
            select(corpora.c.id, corpora.c.chunks, corpora.c.length)
        ).all()
    with database.writing() as connection:
        for id, total, length in recorded:
            true_total, true_length = counted.get(id, (0, 0))
            postings.resize(connection, id, true_total - total, int(true_length) - length)
        vectors.start_generation(connection)
