"""Listing folders and zips, and unpacking only as far as a real export expands."""

import io
import os
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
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


def files_in(path: Path, suffixes: tuple[str, ...]) -> list[File]:
    """The files with these lower-case suffixes in a folder or a zip, named by their paths in it.

    Any other file is itself, whatever its suffix. What is hidden is passed over. A folder or a zip
    that holds only zips is a download in parts, and those are opened; among other files, a zip is
    an attachment.
    """
    if not path.is_dir():
        is_zip = _is_zip(path.name) or (not path.suffix and zipfile.is_zipfile(path))
        if not is_zip:
            return [_on_disk(path, path.name)]
        files = _files_in_zip(path, suffixes, _are_parts)
        shown = [each for each in files if not any(map(_is_hidden, PurePosixPath(each.name).parts))]
        return shown or files  # A zip of one hidden folder is meant to be read.
    names = sorted(_names_under(path))
    if _are_parts(names):
        return [file for name in names for file in files_in(path / name, suffixes)]
    return [_on_disk(path / name, name) for name in names if name.lower().endswith(suffixes)]


def json_files_in_zip(path: Path) -> list[File]:
    """The JSON files in a zip, and in any zip inside it, as that is how a large export comes."""
    return _files_in_zip(path, (".json", ".jsonl"), lambda _: True)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _are_parts(names: list[str]) -> bool:
    return all(map(_is_zip, names))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _on_disk(path: Path, name: str) -> File:
    return File(name, path.stat().st_size, partial(io.FileIO, path))


def _names_under(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if not _is_hidden(each)]
        paths = (Path(parent, name) for name in names if not _is_hidden(name))
        yield from (each.relative_to(folder).as_posix() for each in paths if each.is_file())


def _files_in_zip(
    path: Path, suffixes: tuple[str, ...], opens_zips: Callable[[list[str]], bool]
) -> list[File]:
    allowance = _Allowance(path)
    try:
        archive = zipfile.ZipFile(path)
        names = [each.filename for each in _listed(archive)]
        return list(_members(archive, suffixes, allowance, opens_zips=opens_zips(names)))
    except InvalidInputError:
        raise
    except (*READ_ERRORS, ValueError) as error:
        raise InvalidInputError(
            f"{path} is not a whole zip file ({first_line(error)}). Download it again."
        ) from error


def _listed(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its files, without those that macOS adds."""
    members = sorted(archive.infolist(), key=lambda each: each.filename)
    return [
        each
        for each in members
        if not (each.filename.endswith(("/", ".DS_Store")) or "__MACOSX" in each.filename)
    ]


def _members(
    archive: zipfile.ZipFile, suffixes: tuple[str, ...], allowance: _Allowance, *, opens_zips: bool
) -> Iterator[File]:
    for member in _listed(archive):
        name = member.filename
        is_part = opens_zips and _is_zip(name)
        if not (is_part or name.lower().endswith(suffixes)):
            continue
        is_encrypted = member.flag_bits & 1
        if is_encrypted or member.compress_type not in _STREAMED_METHODS:
            cause = "has a password" if is_encrypted else "is packed by an unusual method"
            raise InvalidInputError(f"{name} {cause}. Unpack the zip, and import the folder.")
        allowance.spend(member.file_size)
        if is_part:
            yield from _members(_inner_zip(archive, member), suffixes, allowance, opens_zips=False)
        else:
            yield File(name, member.file_size, partial(archive.open, member))


def _inner_zip(outer: zipfile.ZipFile, member: zipfile.ZipInfo) -> zipfile.ZipFile:
    """Read from a nameless copy. In place, each step back would unpack it from its start."""
    with ExitStack() as resources, outer.open(member) as packed:
        copy = resources.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(packed, copy)
        inner = zipfile.ZipFile(copy)
        weakref.finalize(inner, resources.pop_all().close)
    return inner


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
