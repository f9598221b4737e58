"""Memories with a form of their own: decisions, contacts, and facts about a repository."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.filing.naming import called
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import embed_written, new_id, writing
from openbrain.domain.details import ABOUT_FILE, properties_of
from openbrain.domain.fields import Id, Name, Tags, Text, Title, When
from openbrain.domain.memory import Memory
from openbrain.features.capture import Captured, Global, chosen_project, save
from openbrain.features.drafting import new_note, path_for, with_addition, with_properties
from openbrain.features.filters import Limit, Offset
from openbrain.features.lookup import MemoryId, find_to_change
from openbrain.features.roles import in_role
from openbrain.features.sources import SourceState, file_of, source_at, source_state
from openbrain.features.views import Changed, Quote, changed, quote

_CONTACT_FIELDS = ("relationship", "email", "phone", "warmth", "last_contact")


class Contact(Value):
    id: str
    name: str
    relationship: str | None
    email: str | None
    phone: str | None
    warmth: str | None
    last_contact: str | None
    path: str | None


class Contacts(Page):
    ITEMS = "contacts"

    contacts: list[Contact]


class ContactSaved(Contact, Reply):
    change: str


class Fact(Quote):
    file: str
    source: SourceState


class Facts(Page):
    ITEMS = "facts"

    facts: list[Fact]


@operation(Right.CAPTURE, "records")
def decide(
    context: Context,
    text: Annotated[Text, "What was decided."],
    *,
    why: Annotated[Text | None, "The rationale."] = None,
    instead_of: Annotated[list[Title] | None, "The alternatives that were turned down."] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    global_: Global = False,
    supersedes: Annotated[Id | None, "The decision that this one reverses."] = None,
) -> Captured:
    """Save a decision with its rationale and its alternatives."""
    parts = [text, why and f"Why: {why}", instead_of and f"Instead of: {'; '.join(instead_of)}"]
    details = {"rationale": why, "alternatives": instead_of}
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text="\n\n".join(part for part in parts if part),
        kind="decision",
        tags=tuple(tags or ()),
        details={name: value for name, value in details.items() if value},
        project=chosen_project(project, global_, context.project),
        author=context.author,
        source=context.caller.source,
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
    return save(context, draft, ["people", "salience", *["tags"] * (tags is None)], supersedes)


@operation(Right.READ, "records")
def contacts(
    context: Context,
    *,
    query: Annotated[Name | None, "Part of a name, an address or a note."] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Contacts:
    """List contacts by name."""
    with context.reading() as connection:
        people = in_role(connection, context.readable, "person")
    wanted = fold(query or "")
    fitting = [
        e for e in people if wanted in fold(f"{e.title} {e.text} {list(properties_of(e).values())}")
    ]
    shown, position = paged(
        sorted(fitting, key=lambda e: fold(e.display_title))[offset:], offset, limit
    )
    return Contacts(contacts=[Contact(**_contact(each)) for each in shown], **position)


@operation(Right.WRITE, "records", destructive=True)
def contacts_save(
    context: Context,
    name: Annotated[Id, "Their full name."],
    *,
    relationship: Annotated[Name | None, "Such as colleague."] = None,
    email: Annotated[Name | None, "Their address."] = None,
    phone: Annotated[Name | None, "Their number."] = None,
    warmth: Annotated[Annotated[int, Field(ge=1, le=5)] | None, "How close, from 1 to 5."] = None,
    last_contact: Annotated[When | None, "When you last spoke."] = None,
    note: Annotated[Text | None, "Something to add to what is known."] = None,
) -> ContactSaved:
    """Add a contact, or change the fields given; an empty one is cleared."""
    day = last_contact and context.period(last_contact).start.astimezone().date().isoformat()
    given = dict(zip(_CONTACT_FIELDS, (relationship, email, phone, warmth, day), strict=True))
    values = {key: value or None for key, value in given.items() if value is not None}
    with writing(context, "contact") as writer:
        named = called(writer.connection, (context.namespace,), str(name))
        known = [each for each in named if each.kind == "person" and each.status != "deleted"]
        if len(known) > 1:
            raise InvalidInputError(
                f"Several contacts are called {name!r}: "
                f"{', '.join(e.path or e.id for e in known)}. Give one of those."
            )
        if known:
            person = with_addition(known[0], note, None) if note else known[0]
            saved = writer.update(known[0], with_properties(person, values))
        else:
            path = path_for(context, str(name), "person", None)
            saved = new_note(
                context, writer, str(name), "person", path, text=note or "", properties=values
            )
    embed_written(context, writer)
    return ContactSaved(**_contact(saved), change=writer.change.id)


@operation(Right.READ, "records")
def facts(context: Context, *, limit: Limit = 50, offset: Offset = 0) -> Facts:
    """List what was captured about this repository's files, and whether those have changed."""
    with context.reading() as connection:
        found = in_role(connection, context.readable, ABOUT_FILE)
    own = [each for each in found if file_of(each) and context.project in (None, each.project)]
    shown, position = paged(own[offset:], offset, limit)
    listed = [
        Fact(
            **dict(quote(e)),
            file=file_of(e)["path"],
            source=source_state(context, e) or "unchecked",
        )
        for e in shown
    ]
    return Facts(facts=listed, **position)


@operation(Right.WRITE, "records")
def facts_verify(
    context: Context,
    id: MemoryId,
    *,
    file: Annotated[Title | None, "Where the file is now, if it has moved."] = None,
) -> Changed:
    """Say that a fact still holds for its file as that is now."""
    with writing(context, "verify") as writer:
        before = find_to_change(context, writer.connection, id)
        if not (path := file or file_of(before).get("path")):
            raise InvalidInputError(f"{before.short_id} is about no file. Name one.")
        after = writer.update(
            before, replace(before, details=before.details | {ABOUT_FILE: source_at(context, path)})
        )
    return changed(before, after, writer.change.id)


def _contact(person: Memory) -> dict[str, Any]:
    properties = properties_of(person)
    fields = {name: str(properties.get(name) or "") or None for name in _CONTACT_FIELDS}
    return fields | {"id": person.id, "name": person.display_title, "path": person.path}
