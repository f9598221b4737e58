"""Writing and moving notes."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from openbrain.base.errors import InvalidInputError
from openbrain.core.context import Context
from openbrain.core.declaration import Family
from openbrain.core.operation import Operation, operation
from openbrain.core.principal import Right
from openbrain.core.writer import writing
from openbrain.domain.fields import Body, Id, Object, Passage, Tags, Text, Title, Word
from openbrain.domain.memory import Memory
from openbrain.features.common.lookup import IfVersion, find_to_change
from openbrain.features.common.views import Changed, changed, summary
from openbrain.features.memories.editing import archive, unarchive
from openbrain.features.notes.drafting import (
    new_note,
    path_for,
    with_addition,
    with_body,
    with_properties,
)
from openbrain.markdown import frontmatter as yaml_header
from openbrain.markdown import plugin_blocks, sections
from openbrain.markdown.file_names import clean_path, file_name, portable
from openbrain.markdown.notes import body_of
from openbrain.markdown.syntax import LIST_ITEM
from openbrain.store import memories

NoteName = Annotated[Id, "Its title, path or id."]
Heading = Annotated[Title | None, "Append under this heading, added if missing."]
Frontmatter = Annotated[Object | None, "Keys to set; null removes one."]


class Edited(Changed):
    replaced: int


@operation(Right.WRITE, may_spool=True, family=Family.EDITING, commands=("note new", "note create"))
def note_create(
    context: Context,
    title: Annotated[Id, "Its title, or a path that ends in .md."],
    text: Annotated[Body, "Its markdown."] = "",
    *,
    kind: Annotated[Word | None, "It chooses the folder and the template."] = None,
    folder: Annotated[Title | None, "Instead of the usual one."] = None,
    template: Annotated[Title | None, "A name in the templates folder."] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    frontmatter: Frontmatter = None,
    overwrite: Annotated[bool, "If it exists, replace its body and set these keys."] = False,
) -> Changed:
    """Make a note."""
    name, properties = str(title), frontmatter or {}
    if name.lower().endswith(".md"):
        within, _, name = clean_path(name)[:-3].rpartition("/")
        folder = f"{folder}/{within}" if folder else within
    if not kind and isinstance(given := properties.get("type"), str):
        kind = given.lower()[:50]
    with writing(context, "create") as writer:
        path = path_for(context, writer.secrets.mask_text(name), kind or "note", folder)
        kind = kind or (writer.filing.layout.kind_of(path) if path else "note")
        at_path = (
            memories.having(writer.connection, (context.namespace,), "path", [path])
            if path and overwrite
            else []
        )
        if old := next(
            (e for e in at_path if e.standing == "kept" and e.status != "deleted"), None
        ):
            new = (
                with_properties(with_body(old, text), properties)
                if properties
                else with_body(old, text)
            )
            note = writer.update(old, new if tags is None else replace(new, tags=tuple(tags)))
        else:
            note = new_note(
                context,
                writer,
                name,
                kind,
                path,
                text=text,
                template=template,
                tags=tags or (),
                properties=properties,
            )
    if not path:
        context.notice("No vault is attached, so the note is in the database.")
    return Changed(**summary(note), change=writer.change.id)


@operation(Right.WRITE, may_spool=True, family=Family.EDITING, commands=("note append",))
def note_append(
    context: Context,
    note: NoteName,
    text: Annotated[Text, "Markdown to add."],
    *,
    heading: Heading = None,
) -> Changed:
    """Add to the end of a note, or of one of its sections."""

    def edited(old: Memory) -> Memory:
        if plugin_blocks.is_board(old.text) and not LIST_ITEM.match(text.lstrip()):
            context.notice(
                "This note is a Kanban board, which keeps only cards when Obsidian next saves it. "
                "To make the text a card, start it with '- '."
            )
        return with_addition(old, text, heading)

    return _edit(context, "append", note, None, edited)


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.EDITING, commands=("note edit",)
)
def note_edit(
    context: Context,
    note: NoteName,
    *,
    old_text: Annotated[Passage, "The exact passage."],
    new_text: Annotated[Passage, "What takes its place."],
    replace_all: Annotated[bool, "Every occurrence, where one is expected."] = False,
    in_code: Annotated[bool, "Also inside code blocks."] = False,
    if_version: IfVersion = None,
) -> Edited:
    """Replace one passage of a note's body."""
    if not old_text.strip():
        raise InvalidInputError("old_text is empty. Give the passage to replace.")

    places: list[int] = []

    def edited(old: Memory) -> Memory:
        body = body_of(old)
        passage = old_text if old_text in body else old_text.rstrip()  # The body is trimmed.
        places[:] = sections.places_of(body, passage, everywhere=replace_all, in_code=in_code)
        return with_body(old, sections.with_passage(body, places, passage, new_text))

    return Edited(**dict(_edit(context, "edit", note, if_version, edited)), replaced=len(places))


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.EDITING, commands=("note replace",)
)
def note_replace(
    context: Context,
    note: NoteName,
    text: Annotated[Body, "The new body."],
    *,
    if_version: Annotated[int, "The version that you read, as fetch shows it."],
) -> Changed:
    """Replace a note's whole body; its frontmatter stays."""
    return _edit(context, "replace", note, if_version, lambda old: with_body(old, text))


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.EDITING, commands=("note set",)
)
def note_set(
    context: Context,
    note: NoteName,
    values: Annotated[list[Text] | None, "key=value, the value in YAML; key= removes it."] = None,
    *,
    frontmatter: Frontmatter = None,
    if_version: IfVersion = None,
) -> Changed:
    """Change keys of a note's frontmatter."""
    updates = dict(map(_key_and_value, values or ())) | (frontmatter or {})
    if not updates:
        raise InvalidInputError("Nothing to set. Give a key and a value, such as status=draft.")
    return _edit(context, "set", note, if_version, lambda old: with_properties(old, updates))


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.NOTES, commands=("note write",)
)
def note_write(
    context: Context,
    note: NoteName,
    mode: Annotated[Literal["create", "append", "edit", "replace", "set"], "What to do."],
    text: Annotated[Passage | None, "Markdown."] = None,
    *,
    heading: Heading = None,
    old_text: Annotated[Passage | None, "For edit: the exact passage."] = None,
    replace_all: Annotated[bool, "Edit every occurrence."] = False,
    in_code: Annotated[bool, "Edit inside code blocks too."] = False,
    frontmatter: Annotated[Object | None, "For create and set; null removes a key."] = None,
    if_version: Annotated[int | None, "The version that you read; replace needs it."] = None,
) -> Changed:
    """Create a markdown note, append to it, edit a passage, replace its body or set frontmatter."""
    chosen: dict[str, Operation[..., Any]] = {
        "create": note_create,
        "append": note_append,
        "edit": note_edit,
        "replace": note_replace,
        "set": note_set,
    }
    given = {
        "title" if mode == "create" else "note": note,
        "new_text" if mode == "edit" else "text": text,
        "heading": heading,
        "old_text": old_text,
        "replace_all": replace_all or None,
        "in_code": in_code or None,
        "frontmatter": frontmatter,
        "if_version": if_version,
    }
    done: Changed = chosen[mode].within(context, {k: v for k, v in given.items() if v is not None})
    return done


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.NOTES, commands=("note move",)
)
def note_move(
    context: Context,
    note: NoteName,
    to: Annotated[Title | None, "A new name or path, or a folder/."] = None,
    *,
    archived: Annotated[bool | None, "Instead, into the archive or back."] = None,
) -> Changed:
    """Rename or move a note, and rewrite the links to it."""
    if bool(to) == (archived is not None):
        raise InvalidInputError("Give either a place to move it to, or archived.")
    if archived is not None:
        with context.reading() as connection:
            id = find_to_change(context, connection, note, as_note=True).id
        return archive.function(context, id) if archived else unarchive.function(context, id)
    return _edit(
        context,
        "move",
        note,
        None,
        lambda old: replace(old, path=_destination(context, old, to or "")),
    )


def _destination(context: Context, note: Memory, to: str) -> str:
    if not (note.path and context.vault):
        raise InvalidInputError(
            f"{note.short_id} is not a file. Attach a vault, and make it one with `brain vault "
            "adopt`."
        )
    own_folder, _, own_name = note.path.rpartition("/")
    place = clean_path("." if to == "/" else to)
    if odd := re.search(r"[#|^\[\]]", place if to.endswith("/") else place.rpartition("/")[0]):
        raise InvalidInputError(
            f"No link can lead into a folder with {odd[0]!r} in its name. Choose another."
        )
    if to.endswith("/") or (
        not to.lower().endswith(".md") and (context.vault.root / place).is_dir()
    ):
        path = clean_path(f"./{place}/{own_name}")
    else:
        folder, _, name = place.rpartition("/")
        name = file_name(name[:-3] if name.lower().endswith(".md") else name)
        path = clean_path(f"./{folder if '/' in to else own_folder}/{name}.md")
    fitted = portable(context.vault.root, path)
    return path if fitted == note.path else fitted  # Only the case of its own name may change.


def _edit(
    context: Context,
    action: str,
    name: str | int,
    if_version: int | None,
    edited: Callable[[Memory], Memory],
) -> Changed:
    with writing(context, action) as writer:
        before = find_to_change(context, writer.connection, name, if_version, as_note=True)
        after = writer.update(before, edited(before))
    return changed(before, after, writer.change.id)


def _key_and_value(pair: str) -> tuple[str, Any]:
    key, has_value, text = (part.strip() for part in pair.partition("="))
    if not (key and has_value):
        raise InvalidInputError(f"{pair!r} is not key=value. Write it as status=draft.")
    with suppress(yaml_header.BrokenError, KeyError):
        if not (text.startswith("[[") or "#" in text):  # YAML would see lists, or a comment.
            return key, yaml_header.read(f"---\nvalue: {text}\n---")["value"]
    return key, text
