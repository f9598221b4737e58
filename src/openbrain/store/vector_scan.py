"""Nearest vectors on SQLite: a scan of int8 rows with SIMD, in a large store by their sketches.

Within a generation vectors are only appended, so every full run of sequence numbers is written
once to a file that all processes map and none changes; no lock is needed. The rest is read from
the database. The files are a cache: one that fails its check is made again.
"""

import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, func, select

from openbrain.domain.selection import Selection
from openbrain.store import vector_segments
from openbrain.store.best import Scored, best_selected, places_of_best
from openbrain.store.schema import vectors
from openbrain.store.types import GarbledValueError
from openbrain.store.vector_segments import Floats, Segment
from openbrain.store.vectors import Model

# Reading a run from the database takes about 10 ms; a million vectors need 123 open files.
SEGMENT = 8192
EXACT_UP_TO = 50_000  # Rows. Beyond, only those whose sketches are nearest are scored exactly.

_SCANNERS = ThreadPoolExecutor(2, thread_name_prefix="scan")  # A scan releases the GIL.
_RESCORED = 6000

_FIRST = select(func.min(vectors.c.sequence)).where(vectors.c.model == bindparam("model"))
_BETWEEN = (
    select(vectors.c.chunk, vectors.c.embedding)
    .where(
        vectors.c.model == bindparam("model"),
        vectors.c.sequence > bindparam("after"),
        vectors.c.sequence <= bindparam("through"),
    )
    .order_by(vectors.c.sequence)
)


class _Rows(NamedTuple):
    chunks: NDArray[np.int64]
    matrix: NDArray[np.int8]


class _Sealed:
    """The full runs. A place is a row's position in all of them together."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self.starts = np.cumsum([0, *(len(each.chunks) for each in segments)])
        self.chunks = np.concatenate([np.empty(0, np.int64), *(each.chunks for each in segments)])

    def cosines(self, query: bytes, places: NDArray[np.intp] | None = None) -> Floats:
        """Exactly, for all rows or for those at these ascending places."""
        if places is None:
            matrices = [each.matrix for each in self.segments]
            return np.concatenate(
                [np.empty(0, np.float32), *(_cosines(query, e) for e in matrices)]
            )
        cuts = places.searchsorted(self.starts).tolist()
        matrix = np.empty((len(places), len(query)), np.int8)
        for each, start, first, last in zip(
            self.segments, self.starts, cuts, cuts[1:], strict=False
        ):
            each.matrix.take(places[first:last] - start, 0, matrix[first:last], "clip")
        return _cosines(query, matrix)

    def estimates(self, query: bytes) -> Floats:
        """Every row's cosine, as far as its sketch tells."""
        unit = np.frombuffer(query, np.int8).astype(np.float32)
        unit /= np.linalg.norm(unit)
        centres = np.stack([each.centre for each in self.segments])
        left = unit - centres
        # The share of bits that differ is the angle over pi, and near zero a cosine is straight.
        bits, slopes = (
            np.packbits(left > 0, axis=1),
            np.float32(np.pi) * np.linalg.norm(left, axis=1),
        )
        estimates = np.empty(len(self.chunks), np.float32)
        for own, each, start, end in zip(
            bits, self.segments, self.starts, self.starts[1:], strict=False
        ):
            if end > start:
                out = estimates[None, start:end]
                simsimd.cdist(own[None], each.bits, "hamming", dtype="bin8", out=out)
        sizes = np.diff(self.starts)
        estimates -= len(unit) / 2
        estimates *= self._lengths
        estimates *= np.repeat(-slopes / len(unit), sizes)
        estimates += self._leanings
        estimates += np.repeat(centres @ unit, sizes)
        return estimates

    @cached_property
    def _lengths(self) -> Floats:
        return np.concatenate([each.lengths for each in self.segments])

    @cached_property
    def _leanings(self) -> Floats:
        return np.concatenate([each.leanings for each in self.segments])


@dataclass(frozen=True)
class _Snapshot:
    generation: str
    sequence: int
    sealed: _Sealed
    tail: _Rows


class _Scan:
    """One query's cosines. A search asks for them again under narrower selections."""

    def __init__(self, snapshot: _Snapshot, query: bytes) -> None:
        self.snapshot, self.query = snapshot, query
        self._sealed, self._tail = snapshot.sealed, snapshot.tail
        self._sketches = None
        if len(self._sealed.chunks) > EXACT_UP_TO:  # Beside the search by keyword.
            self._sketches = _SCANNERS.submit(self._by_sketches)

    def best(self, connection: Connection, selection: Selection, limit: int) -> dict[int, float]:
        if not self._sketches:
            return best_selected(connection, selection, self._all, limit)
        estimates, nearest = self._sketches.result()

        def among(chunks: NDArray[np.int64]) -> Scored:
            places = np.flatnonzero(np.isin(self._sealed.chunks, chunks))
            return self._at(places[places_of_best(estimates[places], _RESCORED)])

        return best_selected(connection, selection, nearest, limit, among)

    @cached_property
    def _all(self) -> Scored:
        return self._at(None)

    def _by_sketches(self) -> tuple[Floats, Scored]:
        estimates = self._sealed.estimates(self.query)
        return estimates, self._at(places_of_best(estimates, _RESCORED))

    def _at(self, places: NDArray[np.intp] | None) -> Scored:
        sealed, tail = self._sealed, self._tail
        chunks = sealed.chunks if places is None else sealed.chunks[places]
        cosines = (sealed.cosines(self.query, places), _cosines(self.query, tail.matrix))
        return Scored(np.concatenate((chunks, tail.chunks)), np.concatenate(cosines))


class ScannedVectors:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._snapshots: dict[int, _Snapshot] = {}  # These two are by model.
        self._last_scans: dict[int, _Scan] = {}
        self._refreshing = threading.Lock()

    def begin(self, connection: Connection, model: Model, query: bytes) -> _Scan:
        with self._refreshing:
            snapshot = self._snapshots[model.id] = self._current_snapshot(connection, model)
            scan = self._last_scans.get(model.id)
            if not (scan and scan.snapshot is snapshot and scan.query == query):
                scan = self._last_scans[model.id] = _Scan(snapshot, query)
            return scan

    def nearest(
        self, connection: Connection, model: Model, query: bytes, selection: Selection, limit: int
    ) -> dict[int, float]:
        return self.begin(connection, model, query).best(connection, selection, limit)

    def _current_snapshot(self, connection: Connection, model: Model) -> _Snapshot:
        known = self._snapshots.get(model.id)
        if known and (known.generation != model.generation or known.sequence > model.sequence):
            known = None
        if known and known.sequence == model.sequence:
            return known
        full = model.sequence // SEGMENT
        if known and known.sequence // SEGMENT == full:
            fresh = _read(connection, model, known.sequence, model.sequence)
            tail = _Rows(
                np.concatenate((known.tail.chunks, fresh.chunks)),
                np.concatenate((known.tail.matrix, fresh.matrix)),
            )
            return replace(known, sequence=model.sequence, tail=tail)
        if known:
            first, segments = known.sequence // SEGMENT, known.sealed.segments
        else:  # A reindex leaves the earlier runs empty.
            first, segments = (
                ((connection.scalar(_FIRST, {"model": model.id}) or 1) - 1) // SEGMENT,
                [],
            )
        segments = segments + [self._segment(connection, model, at) for at in range(first, full)]
        tail = _read(connection, model, full * SEGMENT, model.sequence)
        return _Snapshot(model.generation, model.sequence, _Sealed(segments), tail)

    def _segment(self, connection: Connection, model: Model, index: int) -> Segment:
        after, through = index * SEGMENT, (index + 1) * SEGMENT
        # A database that was put back from a copy reuses sequence numbers for other vectors.
        last = _read(connection, model, through - 1, through)
        fingerprint = zlib.crc32(last.chunks.tobytes() + last.matrix.tobytes())
        family = f"{model.id}-{model.generation}"
        path = self._folder / f"{family}-{index}-{fingerprint:08x}.int8"
        if mapped := vector_segments.mapped(path, model.dimensions or 0):
            return mapped
        segment = vector_segments.sketched(*_read(connection, model, after, through))
        with suppress(OSError):  # On a full or read-only disk this process keeps its own copy.
            self._folder.mkdir(exist_ok=True)
            for other in self._folder.glob(f"{model.id}-*.int8"):
                if not other.name.startswith(family):
                    other.unlink(missing_ok=True)
            vector_segments.write(path, segment)
        return vector_segments.mapped(path, model.dimensions or 0) or segment


def _read(connection: Connection, model: Model, after: int, through: int) -> _Rows:
    rows = connection.execute(_BETWEEN, {"model": model.id, "after": after, "through": through})
    chunks, embeddings = list(zip(*rows.all(), strict=True)) or ((), ())
    try:
        matrix = np.frombuffer(b"".join(embeddings), np.int8)
        return _Rows(np.array(chunks, np.int64), matrix.reshape(len(chunks), model.dimensions or 0))
    except (ValueError, TypeError) as error:
        raise GarbledValueError("a vector cannot be read") from error


def _cosines(query: bytes, matrix: NDArray[np.int8]) -> Floats:
    if not len(matrix):
        return np.empty(0, np.float32)
    distances = simsimd.cdist(np.frombuffer(query, np.int8)[None], matrix, "cosine")
    return np.asarray(1 - np.asarray(distances)[0], np.float32)
