"""Telling how a memory's text is meant to be read."""

from pathlib import PurePosixPath
from typing import Literal

from openbrain.domain.documents import is_document, origin_of
from openbrain.domain.memory import Memory
from openbrain.markdown import notes
from openbrain.store import history
from openbrain.store.database import Connection

# An outline has markdown's headings, lists and tables, and every other sign stands for itself.
Form = Literal["plain", "outline", "markdown"]

_OF_FILES: dict[str, Form] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".rst", ".adoc"), "plain"),
}
_WRITE_MARKDOWN = (notes.SOURCE, "notion", "evernote", "basic-memory")


def form_of(connection: Connection, memory: Memory) -> Form:
    """Notes and documents have markup. Anything else is meant just as it was typed."""
    if memory.standing != "kept" or memory.kind == "task":
        return "plain"
    if is_document(memory):
        return _OF_FILES.get(PurePosixPath(origin_of(memory).place).suffix.lower(), "outline")
    if memory.kind in ("daily", "project") or memory.source in _WRITE_MARKDOWN:
        return "markdown"
    if memory.title and history.first_action(connection, memory.number) not in (
        "capture",
        "import",
    ):
        return "markdown"
    return "plain"
