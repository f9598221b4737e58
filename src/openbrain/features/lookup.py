"""Finding the one memory that a caller names."""

import re
from typing import Annotated

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.domain.fields import Id
from openbrain.domain.memory import SHORT_ID_LENGTH, Memory
from openbrain.store import memories
from openbrain.store.database import Connection

MemoryId = Annotated[Id, "The memory's id, its first characters, or its number."]
IfVersion = Annotated[int | None, "Refuse if the memory is no longer at this version."]

_NUMBER = re.compile(r"#?([0-9]{1,15})")
_PREFIX = re.compile(r"[0-9a-f][0-9a-f-]{3,35}")


def find(context: Context, connection: Connection, name: str | int) -> Memory:
    """A memory behind the wall is reported exactly as one that does not exist."""
    text = str(name).removeprefix("openbrain://memory/")
    found = _candidates(connection, context.readable, text)
    # An export that was imported into two namespaces has the same ids in both.
    found.sort(key=lambda memory: memory.namespace == context.namespace)
    distinct = list({memory.id: memory for memory in found}.values())
    if not distinct:
        raise NotFoundError(
            f"No memory has the id {shorten(text, 40)!r}. Find its id with search or browse."
        )
    if len(distinct) > 1:
        choices = "; ".join(f"{m.id[:13]} {shorten(m.display_title, 40)!r}" for m in distinct[:5])
        raise InvalidInputError(f"{text!r} fits several memories: {choices}. Use one of those ids.")
    return distinct[0]


def find_to_change(
    context: Context, connection: Connection, name: str | int, if_version: int | None = None
) -> Memory:
    memory = find(context, connection, name)
    check_version(memory, if_version)
    if memory.status == "deleted":
        raise ConflictError(
            f"{memory.short_id} is forgotten. Bring it back first, with undo or `brain undelete`."
        )
    return memory


def check_version(memory: Memory, expected: int | None) -> None:
    if expected is not None and memory.version != expected:
        raise ConflictError(
            f"{memory.short_id} is at version {memory.version}, not {expected}, so nothing was "
            "changed. Fetch it again and repeat the change."
        )


def _candidates(connection: Connection, namespaces: tuple[str, ...], text: str) -> list[Memory]:
    number = _NUMBER.fullmatch(text)
    numbered = memories.having(connection, namespaces, "number", [int(number[1])]) if number else []
    if number and text.startswith("#"):
        return numbered
    is_prefix = _PREFIX.fullmatch(text.lower()) and not (number and len(text) < SHORT_ID_LENGTH)
    found = memories.starting_with(connection, namespaces, text.lower()) if is_prefix else []
    return found or numbered + memories.having(connection, namespaces, "ref", [text])
