"""Keeping a vector for every chunk under the configured model.

Each model's vectors are kept apart and have their own queue. A model that the store has not met
starts with every chunk queued, which is all that a change of model takes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple

from openbrain.base.errors import ModelUnavailableError, StoreError
from openbrain.core.jobs import Queue
from openbrain.domain.memory import Memory
from openbrain.domain.progress import Progress
from openbrain.domain.time import Clock
from openbrain.models.catalogue import FOR_NOTES
from openbrain.models.download import wait_until_prepared
from openbrain.models.embedder import Embedder
from openbrain.models.local import LocalEmbedder
from openbrain.search.passages import context_of, split
from openbrain.store import chunks, jobs, vectors
from openbrain.store.database import PATIENCE_SECONDS, Connection, Database

_BATCH = 128
_QUICK_BATCH = 32  # What a call may do on the side: about a tenth of a second.


class State(NamedTuple):
    model: vectors.Model | None  # None until the store has met it.
    waiting: int
    error: str | None


class Embedding:
    def __init__(self, database: Database, embedder: Embedder | None, clock: Clock) -> None:
        self.embedder = embedder
        self._database = database
        self._clock = clock

    def stored_model(self, connection: Connection) -> vectors.Model | None:
        return vectors.find_model(connection, self.embedder.identity) if self.embedder else None

    def state(self, connection: Connection, namespaces: tuple[str, ...]) -> State:
        if model := self.stored_model(connection):
            return State(
                model, *jobs.backlog(connection, jobs.embedding_kind(model.id), namespaces)
            )
        return State(None, chunks.count(connection, namespaces) if self.embedder else 0, None)

    @contextmanager
    def caught_up(
        self, namespaces: tuple[str, ...], vector: bytes | None
    ) -> Iterator[tuple[Connection, State]]:
        """A read transaction. If the model has just made `vector`, a few jobs are done first."""
        with self._database.reading() as connection:
            state = self.state(connection, namespaces)
            is_stale = state.model and state.model.dimensions not in (None, len(vector or b""))
            if not (vector and (state.waiting or is_stale)):
                yield connection, state
                return
        self.catch_up_briefly(namespaces, len(vector), _QUICK_BATCH)
        with self._database.reading() as connection:
            yield connection, self.state(connection, namespaces)

    def enqueue(self, connection: Connection, new: dict[int, str], now: datetime) -> None:
        """Queue chunks that were just added, for every model, so that none ever has a gap."""
        known = vectors.all_models(connection)
        for model in known:
            own = chunks.notes_among(connection, new) if model.name == FOR_NOTES else new
            jobs.enqueue(connection, jobs.embedding_kind(model.id), own, now)
        if self.embedder and all(model.identity != self.embedder.identity for model in known):
            self._register(connection)

    def forget_models(self, connection: Connection, keep: Sequence["Embedding"] = ()) -> None:
        kept = [each.stored_model(connection) for each in keep]
        for model in vectors.all_models(connection):
            if model not in kept:
                forget_model(self._database, connection, model)

    def query_vector(self, text: str, download_patience: float | None) -> bytes:
        embedder = self._prepared_embedder(download_patience)
        return _quantised(embedder, [embedder.recipe.query_prefix + text])[0]

    def passage_vector_if_ready(self, memory: Memory) -> bytes | None:
        """The vector of a memory's opening, if a local model is ready.

        It is made before the memory is saved, so it never waits on a network.
        """
        embedder = self.embedder
        if isinstance(embedder, LocalEmbedder) and embedder.is_prepared():
            text = embedder.recipe.passage_prefix + context_of(memory) + split(memory.text)[0]
            with suppress(ModelUnavailableError):
                return _quantised(embedder, [text])[0]
        return None

    def embed_now(
        self, new: Sequence[chunks.Chunk], download_patience: float | None
    ) -> list[bytes]:
        """Make and store the vectors of a write just committed. Its jobs stay if this fails."""
        made = _embed_chunks(self._prepared_embedder(download_patience), new)
        with self._database.writing(durable=False) as connection:
            self.store(connection, made)
        return list(made.values())

    def store(self, connection: Connection, made: dict[int, bytes]) -> None:
        dimensions = len(next(iter(made.values())))
        model = self._model_for(connection, dimensions)
        # A job that is gone was done by another process, or its chunk was purged.
        if wanted := jobs.finish(connection, jobs.embedding_kind(model.id), made):
            if model.dimensions is None:
                self._database.index_model(connection, model.id, dimensions)
            vectors.add(connection, model, {chunk: made[chunk] for chunk in wanted})

    def catch_up_briefly(self, namespaces: tuple[str, ...], dimensions: int, most: int) -> None:
        """Do a few waiting jobs, if the write lock is free at once."""
        with suppress(StoreError, ModelUnavailableError):
            with self._database.writing(patience=0, durable=False) as connection:
                kind = jobs.embedding_kind(self._model_for(connection, dimensions).id)
                waiting = jobs.waiting_in(connection, kind, namespaces, most)
            self._embed_and_store(waiting, patience=0)

    def run_due_batch(self) -> int:
        """Embed a small batch for the background worker, and return its size."""
        return self._run_batch(_QUICK_BATCH) if self.embedder else 0

    def drain(self, expected: int, progress: Progress) -> None:
        """Embed until nothing waits. Jobs that another process holds are left until last."""
        if not self.embedder:
            return
        if expected:
            self.embedder.prepare(retry=True)
        done = 0
        while batch := self._run_batch(_BATCH) or self._run_batch(_BATCH, even_if_not_due=True):
            done += batch
            progress("Embedding", done, max(expected, done))

    def unload(self) -> None:
        if self.embedder:
            self.embedder.unload()

    def _prepared_embedder(self, patience: float | None) -> Embedder:
        embedder = self.embedder
        if embedder is None:
            raise ModelUnavailableError(
                "No embedding model is set. Choose one with `brain models use`."
            )
        wait_until_prepared(embedder, patience)
        return embedder

    def _run_batch(self, size: int, *, even_if_not_due: bool = False) -> int:
        queue = Queue(
            self._database,
            self._clock,
            jobs.embedding_kind(self.register().id),
            self._embed_and_store,
        )
        return queue.run_batch(size, even_if_not_due=even_if_not_due)

    def _embed_and_store(self, ids: Sequence[int], patience: float = PATIENCE_SECONDS) -> None:
        with self._database.reading() as connection:
            waiting = chunks.with_ids(connection, ids)
        if waiting:
            made = _embed_chunks(self._prepared_embedder(None), waiting)
            with self._database.writing(patience=patience, durable=False) as connection:
                self.store(connection, made)

    def register(self) -> vectors.Model:
        """Its model in the store, which is added with everything queued if it is new."""
        with self._database.reading() as connection:
            if model := self.stored_model(connection):
                return model
        with self._database.writing() as connection:
            return self.stored_model(connection) or self._register(connection)

    def _model_for(self, connection: Connection, dimensions: int) -> vectors.Model:
        model = self.stored_model(connection)
        if model and model.dimensions in (None, dimensions):
            return model
        if model:  # An endpoint serves another model under the old name.
            forget_model(self._database, connection, model)
        return self._register(connection)

    def _register(self, connection: Connection) -> vectors.Model:
        assert self.embedder
        model = vectors.add_model(connection, self.embedder.identity, self.embedder.name)
        everything = chunks.namespaces_by_id(connection, only_notes=self.embedder.recipe.only_notes)
        jobs.enqueue(connection, jobs.embedding_kind(model.id), everything, self._clock())
        return model


def forget_model(database: Database, connection: Connection, model: vectors.Model) -> None:
    database.index_model(connection, model.id, None)
    jobs.cancel_all(connection, jobs.embedding_kind(model.id))
    vectors.drop_model(connection, model)


def _embed_chunks(embedder: Embedder, passages: Sequence[chunks.Chunk]) -> dict[int, bytes]:
    texts = [embedder.recipe.passage_prefix + chunk.in_context for chunk in passages]
    return dict(zip((chunk.id for chunk in passages), _quantised(embedder, texts), strict=True))


def _quantised(embedder: Embedder, texts: Sequence[str]) -> list[bytes]:
    """The texts' vectors in int8. A cosine ignores length, so each is stretched to fill that."""
    import numpy as np

    matrix = embedder.embed(texts)
    scaled = matrix * (127 / np.abs(matrix).max(axis=1, keepdims=True))
    return [row.tobytes() for row in np.rint(scaled).astype(np.int8)]
