"""Nearest vectors on SQLite: an exact scan of int8 rows with SIMD.

Within a generation vectors are only appended, so every full run of sequence numbers is written
once to a file that all processes map and none changes; no lock is needed. The rest is read from
the database. The files are a cache: one that fails its check is made again.
"""

import mmap
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from openbrain.base.files import replacing
from openbrain.domain.selection import Selection
from openbrain.store.best import best_selected
from openbrain.store.schema import vectors
from openbrain.store.vectors import Model

# Reading a run from the database takes about 10 ms; a million vectors need 123 open files.
SEGMENT = 8192

_SCANNERS = ThreadPoolExecutor(2, thread_name_prefix="scan")  # A scan releases the GIL.
_FEW_SEGMENTS = 3

_HEADER = struct.Struct("<II")  # The number of rows, and the checksum of all that follows.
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


@dataclass(frozen=True)
class _Snapshot:
    generation: str
    sequence: int
    segments: tuple[_Rows, ...]
    tail: _Rows
    chunks: NDArray[np.int64]


class ScannedVectors:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._snapshots: dict[int, _Snapshot] = {}  # By model.
        self._refreshing = threading.Lock()

    def nearest(
        self, connection: Connection, model: Model, query: bytes, selection: Selection, limit: int
    ) -> dict[int, float]:
        with self._refreshing:
            snapshot = self._snapshots[model.id] = self._current_snapshot(connection, model)
        matrices = [rows.matrix for rows in (*snapshot.segments, snapshot.tail)]
        each = _SCANNERS.map if len(matrices) > _FEW_SEGMENTS else map
        parts = list(each(partial(_cosines, query), matrices))
        return best_selected(connection, selection, snapshot.chunks, np.concatenate(parts), limit)

    def _current_snapshot(self, connection: Connection, model: Model) -> _Snapshot:
        known = self._snapshots.get(model.id)
        if known and (known.generation != model.generation or known.sequence > model.sequence):
            known = None
        if known and known.sequence == model.sequence:
            return known
        segments = list(known.segments if known else ())
        full = model.sequence // SEGMENT
        if known and len(segments) == full:
            fresh = _read(connection, model, known.sequence, model.sequence)
            tail = _Rows(
                np.concatenate((known.tail.chunks, fresh.chunks)),
                np.concatenate((known.tail.matrix, fresh.matrix)),
            )
        else:
            segments += [self._segment(connection, model, at) for at in range(len(segments), full)]
            tail = _read(connection, model, full * SEGMENT, model.sequence)
        chunks = np.concatenate([rows.chunks for rows in (*segments, tail)])
        return _Snapshot(model.generation, model.sequence, tuple(segments), tail, chunks)

    def _segment(self, connection: Connection, model: Model, index: int) -> _Rows:
        after, through = index * SEGMENT, (index + 1) * SEGMENT
        # A database that was put back from a copy reuses sequence numbers for other vectors.
        last = _read(connection, model, through - 1, through)
        fingerprint = zlib.crc32(last.chunks.tobytes() + last.matrix.tobytes())
        family = f"{model.id}-{model.generation}"
        path = self._folder / f"{family}-{index}-{fingerprint:08x}.int8"
        if mapped := _map(path, model):
            return mapped
        rows = _read(connection, model, after, through)
        with suppress(OSError):  # On a full or read-only disk this process keeps its own copy.
            self._folder.mkdir(exist_ok=True)
            for other in self._folder.glob(f"{model.id}-*.int8"):
                if not other.name.startswith(family):
                    other.unlink(missing_ok=True)
            body = rows.chunks.tobytes() + rows.matrix.tobytes()
            with replacing(path) as file:
                file.write(_HEADER.pack(len(rows.chunks), zlib.crc32(body)) + body)
        return _map(path, model) or rows


def _read(connection: Connection, model: Model, after: int, through: int) -> _Rows:
    rows = connection.execute(_BETWEEN, {"model": model.id, "after": after, "through": through})
    chunks, embeddings = list(zip(*rows.all(), strict=True)) or ((), ())
    matrix = np.frombuffer(b"".join(embeddings), np.int8)
    return _Rows(np.array(chunks, np.int64), matrix.reshape(len(chunks), model.dimensions or 0))


def _map(path: Path, model: Model) -> _Rows | None:
    try:
        with path.open("rb") as file:
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        count, checksum = _HEADER.unpack_from(mapped)
        body = mapped[_HEADER.size :]
        if zlib.crc32(body) != checksum:
            return None
        matrix = np.frombuffer(body[8 * count :], np.int8).reshape(count, model.dimensions or 0)
        return _Rows(np.frombuffer(body[: 8 * count], np.int64), matrix)
    except (OSError, ValueError, struct.error):
        return None


def _cosines(query: bytes, matrix: NDArray[np.int8]) -> NDArray[np.float32]:
    if not len(matrix):
        return np.empty(0, np.float32)
    distances = simsimd.cdist(np.frombuffer(query, np.int8)[None], matrix, "cosine")
    return np.asarray(1 - np.asarray(distances)[0], np.float32)
