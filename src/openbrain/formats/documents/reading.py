"""Reading files as documents. One that cannot be read is named, and the rest go on."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from openbrain.base.encoding import decode_as, is_binary
from openbrain.base.errors import first_line
from openbrain.domain.documents import Document
from openbrain.domain.encoded import without_encoded
from openbrain.domain.progress import Progress
from openbrain.domain.time import DateOrder
from openbrain.formats.archives import READ_ERRORS
from openbrain.formats.documents.content import (
    LARGEST_FILE,
    LARGEST_MARKUP,
    Content,
    UnreadableError,
    too_large,
    within_length,
)
from openbrain.formats.documents.converter import Converter
from openbrain.formats.documents.describing import described, read_markdown
from openbrain.formats.documents.kinds import UNREAD, kind_of

_LONGEST_LINE = 1 << 16


class DocumentFile(NamedTuple):
    name: str  # Its path inside the folder or the zip that was named.
    place: str  # What it is known by when it comes again.
    size: int
    changed_at: float | None
    open: Callable[[], IO[bytes]]
    neighbours: Callable[[], Iterable[str]]
    is_loose: bool = False  # It came with no folder, so many others may have its name.


class Reader:
    def __init__(
        self, progress: Progress, encoding: str | None = None, order: DateOrder | None = None
    ) -> None:
        self.remarks: list[str] = []  # On what was left out of documents that were read.
        self._progress, self._encoding, self._order = progress, encoding, order
        self._converter = Converter()

    def close(self) -> None:
        self._converter.close()

    def read(self, file: DocumentFile) -> Iterator[Document | str]:
        """The file's documents, or why each cannot be read. Only a mailbox has several."""
        try:
            if file.name.lower().endswith(UNREAD):
                raise UnreadableError("is in a format that is not read. Save it as PDF or .docx.")
            with closing(file.open()) as opened:
                kind = kind_of(file.name, opened) or "markdown"
                opened.seek(0)
                if kind == "mailbox":
                    for number, message in enumerate(_messages_in(opened), 1):
                        yield self._one(file, "mail", message, f"Message {number} of {file.name}")
                    return
                most = LARGEST_MARKUP if kind in ("page", "markdown", "text") else LARGEST_FILE
                if file.size > most:
                    raise too_large("has", most)
                data = opened.read(most)
            yield self._one(file, kind, data, file.name)
        except UnreadableError as error:
            yield f"{file.name} {error}"
        except READ_ERRORS as error:
            yield f"{file.name} cannot be read ({first_line(error)}). Mend that, and try again."

    def _one(self, file: DocumentFile, kind: str, data: bytes, called: str) -> Document | str:
        try:
            content = self._content(kind, data, PurePosixPath(file.name).name)
            document = described(content, file.name, file.place, self._order, file.neighbours)
        except UnreadableError as error:
            return f"{called} {error}"
        except (ValueError, OverflowError, RecursionError) as error:
            return f"{called} cannot be read ({first_line(error)}). Save it again."
        if content.remark:
            self.remarks.append(f"{called} {content.remark}")
        if file.is_loose and not content.identity:
            document.place += f" {document.title} {document.dated and document.dated.date()}"
        if file.changed_at:
            document.changed_at = datetime.fromtimestamp(max(file.changed_at, 0), UTC)
        return document

    def _content(self, kind: str, data: bytes, name: str) -> Content:
        if not data:
            raise UnreadableError("is empty. Save or download it again.")
        if len(data) > LARGEST_FILE:
            raise too_large("has", LARGEST_FILE)
        if kind not in ("markdown", "text"):
            tick = partial(self._progress, f"Reading {name}")
            return self._converter.convert(kind, data, self._encoding, tick)
        text = decode_as(data, self._encoding, None)
        if is_binary(text):
            raise UnreadableError("is not text. Give it the ending of its real format.")
        within_length(len(text := without_encoded(text)))
        return read_markdown(text) if kind == "markdown" else Content(text)


def _messages_in(mailbox: IO[bytes]) -> Iterator[bytes]:
    """Each message of an mbox, which may have any size. A huge one is cut just past the limit."""
    message, is_after_gap = io.BytesIO(), True
    while line := mailbox.readline(_LONGEST_LINE):
        if (
            is_after_gap
            and line.removeprefix(b"\xef\xbb\xbf").startswith(b"From ")
            and b":" in line
        ):
            if message.tell():
                yield message.getvalue()
            message = io.BytesIO()
        elif message.tell() <= LARGEST_FILE:
            is_quoted = line.lstrip(b">").startswith(b"From ")  # So as not to open a message.
            message.write(line.removeprefix(b">") if is_quoted else line)
        is_after_gap = not line.strip()
    yield message.getvalue()
