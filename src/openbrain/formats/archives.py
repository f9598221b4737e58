"""Unpacking zip and Zstandard files as streams, and only as far as a real export expands."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from openbrain.base.errors import InvalidInputError, first_line

MOST_EXPANSION = 200  # Exports and transcripts expand 5 to 20 times.
ALWAYS_UNPACKED = 100_000_000
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)

# `zipfile` unpacks the other methods in pieces of any size, whatever size the zip declares.
_STREAMED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class File(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


class _Allowance:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._left = max(ALWAYS_UNPACKED, MOST_EXPANSION * path.stat().st_size)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InvalidInputError(
                f"{self._path} unpacks to more than {MOST_EXPANSION} times its size, which no "
                "export does. If you trust it, unpack it yourself and import that."
            )


def json_files_in_zip(path: Path) -> list[File]:
    """The JSON files in a zip, and in any zip inside it, as that is how a large export comes."""
    try:
        return list(_members(path, _Allowance(path), levels=1))
    except InvalidInputError:
        raise
    except (*READ_ERRORS, ValueError) as error:
        raise InvalidInputError(
            f"{path} is not a whole zip file ({first_line(error)}). Download it again."
        ) from error


def _members(source: Path | IO[bytes], allowance: _Allowance, levels: int) -> Iterator[File]:
    archive = zipfile.ZipFile(source)
    suffixes = (".json", ".jsonl", ".zip") if levels else (".json", ".jsonl")
    for member in sorted(archive.infolist(), key=lambda each: each.filename):
        name = member.filename
        if "__MACOSX" in name or not name.lower().endswith(suffixes):
            continue
        is_encrypted = member.flag_bits & 1
        if is_encrypted or member.compress_type not in _STREAMED_METHODS:
            cause = "has a password" if is_encrypted else "is packed by an unusual method"
            raise InvalidInputError(f"{name} {cause}. Unpack the zip, and import the folder.")
        allowance.spend(member.file_size)
        if name.lower().endswith(".zip"):
            yield from _members(archive.open(member), allowance, levels - 1)
        else:
            yield File(name, member.file_size, partial(archive.open, member))


def open_zstandard(path: Path) -> IO[bytes]:
    return io.BufferedReader(_Zstandard(io.FileIO(path), _Allowance(path)))


class _Zstandard(io.RawIOBase):
    """A Zstandard file as a stream.

    Its frames need not declare their size, so that is counted as they are read.
    """

    def __init__(self, file: IO[bytes], allowance: _Allowance) -> None:
        import zstandard

        self._file, self._allowance, self._damage = file, allowance, zstandard.ZstdError
        self._stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._stream.readinto(buffer)
        except self._damage as error:
            raise OSError(first_line(error)) from error
        self._allowance.spend(size)
        return size

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()
        super().close()
