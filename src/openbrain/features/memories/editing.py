"""Changing a memory, and putting it out of sight or back."""

from dataclasses import replace
from typing import Annotated, Any

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.base.folding import fold
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.secrets import Secrets
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import BY_RULE, ended_claims_of, inferred_of
from openbrain.domain.documents import origin_of
from openbrain.domain.episodes import is_episode
from openbrain.domain.fields import MOST_NAMES, Name, Names, Object, Tags, Text, Title, When, Word
from openbrain.domain.memory import (
    EDITED_OUTSIDE,
    SUPERSEDES,
    SUPERSEDES_PART,
    Link,
    Memory,
    Revision,
    Status,
    short_id,
)
from openbrain.features.common.lookup import (
    IfVersion,
    MemoryId,
    check_version,
    find,
    find_to_change,
    successors,
)
from openbrain.features.common.views import Changed, changed
from openbrain.features.memories.capture import Global, Salience, chosen_project
from openbrain.features.memories.inferring import (
    Inferred,
    corrected,
    infer_at_once,
    open_fields_of,
    with_inferred,
)
from openbrain.features.memories.superseding import reopened, with_claims_back
from openbrain.store import history, links, memories
from openbrain.store.database import Connection


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.MEMORY,
    help_group=HelpGroup.CHANGES,
    help_line="Correct a memory",
)
def update(
    context: Context,
    id: MemoryId,
    *,
    text: Annotated[Text | None, "The corrected text, whole."] = None,
    title: Annotated[Title | None, "A new title; empty removes it."] = None,
    kind: Annotated[Word | None, "A new kind."] = None,
    tags: Annotated[Tags | None, "Replaces the tags."] = None,
    add_tags: Annotated[Tags | None, "Tags to add."] = None,
    remove_tags: Annotated[Tags | None, "Tags to remove."] = None,
    people: Annotated[Names | None, "Replaces the people."] = None,
    salience: Salience = None,
    project: Annotated[Name | None, "Move it to this project."] = None,
    global_: Global = False,
    ref: Annotated[Title | None, "A new label; empty removes it."] = None,
    author: Annotated[Name | None, "A new author; empty removes it."] = None,
    valid_from: Annotated[When | None, "When it became true."] = None,
    valid_until: Annotated[When | None, "When it stopped being true; empty reopens it."] = None,
    metadata: Annotated[Object | None, "Replaces the metadata."] = None,
    if_version: IfVersion = None,
) -> Changed:
    """Correct a memory; its earlier versions stay in the history. If the facts changed, capture
    a new memory that supersedes it instead."""
    plain = {"text": text, "kind": kind, "salience": salience, "metadata": metadata}
    values: dict[str, Any] = {name: value for name, value in plain.items() if value is not None}
    removable = {"title": title, "ref": ref, "author": author}
    values |= {name: value or None for name, value in removable.items() if value is not None}
    if valid_from:
        values["valid_from"] = context.start_of(valid_from)
    if valid_until is not None:
        values["valid_until"] = context.end_of(valid_until)
    if people is not None:
        values["people"] = tuple(people)
    if project or global_:
        values["project"] = chosen_project(project, global_, None)
    retags = bool(tags is not None or add_tags or remove_tags)
    if not (values or retags):
        raise InvalidInputError("Nothing to update. Give a field, such as text, kind or tags.")

    inferred = _inferred_from(context, id, text) if text is not None else None
    with writing(context, "update") as writer:
        before = find_to_change(context, writer.connection, id, if_version)
        if values and is_episode(before):
            raise InvalidInputError(
                f"{before.short_id} is made from its session's turns, which would overwrite that. "
                "Correct a turn, or capture a note."
            )
        if text is not None and _follows_a_file(context, before):
            raise InvalidInputError(
                f"{before.short_id} follows the file {before.ref}, which is only read. Edit that, "
                "or capture a note."
            )
        if text is not None and if_version is None:
            _refuse_if_edited_outside(writer.connection, before)
        kept = list(before.tags) if tags is None else tags
        set_fields = [*values, "tags"] if retags else list(values)
        values["tags"] = _retagged(kept, add_tags or [], remove_tags or [])
        values["details"] = corrected(before, set_fields)
        wanted = replace(before, **values)
        if inferred and wanted.text != before.text:
            fields = open_fields_of(writer.connection, wanted)
            wanted = with_inferred(wanted, inferred.values, fields, inferred.level)
        after = writer.update(before, wanted)
    for sentence, by in ended_claims_of(before).items():
        if sentence in before.text and sentence not in after.text:
            context.notice(
                f'"{shorten(sentence, 100)}" had ended, and what stands in its place counts as '
                f"current. To end that too: `brain supersede {after.short_id} {short_id(by)}`."
            )
    return changed(before, after, writer.change.id)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.MEMORY,
    commands=("forget", "delete"),
    help_group=HelpGroup.CHANGES,
    help_line="Delete a memory",
)
def forget(context: Context, id: MemoryId, *, if_version: IfVersion = None) -> Changed:
    """Delete a memory; undo brings it back."""
    with writing(context, "forget") as writer:
        before = find(context, writer.connection, id)
        check_version(writer.connection, before, if_version)
        after = writer.update(before, replace(before, status="deleted"))
    replaced = []
    if ids := after.targets(SUPERSEDES):
        with context.reading() as connection:
            replaced = memories.having(connection, context.readable, "id", ids)
    for each in replaced:
        if each.status == "active":  # A note ends another only for as long as its file is there.
            context.notice(f"{each.short_id}, which it replaced, is current again.")
        elif each.status == "superseded":
            context.notice(
                f"{each.short_id}, which it replaced, stays superseded. To make that current "
                f"again, run `brain unlink {after.short_id} {each.short_id}`."
            )
    for older in map(short_id, after.targets(SUPERSEDES_PART)):
        context.notice(
            f"The part of {older} that it replaced stays superseded. "
            f"To make that current again, run `brain unlink {after.short_id} {older}`."
        )
    return changed(before, after, writer.change.id)


@operation(Right.WRITE, may_spool=True, family=Family.LIFECYCLE, help_group=HelpGroup.CHANGES)
def undelete(context: Context, id: MemoryId) -> Changed:
    """Bring back a forgotten memory, or a superseded one whose replacement is gone."""
    with writing(context, "undelete") as writer:
        before = after = find(context, writer.connection, id)
        if before.status == "deleted":
            life = history.of_memories(writer.connection, [before.number])[before.number]
            earlier = [memory.status for memory, _ in life if memory.status != "deleted"]
            was_archived = earlier[-1:] == ["archived"]
            status = "archived" if was_archived else _restored_status(writer.connection, before)
            back = replace(before, status=status, idempotency_key=_key_back(writer, life))
            if before.path and not context.vault:  # Its vault was detached.
                (after,) = writer.update_rows([(before, replace(back, path=None))])
            else:
                after = writer.update(before, back)
        elif before.status == "superseded":
            _unlink_forgotten_replacements(writer, before)
            after = reopened(writer, before)
        elif ended_claims_of(before):
            _unlink_forgotten_replacements(writer, before)
            after = with_claims_back(writer, before)
    return changed(before, after, writer.change.id)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.LIFECYCLE,
    help_group=HelpGroup.CHANGES,
)
def archive(context: Context, id: MemoryId, *, if_version: IfVersion = None) -> Changed:
    """Keep a memory out of searches that do not ask for the archive."""
    with writing(context, "archive") as writer:
        before = find_to_change(context, writer.connection, id, if_version)
        after = writer.update(before, replace(before, status="archived"))
    return changed(before, after, writer.change.id)


@operation(Right.WRITE, may_spool=True, family=Family.LIFECYCLE, help_group=HelpGroup.CHANGES)
def unarchive(context: Context, id: MemoryId) -> Changed:
    """Take a memory out of the archive."""
    with writing(context, "unarchive") as writer:
        before = after = find_to_change(context, writer.connection, id)
        if before.status == "archived":
            status = _restored_status(writer.connection, before)
            after = writer.update(before, replace(before, status=status))
    return changed(before, after, writer.change.id)


def _key_back(writer: Writer, life: list[Revision]) -> str | None:
    """An undo frees a row's key. It gets that back, so that another import adds no twin."""
    memory = life[-1].memory
    keys = [each.idempotency_key for each, _ in life if each.idempotency_key]
    if memory.idempotency_key or not keys or life[-1].change.action != "undo":
        return memory.idempotency_key
    is_taken = memories.is_key_taken(writer.connection, memory.namespace, keys[-1])
    return None if is_taken else keys[-1]


def _unlink_forgotten_replacements(writer: Writer, older: Memory) -> None:
    for type, _, newer in links.incoming(writer.connection, (older.namespace,), older.id):
        if type in (SUPERSEDES, SUPERSEDES_PART) and newer.status == "deleted":
            staying = tuple(each for each in newer.links if each != Link(type, older.id))
            writer.update(newer, replace(newer, links=staying))


def _inferred_from(context: Context, id: str | int, text: str) -> Inferred | None:
    """What a memory's inferred fields are to be with this text, if it has any."""
    with context.reading() as connection:
        memory = find_to_change(context, connection, id)
    if not (context.settings.enrich and inferred_of(memory)):
        return None
    draft = Secrets(context).mask(replace(memory, text=text, updated_at=context.now))
    inferred = infer_at_once(context, draft, None)
    # With a model on its way, the job will do better than the rules.
    return None if inferred.level == BY_RULE and context.embedding.embedder else inferred


def _follows_a_file(context: Context, memory: Memory) -> bool:
    """One that came through an export may have no source here."""
    if not (origin := origin_of(memory)).is_followed:
        return False
    from openbrain.core.source_refresh import followed_by

    sources = followed_by(context.runtime, (memory.namespace,))
    return any(origin.place.startswith(f"{each.place}/") for each in sources)


def _refuse_if_edited_outside(connection: Connection, memory: Memory) -> None:
    """Raise if the note's last change was made outside: a whole new text would wipe that out."""
    if memory.path:
        last = history.last_deliberate(connection, memory.number)
        if last.change.action == EDITED_OUTSIDE:
            raise ConflictError(
                f"{memory.path} was last changed outside Open Brain. Fetch it, and repeat the "
                "update with its version as if_version."
            )


def _restored_status(connection: Connection, memory: Memory) -> Status:
    return "superseded" if successors(connection, memory) else "active"


def _retagged(tags: list[str], added: list[str], removed: list[str]) -> tuple[str, ...]:
    present, unwanted = set(map(fold, tags)), set(map(fold, removed))
    joined = [*tags, *(tag for tag in added if fold(tag) not in present)]
    result = tuple(tag for tag in joined if fold(tag) not in unwanted)
    if len(result) > MOST_NAMES:
        raise InvalidInputError(f"A memory has at most {MOST_NAMES} tags. Remove some first.")
    return result
