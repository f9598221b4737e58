"""What a reader yields, before anything is checked."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from openbrain.base.folding import fold

# A line that people leave around JSON: the fence of an answer in a chat, or a comment.
REMARK = r"(?:```\w{0,10}+|(?://|#(?!\w))[^\n]*+)"
_OPENING_REMARKS = re.compile(rf"(?:[\s\ufeff]++|{REMARK})*+")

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


def without_opening_remarks(text: str) -> str:
    remarks = _OPENING_REMARKS.match(text)
    return text[remarks.end() :] if remarks else text


def whole_number(value: object) -> int | None:
    """The whole number that a value spells, or None.

    Spreadsheets write 3 as 3.0 and as 3E+00 too. "1.000" may be a thousand, and is none.
    """
    text = str(value).strip()
    if plain := re.fullmatch(r"(\d{1,18})(?:\.0{1,2}|\.0{4,20})?", text):
        return int(plain[1])
    is_scientific = re.fullmatch(r"\d(?:\.\d{1,14})?[eE]\+0?\d", text)
    return int(float(text)) if is_scientific and float(text).is_integer() else None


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
