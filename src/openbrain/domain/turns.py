"""A turn of a conversation, from a hook or from an export."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from openbrain.base.errors import InvalidInputError
from openbrain.base.transcripts.speech import without_private
from openbrain.domain.episodes import Trace
from openbrain.domain.fields import Body, Name, storable
from openbrain.domain.memory import Memory, digest
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.domain.time import parse_recorded

# For turns whose key is a UUID, which names them in whichever session they turn up.
ANY_THREAD = "uuid"

_MASK = re.compile(r"\[masked [^\]\n]{1,60}\]")


def _recordable(value: object) -> object:
    return without_private(storable(value)) if isinstance(value, str) else value


class Turn(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: Literal["user", "assistant", "tool"]
    text: Annotated[Body, BeforeValidator(_recordable)]  # Without any, it only carries `work`.
    key: Name  # With the session and the words, it makes the turn unique.
    thread: Name | None = None  # Takes the session's place in that, where sessions share turns.
    at: Annotated[str, BeforeValidator(lambda value: str(value or "")[:80])] = ""
    line: int | None = None  # Its place in the transcript, by which a rewind names it.
    work: list[Trace] = []  # What the session has done since the last turn that had any.

    @model_validator(mode="before")
    @classmethod
    def _says_or_carries_something(cls, given: Any) -> Any:
        if isinstance(given, dict) and not (str(given.get("text")).strip() or given.get("work")):
            raise ValueError("has a turn with no text; leave that out")
        return given


class Recording(BaseModel):
    """What a hook leaves in the spool."""

    model_config = ConfigDict(defer_build=True)

    turns: list[Turn]
    session: Name
    agent: Name
    project: Name | None
    namespace: Annotated[str, Field(pattern=NAMESPACE_PATTERN)] | None


def as_memory(turn: Turn, now: datetime, **fields: Any) -> Memory:
    """A turn as a memory. `fields` give at least its id, namespace, session and source."""
    said = now
    fields.setdefault("standing", "raw")
    with suppress(InvalidInputError):
        said = parse_recorded(turn.at).start if turn.at else now
    return Memory(
        text=turn.text,
        kind="event" if turn.role == "tool" else "turn",
        author=None if turn.role == "tool" else turn.role,
        idempotency_key=f"{turn.thread or fields['session']} {turn.key}",
        details={"line": turn.line} if turn.line else {},
        created_at=said,
        valid_from=said,
        updated_at=now,
        **fields,
    )


def with_final_key(masked: Memory) -> Memory:
    """The turn's memory with its final key.

    The key is of the masked text, as that is all that a hook passes on.
    """
    key = turn_key(masked.standing, masked.author, masked.idempotency_key, masked.text)
    return replace(masked, idempotency_key=key)


def differ_only_in_masks(one: Memory, other: Memory) -> bool:
    """Whether they are one turn, masked under different rules, which gives it another key."""
    if (one.author, one.created_at) != (other.author, other.created_at):
        return False
    lines = [each.details.get("line") for each in (one, other)]
    if None not in lines and lines[0] != lines[1]:
        return False
    parts, other_parts = (_MASK.split(each.text) for each in (one, other))
    if len(parts) == len(other_parts) == 1:
        return False
    # Either may mask what the other shows, so only the text around all their masks is compared.
    head, other_head = sorted((parts[0], other_parts[0]), key=len)
    tail, other_tail = sorted((parts[-1], other_parts[-1]), key=len)
    if not (head or tail):  # A mask that is the whole turn stands for a word, not for a sentence.
        return " " not in _MASK.sub("", one.text + other.text) or len(parts) == len(other_parts)
    return other_head.startswith(head) and other_tail.endswith(tail)


def turn_key(standing: str, author: str | None, place: str | None, text: str) -> str:
    return digest(f"turn {(standing, author, place, text)}")


def session_key(project: str | None, session: str) -> str:
    """The key of a session.

    It includes the project, as two may each have a session called "main".
    """
    return digest(f"session {project} {session}")
