"""Importing a file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, WithJsonSchema

from openbrain.base.encoding import FALLBACK
from openbrain.base.errors import InvalidInputError
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.operation import FOR_PEOPLE, operation
from openbrain.core.principal import Right
from openbrain.domain.fields import Name, Names, Tags, Word, as_list
from openbrain.domain.progress import Progress
from openbrain.domain.time import DateOrder
from openbrain.features.transfer.row_import import Imported, RowImport
from openbrain.formats.chats import ChatTurn
from openbrain.formats.detect import Format
from openbrain.formats.inputs import is_url, open_input
from openbrain.formats.record import BadRecord, Record
from openbrain.formats.systems.translation import Options, Translation

_ROWS_PER_REPORT = 500

DryRun = Annotated[bool, "Read and count, but save nothing."]
Keep = Annotated[bool, "Keep conversations as memories, not as raw turns."]
Order = Annotated[DateOrder | None, "How to read a date such as 01/02/2024."]
Kind = Annotated[Word | None, "For rows that name none."]
Topics = Annotated[Tags | None, "For rows that have none."]
NameIfNone = Annotated[Name | None, "For rows that name none."]


@operation(Right.WRITE, None)
def import_(
    context: Context,
    path: Annotated[
        Path | str,
        WithJsonSchema({"type": "string"}),
        "A JSONL, JSON, CSV or text file, an export, chats in a zip or folder, or another "
        "system's tables: a folder of dumps or a postgresql:// URL.",
    ],
    *,
    dry_run: DryRun = False,
    format: Annotated[Literal[Format, "chats"] | None, "Instead of detecting it."] = None,
    keep: Keep = False,
    owner: Annotated[
        Names | None, "Whose rows to take from another system: users or namespaces."
    ] = None,
    no_wait: Annotated[bool, "Leave the vectors to the background."] = False,
    date_order: Order = None,
    project: NameIfNone = None,
    kind: Kind = None,
    tags: Topics = None,
    source: NameIfNone = None,
) -> Imported:
    """Import memories from a file. Importing twice adds nothing, so an interrupted import is
    resumed by repeating it; a bad row is reported and the rest goes in."""
    defaults = {"project": project, "kind": kind, "tags": tags, "source": source}
    run = RowImport(context, defaults, date_order, dry_run=dry_run, keep=keep)
    reply = import_file(
        path,
        format,
        context.caller.progress,
        run.run,
        Options(owner or (), defaults, date_order, keep),
        is_local=not context.caller.is_remote,
    )
    reply.pending_vectors = 0 if dry_run else _pending(context, no_wait)
    return reply


@operation(Right.WRITE, FOR_PEOPLE)
def import_rows(
    context: Context,
    *,
    rows: Annotated[
        list[dict[str, Any]],
        BeforeValidator(as_list),
        "Each is {line, value}, the value being a row as in a file.",
    ],
    batch: Annotated[Name | None, "That of an earlier call, to be undone with it."] = None,
    dry_run: DryRun = False,
    keep: Keep = False,
    date_order: Order = None,
    project: NameIfNone = None,
    kind: Kind = None,
    tags: Topics = None,
    source: NameIfNone = None,
) -> Imported:
    """Import rows that a client has read from its own file. Their vectors follow in the
    background."""
    defaults = {"project": project, "kind": kind, "tags": tags, "source": source}
    run = RowImport(context, defaults, date_order, dry_run=dry_run, keep=keep, batch=batch)
    reply = run.run(from_wire(row, number) for number, row in enumerate(rows, 1))
    reply.pending_vectors = _pending(context, no_wait=True)
    return reply


def import_file(
    path: Path | str,
    format: Literal[Format, "chats"] | None,
    progress: Progress,
    store: Callable[[Iterator[Record | BadRecord]], Imported],
    options: Options,
    *,
    is_local: bool = True,
) -> Imported:
    """`store` takes the records to this home's store, or to a server."""
    with ExitStack() as resources:
        opened = open_input(path, format, options, resources, is_local=is_local)

        def records() -> Iterator[Record | BadRecord]:
            for number, record in enumerate(opened.records, 1):
                yield record
                if number % _ROWS_PER_REPORT == 0:
                    progress("Reading", opened.position(), opened.size)

        reply = store(records())
    if reply.failed and not (reply.imported or reply.skipped):
        reasons = "".join(f"\n  line {e.line}: {e.message}" for e in reply.errors[:5])
        shown = "the database" if is_url(path) else path  # A URL may hold a password.
        raise InvalidInputError(f"No row of {shown} could be imported:{reasons}")
    if opened.encoding == FALLBACK:
        reply.notices.append(
            "The file is not UTF-8, so it was read as Windows-1252. If letters look wrong, undo "
            "the import and save the file as UTF-8."
        )
    if opened.format == "chats" and not options.keep:
        reply.notices.append(
            "Conversations are raw: search them with --within conversations, and draw memories "
            "from them with `brain grade`."
        )
    if isinstance(opened, Translation):
        reply.notices += opened.notices()
    return reply.model_copy(update={"format": opened.format})


def to_wire(record: Record | BadRecord) -> dict[str, Any]:
    if isinstance(record, BadRecord):
        return {"line": record.line, "error": record.message}
    is_turn = isinstance(record.value, ChatTurn)
    return {"line": record.line} | (record.value._asdict() if is_turn else {"value": record.value})


def from_wire(row: dict[str, Any], number: int) -> Record | BadRecord:
    line = row["line"] if isinstance(row.get("line"), int) else number
    if "error" in row:
        return BadRecord(line, str(row["error"]).encode(errors="replace").decode())
    return Record(
        line, ChatTurn(row["turn"], row.get("fields", {})) if "turn" in row else row.get("value")
    )


def _pending(context: Context, no_wait: bool) -> int:
    if not no_wait:
        return catch_up(context).pending_vectors
    with context.reading() as connection:
        return context.embedding.state(connection, context.readable).waiting
