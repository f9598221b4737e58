"""Listing notes, and the links of one."""

from datetime import datetime
from typing import Annotated

from openbrain.base.folding import fold
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, fit_list, paged
from openbrain.core.vault.naming import backlinks, notes_called, resolved, resolver_of
from openbrain.domain.fields import Name, Title, Word
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import find
from openbrain.features.notes.note_editing import NoteName
from openbrain.markdown.links import links_of, stem_of
from openbrain.markdown.notes import body_of
from openbrain.markdown.unindexed import canvas_links
from openbrain.store import files, memories
from openbrain.store.database import Connection

_EXCERPT = 200


class NoteEntry(Value):
    id: str
    path: str
    title: str
    kind: str
    changed_at: datetime
    excerpt: str


class Notes(Page):
    ITEMS = "notes"

    notes: list[NoteEntry]
    total: int


class LinkEnd(Value):
    name: str  # As the link has it, or the linking note's title.
    path: str | None  # None if it leads nowhere.


class NoteLinks(Reply):
    id: str
    outgoing: list[LinkEnd]
    backlinks: list[LinkEnd]

    def fit(self, tokens: int) -> None:
        if left_out := sum(fit_list(e, tokens // 2) for e in (self.outgoing, self.backlinks)):
            self.notices.append(f"{left_out} links were left out; `brain note links` has all.")


@operation(
    Right.READ,
    family=Family.EDITING,
    commands=("note", "note list"),
    help_group=HelpGroup.NOTES,
    help_line="List, write and move markdown notes",
)
def note_list(
    context: Context,
    *,
    folder: Annotated[Title | None, "Only in this folder; inbox is the vault's inbox."] = None,
    kind: Annotated[Word | None, "Only of this kind."] = None,
    tag: Annotated[Name | None, "Only with this tag."] = None,
    limit: Limit = 30,
    offset: Offset = 0,
) -> Notes:
    """List the vault's notes, the last changed first. The archive is listed only as a folder."""
    if not context.vault:
        context.notice("No vault is attached. `brain browse` lists what is in the database.")
        return Notes(notes=[], total=0)
    layout, namespaces = context.vault.layout, (context.namespace,)
    prefix = fold(f"{layout.folders.get(folder, folder)}/".strip("/") + "/") if folder else ""
    with context.reading() as connection:
        listed = [
            each
            for each in files.notes(connection, context.namespace)
            if (
                fold(each[0]).startswith(prefix)
                if prefix.strip("/")
                else not layout.within("archive", each[0])
            )
        ]
        if kind or tag:
            wanted = Selection(
                namespaces=namespaces,
                statuses=("active", "superseded", "archived"),
                kinds=(kind,) if kind else (),
                tags=(tag.removeprefix("#"),) if tag else (),
            )
            fitting = memories.count_by(connection, wanted, "id")
            listed = [each for each in listed if each[1] in fitting]
        shown, position = paged(listed[offset:], offset, limit)
        by_id = {
            e.id: e for e in memories.having(connection, namespaces, "id", [e[1] for e in shown])
        }
    entries = [
        NoteEntry(
            id=id,
            path=path,
            title=by_id[id].display_title,
            kind=by_id[id].kind,
            changed_at=at,
            excerpt=shorten(body_of(by_id[id]), _EXCERPT),
        )
        for path, id, at in shown
    ]
    return Notes(notes=entries, total=len(listed), **position)


@operation(Right.READ, family=Family.EDITING, commands=("note links",))
def note_links(context: Context, note: NoteName) -> NoteLinks:
    """List the links in a note, broken ones too, and the notes that link to it."""
    with context.reading() as connection:
        own = find(context, connection, note, as_note=True)
        written = {link.target: link for link in links_of(own)}
        targets = resolved(connection, own, list(written))
        incoming = backlinks(connection, own) if own.path else []
        canvases = _canvases_showing(context, connection, own)
    return NoteLinks(
        id=own.id,
        outgoing=[
            LinkEnd(name=name, path=targets[name].path if name in targets else None)
            for name, link in written.items()
            if name in targets or not link.may_be_attachment
        ],
        backlinks=[LinkEnd(name=each.display_title, path=each.path) for each in incoming]
        + canvases,
    )


def _canvases_showing(context: Context, connection: Connection, note: Memory) -> list[LinkEnd]:
    if not (note.path and context.vault and note.namespace == context.namespace):
        return []
    resolver = resolver_of([note, *notes_called(connection, (note.namespace,), stem_of(note.path))])
    return [
        LinkEnd(name=path.rpartition("/")[2], path=path)
        for path, targets in canvas_links(context.vault.layout).items()
        if any(resolver.resolve(target, path) == note.path for target in targets)
    ]
