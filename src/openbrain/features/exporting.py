"""Writing a namespace to a file that imports back whole."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Annotated

from openbrain.base.errors import InvalidInputError
from openbrain.base.files import replacing
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.features.filters import everything
from openbrain.formats.export import MARK, kind_line, memory_line
from openbrain.store import history, kinds, memories, usage
from openbrain.store.database import Connection

_BATCH = 500


class Exported(Reply):
    path: str
    exported: int


@operation(Right.READ, None)
def export(
    context: Context,
    path: Annotated[Path, "The JSONL file to write."],
    *,
    overwrite: Annotated[bool, "Replace a file even if it is not an earlier export."] = False,
) -> Exported:
    """Write every memory of the namespace, with its links and history, to a JSONL file."""
    path = path.expanduser().absolute()
    context.runtime.usage.flush(patience=5)
    try:
        with context.reading() as connection, _opened(path, overwrite) as file:
            numbers = memories.numbers(connection, everything((context.namespace,)))
            file.writelines(_memory_lines(context, connection, numbers))
            file.writelines(map(kind_line, kinds.defined(connection, context.namespace).values()))
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from error
    return Exported(path=str(path), exported=len(numbers))


def _opened(path: Path, overwrite: bool) -> AbstractContextManager[IO[bytes]]:
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        return path.open("wb")
    if path.exists() and not overwrite:
        with path.open("rb") as existing:
            first_line = existing.readline()
        if first_line and f'"{MARK}": '.encode() not in first_line:
            raise InvalidInputError(
                f"{path} exists and is not an export. Name another file, or give overwrite."
            )
    return replacing(path)


def _memory_lines(context: Context, connection: Connection, numbers: list[int]) -> Iterator[bytes]:
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        uses = usage.uses_of(connection, batch)
        for number, revisions in history.of_memories(connection, batch).items():
            yield memory_line(revisions, uses.get(number))
        context.caller.progress("Exporting", start + len(batch), len(numbers))
