"""Tokenizers, shared between models that have the same one: compiling takes up to a second."""

import threading
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

_compiling = threading.Lock()
_paths: dict[int, Path] = {}


def load(path: Path) -> CompiledTokenizer:
    checksum = zlib.crc32(path.read_bytes())
    with _compiling:
        _paths[checksum] = path
        return _compiled(checksum)


def load_in_background(path: Path) -> None:
    """Start loading a tokenizer on another thread.

    Compiling releases the GIL, so it can run beside the imports of a starting command.
    """

    def attempt() -> None:
        with suppress(Exception):  # Whoever needs it will load it again, and report why not.
            load(path)

    threading.Thread(target=attempt).start()


def unload() -> None:
    _compiled.cache_clear()


@lru_cache(maxsize=3)
def _compiled(checksum: int) -> CompiledTokenizer:
    return Tokenizer.from_file(str(_paths[checksum])).compile()
