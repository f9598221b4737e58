"""New notes, and changes to a note's body and properties, with or without a vault."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.core.context import Context
from openbrain.core.vault.naming import notes_called
from openbrain.core.writer import Writer
from openbrain.domain.details import FRONTMATTER, PROPERTIES, properties_of
from openbrain.domain.memory import Memory, new_id
from openbrain.markdown import frontmatter, notes, sections, templates
from openbrain.markdown.daily_names import locale_of
from openbrain.markdown.document import with_lf
from openbrain.markdown.file_names import clean_path, file_name, portable
from openbrain.markdown.layout import KINDS
from openbrain.markdown.locales import ENGLISH


def path_for(context: Context, title: str, kind: str, folder: str | None) -> str | None:
    if not context.vault:
        return None
    name = f"{file_name(title)}.md"
    if folder is not None:
        return portable(context.vault.root, clean_path(f"{folder or '.'}/{name}"))
    usual = next((key for key, own in KINDS.items() if own == kind != "note"), "notes")
    return context.vault.layout.place(usual, name)


def new_note(
    context: Context,
    writer: Writer,
    title: str,
    kind: str,
    path: str | None,
    *,
    text: str = "",
    goal: str = "",
    template: str | None = None,
    tags: Sequence[str] = (),
    properties: Mapping[str, Any] = {},
    day: datetime | None = None,
) -> Memory:
    """Create a note from the named template, or its kind's. What is given wins over that."""
    if not path and any(
        e.status != "deleted" for e in notes_called(writer.connection, (context.namespace,), title)
    ):
        raise ConflictError(f"{title!r} exists already. Choose another title, or edit that note.")
    said = day or context.now
    start = _template(context, template, kind, said, title, writer.secrets.mask_text(goal))
    own_header, own_body = frontmatter.split(with_lf(text))
    try:
        given = frontmatter.read(own_header) | {
            k: v for k, v in properties.items() if v is not None
        }
    except frontmatter.BrokenError:
        given, own_body = dict(properties), text
    notes.check_properties(list(given))
    body = sections.appended(start.body, own_body) if own_body.strip() else start.body
    if goal and writer.secrets.mask_text(goal) not in body:
        body = sections.appended(body, goal, "Goal")
    details: dict[str, Any] = {
        PROPERTIES: frontmatter.read(start.header) | given,
        FRONTMATTER: path and start.header,
        notes.BLANK: None if body else title,
    }
    is_daily = kind == "daily"  # It is nobody's, and the same on every machine.
    draft = Memory(
        id=writer.filing.rows.free_id(path) if path and is_daily else new_id(),
        namespace=context.namespace,
        text=body or title,
        title=title,
        kind=kind,
        tags=tuple(tags),
        details={name: value for name, value in details.items() if value},
        path=path,
        author=None if is_daily else context.author,
        source=notes.SOURCE if path and is_daily else context.caller.source,
        created_at=said,
        valid_from=said,
        updated_at=context.now,
    )
    return writer.create([writer.secrets.mask(draft)])[0]


def with_body(note: Memory, body: str) -> Memory:
    if note.standing == "checkbox":
        raise InvalidInputError(f"{note.short_id} is a task. Use task_update, or name {note.path}.")
    body = notes.Parts.of(f"---\n---\n{with_lf(body)}").body
    if body:
        return replace(note, text=body)
    return replace(
        note, text=note.display_title, details=note.details | {notes.BLANK: note.display_title}
    )


def with_addition(note: Memory, text: str, heading: str | None) -> Memory:
    return with_body(note, sections.appended(notes.body_of(note), text, heading))


def with_properties(note: Memory, updates: Mapping[str, Any]) -> Memory:
    """The note with these frontmatter keys set; None removes a key."""
    notes.check_properties(list(updates))
    merged = properties_of(note) | dict(updates)
    kept = {key: value for key, value in merged.items() if value is not None or key not in updates}
    return (
        note
        if kept == properties_of(note)
        else replace(note, details=note.details | {PROPERTIES: kept})
    )


def _template(
    context: Context, name: str | None, kind: str, day: datetime, title: str, goal: str
) -> templates.Filled:
    wanted = name or kind
    found = templates.find(context.vault.layout, wanted) if context.vault else None
    if name and found is None and name not in templates.BUILT_IN:
        raise InvalidInputError(
            f"The vault's templates folder has no {name!r}. Add it, or name none."
        )
    moment = datetime.combine(day.astimezone().date(), context.now.astimezone().timetz())
    locale = locale_of(context.vault.layout) if context.vault and found else ENGLISH
    try:
        filled = templates.filled(
            templates.BUILT_IN.get(wanted, "") if found is None else found,
            moment,
            title,
            goal,
            locale,
        )
    except frontmatter.BrokenError as error:
        context.notice(
            f"The template {wanted!r} was not used: its frontmatter is not valid YAML ({error})."
        )
        return templates.filled(templates.BUILT_IN.get(wanted, ""), moment, title, goal)
    if filled.had_scripts:
        context.notice(
            "The template's Templater commands were left out; only Obsidian can run them."
        )
    return filled
