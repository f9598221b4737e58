"""Reading text however it was saved."""

import codecs
import io
from typing import IO

FALLBACK = "cp1252"
OR_FALLBACK = "or-cp1252"  # An error handler, for a stream that cannot be looked through first.

_MOST_SAMPLED = 100_000_000
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def detect_encoding(file: IO[bytes]) -> str:
    """Name the file's encoding, and leave it at its start."""
    head = file.read(4096)
    file.seek(0)
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    zeros_at_even, zeros_at_odd = head[0::2].count(0), head[1::2].count(0)
    if zeros_at_odd > len(head) / 8 + 4 * zeros_at_even:
        return "utf-16-le"
    if zeros_at_even > len(head) / 8 + 4 * zeros_at_odd:
        return "utf-16-be"
    return "utf-8" if _is_mostly_utf8(file) else FALLBACK


def decode(data: bytes) -> str:
    encoding = detect_encoding(io.BytesIO(data))
    return data.decode(encoding, errors_for(encoding))


def errors_for(encoding: str) -> str:
    """Bytes that are not text are kept as such, where the codec can keep them."""
    return "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"


def _as_fallback(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(FALLBACK, "replace"), error.end


codecs.register_error(OR_FALLBACK, _as_fallback)


def _is_mostly_utf8(file: IO[bytes]) -> bool:
    """One damaged line must not turn every accent of a UTF-8 file into two wrong letters."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    beyond_ascii = damaged = 0
    while file.tell() < _MOST_SAMPLED and (block := file.read(1 << 20)):
        text = decoder.decode(block)
        beyond_ascii += len(text) - len(text.encode("ascii", errors="ignore"))
        damaged += text.count("\ufffd") - block.count("\ufffd".encode())
    cut_short = not file.read(1) and bool(decoder.decode(b"", final=True))
    file.seek(0)
    return 2 * damaged + cut_short <= beyond_ascii
