"""A full run of vectors, with a sketch of one bit for each dimension, and its file.

A sketch tells roughly how near a vector is from an eighth of its bytes. Vectors of one model crowd
around a common centre, so the bits are the signs of what is left after taking that away.
"""

import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openbrain.base.files import replacing

Floats = NDArray[np.float32]

_HEADER = struct.Struct("<QII")  # The number of rows, and checksums of the sketch and the matrix.
_UNTOUCHED = 1_000_000_000  # The time that a file is given. Any later write to it changes that.


class Segment(NamedTuple):
    chunks: NDArray[np.int64]
    centre: Floats  # The mean of the vectors, each at length one.
    leanings: Floats  # For each, what is left of it times the centre,
    lengths: Floats  # and the length of what is left.
    bits: NDArray[np.uint8]
    matrix: NDArray[np.int8]


def sketched(chunks: NDArray[np.int64], matrix: NDArray[np.int8]) -> Segment:
    units = matrix.astype(np.float32)
    units /= np.linalg.norm(units, axis=1, keepdims=True).clip(1)
    centre = units.sum(axis=0) / np.float32(max(len(units), 1))
    units -= centre
    lengths, bits = np.linalg.norm(units, axis=1), np.packbits(units > 0, axis=1)
    return Segment(chunks, centre, units @ centre, lengths, bits, matrix)


def write(path: Path, segment: Segment) -> None:
    sketch, matrix = b"".join(each.tobytes() for each in segment[:-1]), segment.matrix.tobytes()
    with replacing(path) as file:
        file.write(_HEADER.pack(len(segment.chunks), zlib.crc32(sketch), zlib.crc32(matrix)))
        file.writelines((sketch, matrix))
    os.utime(path, (_UNTOUCHED, _UNTOUCHED))


def mapped(path: Path, dimensions: int) -> Segment | None:
    """The segment in a file, or None if that is missing or fails its check.

    Checking every matrix would take a command longer than its search. A flaw in one could only
    cost a candidate, as scores come from the database.
    """
    try:
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            is_touched = os.fstat(file.fileno()).st_mtime != _UNTOUCHED
        count, of_sketch, of_matrix = _HEADER.unpack_from(data)
        layout: list[tuple[Any, tuple[int, ...]]] = [
            (np.int64, (count,)),
            (np.float32, (dimensions,)),
            *[(np.float32, (count,))] * 2,
            (np.uint8, (count, -(-dimensions // 8))),
            (np.int8, (count, dimensions)),
        ]
        arrays, position = [], _HEADER.size
        for kind, shape in layout:
            arrays.append(np.ndarray(shape, kind, data, position))
            position += arrays[-1].nbytes
    except (OSError, ValueError, TypeError, struct.error):
        return None
    end_of_sketch = position - arrays[-1].nbytes
    if zlib.crc32(data[_HEADER.size : end_of_sketch]) != of_sketch:
        return None
    if is_touched and zlib.crc32(data[end_of_sketch:]) != of_matrix:
        return None
    return Segment(*arrays)
