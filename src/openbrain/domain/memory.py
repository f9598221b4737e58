"""A memory: anything that can be found."""

import hashlib
import re
import uuid
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.domain.encoded import readable

Status = Literal["active", "superseded", "archived", "deleted"]
# A checkbox is a task's line in a note. Searches and counts show the note instead.
Standing = Literal["raw", "candidate", "kept", "checkbox"]

SUPERSEDES = "supersedes"
SUPERSEDES_PART = "supersedes-part"  # It ends one claim of its target, whose others still hold.
INFERRING = "enrich"  # The action of a change that only fills in inferred fields.
DERIVING = "derive"  # That of one that keeps an episode current. Nobody made it, or undoes it.
ADDING_A_TASK = "add task"
CITES = "cites"
PART_OF = "part-of"  # From a task to its note or project.
WIKILINK = "wikilink"  # Never stored: the text has it.

EPISODE = "episode"  # The kind of a raw memory that tells of a whole session.

USUAL_SALIENCE = 3  # What one that has none counts as.
SALIENCE_OF_TIER = {"hot": 4, "cold": 2}  # Warm is the usual.

# The actions, in the history, of reading a vault's file.
FIRST_READ, EDITED_OUTSIDE = "index", "outside edit"

BUILT_IN_KINDS = {
    "note": "#8b949e",
    "decision": "#d29922",
    "insight": "#a371f7",
    "meeting": "#58a6ff",
    "action": "#f0883e",
    "reference": "#39c5cf",
    "document": "#7d9bc1",
    "question": "#db61a2",
    "task": "#3fb950",
    "project": "#1f4fd8",
    "person": "#ff7b72",
    "daily": "#a8816a",
    "fact": "#0e8f7e",
    "rule": "#f85149",
    "preference": "#ffa657",
    "correction": "#e3b341",
    "handoff": "#a5d6ff",
    "event": "#79c0ff",
    "turn": "#6e7681",
}

SHORT_ID_LENGTH = 8
_TITLE_LENGTH = 80
_HEADING_MARKS = re.compile(r"^#{1,6} +(?![a-z ])")  # But not the sign in "# of guests".


class Link(NamedTuple):
    type: str
    target: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One version of a memory. The history holds one of these for every change."""

    id: str
    namespace: str
    number: int = 0  # Given when it is first stored, as are the version and `updated_at`.
    version: int = 0
    ref: str | None = None

    text: str
    title: str | None = None
    kind: str = "note"
    tags: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    salience: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    links: tuple[Link, ...] = ()

    project: str | None = None
    path: str | None = None
    author: str | None = None
    source: str | None = None
    session: str | None = None
    scope: str | None = None
    standing: Standing = "kept"
    status: Status = "active"
    idempotency_key: str | None = None

    created_at: datetime  # When it was said.
    valid_from: datetime  # When it held.
    valid_until: datetime | None = None
    updated_at: datetime  # When the store learned of this version.

    @property
    def short_id(self) -> str:
        return short_id(self.id)

    @property
    def display_title(self) -> str:
        if self.title:
            return self.title
        first_line = readable(self.text).lstrip().partition("\n")[0]
        return shorten(_HEADING_MARKS.sub("", first_line) or first_line, _TITLE_LENGTH)

    def targets(self, link_type: str) -> list[str]:
        return [link.target for link in self.links if link.type == link_type]

    def differences(self, other: "Memory") -> list[str]:
        return [name for name in CONTENT_FIELDS if getattr(self, name) != getattr(other, name)]


FIELDS = tuple(each.name for each in fields(Memory))
CONTENT_FIELDS = tuple(
    name for name in FIELDS if name not in ("id", "namespace", "number", "version", "updated_at")
)


@dataclass(frozen=True, slots=True)
class Change:
    """Who made a version and why. Versions that were written together share one."""

    id: str
    action: str
    actor: str
    session: str | None = None
    batch: str | None = None  # The import that it was part of.
    undoes: str | None = None

    @property
    def unit(self) -> str:
        """What is undone together."""
        return self.batch or self.id


class Revision(NamedTuple):
    memory: Memory
    change: Change


def still_supersedes(newer: Memory) -> bool:
    """Whether the memory still ends those that it supersedes.

    A forgotten memory does. A deleted note does not: a fresh clone would never hear of it.
    """
    return not (newer.path and newer.status == "deleted")


def short_id(full_id: str) -> str:
    return full_id[:SHORT_ID_LENGTH]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def check_validity(memory: Memory) -> None:
    if memory.valid_until and memory.valid_until < memory.valid_from:
        raise InvalidInputError(
            f"valid_until ({memory.valid_until:%Y-%m-%d}) is before valid_from "
            f"({memory.valid_from:%Y-%m-%d}). Give an earlier valid_from, or a later valid_until."
        )


def new_id() -> str:
    return str(uuid.uuid4())
