"""The operations that name a file, against a server: the file stays on this side."""

import json
import uuid
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

from openbrain.base.errors import InvalidInputError
from openbrain.client import wire
from openbrain.core.principal import Caller
from openbrain.core.reply import Reply
from openbrain.features.transfer.backups import verified, write_backup
from openbrain.features.transfer.exporting import write_export
from openbrain.features.transfer.importing import import_file, to_wire
from openbrain.features.transfer.row_import import Imported
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.systems.translation import Options

if TYPE_CHECKING:
    from openbrain.client.remote import Remote

_ROWS_PER_CALL = 500
_BYTES_PER_CALL = wire.LARGEST_BODY - 20_000
_MOST_ERRORS = 100
_FOR_THIS_SIDE = ("path", "format", "no_wait", "owner")


def with_local_file(
    remote: "Remote", name: str, caller: Caller, arguments: dict[str, Any]
) -> Reply:
    headers = remote.headers(caller)
    if name == "import":
        return _import(remote, caller, arguments)
    if name == "export":
        page = remote.post("export_rows", {}, headers, patient=True)
        return write_export(
            arguments["path"],
            _lines(remote, page, headers),
            page["total"],
            overwrite=arguments.get("overwrite", False),
        )
    if name == "verify":
        return verified(arguments["path"])
    if name == "backup":

        def download(file: IO[bytes]) -> None:
            with remote.answer("backup", {}, headers, endless=True) as response:
                file.writelines(response.iter_bytes())

        made = write_backup(arguments["path"], download)
        made.notices.append("If the server has a vault, its own files are not in it.")
        return made
    raise InvalidInputError(
        f"{name} works on a machine's own files, so it cannot go to {remote.url}. Run it on the "
        "server, or without OPENBRAIN_URL."
    )


def _import(remote: "Remote", caller: Caller, arguments: dict[str, Any]) -> Imported:
    options = {k: v for k, v in arguments.items() if k not in _FOR_THIS_SIDE}
    options["batch"] = str(uuid.uuid4())

    def send(records: Iterator[Record | BadRecord]) -> Imported:
        whole = Imported(
            imported=0, skipped=0, failed=0, errors=[], dry_run=False, batch=None, masked=[]
        )
        for rows in _portions(records):
            part = Imported(
                **remote.post(
                    "import_rows", options | {"rows": rows}, remote.headers(caller), patient=True
                )
            )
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
        caller.progress,
        send,
        Options(
            arguments.get("owner") or (),
            {name: options.get(name) for name in ("project", "kind", "tags", "source")},
            options.get("date_order"),
            options.get("keep", False),
        ),
    )


def _portions(records: Iterator[Record | BadRecord]) -> Iterator[list[dict[str, Any]]]:
    rows: list[dict[str, Any]] = []
    held = 0
    for record in records:
        row = to_wire(record)
        if (size := len(json.dumps(row))) > _BYTES_PER_CALL:
            row, size = (
                to_wire(BadRecord(record.line, "It is too long for a server. Split it.")),
                100,
            )
        if held + size > _BYTES_PER_CALL or len(rows) == _ROWS_PER_CALL:
            yield rows
            rows, held = [], 0
        rows.append(row)
        held += size + 2
    yield rows


def _lines(remote: "Remote", page: dict[str, Any], headers: dict[str, str]) -> Iterator[bytes]:
    while True:
        yield from map(str.encode, page["lines"])
        if page["next"] is None:
            return
        page = remote.post("export_rows", {"after": page["next"]}, headers, patient=True)
