"""Memories with a form of their own: decisions, contacts, and facts about a repository."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.vault.naming import called
from openbrain.core.writer import writing
from openbrain.domain.details import ABOUT_FILE, properties_of
from openbrain.domain.fields import Id, Name, Object, Tags, Text, Title, When
from openbrain.domain.memory import Memory, new_id
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset, OnlyIn
from openbrain.features.common.lookup import MemoryId, find_to_change
from openbrain.features.common.source_files import SourceState, file_of, source_at, source_state
from openbrain.features.common.views import Changed, Quote, changed, quote, summary
from openbrain.features.memories.capture import Captured, Global, chosen_project, save
from openbrain.features.notes.drafting import new_note, path_for, with_addition, with_properties

_CONTACT_FIELDS = ("relationship", "email", "phone", "warmth", "last_contact", "context")
_FRESH_FOR = timedelta(days=30)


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


class Fact(Quote):
    file: str
    source: SourceState
    is_due: bool  # For being verified again.


class FactSaved(Changed):
    is_new: bool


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
    background: Annotated[Text | None, "The circumstances."] = None,
    metadata: Annotated[Object | None, "Any JSON object."] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    global_: Global = False,
    supersedes: Annotated[Id | None, "The decision that this one reverses."] = None,
) -> Captured:
    """Save a decision with its rationale and its alternatives."""
    parts = [text, why and f"Why: {why}", instead_of and f"Instead of: {'; '.join(instead_of)}"]
    details = {"rationale": why, "alternatives": instead_of, "background": background}
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text="\n\n".join(part for part in (*parts, background) if part),
        kind="decision",
        tags=tuple(tags or ()),
        details={name: value for name, value in details.items() if value},
        metadata=metadata or {},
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
    name: Annotated[Name | None, "Part of the name alone."] = None,
    namespace: OnlyIn = None,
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
        named = called(writer.connection, (context.namespace,), str(name))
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


@operation(Right.READ, "records")
def facts(
    context: Context,
    *,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    all_projects: Annotated[bool, "Of every repository."] = False,
    file: Annotated[Title | None, "Only about this file."] = None,
    having: Annotated[Object | None, "Only with these values in the metadata."] = None,
    namespace: OnlyIn = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Facts:
    """List what was captured about this repository's files, and whether those have changed."""
    context = context.reading_only(namespace)
    with context.reading() as connection:
        found = in_role(connection, context.readable, ABOUT_FILE)
    project = project or (None if all_projects else context.project)
    own = [each for each in found if _is_about(each, project, file, having or {})]
    shown, position = paged(own[offset:], offset, limit)
    listed = [
        Fact(
            **dict(quote(e)),
            file=file_of(e)["path"],
            source=source_state(context, e) or "unchecked",
            is_due=is_due(context, e),
        )
        for e in shown
    ]
    return Facts(facts=listed, **position)


@operation(Right.WRITE, "records", destructive=True)
def facts_save(
    context: Context,
    text: Annotated[Text, "The fact."],
    *,
    project: Annotated[Name, "The repository, as owner/name."],
    file: Annotated[Title, "The file that it is about."],
    subject: Annotated[Title, "What in that file, such as a symbol."],
    type: Annotated[Name, "What sort of fact, such as gotcha."],
    commit: Annotated[Name | None, "The commit at which it was verified."] = None,
    url: Annotated[Text | None, "Where to see the file at that commit."] = None,
    verified_at: Annotated[When | None, "When, if not now."] = None,
    metadata: Annotated[
        Object | None, "With staleness_policy refresh_required, it is due after 30 days."
    ] = None,
) -> FactSaved:
    """Save a fact about a file, in place of the one with the same subject and type."""
    project, verified = project.lower(), context.start_of(verified_at) or context.now
    if verified > context.now:
        raise InvalidInputError("verified_at is in the future. Give when the fact was checked.")
    for part in filter(None, (project, commit, file)):
        if url and part.lower() not in unquote(url).lower():
            raise InvalidInputError(
                f"The URL does not name {part!r}. Link to the file at that commit."
            )
    key = {"subject": subject, "fact_type": type}
    pinned = {"source_commit": commit, "source_url": url, "verified_at": verified.isoformat()}
    metadata = (metadata or {}) | key | pinned
    with writing(context, "fact") as writer:
        found = in_role(writer.connection, (context.namespace,), ABOUT_FILE)
        before = next((each for each in found if _is_about(each, project, file, key)), None)
        if before:
            saved = writer.update(before, replace(before, text=text, metadata=metadata))
        else:
            draft = Memory(
                id=new_id(),
                namespace=context.namespace,
                text=text,
                kind="fact",
                details={ABOUT_FILE: {"path": file}},
                metadata=metadata,
                project=project,
                author=context.author,
                source=context.caller.source,
                created_at=context.now,
                valid_from=context.now,
                updated_at=context.now,
            )
            (saved,) = writer.create([writer.secrets.mask(draft)])
    change = None if saved == before else writer.change.id
    return FactSaved(**summary(saved), is_new=before is None, change=change)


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


def is_due(context: Context, fact: Memory) -> bool:
    if fact.metadata.get("staleness_policy") != "refresh_required":
        return False
    with suppress(InvalidInputError):
        return (
            context.now - context.period(str(fact.metadata.get("verified_at"))).start > _FRESH_FOR
        )
    return True


def _is_about(fact: Memory, project: str | None, file: str | None, having: dict[str, Any]) -> bool:
    metadata = {"subject": fact.metadata.get("symbol")} | fact.metadata  # As an import may have it.
    return (
        bool(file_of(fact))
        and project in (None, fact.project)
        and file in (None, file_of(fact)["path"])
        and having.items() <= metadata.items()
    )


def _contact(person: Memory) -> dict[str, Any]:
    properties = properties_of(person)
    fields = {name: str(properties.get(name) or "") or None for name in _CONTACT_FIELDS}
    return fields | {"id": person.id, "name": person.display_title, "path": person.path}
