"""A markdown copy of what lives in the database, for reading in any editor."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from openbrain.base.errors import InvalidInputError
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.details import action_items_of
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.knowledge.wiki import view_of
from openbrain.features.notes.vault_git import required_vault
from openbrain.markdown import frontmatter, notes
from openbrain.markdown.document import Document
from openbrain.markdown.edits import Edits
from openbrain.markdown.file_names import file_name
from openbrain.store import memories, pages

_USUAL_FOLDER = "brain copy"
_MARK = {notes.NOT_INDEXED: False, "brain_copy": "It is written anew each time; edits are lost."}


class Copied(Reply):
    folder: str
    files: int
    changed: int


@operation(Right.ADMIN, local_only=True, commands=("vault copy",))
def vault_copy(
    context: Context,
    folder: Annotated[Path | None, "Instead of 'brain copy' in the vault."] = None,
    *,
    dry_run: Annotated[bool, "Only count what would change."] = False,
) -> Copied:
    """Write the wiki pages and the database's memories as markdown that is never indexed."""
    root = folder.expanduser().resolve() if folder else required_vault(context).root
    prefix = "" if folder else f"{_USUAL_FOLDER}/"
    wanted = {prefix + path: text.encode() for path, text in _files(context)}
    edits = Edits(root)
    earlier = [
        f"{prefix}{part}/{each.name}"
        for part in ("memories", "wiki")
        for each in (root / prefix / part).glob("*.md")
    ]
    for path in dict.fromkeys((*earlier, *wanted)):
        data = edits.read(path)
        if data is None or "brain_copy" in notes.header_values(Document(path, data).text):
            edits.write(path, wanted.get(path))
        elif path in wanted:
            raise InvalidInputError(
                f"{root / path} is not a copy, and would be replaced. Move it, or name another "
                "folder."
            )
    if not dry_run:
        edits.apply()
    vault = context.vault
    if vault and not folder and edits.changed and not dry_run:
        for message in vault.git_sync.after_write(edits.changed, "copy"):
            context.notice(message)
    return Copied(folder=str(root / prefix), files=len(wanted), changed=len(edits.changed))


def _files(context: Context) -> Iterator[tuple[str, str]]:
    selection = Selection(
        namespaces=(context.namespace,), statuses=("active", "superseded", "archived")
    )
    with context.reading() as connection:
        every = memories.selected(connection, selection, memories.numbers(connection, selection))
        wiki = [
            view_of(context, connection, page)
            for page in pages.latest(connection, context.namespace)
        ]
    names = {each.id: each.path[:-3] if each.path else _name(each) for each in every}
    for memory in every:
        if not memory.path:
            links = [f"{kind} [[{names[to]}]]" for kind, to in memory.links if to in names]
            values = {
                "id": memory.id,
                **{
                    name: getattr(memory, name)
                    for name in ("title", "kind", "status", "project", "author", "source")
                },
                "created": memory.created_at.astimezone().isoformat(timespec="seconds"),
                "tags": list(memory.tags),
                "people": [f"[[{each}]]" for each in memory.people],
                "action_items": [each.text for each in action_items_of(memory)],
                "links": links,
            }
            yield f"memories/{names[memory.id]}.md", _marked(values, memory.text)
    for page in wiki:
        text = page.markdown
        for source in page.sources:
            if source.id in names:
                text = text.replace(
                    f"[[#{source.id[:8]}]]", f"[[{names[source.id]}|{source.id[:8]}]]"
                )
        name = file_name(" ".join(dict.fromkeys(filter(None, (page.project, page.topic)))))
        yield f"wiki/{name}.md", _marked({"version": page.version}, text)


def _name(memory: Memory) -> str:
    return f"{file_name(memory.display_title[:60].rstrip('…'))} {memory.short_id}"


def _marked(values: dict[str, Any], text: str) -> str:
    return frontmatter.updated("", _MARK | {k: v for k, v in values.items() if v}) + f"{text}\n"
