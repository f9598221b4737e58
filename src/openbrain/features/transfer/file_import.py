"""Reading a file for an import, and the form in which its records go to a server."""

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from openbrain.base.encoding import FALLBACK
from openbrain.base.errors import InvalidInputError
from openbrain.domain.documents import Document
from openbrain.domain.progress import Progress
from openbrain.features.transfer.row_import import Imported
from openbrain.formats import export
from openbrain.formats.chats import ChatTurn
from openbrain.formats.inputs import Chosen, is_url, open_input
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.row import unread_date
from openbrain.formats.systems.translation import Options

_ROWS_PER_REPORT = 500
_SENT_PLAIN_UP_TO = 900_000
_MOST_UNPACKED = 20_000_000


def import_file(
    path: Path | str,
    format: Chosen | None,
    progress: Progress,
    store: Callable[[Iterator[Record | BadRecord]], Imported],
    options: Options,
    *,
    is_local: bool = True,
) -> Imported:
    """Read the file and hand its records to `store`, which takes them to this home or a server."""
    undated: str | None = None
    with ExitStack() as resources:
        opened = open_input(path, format, options, resources, is_local=is_local, progress=progress)

        def records() -> Iterator[Record | BadRecord]:
            nonlocal undated
            for number, record in enumerate(opened.records, 1):
                if isinstance(record, Record):
                    undated = undated or unread_date(record.value, options.date_order)
                yield record
                if number % _ROWS_PER_REPORT == 0:
                    progress("Reading", opened.position(), opened.size)

        reply = store(records())
    if reply.failed and not (reply.imported or reply.skipped):
        if opened.format == "documents":
            raise InvalidInputError("\n".join(each.message for each in reply.errors[:5]))
        reasons = "".join(f"\n  line {e.line}: {e.message}" for e in reply.errors[:5])
        shown = "the database" if is_url(path) else path  # A URL may hold a password.
        raise InvalidInputError(f"No row of {shown} could be imported:{reasons}")
    if opened.encoding == FALLBACK and not options.encoding:
        reply.notices.append(
            "The file is not UTF-8, so it was read as Windows-1252. If letters look wrong, undo "
            "the import and name the file's code page, as in --encoding cp1251."
        )
    if opened.format == "chats" and not options.keep:
        reply.notices.append(
            "Conversations are raw: search them with --within conversations, and draw memories "
            "from them with `brain grade`."
        )
    reply.notices += opened.notices()
    if undated:
        reply.notices.append(undated)
    return reply.model_copy(update={"format": opened.format})


def to_wire(record: Record | BadRecord) -> dict[str, Any]:
    if isinstance(record, BadRecord):
        return {"line": record.line, "error": record.message}
    if isinstance(record.value, Document):
        return {"line": record.line, "document": _packed(record.value.model_dump_json())}
    if export.is_exported(record.value) and len(json.dumps(record.value)) > _SENT_PLAIN_UP_TO:
        return {"line": record.line, "packed": _packed(json.dumps(export.compacted(record.value)))}
    is_turn = isinstance(record.value, ChatTurn)
    return {"line": record.line} | (record.value._asdict() if is_turn else {"value": record.value})


def from_wire(row: dict[str, Any], number: int) -> Record | BadRecord:
    line = row["line"] if isinstance(row.get("line"), int) else number
    if "error" in row:
        return BadRecord(line, str(row["error"]).encode(errors="replace").decode())
    try:
        if "document" in row:
            return Record(line, Document.model_validate_json(_unpacked(row["document"])))
        if "packed" in row:
            return Record(line, json.loads(_unpacked(row["packed"])))
    except (ValueError, TypeError, RecursionError, zlib.error):
        what = "document" if "document" in row else "row"
        return BadRecord(line, f"This is no {what} as `brain import` sends one. Use that.")
    return Record(
        line, ChatTurn(row["turn"], row.get("fields", {})) if "turn" in row else row.get("value")
    )


def _packed(text: str) -> str:
    """So that a book fits one request."""
    return base64.b64encode(zlib.compress(text.encode(), 9)).decode()


def _unpacked(packed: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_UNPACKED)
