"""Contacts: a note for each person, with how to reach them."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.vault.naming import notes_called
from openbrain.core.writer import writing
from openbrain.domain.details import properties_of
from openbrain.domain.fields import Id, Name, Object, Tags, Text, Title, When
from openbrain.domain.memory import Memory
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset, OnlyIn
from openbrain.features.notes.drafting import new_note, path_for, with_addition, with_properties

_CONTACT_FIELDS = ("relationship", "email", "phone", "warmth", "last_contact", "context")


class Contact(Value):
    id: str
    name: str
    relationship: str | None
    email: str | None
    phone: str | None
    warmth: str | None
    last_contact: str | None
    context: str | None
    path: str | None


class Contacts(Page):
    ITEMS = "contacts"

    contacts: list[Contact]


class ContactSaved(Contact, Reply):
    is_new: bool
    change: str


@operation(Right.READ, family=Family.RECORDS, help_group=HelpGroup.NOTES)
def contacts(
    context: Context,
    *,
    query: Annotated[Name | None, "Part of a name, an address or a note."] = None,
    name: Annotated[Name | None, "Part of the name alone."] = None,
    namespace: OnlyIn = None,
    closest_first: Annotated[bool, "By warmth, and then by the last contact."] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Contacts:
    """List contacts by name."""
    context = context.reading_only(namespace)
    with context.reading() as connection:
        people = in_role(connection, context.readable, "person")
    people = [each for each in people if fold(name or "") in fold(each.display_title)]
    wanted = fold(query or "")
    fitting = [
        e for e in people if wanted in fold(f"{e.title} {e.text} {list(properties_of(e).values())}")
    ]
    found = sorted((Contact(**_contact(each)) for each in fitting), key=lambda e: fold(e.name))
    if closest_first:
        found.sort(key=lambda each: (each.warmth or "", each.last_contact or ""), reverse=True)
    shown, position = paged(found[offset:], offset, limit)
    return Contacts(contacts=shown, **position)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.RECORDS,
    commands=("contacts save",),
)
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
    background: Annotated[Title | None, "How you know them."] = None,
    tags: Annotated[Tags | None, "Replaces the tags."] = None,
    metadata: Annotated[Object | None, "Replaces the metadata."] = None,
) -> ContactSaved:
    """Add a contact, or change the fields given; an empty one is cleared."""
    day = last_contact and context.period(last_contact).start.astimezone().date().isoformat()
    given = dict(
        zip(_CONTACT_FIELDS, (relationship, email, phone, warmth, day, background), strict=True)
    )
    values = {key: value or None for key, value in given.items() if value is not None}
    with writing(context, "contact") as writer:
        named = notes_called(writer.connection, (context.namespace,), str(name))
        known = [each for each in named if each.kind == "person" and each.status != "deleted"]
        if len(known) > 1:
            raise InvalidInputError(
                f"Several contacts are called {name!r}: "
                f"{', '.join(e.path or e.id for e in known)}. Give one of those."
            )
        # The background goes into the text too, where a search by meaning finds it.
        said = known[0].text if known else ""
        news = "\n\n".join(each for each in (background, note) if each and each not in said)
        if known:
            person = with_addition(known[0], news, None) if news else known[0]
            person = replace(person, tags=person.tags if tags is None else tuple(tags))
            saved = writer.update(known[0], with_properties(person, values))
        else:
            path = path_for(context, str(name), "person", None)
            saved = new_note(
                context,
                writer,
                str(name),
                "person",
                path,
                text=news,
                tags=tags or (),
                properties=values,
            )
        if metadata is not None:
            saved = writer.update(saved, replace(saved, metadata=metadata))
    return ContactSaved(**_contact(saved), is_new=not known, change=writer.change.id)


def _contact(person: Memory) -> dict[str, Any]:
    properties = properties_of(person)
    fields = {name: str(properties.get(name) or "") or None for name in _CONTACT_FIELDS}
    return fields | {"id": person.id, "name": person.display_title, "path": person.path}
