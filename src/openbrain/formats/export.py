"""Our own export: JSON Lines that hold each memory whole, with its history."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated, Any, NamedTuple
from uuid import UUID

from pydantic import Field, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.domain.fields import LONGEST_STORED, Name, Stored, StoredObject, Title, Word
from openbrain.domain.memory import CONTENT_FIELDS, Change, Link, Memory, Revision, Standing, Status
from openbrain.domain.text_edits import edited, edits_between, length_of
from openbrain.domain.validation import describe
from openbrain.formats.export_companions import COMPANIONS, Companion, Kind, Moment, Part
from openbrain.formats.row import Content
from openbrain.store.usage import Use

MARK = "openbrain"
# Each line has the lowest format that holds it, so that an older version reads all that it can.
FORMAT = 1
WITH_EDITS = 2  # Also of the lines that format 1 lacks.

MOST_PAST_CHARACTERS = 500_000_000  # Of one memory's versions, which an import holds all at once.

_LARGEST_KEPT_NUMBER = 5_000_000  # One odd row must not use up the short numbers.
_EDITS = "text_edits"
_ENDINGS = tuple(f'"{MARK}": {each}}}'.encode() for each in (FORMAT, WITH_EDITS))


class Exported(NamedTuple):
    revisions: list[Revision]  # Oldest first.
    use: Use | None
    left_out: int  # So many of the oldest versions.


def memory_line(newest_first: Iterable[Revision], use: Use | None) -> bytes:
    """A memory as a line of an export.

    The row is the current version. An entry in its history holds only what differed, and a long
    text as the edits that make it out of the next version's.
    """
    history: list[dict[str, Any]] = []
    for memory, change in newest_first:
        if not history:
            current = following = memory
        entry = {
            "change": {k: v for k, v in asdict(change).items() if v and k != "batch"},
            "updated_at": memory.updated_at,
            **{name: getattr(memory, name) for name in current.differences(memory)},
        }
        history.append(_with_edits(entry, following.text))
        following = memory
    return _line(
        id=current.id,
        number=current.number,
        **{name: getattr(current, name) for name in CONTENT_FIELDS},
        uses=use._asdict() if use else None,
        history=history[::-1],
        format=WITH_EDITS if any(_EDITS in each for each in history) else FORMAT,
    )


def companion_line(sort: type[Companion], values: dict[str, Any]) -> bytes:
    own = {name: values[name] for name in sort.model_fields}
    return _line(**{sort.KEY: own}, format=FORMAT if sort is Kind else WITH_EDITS)


def compacted(value: dict[str, Any]) -> dict[str, Any]:
    """A row of format 1, which has every version whole, with edits in their place."""
    try:
        texts = [entry.get("text", value["text"]) for entry in value["history"]]
        history = list(map(_with_edits, value["history"], [*texts[1:], value["text"]]))
    except (LookupError, TypeError, AttributeError):  # Whoever reads it says what is wrong.
        return value
    return value | {"history": history, MARK: WITH_EDITS} if value[MARK] == FORMAT else value


def memories_in(lines: Iterable[bytes]) -> int | None:
    """How many memories a file holds, or None if it is not an export."""
    total = 0
    for line in lines:
        if not line.rstrip().endswith(_ENDINGS):
            return None
        total += line.startswith(b'{"id"')
    return total


def starts_a_memory(line: str) -> bool:
    """Whether a line opens as ours do. One of format 1 may have any length."""
    return bool(re.match(r'\ufeff?\{"id": "[0-9a-f-]{36}", "number": \d+, "ref": ', line))


def is_exported(value: Any) -> bool:
    return isinstance(value, dict) and MARK in value


def read_line(value: dict[str, Any], namespace: str, batch: str) -> Exported | Companion:
    if str(value[MARK]) not in (str(FORMAT), str(WITH_EDITS)):
        raise InvalidInputError(
            f"This row has export format {value[MARK]!r}, and this program reads up to "
            f"{WITH_EDITS}. Upgrade Open Brain."
        )
    try:
        if companion := next((each for each in COMPANIONS if each.KEY in value), None):
            return companion.model_validate(value[companion.KEY])
        envelope = _Envelope.model_validate(value)
        versions = _versions(value, envelope.history)
    except ValidationError as error:
        raise InvalidInputError(describe(error, list(value))) from None
    kept_number = envelope.number if envelope.number < _LARGEST_KEPT_NUMBER else 0
    revisions = []
    for number, version in enumerate(versions, start=1):
        fields = dict(version)
        fields.update(tags=tuple(version.tags), people=tuple(version.people))
        change = Change(**dict(fields.pop("change")))
        fields["links"] = tuple(dict.fromkeys(Link(kind, str(to)) for kind, to in version.links))
        fields.update(id=str(envelope.id), number=kept_number, namespace=namespace)
        # Only the last version is the import's doing; undoing it forgets the memory as it arrived.
        change = replace(change, batch=batch) if version is versions[-1] else change
        revisions.append(Revision(Memory(version=number, **fields), change))
    use = Use(**dict(envelope.uses)) if envelope.uses else None
    return Exported(revisions, use, len(envelope.history) - len(versions))


def _versions(row: dict[str, Any], history: list[dict[str, Any]]) -> list["_Version"]:
    """The versions, oldest first, as far back as there is room for."""
    versions: list[_Version] = []
    room = MOST_PAST_CHARACTERS
    for entry in reversed(history):
        fields = row | entry
        if versions and _EDITS in entry:
            edits = _Edits.model_validate(entry).text_edits
            if length_of(edits) > LONGEST_STORED:
                raise InvalidInputError(f"{_EDITS} makes too long a text. Export it again.")
            fields["text"] = edited(versions[-1].text, edits)
        versions.append(_Version.model_validate(fields))
        if (room := room - len(versions[-1].text)) < 0:
            break
    return versions[::-1]


def _with_edits(entry: dict[str, Any], following: str) -> dict[str, Any]:
    if "text" in entry and (edits := edits_between(following, entry["text"])):
        return {name: value for name, value in entry.items() if name != "text"} | {_EDITS: edits}
    return entry


def checked(fields: dict[str, Any]) -> dict[str, Any]:
    """A line of these fields, as a reader of the file would get it. One that cannot be imported
    is refused here, where the caller can still say which row it came from."""
    line: dict[str, Any] = json.loads(
        json.dumps({**fields, MARK: FORMAT}, default=datetime.isoformat)
    )
    try:  # Another system's fields are spelled as loosely as any row's.
        for part in (line, *line["history"]) if "history" in line else ():
            content = Content.model_validate(line | part)
            part.update({name: value for name, value in content if name in part})
    except ValidationError as error:
        raise InvalidInputError(describe(error, list(line))) from None
    read_line(line, namespace="", batch="")
    return line


def _line(format: int, **fields: Any) -> bytes:
    text = json.dumps({**fields, MARK: format}, ensure_ascii=False, default=datetime.isoformat)
    # These end a line for some readers, though not for JSON.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return f"{text}\n".encode()


_Place = Annotated[int, Field(ge=0)]


class _Edits(Part):
    text_edits: list[str | tuple[_Place, _Place]]


class _Uses(Part):
    times: Annotated[int, Field(ge=0, lt=2**30)]
    last_at: Moment


class _Change(Part):
    id: Name
    action: Name
    actor: Title
    session: Name | None = None
    undoes: Name | None = None


class _Envelope(Part):
    id: UUID
    number: Annotated[int, Field(ge=0)] = 0
    uses: _Uses | None = None
    history: Annotated[list[dict[str, Any]], Field(min_length=1)]


class _Version(Part):
    """It has no path: the file stays behind, and a vault that has it takes the memory over.

    It takes whatever a store can hold, as a note in a vault is not held to a capture's limits.
    """

    text: Stored
    title: Stored | None = None
    ref: Title | None = None
    kind: Word = "note"
    tags: list[Title] = Field(default_factory=list)
    people: list[Title] = Field(default_factory=list)
    salience: Annotated[int, Field(ge=1, le=5)] | None = None
    details: StoredObject = Field(default_factory=dict)
    metadata: StoredObject = Field(default_factory=dict)
    project: Title | None = None
    author: Title | None = None
    source: Title | None = None
    session: Name | None = None
    change: _Change
    links: list[tuple[Word, UUID]] = Field(default_factory=list)
    scope: Title | None = None
    standing: Standing = "kept"
    status: Status = "active"
    idempotency_key: Name | None = None
    created_at: Moment
    valid_from: Moment
    valid_until: Moment | None = None
    updated_at: Moment
