"""A note's text as a memory, and a change to that memory as the least change to the text."""

import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.base.folding import fold
from openbrain.domain import encoded
from openbrain.domain.details import (
    FRONTMATTER,
    IN_DATABASE_ONLY,
    PROBLEM,
    PROPERTIES,
    names_in,
    properties_of,
)
from openbrain.domain.fields import LONGEST_NAME, LONGEST_TEXT, LONGEST_TITLE, MOST_NAMES
from openbrain.domain.memory import SUPERSEDES, Link, Memory
from openbrain.domain.time import Period, parse_recorded
from openbrain.markdown import frontmatter, plugin_blocks, syntax
from openbrain.markdown.frontmatter import REMOVE
from openbrain.markdown.layout import Layout
from openbrain.markdown.links import UUID, stem_of

ID = "brain_id"
NOT_INDEXED = "brain_index"  # With `false`, the file is not a note.
SOURCE = "vault"

# In a note's details.
BLANK = "blank"  # What stands in for an empty body, as every memory has a text.
CUT = "cut"  # Only its start is indexed.
TRASHED_AT = "trashed_at"
_NOT_WRITTEN = (*IN_DATABASE_ONLY, FRONTMATTER, PROPERTIES, PROBLEM, BLANK, CUT, TRASHED_AT)

# Keys that people use for things of their own, such as `project` and `source`, are prefixed.
_NAMES = {
    "source": "brain_source",
    "project": "brain_project",
    "session": "brain_session",
    "scope": "brain_scope",
    "ref": "brain_ref",
    "idempotency_key": "brain_key",
}
_LINKS, _DETAILS, _METADATA = "brain_links", "brain_details", "brain_metadata"
_OURS = frozenset({ID, NOT_INDEXED, _LINKS, _DETAILS, _METADATA, *_NAMES.values()})
# The others' defaults depend on the first two.
_FIELD_GROUPS = (
    ("created_at", "source"),
    (
        *("title", "kind", "tags", "people", "author", "salience", "valid_from", "valid_until"),
        *("links", "project", "session", "scope", "ref", "idempotency_key", "metadata", "details"),
    ),
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_KIND = re.compile(r"\w[\w -]{0,49}")
_LEADING_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_IDS = uuid.UUID("6f1c2b9e-5d0a-4b7c-9a35-0e8d4f6a7b21")


def derived_id(*parts: object) -> str:
    return str(uuid.uuid5(_IDS, "\n".join(map(str, parts))))


def body_of(memory: Memory) -> str:
    return "" if memory.text == memory.details.get(BLANK) else memory.text


@dataclass(frozen=True)
class Parts:
    header: str
    lead: str
    body: str
    tail: str

    @classmethod
    def of(cls, text: str) -> "Parts":
        header, rest = frontmatter.split(text)
        lead = (_LEADING_BLANK_LINES.match(rest) or [""])[0]
        body = rest[len(lead) :].rstrip()
        return cls(header, lead, body, rest[len(lead) + len(body) :])

    @property
    def text(self) -> str:
        return frontmatter.join(self.header, self.lead + self.body + self.tail)

    def with_body(self, body: str) -> "Parts":
        if not (body and self.body):
            return replace(self, body=body, tail="\n" if body else "")
        # Spaces that ended the old last line stay on it, if it stays.
        spaces, newline, rest = self.tail.partition("\n")
        if spaces and body.startswith(f"{self.body}\n"):
            return replace(
                self, body=self.body + spaces + body[len(self.body) :], tail=newline + rest
            )
        return replace(self, body=body)


def text_of(note: Memory) -> str:
    """A note's file as far as its row can tell, for when the file is gone."""
    body = body_of(note)
    return frontmatter.join(str(note.details.get(FRONTMATTER, "")), f"{body}\n" if body else "")


def opening_words(memory: Memory) -> str:
    """What a memory is called for want of a title, which is never its encoded data."""
    words = encoded.without_encoded(memory.text).strip()
    return replace(memory, text=words).display_title if words else ""


def header_values(text: str) -> dict[str, Any]:
    with suppress(frontmatter.BrokenError):
        return frontmatter.read(frontmatter.split(text)[0])
    return {}


def pinned_id(values: dict[str, Any]) -> str | None:
    given = str(values.get(ID, "")).lower()
    return given if UUID.fullmatch(given) else None


def read(text: str, layout: Layout, known: Memory) -> Memory:
    """A note's text as a memory.

    `known` gives the id and the path, and what a file does not hold: a date, and enrichment.
    """
    assert known.path
    parts, stem = Parts.of(text), stem_of(known.path)
    details: dict[str, Any] = {k: v for k, v in known.details.items() if k in IN_DATABASE_ONLY}
    try:
        values = frontmatter.read(parts.header)
    except frontmatter.BrokenError as error:
        values, details[PROBLEM] = {}, str(error)
    body = parts.body[:LONGEST_TEXT]
    names: dict[str, Any] = {field: _name(values.get(key)) for field, key in _NAMES.items()}
    title = _name(values.get("title"), LONGEST_TITLE) or _heading_title(body)
    if not (title or (names["source"] and body and _DAY.match(stem))):  # A capture's name is ours.
        title = stem
    elif not title and re.search(encoded.LABEL, body):
        title = opening_words(replace(known, text=body, title=None)) or stem
    title = title and title[:LONGEST_TITLE]
    names["source"] = names["source"] or SOURCE
    details |= {k: v for k, v in _object(values.get(_DETAILS)).items() if k not in _NOT_WRITTEN}
    of_the_file = {
        FRONTMATTER: parts.header if len(parts.header) <= LONGEST_TEXT // 30 else "",
        PROPERTIES: {key: value for key, value in values.items() if key not in _OURS},
        BLANK: None if body else title,
        CUT: body != parts.body,
    }
    day = layout.day_of(known.path)
    today = datetime.now(UTC).astimezone().date()
    if day and day > today and not (_DAY.match(stem) or layout.within("daily", known.path)):
        day = None  # It is a deadline or a plan, and not when the note was written.
    said = (
        _period(values.get("created")) or _period(values.get("date")) or _period(day and str(day))
    )
    created_at = said.start if said else known.created_at
    begins, ends = _period(values.get("valid_from")), _period(values.get("valid_until"))
    valid_from = begins.start if begins else created_at
    salience = values.get("salience")
    return replace(
        known,
        **names,
        text=body or title or stem,
        title=title,
        kind=_kind(values.get("kind")) or _kind(values.get("type")) or layout.kind_of(known.path),
        tags=_distinct([*_header_tags(values), *syntax.tags_in(body)]),
        people=_distinct(names_in(values.get("people"))),
        author=_name(", ".join(names_in(values.get("author")))),
        salience=salience if type(salience) is int and 1 <= salience <= 5 else None,
        details=details | {name: value for name, value in of_the_file.items() if value},
        metadata=_object(values.get(_METADATA)),
        links=_links(values, known.id),
        standing="kept",
        status="archived" if layout.within("archive", known.path) else "active",
        created_at=created_at,
        valid_from=min(valid_from, ends.end) if ends else valid_from,
        valid_until=ends.end if ends else None,
    )


def edited(text: str, before: Memory, after: Memory, reread: Callable[[str], Memory]) -> str:
    """The note's text, with the change from `before` to `after` made in it.

    Only a field that was changed, and that the text does not give already, is written.
    """
    parts = Parts.of(text)
    if after.text != before.text:
        if before.details.get(CUT) or after.details.get(CUT):
            raise ConflictError(f"{before.path} is too long to edit here. Split it by hand.")
        parts = parts.with_body(body_of(after))
    if after.details.get(FRONTMATTER) != before.details.get(FRONTMATTER):
        parts = replace(parts, header=str(after.details.get(FRONTMATTER, "")))
    old, new = properties_of(before), properties_of(after)
    changes = {
        key: new.get(key, REMOVE)
        for key in old | new
        if old.get(key, REMOVE) != new.get(key, REMOVE)
    }
    text = with_values(parts.text, changes, after)
    for group in _FIELD_GROUPS:
        current = reread(text)
        updates: dict[str, Any] = {}
        for field in group:
            if (
                _field_value(before, field)
                != _field_value(after, field)
                != _field_value(current, field)
            ):
                updates |= _as_keys(field, after, current)
        text = with_values(text, updates, after)
    return text


def with_values(text: str, updates: dict[str, Any], note: Memory) -> str:
    if not updates:
        return text
    header, body = frontmatter.split(text)
    try:
        return frontmatter.join(frontmatter.updated(header, updates), body)
    except frontmatter.BrokenError as error:
        raise frontmatter.BrokenError(
            f"The frontmatter of {note.path} is not valid YAML ({error}), so it was left alone. "
            "Correct it by hand, and repeat the change."
        ) from None


def with_date(text: str, note: Memory) -> str:
    """A new note's text with its date, unless the name gives that whatever the settings are."""
    if _DAY.match(stem_of(note.path or "")) or header_values(text).keys() & {"created", "date"}:
        return text
    return with_values(text, {"created": _date_text(note.created_at, is_end=False)}, note)


def check_properties(names: list[str]) -> None:
    if ours := sorted(_OURS.intersection(names)):
        raise InvalidInputError(f"{ours[0]} is Open Brain's own key. Leave it out.")


def _heading_title(body: str) -> str | None:
    title = syntax.title_in(plugin_blocks.parted(body)[0])
    return title and (" ".join(encoded.without_encoded(title).split()) or None)


def _field_value(memory: Memory, field: str) -> Any:
    if field == "details":
        return {k: v for k, v in memory.details.items() if k not in _NOT_WRITTEN}
    return set(map(fold, memory.tags)) if field == "tags" else getattr(memory, field)


def _as_keys(field: str, wanted: Memory, current: Memory) -> dict[str, Any]:
    value, properties = _field_value(wanted, field), properties_of(current)
    keys: dict[str, Any]
    if field == "links":
        others = [f"{kind} {target}" for kind, target in value if kind != SUPERSEDES]
        keys = {SUPERSEDES: wanted.targets(SUPERSEDES), _LINKS: others}
    elif field == "tags":
        inline = set(map(fold, syntax.tags_in(current.text)))
        written = {fold(tag): tag for tag in _header_tags(properties)}
        own = [
            written.get(fold(t), t)
            for t in wanted.tags
            if fold(t) in written or fold(t) not in inline
        ]
        keys = {"tags": own}
    elif field == "kind":  # `type` may be in use for something else, such as a list of links.
        is_taken = "kind" in properties or (
            properties.get("type") and not _kind(properties["type"])
        )
        keys = {"kind" if is_taken else "type": value}
    else:
        own_keys = _NAMES | {"created_at": "created", "details": _DETAILS, "metadata": _METADATA}
        if isinstance(value, datetime):
            value = _date_text(value, is_end=field == "valid_until")
        keys = {own_keys.get(field, field): list(value) if field == "people" else value}
    return {key: value or REMOVE for key, value in keys.items()}


def _date_text(moment: datetime, *, is_end: bool) -> str:
    """A moment as text: a plain date, if that reads back as the same moment."""
    local = moment.astimezone()
    day = local.date().isoformat()
    period = parse_recorded(day)
    read_back = period.end if is_end else period.start
    return day if read_back == moment else local.isoformat()


def _header_tags(values: dict[str, Any]) -> list[str]:
    given = values.get("tags") or values.get("tag")
    listed = names_in(given if isinstance(given, list) else re.sub(r"\s+", ",", str(given or "")))
    return [tag.removeprefix("#") for tag in listed]


def _links(values: dict[str, Any], own_id: str) -> tuple[Link, ...]:
    typed = [entry.rpartition(" ")[::2] for entry in names_in(values.get(_LINKS))]
    typed += [(SUPERSEDES, target) for target in names_in(values.get(SUPERSEDES))]
    links = (
        Link(kind[:50], to) for kind, to in typed if kind and UUID.fullmatch(to) and to != own_id
    )
    return tuple(dict.fromkeys(links))


def _distinct(names: list[str]) -> tuple[str, ...]:
    first = {fold(name): name[:LONGEST_NAME] for name in reversed(names) if name}
    return tuple(dict.fromkeys(first[fold(name)] for name in names if name))[:MOST_NAMES]


def _name(value: Any, longest: int = LONGEST_NAME) -> str | None:
    return str(value).strip()[:longest] or None if isinstance(value, str | int | float) else None


def _kind(value: Any) -> str | None:
    return value.lower() if isinstance(value, str) and _KIND.fullmatch(value) else None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _period(value: Any) -> Period | None:
    with suppress(InvalidInputError):
        return parse_recorded(value.strip("[]")) if isinstance(value, str) else None
    return None
