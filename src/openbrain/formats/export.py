"""Our own export: JSON Lines that hold each memory whole, with its history."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, NamedTuple
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.domain.fields import Colour, LongText, Name, Title, Word
from openbrain.domain.memory import (
    CONTENT_FIELDS,
    Change,
    Link,
    Memory,
    Revision,
    Standing,
    Status,
)
from openbrain.domain.time import in_calendar
from openbrain.domain.validation import describe
from openbrain.formats.row import Content
from openbrain.store.kinds import KindStyle
from openbrain.store.usage import Use

MARK = "openbrain"
FORMAT = 1

_LARGEST_KEPT_NUMBER = 5_000_000  # One odd row must not use up the short numbers.

_Moment = Annotated[AwareDatetime, AfterValidator(in_calendar)]


class Exported(NamedTuple):
    revisions: list[Revision]  # Oldest first.
    use: Use | None


def memory_line(revisions: Sequence[Revision], use: Use | None) -> bytes:
    """A memory as a line of an export.

    The row is the current version; an entry in its history holds only what differed.
    """
    current = revisions[-1].memory
    history = [
        {
            "change": {k: v for k, v in asdict(change).items() if v and k != "batch"},
            "updated_at": memory.updated_at,
            **{name: getattr(memory, name) for name in current.differences(memory)},
        }
        for memory, change in revisions
    ]
    return _line(
        id=current.id,
        number=current.number,
        **{name: getattr(current, name) for name in CONTENT_FIELDS},
        uses=use._asdict() if use else None,
        history=history,
    )


def kind_line(style: KindStyle) -> bytes:
    return _line(defines_kind=style._asdict())


def memories_in(lines: Iterable[bytes]) -> int | None:
    """How many memories a file holds, or None if it is not an export."""
    total = 0
    for line in lines:
        if not line.rstrip().endswith(f'"{MARK}": {FORMAT}}}'.encode()):
            return None
        total += line.startswith(b'{"id"')
    return total


def is_exported(value: Any) -> bool:
    return isinstance(value, dict) and MARK in value


def read_line(value: dict[str, Any], namespace: str, batch: str) -> Exported | KindStyle:
    if value[MARK] not in (FORMAT, str(FORMAT)):
        raise InvalidInputError(
            f"This row has export format {value[MARK]!r}, and this program reads {FORMAT}. "
            "Upgrade Open Brain."
        )
    try:
        if "defines_kind" in value:
            return KindStyle(**dict(_Kind.model_validate(value["defines_kind"])))
        envelope = _Envelope.model_validate(value)
        versions = [_Version.model_validate(value | entry) for entry in envelope.history]
    except ValidationError as error:
        raise InvalidInputError(describe(error, list(value))) from None
    kept_number = envelope.number if envelope.number < _LARGEST_KEPT_NUMBER else 0
    revisions = []
    for number, version in enumerate(versions, start=1):
        fields = version.as_fields()
        # Only the last version is the import's doing; undoing it forgets the memory as it arrived.
        change = Change(
            batch=batch if version is versions[-1] else None, **dict(fields.pop("change"))
        )
        fields["links"] = tuple(dict.fromkeys(Link(kind, str(to)) for kind, to in version.links))
        fields.update(id=str(envelope.id), number=kept_number, namespace=namespace)
        revisions.append(Revision(Memory(version=number, **fields), change))
    return Exported(revisions, Use(**dict(envelope.uses)) if envelope.uses else None)


def checked(fields: dict[str, Any]) -> dict[str, Any]:
    """A line of these fields, as a reader of the file would get it. One that cannot be imported
    is refused here, where the caller can still say which row it came from."""
    line: dict[str, Any] = json.loads(
        json.dumps({**fields, MARK: FORMAT}, default=datetime.isoformat)
    )
    read_line(line, namespace="", batch="")
    return line


def _line(**fields: Any) -> bytes:
    text = json.dumps({**fields, MARK: FORMAT}, ensure_ascii=False, default=datetime.isoformat)
    # These end a line for some readers, though not for JSON.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return f"{text}\n".encode()


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Kind(_Part):
    name: Word
    colour: Colour
    description: Title | None = None


class _Uses(_Part):
    times: Annotated[int, Field(ge=0, lt=2**30)]
    last_at: _Moment


class _Change(_Part):
    id: Name
    action: Name
    actor: Name
    session: Name | None = None
    undoes: Name | None = None


class _Envelope(_Part):
    id: UUID
    number: Annotated[int, Field(ge=0)] = 0
    uses: _Uses | None = None
    history: Annotated[list[dict[str, Any]], Field(min_length=1)]


class _Version(Content):
    """It has no path: the file stays behind, and a vault that has it takes the memory over."""

    text: LongText
    change: _Change
    links: list[tuple[Word, UUID]] = Field(default_factory=list)
    scope: Title | None = None
    standing: Standing = "kept"
    status: Status = "active"
    idempotency_key: Name | None = None
    created_at: _Moment
    valid_from: _Moment
    valid_until: _Moment | None = None
    updated_at: _Moment
