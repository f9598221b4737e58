"""From a record in someone's file to a memory."""

import json
import math
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.domain.details import INFERABLE, INFERRED, UNREAD
from openbrain.domain.fields import LONGEST_TITLE, Name, Names, Object, Tags, Text, Title, Word
from openbrain.domain.memory import Memory, digest
from openbrain.domain.time import RANGE_SIGN, DateOrder, parse_recorded
from openbrain.domain.validation import describe
from openbrain.formats.record import hints_in, names_a_title, recognise, spelling_of, whole_number
from openbrain.models.reader import KINDS

_DATES = ("created_at", "valid_from", "valid_until")
_TAGS: TypeAdapter[list[str]] = TypeAdapter(Tags, config=ConfigDict(defer_build=True))


class Content(BaseModel):
    """The fields of a row, whichever file or system it is from."""

    model_config = ConfigDict(defer_build=True)

    text: Text
    title: Title | None = None
    ref: Title | None = None
    kind: Word = "note"
    tags: Tags = []
    people: Names = []
    salience: Annotated[int, Field(ge=1, le=5)] | None = None
    details: Object = {}
    metadata: Object = {}
    project: Name | None = None
    author: Name | None = None
    source: Name | None = None
    session: Name | None = None

    def as_fields(self) -> dict[str, Any]:
        return dict(self) | {"tags": tuple(self.tags), "people": tuple(self.people)}


class _Row(Content):
    other_columns: Object = {}


def read_row(
    value: Any,
    blank: Memory,
    defaults: dict[str, Any],
    date_order: DateOrder | None,
    *,
    infers: bool = False,
) -> Memory:
    """Fill in `blank`. Its key is a hash of the whole row, so that importing twice adds nothing.

    With `infers`, the fields that it leaves out are marked to be inferred.
    """
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        raise InvalidInputError('This is not an object. Write a row as {"text": "..."}.')
    fields = recognise(list(value))
    given = {name: item for name, item in value.items() if not _is_blank(item)}
    fields = {name: field for name, field in fields.items() if _fits_field(field, value[name])}
    known = defaults | {fields[name]: item for name, item in given.items() if name in fields}
    others = {name: item for name, item in given.items() if name not in fields}
    hinted = {field: given[name] for field, name in hints_in(list(given)).items()}
    title = hinted["title"].strip() if isinstance(hinted.get("title"), str) else None
    if "text" not in known and title and names_a_title(list(value)) and not _may_wrap(others):
        rest = {name: item for name, item in others.items() if item != hinted["title"]}
        known["text"] = f"{title}\n\n{property_lines(rest)}"
    if "text" not in known:
        had = shorten(", ".join(given), 100) or "nothing"
        raise InvalidInputError(f"The row has no text (it has {had}). Give it a 'text'.")
    if "salience" in known:
        known["salience"] = whole_number(known["salience"])
    if RANGE_SIGN in str(known.get("created_at")):  # Its end has no field.
        others["dates"] = known["created_at"]
    try:
        row = _Row.model_validate(known | {"other_columns": others})
    except ValidationError as error:
        raise InvalidInputError(
            describe(error, list(known)).replace("'other_columns'", "Its other columns")
        ) from None

    periods = {name: parse_recorded(known[name], date_order) for name in _DATES if name in known}
    dates = {name: p.end if name == "valid_until" else p.start for name, p in periods.items()}
    content = row.as_fields()
    content["metadata"] = content.pop("other_columns") | row.metadata
    # Dates as written: read in another time zone, the row is still the same row.
    whole = content | {name: str(known[name]).strip() for name in dates}
    # Nor do the command's defaults make it another row, but for the project that it goes to.
    for name in defaults.keys() - {"project"} - {fields.get(column) for column in given}:
        whole[name] = _Row.model_fields[name].default
    content["source"] = row.source or blank.source
    # Hints come after the key, so a file that an earlier version imported still adds nothing.
    if title and not row.title:
        content["title"] = title if len(title) <= LONGEST_TITLE else shorten(title, LONGEST_TITLE)
    has_own_tags = "tags" in {fields.get(column) for column in given}
    if not has_own_tags and (tags := _hinted_tags(hinted.get("tags"))):
        content["tags"] = known["tags"] = tags
    if not dates:
        dates |= _hinted_date(hinted.get("created_at"), date_order, blank.created_at)
    left_out = [name for name in INFERABLE if name not in known and name not in row.details]
    if infers and left_out and row.kind in KINDS and INFERRED not in row.details:
        content["details"] = row.details | {INFERRED: dict.fromkeys(left_out, UNREAD)}
    created_at = dates.get("created_at", blank.created_at)
    return Memory(
        id=blank.id,
        namespace=blank.namespace,
        idempotency_key=digest(json.dumps({k: v for k, v in whole.items() if v}, sort_keys=True)),
        created_at=created_at,
        valid_from=dates.get("valid_from", created_at),
        valid_until=dates.get("valid_until"),
        updated_at=blank.updated_at,
        **content,
    )


def property_lines(properties: dict[str, Any]) -> str:
    """A line for each property that is words or a list of them, so that a search finds it."""
    lines = []
    for name, value in properties.items():
        items = value if isinstance(value, list) else [value]
        if words := [str(each) for each in items if isinstance(each, str | int | float)]:
            lines.append(f"{name}: {', '.join(words)}")
    return "\n".join(lines)


def _may_wrap(columns: dict[str, Any]) -> bool:
    """An object with only a title and objects inside may be a wrapper around the real rows."""
    if any(isinstance(columns[e], str) for e in columns if spelling_of(e) == "description"):
        return False
    cells = (value if isinstance(value, list) else [value] for value in columns.values())
    return any(isinstance(each, dict | list) for cell in cells for each in cell)


def _hinted_tags(value: Any) -> tuple[str, ...]:
    """A hint that does not fit costs no row, and is still in the metadata."""
    if value is not None:
        with suppress(ValidationError):
            return tuple(_TAGS.validate_python(value))
    return ()


def _hinted_date(value: Any, order: DateOrder | None, now: datetime) -> dict[str, datetime]:
    """A day that is yet to come is a plan, and not when the row was written."""
    if value is not None:
        with suppress(InvalidInputError):
            if (moment := parse_recorded(value, order).start) <= now:
                return {"created_at": moment}
    return {}


def unread_date(value: Any, order: DateOrder | None) -> str | None:
    """Why a row's column such as "Created time" gives it no date, if that is so."""
    column = hints_in(list(value)).get("created_at") if isinstance(value, dict) else None
    if not column or _is_blank(value[column]) or "created_at" in recognise(list(value)).values():
        return None
    try:
        parse_recorded(value[column], order)
    except InvalidInputError as error:
        return f"Where {column!r} cannot be read, a row has the time of the import. {error}"
    return None


def _fits_field(field: str, value: Any) -> bool:
    """Whether the value can go into that field.

    Another tool's salience, such as 0.8 or "N/A", is kept as metadata and costs no row.
    """
    if field == "tags" and isinstance(value, list):  # Such as [{"name": "bug"}].
        return not any(isinstance(each, dict) for each in value)
    return field != "salience" or whole_number(value) in (1, 2, 3, 4, 5)


def _is_blank(value: Any) -> bool:
    if isinstance(value, float):  # How pandas writes an empty cell.
        return math.isnan(value)
    return value is None or (isinstance(value, str) and not value.strip())
