"""All that scoring needs to know about chunks, in one query and without their text."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import BigInteger, Connection, Select, and_, bindparam, type_coerce

from openbrain.domain.selection import Selection
from openbrain.store.schema import chunks, uses, vectors
from openbrain.store.selection import selected_chunks, versions_of


class Candidate(NamedTuple):
    chunk: int
    memory: int
    place: int | None
    length: int
    traits: int
    author: str | None
    kind: str
    created_at: int  # Microseconds since 1970.
    salience: int | None
    uses: int | None
    vector: bytes | None


def read(
    connection: Connection,
    selection: Selection,
    model: int | None,
    by: Literal["id", "place", "memory"],
    values: Iterable[int],
) -> list[Candidate]:
    rows = connection.execute(_statement(selection, by), {"wanted": list(values), "model": model})
    return list(map(Candidate._make, rows.all()))


@lru_cache(maxsize=64)
def _statement(selection: Selection, by: str) -> Select[Any]:
    memory = versions_of(selection).c
    # "+ 0" leaves the planner only the index of chunks.
    is_its_vector = and_(vectors.c.chunk == chunks.c.id, vectors.c.model + 0 == bindparam("model"))
    return (
        selected_chunks(selection, by)
        .add_columns(
            *(chunks.c[name] for name in ("memory", "place", "length", "traits")),
            memory.author,
            memory.kind,
            type_coerce(memory.created_at, BigInteger),
            memory.salience,
            uses.c.count,
            vectors.c.embedding,
        )
        .outerjoin(vectors, is_its_vector)
        .outerjoin(uses, uses.c.memory == chunks.c.memory)
    )
