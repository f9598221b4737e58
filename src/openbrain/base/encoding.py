"""Reading text however it was saved."""

import codecs
import io
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO

from openbrain.base.errors import InvalidInputError

FALLBACK = "cp1252"
OR_FALLBACK = "or-cp1252"  # An error handler, for a stream that cannot be looked through first.
OR_UNFIT = "or-unfit"  # Another, as surrogateescape gives up on bytes under 128.
UNFIT = "\udcff"  # What that leaves for bytes that do not fit. No memory can hold it.

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Keeps the bytes of marks and of emoji's plane. 0xB5 makes a letter in either half of a unit.
_AS_LETTERS = b"\0\1" + b"\xb5" * 252 + b"\xfe\xff"
_FEWEST_BYTES = 16  # In which chardet finds a pattern.
_HEAD = 4096
_BLOCK = 1 << 16
_MOST_BLOCKS = 64


def detect_encoding(file: IO[bytes]) -> str:
    """Name the file's encoding, and leave it at its start."""
    head = file.read(_HEAD)
    file.seek(0)
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if name := _wide_encoding(head):
        return name
    return FALLBACK if _has_code_page(file) else "utf-8"


def decode(data: bytes) -> str:
    encoding = detect_encoding(io.BytesIO(data))
    return data.decode(encoding, errors_for(encoding))


def decode_as(data: bytes, named: str | None, declared: str | None) -> str:
    """Decode by the user's word; else by the file's own, unless it is plainly Unicode."""
    if named:
        return data.decode(named_encoding(named, data[:_HEAD]), "replace")
    # JIS has only seven bits, so it passes for UTF-8.
    if declared and (b"\x1b$" in data or detect_encoding(io.BytesIO(data)) == FALLBACK):
        with suppress(LookupError, ValueError):
            return data.decode(declared)
    return decode(data)


def is_binary(text: str) -> bool:
    """Whether what was decoded was never text."""
    return text[:4096].count("\0") > 8


def errors_for(encoding: str) -> str:
    """Bytes that are not text are kept as such, where the codec can keep them."""
    return "replace" if encoding in _WIDE else "surrogateescape"


def check_encoding(name: str) -> None:
    """Refuse a name that is no codec for text files, such as base64 or idna."""
    try:
        b"a".decode(name, OR_UNFIT)
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"{name!r} is not a text encoding. Name one such as cp1251, shift_jis or utf-8, or "
            "leave out --encoding."
        ) from None


def named_encoding(name: str, head: bytes) -> str:
    """Give the codec for a file that starts with `head`, and is said to be in `name`.

    A mark wins over the name, as it is surer, and would else be read as part of the first row.
    """
    found, name = detect_encoding(io.BytesIO(head)), codecs.lookup(name).name
    if found in ("utf-8-sig", "utf-16", "utf-32"):
        return found
    if name in ("utf-16", "utf-32"):  # Without a mark, Python must be told the byte order.
        return found if found.startswith(name) else f"{name}-le"
    return name


def _wide_encoding(head: bytes) -> str | None:
    """Ask chardet which form of UTF-16 or UTF-32 this is, if any.

    It is shown only the mark, or where the NULs are. Shown the text itself, it gives up on any that
    is short or damaged, and swaps the bytes of any that has few letters.
    """
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        sample = head[:4].translate(_AS_LETTERS)
    elif len(head) > 1 and abs(head[::2].count(0) - head[1::2].count(0)) > len(head) / 8:
        sample = head.translate(_AS_LETTERS)
        if len(sample) < _FEWEST_BYTES:
            sample = sample[: len(sample) // 2 * 2] * 8
    else:
        return None  # Spares nearly all text the 0.15 s that chardet takes to start.
    import chardet

    found = chardet.detect(sample, include_encodings=(*_WIDE, FALLBACK), compat_names=False)
    return found["encoding"] if found["encoding"] in _WIDE else None


def _has_code_page(file: IO[bytes]) -> bool:
    """Whether most of what is not ASCII is not UTF-8 either.

    chardet would read no further than 200 kB, and for one damaged line would turn every accent of
    a UTF-8 file into two wrong letters.
    """
    blocks = (block for block in iter(partial(file.read, _BLOCK), b"") if not block.isascii())
    sample = b"".join(islice(blocks, _MOST_BLOCKS))
    file.seek(0)
    valid = sample.decode(errors="ignore")
    damaged = len(sample.decode(errors="replace")) - len(valid)
    return damaged > len(valid) - len(valid.encode("ascii", errors="ignore"))


def _as_fallback(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(FALLBACK, "replace"), error.end


def _as_unfit(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return UNFIT, error.end


codecs.register_error(OR_FALLBACK, _as_fallback)
codecs.register_error(OR_UNFIT, _as_unfit)
