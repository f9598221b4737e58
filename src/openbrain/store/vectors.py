"""Vectors, and the models that made them. A vector is int8, scaled to fill that range."""

import secrets
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from openbrain.domain.selection import Selection
from openbrain.store import counters
from openbrain.store.schema import models, vectors
from openbrain.store.types import among


class Model(NamedTuple):
    id: int
    identity: str
    name: str
    dimensions: int | None  # Unknown until its first vector.
    generation: str  # Changes when vectors are removed; within one, they are only appended.
    sequence: int  # That of its latest vector, where that is needed: on SQLite.


class VectorIndex(Protocol):
    def begin(self, connection: Connection, model: Model, query: bytes) -> object:
        """Start on a query, as far as that can be done on another thread."""

    def nearest(
        self, connection: Connection, model: Model, query: bytes, selection: Selection, limit: int
    ) -> dict[int, float]:
        """Cosines by chunk, nearest first."""


_MODELS = select(models)
_UPDATE_MODEL = update(models).where(models.c.id == bindparam("model"))
_INSERT = insert(vectors)
_OF_CHUNKS = select(vectors.c.chunk, vectors.c.embedding).where(
    among(vectors.c.chunk, "chunks"),
    vectors.c.model + 0 == bindparam("model"),  # "+ 0" leaves the planner the index of chunks.
)


def all_models(connection: Connection) -> list[Model]:
    return [Model(*row) for row in connection.execute(_MODELS)]


def find_model(connection: Connection, identity: str) -> Model | None:
    return next((model for model in all_models(connection) if model.identity == identity), None)


def add_model(connection: Connection, identity: str, name: str) -> Model:
    model = Model(counters.take(connection, "model")[0], identity, name, None, _generation(), 0)
    connection.execute(insert(models), model._asdict())
    return model


def drop_model(connection: Connection, model: Model) -> None:
    connection.execute(delete(vectors).where(vectors.c.model == model.id))
    connection.execute(delete(models).where(models.c.id == model.id))


def of_chunks(connection: Connection, model: Model, chunks: Iterable[int]) -> dict[int, bytes]:
    rows = connection.execute(_OF_CHUNKS, {"model": model.id, "chunks": list(chunks)})
    return dict(rows.all())


def add(connection: Connection, model: Model, new: Mapping[int, bytes]) -> None:
    """Append vectors, by chunk. `model` must have been read in this transaction."""
    if counters.are_sequences(connection):  # The model's row would be a lock for all namespaces.
        sequences = counters.take(connection, "vector", len(new))
    else:
        sequences = range(model.sequence + 1, model.sequence + len(new) + 1)
        connection.execute(_UPDATE_MODEL, {"model": model.id, "sequence": sequences[-1]})
    rows = [
        {"model": model.id, "sequence": sequence, "chunk": chunk, "embedding": vector}
        for sequence, (chunk, vector) in zip(sequences, new.items(), strict=True)
    ]
    connection.execute(_INSERT, rows)


def set_dimensions(connection: Connection, model: Model, dimensions: int) -> None:
    connection.execute(_UPDATE_MODEL, {"model": model.id, "dimensions": dimensions})


def note_last_sequences(connection: Connection) -> None:
    """After a restore, as the backup may be of PostgreSQL."""
    last = select(func.max(vectors.c.sequence)).where(vectors.c.model == models.c.id)
    is_behind = models.c.sequence < last.scalar_subquery()
    connection.execute(update(models).where(is_behind).values(sequence=last.scalar_subquery()))


def remove(connection: Connection, chunks: Iterable[int]) -> None:
    connection.execute(delete(vectors).where(among(vectors.c.chunk, chunks)))


def start_generation(connection: Connection) -> None:
    """Have every cache of vectors made anew, without those that were removed."""
    for model in all_models(connection):
        connection.execute(_UPDATE_MODEL, {"model": model.id, "generation": _generation()})


def _generation() -> str:
    """A new generation's name. It is random, so that it also tells one database from another."""
    return secrets.token_hex(8)
