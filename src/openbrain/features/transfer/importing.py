"""The operations that import: a file on this machine, or rows that a client has read."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.domain.fields import Name, Names, Tags, Word, as_list
from openbrain.domain.time import DateOrder
from openbrain.features.transfer.file_import import from_wire, import_file
from openbrain.features.transfer.remote_import import import_via_server
from openbrain.features.transfer.row_import import Imported, RowImport
from openbrain.formats.inputs import Chosen
from openbrain.formats.systems.translation import Options

DryRun = Annotated[bool, "Read and count, but save nothing."]
Keep = Annotated[bool, "Keep conversations as memories, not as raw turns."]
Order = Annotated[DateOrder | None, "How to read a date such as 01/02/2024."]
Kind = Annotated[Word | None, "For rows that name none."]
Topics = Annotated[Tags | None, "For rows that have none."]
NameIfNone = Annotated[Name | None, "For rows that name none."]


@operation(
    Right.WRITE,
    local_only=True,
    via_server=import_via_server,
    help_group=HelpGroup.DATA,
    help_line="Bring in documents, rows, chats or another app's export",
)
def import_(
    context: Context,
    path: Annotated[
        Path | str,
        WithJsonSchema({"type": "string"}),
        "Rows (JSONL, JSON, CSV, text), documents, chats or an app's export, as a file, a folder "
        "or a zip; or another system's tables: a folder of dumps or a postgresql:// URL.",
    ],
    *,
    dry_run: DryRun = False,
    format: Annotated[Chosen | None, "Instead of detecting it."] = None,
    encoding: Annotated[str | None, "The file's code page, such as cp1251 or shift_jis."] = None,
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
        Options(owner or (), defaults, date_order, keep, encoding),
        is_local=not context.caller.is_remote,
    )
    reply.pending_vectors = 0 if dry_run else _pending(context, no_wait)
    return reply


@operation(Right.WRITE, help_group=HelpGroup.PLUMBING)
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


def _pending(context: Context, no_wait: bool) -> int:
    if not no_wait:
        return catch_up(context, is_hurried=True).pending_vectors
    with context.reading() as connection:
        return context.embedding.state(connection, context.readable).waiting
