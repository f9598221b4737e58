"""Keeping a vector for every chunk under the configured model.

Each model's vectors are kept apart and have their own queue. A model that the store has not met
starts with every chunk queued, which is all that a change of model takes.
"""

from collections.abc import Collection, Iterator, Sequence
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
from openbrain.store.database import PATIENCE_SECONDS, Connection, Database, ahead

_BATCH = 128
_BRIEF_PATIENCE_SECONDS = 2
_QUICK_BATCH = 32  # What a call may do on the side: about a tenth of a second.


class State(NamedTuple):
    model: vectors.Model | None  # None until the store has met it.
    waiting: int
    error: str | None

    def is_behind(self, vector: bytes) -> bool:
        """Whether the model that has just made this vector has work to do."""
        is_stale = self.model and self.model.dimensions not in (None, len(vector))
        return bool(self.waiting or is_stale)


class Embedding:
    def __init__(self, database: Database, embedder: Embedder | None, clock: Clock) -> None:
        self.embedder = embedder
        self._database = database
        self._clock = clock
        self._is_registered = False
        self._last_seen_id = 1  # Of its model in the store.

    def stored_model(self, connection: Connection) -> vectors.Model | None:
        return vectors.find_model(connection, self.embedder.identity) if self.embedder else None

    def state(self, connection: Connection, namespaces: tuple[str, ...]) -> State:
        def backlog(model: int) -> jobs.Backlog:
            return jobs.backlog(connection, jobs.embedding_kind(model), namespaces)

        if self.embedder:
            ahead(connection, lambda: backlog(self._last_seen_id))
        if model := self.stored_model(connection):
            self._last_seen_id = model.id
            return State(model, *backlog(model.id))
        return State(None, chunks.count(connection, namespaces) if self.embedder else 0, None)

    @contextmanager
    def caught_up(
        self, namespaces: tuple[str, ...], vector: bytes | None
    ) -> Iterator[tuple[Connection, State]]:
        """A read transaction. If the model has just made `vector`, a few jobs are done first."""
        with self._database.reading() as connection:
            state = self.state(connection, namespaces)
            if not (vector and state.is_behind(vector)):
                yield connection, state
                return
        self.catch_up_briefly(namespaces, len(vector))
        with self._database.reading() as connection:
            yield connection, self.state(connection, namespaces)

    def enqueue(self, connection: Connection, new: dict[int, str], now: datetime) -> None:
        """Queue chunks that were just added, for every model, so that none ever has a gap."""
        for model in vectors.all_models(connection):
            own = chunks.notes_among(connection, new) if model.name == FOR_NOTES else new
            jobs.enqueue(connection, jobs.embedding_kind(model.id), own, now)

    def forget_models(self, connection: Connection, keep: Sequence["Embedding"] = ()) -> None:
        kept = [each.stored_model(connection) for each in keep]
        for model in vectors.all_models(connection):
            if model not in kept:
                forget_model(self._database, connection, model)

    def query_vector(
        self, text: str, download_patience: float | None, *, is_awaited: bool = True
    ) -> bytes:
        embedder = self._prepared_embedder(download_patience)
        return _quantised(embedder, [embedder.recipe.query_prefix + text], is_awaited)[0]

    def passage_vector_if_ready(self, memory: Memory) -> bytes | None:
        """The vector of a memory's opening, if a local model is ready.

        It is made before the memory is saved, so it never waits on a network.
        """
        embedder = self.embedder
        if isinstance(embedder, LocalEmbedder) and embedder.is_prepared():
            text = embedder.recipe.passage_prefix + context_of(memory) + split(memory.text)[0]
            with suppress(ModelUnavailableError):
                return _quantised(embedder, [text], is_awaited=True)[0]
        return None

    def embed_now(
        self, new: Sequence[chunks.Chunk], namespace: str, download_patience: float | None
    ) -> list[bytes]:
        """Make and store the vectors of a write just committed. Its jobs stay if this fails."""
        made = _embed_chunks(self._prepared_embedder(download_patience), new, is_awaited=True)
        self._store_apart(made, [namespace], _BRIEF_PATIENCE_SECONDS)
        return list(made.values())

    def store(self, connection: Connection, made: dict[int, bytes]) -> bool:
        """Store vectors, unless the store has yet to make room for their size. Returns which."""
        model = self.stored_model(connection)
        if not model or model.dimensions != len(next(iter(made.values()))):
            return False
        # A job that is gone was done by another process, or its chunk was purged.
        if wanted := jobs.finish(connection, jobs.embedding_kind(model.id), made):
            vectors.add(connection, model, {chunk: made[chunk] for chunk in wanted})
        return True

    def catch_up_briefly(
        self, namespaces: tuple[str, ...], dimensions: int, most: int = _QUICK_BATCH
    ) -> None:
        """Do a few waiting jobs, if the write lock is free at once."""
        with suppress(StoreError, ModelUnavailableError):
            with self._database.reading() as connection:
                model = self.stored_model(connection)
            fits = model is not None and model.dimensions == dimensions
            within = namespaces if fits else None
            with self._database.writing(within, patience=0, durable=False) as connection:
                model = model if model and fits else self._model_for(connection, dimensions)
                waiting = jobs.waiting_in(
                    connection, jobs.embedding_kind(model.id), namespaces, most
                )
            self._embed_and_store(waiting, is_awaited=True)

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

    def _embed_and_store(self, ids: Sequence[int], *, is_awaited: bool = False) -> None:
        with self._database.reading() as connection:
            waiting = chunks.with_ids(connection, ids)
            namespaces = chunks.namespaces_of(connection, ids)
        if waiting:
            made = _embed_chunks(self._prepared_embedder(None), waiting, is_awaited=is_awaited)
            self._store_apart(made, namespaces, 0 if is_awaited else PATIENCE_SECONDS)

    def _store_apart(
        self, made: dict[int, bytes], namespaces: Collection[str], patience: float
    ) -> None:
        with self._database.writing(namespaces, patience=patience, durable=False) as connection:
            if self.store(connection, made):
                return
        with self._database.writing(patience=patience, durable=False) as connection:
            self._model_for(connection, len(next(iter(made.values()))))
            self.store(connection, made)

    def register_once(self, patience: float) -> None:
        """Before a write, so that an import's passages are queued as they come, not all at once."""
        if self.embedder and not self._is_registered:
            self.register(patience)
            self._is_registered = True

    def register(self, patience: float = PATIENCE_SECONDS) -> vectors.Model:
        """Its model in the store, which is added with everything queued if it is new."""
        with self._database.reading() as connection:
            if model := self.stored_model(connection):
                return model
        with self._database.writing(patience=patience) as connection:
            return self.stored_model(connection) or self._register(connection)

    def _model_for(self, connection: Connection, dimensions: int) -> vectors.Model:
        """Its model, ready for vectors of this size. It needs the lock of the whole store."""
        model = self.stored_model(connection)
        if model and model.dimensions not in (None, dimensions):
            forget_model(self._database, connection, model)  # Another is served under its name.
            model = None
        model = model or self._register(connection)
        if model.dimensions is None:
            vectors.set_dimensions(connection, model, dimensions)
            self._database.index_model(connection, model.id, dimensions)
        return model

    def _register(self, connection: Connection) -> vectors.Model:
        assert self.embedder
        model = vectors.add_model(connection, self.embedder.identity, self.embedder.name)
        everything = chunks.with_namespaces(only_notes=self.embedder.recipe.only_notes)
        jobs.enqueue_selected(connection, jobs.embedding_kind(model.id), everything, self._clock())
        return model


def forget_model(database: Database, connection: Connection, model: vectors.Model) -> None:
    database.index_model(connection, model.id, None)
    jobs.cancel_all(connection, jobs.embedding_kind(model.id))
    vectors.drop_model(connection, model)


def _embed_chunks(
    embedder: Embedder, passages: Sequence[chunks.Chunk], *, is_awaited: bool
) -> dict[int, bytes]:
    texts = [embedder.recipe.passage_prefix + chunk.in_context for chunk in passages]
    made = _quantised(embedder, texts, is_awaited)
    return dict(zip((chunk.id for chunk in passages), made, strict=True))


def _quantised(embedder: Embedder, texts: Sequence[str], is_awaited: bool) -> list[bytes]:
    """The texts' vectors in int8. A cosine ignores length, so each is stretched to fill that."""
    import numpy as np

    matrix = embedder.embed(texts, is_awaited=is_awaited)
    scaled = matrix * (127 / np.abs(matrix).max(axis=1, keepdims=True))
    return [row.tobytes() for row in np.rint(scaled).astype(np.int8)]
