"""What a reader yields, before anything is checked."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from openbrain.base.folding import fold

# A field's own name comes first; the others are used only where it is absent.
_SPELLINGS = {
    "text": (
        "text",
        "content",
        "raw_text",
        "body",
        "thought",
        "memory",
        "note",
        "notes",
        "message",
    ),
    "created_at": ("created_at", "createdat", "created", "date", "timestamp", "datetime"),
    "tags": ("tags", "tag", "topics", "labels"),
    "kind": ("kind", "thought_type", "type"),
    "ref": ("ref", "id"),
    "session": ("session", "session_id"),
    **{
        name: (name,)
        for name in (
            *("title", "people", "author", "source", "project", "salience"),
            *("metadata", "details", "valid_from", "valid_until"),
        )
    },
}


class Record(NamedTuple):
    line: int
    value: Any


class BadRecord(NamedTuple):
    line: int
    message: str


@lru_cache(maxsize=1024)
def spelling_of(name: str) -> str:
    return re.sub(r"[\s-]+", "_", fold(name).strip())


def recognise(names: list[str]) -> dict[str, str]:
    """Which of a file's column names is which field, whatever their case and spacing."""
    by_spelling = {spelling_of(name): name for name in reversed(names)}
    found = {}
    for field, spellings in _SPELLINGS.items():
        if spelling := next((each for each in spellings if each in by_spelling), None):
            found[by_spelling[spelling]] = field
    return found


def names_a_text(names: list[str]) -> bool:
    return "text" in recognise(names).values()
