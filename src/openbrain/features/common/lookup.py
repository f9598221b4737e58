"""Finding the one memory that a caller names."""

import re
from typing import Annotated

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.domain.fields import Id
from openbrain.domain.memory import SHORT_ID_LENGTH, SUPERSEDES, Memory, still_supersedes
from openbrain.store import history, links, memories
from openbrain.store.database import Connection

MemoryId = Annotated[Id, "An id, its start, or a note's name."]
IfVersion = Annotated[int | None, "Refuse if its version is another."]

_NUMBER = re.compile(r"#?([0-9]{1,15})")
_PREFIX = re.compile(r"[0-9a-f][0-9a-f-]{3,35}")


def find(
    context: Context, connection: Connection, name: str | int, *, as_note: bool = False
) -> Memory:
    """The one memory with this id or name. One that the caller may not see is reported absent."""
    text = str(name).removeprefix("openbrain://memory/")
    # A note may be called "2024" or "Face", which could be a number or the start of an id.
    ways = (
        (_by_note_name, _by_id_number_or_ref) if as_note else (_by_id_number_or_ref, _by_note_name)
    )
    found = next(filter(None, (way(connection, context.readable, text) for way in ways)), [])
    found = [each for each in found if context.caller.is_person or not each.scope]
    # An export that was imported into two namespaces has the same ids in both.
    found.sort(key=lambda memory: memory.namespace == context.namespace)
    distinct = list({memory.id: memory for memory in found}.values())
    if not distinct:
        raise NotFoundError(
            f"No memory has the id or name {shorten(text, 40)!r}. Find it with search or browse."
        )
    if len(distinct) > 1:
        choices = "; ".join(
            f"{m.id[:13]} {m.path or shorten(m.display_title, 40)!r}" for m in distinct[:5]
        )
        raise InvalidInputError(f"{text!r} fits several memories: {choices}. Use one of those.")
    return distinct[0]


def find_to_change(
    context: Context,
    connection: Connection,
    name: str | int,
    if_version: int | None = None,
    *,
    as_note: bool = False,
) -> Memory:
    memory = find(context, connection, name, as_note=as_note)
    check_version(connection, memory, if_version)
    if memory.status == "deleted":
        raise ConflictError(
            f"{memory.short_id} is forgotten. Bring it back first, with undo or `brain undelete`."
        )
    return memory


def check_version(connection: Connection, memory: Memory, expected: int | None) -> None:
    """Refuse if someone has changed it since. What was inferred in the background is no change."""
    if expected is None or expected == memory.version:
        return
    if (
        not history.last_deliberate(connection, memory.number).memory.version
        <= expected
        < memory.version
    ):
        raise ConflictError(
            f"{memory.short_id} is at version {memory.version}, not {expected}, so nothing was "
            "changed. Fetch it again and repeat the change."
        )


def _by_note_name(connection: Connection, namespaces: tuple[str, ...], text: str) -> list[Memory]:
    from openbrain.core.vault.naming import notes_called

    return notes_called(connection, namespaces, text.removeprefix("[[").removesuffix("]]"))


def _by_id_number_or_ref(
    connection: Connection, namespaces: tuple[str, ...], text: str
) -> list[Memory]:
    number = _NUMBER.fullmatch(text)
    numbered = memories.having(connection, namespaces, "number", [int(number[1])]) if number else []
    if number and text.startswith("#"):
        return numbered
    is_prefix = _PREFIX.fullmatch(text.lower()) and not (number and len(text) < SHORT_ID_LENGTH)
    found = memories.starting_with(connection, namespaces, text.lower()) if is_prefix else []
    return found or numbered + memories.having(connection, namespaces, "ref", [text])


def successors(connection: Connection, memory: Memory) -> list[Memory]:
    pointing = links.incoming(connection, (memory.namespace,), memory.id)
    return [
        each.memory
        for each in pointing
        if each.type == SUPERSEDES and still_supersedes(each.memory)
    ]
