"""Moving all that a project has to another name."""

from dataclasses import replace
from typing import Annotated

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.base.folding import fold
from openbrain.base.wording import count, did_you_mean
from openbrain.core import documents
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.sources import save_sources, sources_in
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import names_in, properties_of
from openbrain.domain.documents import is_document
from openbrain.domain.episodes import episode_of, is_episode
from openbrain.domain.fields import Name
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.turns import session_key
from openbrain.features.common.filters import everything
from openbrain.features.notes.drafting import with_properties
from openbrain.features.planning.task_homes import projects_in, repo_name
from openbrain.store import memories, pages

_AT_ONCE = 300


class Renamed(Reply):
    old: str
    new: str
    moved: int
    pages: int
    change: str


@operation(Right.WRITE, destructive=True, commands=("project rename",))
def project_rename(
    context: Context,
    old: Annotated[Name, "The name that its memories have, such as acme/shop."],
    new: Annotated[Name, "The name that they are to have. It may be in use."],
) -> Renamed:
    """Move a project's memories, sessions, tasks, documents and wiki pages to another name."""
    if not (old and new) or old == new:
        raise InvalidInputError("Give two names that differ: the present one, then the new one.")
    every = everything((context.namespace,))
    with context.reading() as connection:
        numbers = memories.numbers(connection, replace(every, project=old, strict=True))
        if not numbers:
            known = filter(None, memories.count_by(connection, every, "project"))
            raise NotFoundError(
                f"No memory is in the project {old!r}.{did_you_mean(old, known)} To give a "
                "project's note another title, use `brain update`."
            )
    change, moved, episodes = new_id(), 0, list[Memory]()
    for start in range(0, len(numbers), _AT_ONCE):  # In steps, so that no capture waits long.
        with writing(context, "rename project") as writer:
            writer.start_change(id=change)
            some = numbers[start : start + _AT_ONCE]
            found = memories.having(writer.connection, every.namespaces, "number", some)
            episodes += filter(is_episode, found)
            own = [each for each in found if each.project == old and not is_episode(each)]
            moved += _move(writer, own, new)
    for episode in episodes:  # Its id has its project in it, so it is made again from its turns.
        with writing(context, "rename project") as writer:
            writer.renew_episode(new, episode.session or "", episode_of(episode).work)
    with writing(context, "rename project") as writer:
        writer.start_change(id=change)
        for note in projects_in(writer.connection, every.namespaces):
            writer.update(note, _with_repository_renamed(note, old, new))
        moved_pages = pages.move(writer.connection, context.namespace, old, new)
        folders = _move_sources(context, old, new)
    if moved_pages or folders:
        context.notice(
            f"It also moved {count(moved_pages, 'wiki page')} and {count(folders, 'source')}, "
            "which an undo does not move back. Renaming it back does."
        )
    return Renamed(old=old, new=new, moved=moved, pages=moved_pages, change=change)


def _move(writer: Writer, some: list[Memory], new: str) -> int:
    writer.update_all([(each, _in_project(writer, each, new)) for each in some if not each.path])
    for each in (each for each in some if each.path):
        # A note and its checkboxes share a file, so moving one gives the others a new version.
        (now,) = memories.having(writer.connection, (each.namespace,), "number", [each.number])
        if now.status != "deleted":  # Else it has no file to change.
            writer.update(now, replace(now, project=new))
    return sum(each.status != "deleted" for each in some)


def _in_project(writer: Writer, memory: Memory, new: str) -> Memory:
    """The memory there, with the key by which a session or a file is found there."""
    if is_document(memory):
        moved = documents.in_project(memory, new)
    elif memory.idempotency_key == session_key(memory.project, memory.session or ""):
        moved = replace(memory, project=new, idempotency_key=session_key(new, memory.session or ""))
    else:
        return replace(memory, project=new)
    keys = [moved.idempotency_key or ""]
    if memories.having(writer.connection, (memory.namespace,), "idempotency_key", keys):
        return replace(moved, idempotency_key=None)  # Its twin there goes on.
    return moved


def _with_repository_renamed(note: Memory, old: str, new: str) -> Memory:
    for key in ("repos", "related_repos"):
        written = names_in(properties_of(note).get(key))
        renamed = [new if repo_name(each) == fold(old) else each for each in written]
        if renamed != list(written):
            note = with_properties(note, {key: renamed})
    return note


def _move_sources(context: Context, old: str, new: str) -> int:
    listed = sources_in(context.runtime.home)
    own = [each for each in listed if (each.namespace, each.project) == (context.namespace, old)]
    if own:
        renamed = [each._replace(project=new) if each in own else each for each in listed]
        save_sources(context.runtime.home, renamed)
    return len(own)
