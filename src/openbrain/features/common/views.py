"""How a memory appears in replies."""

from datetime import datetime
from typing import Any

from openbrain.base.wording import shorten
from openbrain.core.reply import Reply, Value
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory, Standing, Status
from openbrain.search.passages import WHOLE_UP_TO


class Mention(Value):
    """Enough to recognise a memory and ask for it."""

    id: str
    ref: str | None
    title: str
    status: Status
    created_at: datetime


class Quote(Mention):
    text: str


class Summary(Mention):
    """`partial` says that `text` is only a part; `fetch` has the rest."""

    number: int
    text: str
    partial: bool
    url: str
    path: str | None
    kind: str
    tags: list[str]
    people: list[str]
    project: str | None
    author: str | None
    source: str | None
    session: str | None
    standing: Standing
    valid_from: datetime
    valid_until: datetime | None
    version: int


class Changed(Summary, Reply):
    change: str | None  # What `undo` takes; None if nothing had to change.


_COPIED = [name for name in Summary.model_fields if hasattr(Memory, name)]


def mention(memory: Memory) -> dict[str, Any]:
    copied = {name: getattr(memory, name) for name in Mention.model_fields}
    return copied | {"title": memory.display_title}


def quote(memory: Memory, length: int = 300, *, text: str | None = None) -> Quote:
    """The start of its text, or that part of it which is given."""
    return Quote(**mention(memory), text=shorten(text or current_text(memory), length))


def summary(memory: Memory, passage: str | None = None) -> dict[str, Any]:
    text = memory.text[:WHOLE_UP_TO] if passage is None else passage
    return {name: getattr(memory, name) for name in _COPIED} | {
        "title": memory.display_title,
        "text": text,
        "partial": text != memory.text,
        "url": f"openbrain://memory/{memory.id}",  # ChatGPT cites nothing that has no URL.
    }


def changed(before: Memory, after: Memory, change: str) -> Changed:
    return Changed(**summary(after), change=change if after.version > before.version else None)
