"""Writing a namespace to a file that imports back whole."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.files import cause_and_cure, replacing
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup, Server
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.features.common.filters import everything
from openbrain.features.transfer.companions import companion_lines
from openbrain.formats.export import memories_in, memory_line
from openbrain.store import history, memories, usage
from openbrain.store.database import Connection

_BATCH = 500


class Exported(Reply):
    path: str
    exported: int


class ExportedRows(Reply):
    lines: list[str]
    next: int | None
    total: int  # In the first reply only.


def _export_via_server(server: Server, arguments: dict[str, Any]) -> Exported:
    first = server.post(export_rows.name, {})

    def lines() -> Iterator[bytes]:
        page = first
        while True:
            yield from map(str.encode, page["lines"])
            if page["next"] is None:
                return
            page = server.post(export_rows.name, {"after": page["next"]})

    overwrite = arguments.get("overwrite", False)
    return _write_export(arguments["path"], lines(), first["total"], overwrite=overwrite)


@operation(
    Right.READ,
    needs_vault=False,
    local_only=True,
    via_server=_export_via_server,
    help_group=HelpGroup.DATA,
    help_line="Write every memory to a file",
)
def export(
    context: Context,
    path: Annotated[Path, "The JSONL file to write."],
    *,
    overwrite: Annotated[bool, "Replace any file, not only a smaller export."] = False,
) -> Exported:
    """Write every memory of the namespace, with its links and history, to a JSONL file."""
    context.runtime.usage.flush(patience=5)
    with context.reading() as connection:
        numbers = memories.numbers(connection, everything((context.namespace,)))
        lines = chain(
            _memory_lines(context, connection, numbers),
            companion_lines(connection, context.namespace),
        )
        return _write_export(path, lines, len(numbers), overwrite=overwrite)


@operation(Right.READ, needs_vault=False, help_group=HelpGroup.PLUMBING)
def export_rows(
    context: Context,
    *,
    after: Annotated[int, Field(ge=0, lt=2**62), "What the last reply gave as next."] = 0,
) -> ExportedRows:
    """Get the lines of an export, some at a time, for a client to write to its own file."""
    selection = everything((context.namespace,))
    with context.reading() as connection:
        numbers = [
            each.number for each in memories.following(connection, selection, after, _BATCH // 5)
        ]
        lines = list(
            _memory_lines(context, connection, numbers)
            if numbers
            else companion_lines(connection, context.namespace)
        )
        total = 0 if after else memories.count(connection, selection)
    return ExportedRows(
        lines=[each.decode() for each in lines], next=numbers[-1] if numbers else None, total=total
    )


def _write_export(path: Path, lines: Iterable[bytes], total: int, *, overwrite: bool) -> Exported:
    if path == Path("-"):
        raise InvalidInputError("An export needs a file. Name one, such as brain.jsonl.")
    path = path.expanduser().absolute()
    try:
        if not overwrite:
            _refuse_lossy_overwrite(path, total)
        is_stream = path.exists() and not path.is_file()  # A pipe must stay what it is.
        with path.open("wb") if is_stream else replacing(path) as file:
            file.writelines(lines)
    except OSError as error:
        why = cause_and_cure(error, "Name a file in a folder that you can write to.")
        raise InvalidInputError(f"Cannot write {path}: {why}") from error
    return Exported(path=str(path), exported=total)


def _refuse_lossy_overwrite(path: Path, exporting: int) -> None:
    """Raise if the file exists, unless it is an export that holds no more than this one."""
    if not path.is_file():
        return
    with path.open("rb") as existing:
        held = memories_in(existing)
    if held is None or held > exporting:
        what = "is not an export" if held is None else f"holds {count(held, 'memory')}"
        raise InvalidInputError(
            f"{path} {what}, and would be replaced by {count(exporting, 'memory')}. "
            "Name another file, or add --overwrite."
        )


def _memory_lines(context: Context, connection: Connection, numbers: list[int]) -> Iterator[bytes]:
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        uses = usage.uses_of(connection, batch)
        revisions = history.backwards(connection, batch)
        for number, own in groupby(revisions, lambda each: each.memory.number):
            yield memory_line(own, uses.get(number))
        context.caller.progress("Exporting", start + len(batch), len(numbers))
