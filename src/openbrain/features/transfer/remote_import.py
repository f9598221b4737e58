"""Importing into a server. The file is read on this side, and its rows are sent in portions."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from openbrain.core.declaration import Server
from openbrain.features.transfer.file_import import import_file, to_wire
from openbrain.features.transfer.row_import import Imported
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.systems.translation import Options

_ROWS_PER_CALL = 500
_ROOM_FOR_OPTIONS = 20_000
_MOST_ERRORS = 100
_FOR_THIS_SIDE = ("path", "format", "encoding", "no_wait", "owner")


def import_via_server(server: Server, arguments: dict[str, Any]) -> Imported:
    options = {k: v for k, v in arguments.items() if k not in _FOR_THIS_SIDE}
    options["batch"] = str(uuid.uuid4())

    def send(records: Iterator[Record | BadRecord]) -> Imported:
        whole = Imported(
            imported=0, skipped=0, failed=0, errors=[], dry_run=False, batch=None, masked=[]
        )
        for rows in _portions(records, server.largest_body - _ROOM_FOR_OPTIONS):
            part = Imported(**server.post("import_rows", options | {"rows": rows}))
            sums = {name: whole[name] + part[name] for name in ("imported", "skipped", "failed")}
            lists = {
                name: list(dict.fromkeys(whole[name] + part[name]))
                for name in ("masked", "notices")
            }
            rest = {
                "errors": (whole.errors + part.errors)[:_MOST_ERRORS],
                "batch": part.batch or whole.batch,
            }
            whole = part.model_copy(update=sums | lists | rest)
        if whole.pending_vectors:
            whole.notices.append(
                "The server is still making the vectors; until then, they are found by keyword."
            )
        return whole

    return import_file(
        arguments["path"],
        arguments.get("format"),
        server.progress,
        send,
        Options(
            arguments.get("owner") or (),
            {name: options.get(name) for name in ("project", "kind", "tags", "source")},
            options.get("date_order"),
            options.get("keep", False),
            arguments.get("encoding"),
        ),
    )


def _portions(
    records: Iterator[Record | BadRecord], most_bytes: int
) -> Iterator[list[dict[str, Any]]]:
    rows: list[dict[str, Any]] = []
    held = 0
    for record in records:
        row = to_wire(record)
        if (size := len(json.dumps(row))) > most_bytes:
            what = getattr(record[1], "name", "It")  # A document's.
            row = to_wire(BadRecord(record.line, f"{what} is too long for a server. Split it."))
            size = len(json.dumps(row))
        if held + size > most_bytes or len(rows) == _ROWS_PER_CALL:
            yield rows
            rows, held = [], 0
        rows.append(row)
        held += size + 2
    yield rows
