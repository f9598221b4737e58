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
from openbrain.core.reply import Reply, Value
from openbrain.core.sources import Source, save_sources, sources_in
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import is_approved, names_in, properties_of
from openbrain.domain.documents import is_document
from openbrain.domain.episodes import episode_of, is_episode
from openbrain.domain.fields import Name
from openbrain.domain.memory import CITES, EPISODE, Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.domain.turns import session_key
from openbrain.features.common.filters import everything
from openbrain.features.common.repositories import KEYS, notes_naming, repo_name
from openbrain.features.common.views import Mention, mention
from openbrain.features.notes.drafting import with_properties
from openbrain.features.planning.task_homes import projects_in
from openbrain.store import links, memories, pages
from openbrain.store.database import Connection

_ACTION = "rename project"
_AT_ONCE = 300
_MOST_NAMED = 200


class SessionMoved(Value):
    session: str | None
    title: str


class Renamed(Reply):
    old: str
    new: str
    dry_run: bool
    moved: int  # Memories of every sort, turns among them.
    kept: list[Mention]
    sessions: list[SessionMoved]
    project_notes: list[Mention]  # Whose `repos` had the old name.
    pages: int
    sources: int
    change: str | None


@operation(Right.WRITE, destructive=True, commands=("project rename",))
def project_rename(
    context: Context,
    old: Annotated[Name, "The name that its memories have, such as acme/shop."],
    new: Annotated[Name, "The name that they are to have. It may be in use."],
    *,
    session: Annotated[Name | None, "Move only what this session said and saved."] = None,
    dry_run: Annotated[bool, "Only list what would move."] = False,
) -> Renamed:
    """Move a project's memories, sessions, tasks, documents and wiki pages to another name."""
    if not (old and new) or old == new:
        raise InvalidInputError("Give two names that differ: the present one, then the new one.")
    with context.reading() as connection:
        numbers = _numbers_in(connection, context.namespace, old, session)
        reply = _plan(context, connection, old, new, session)
    if not (numbers or reply.project_notes or reply.pages or reply.sources):
        raise _nothing_in(context, old, session)
    if dry_run:
        return reply
    change = new_id()
    _move_memories(context, numbers, old, new, change)
    if not session:
        _move_the_rest(context, old, new, change)
    if reply.pages or reply.sources:
        context.notice(
            f"An undo does not move back the {count(reply.pages, 'wiki page')} and "
            f"{count(reply.sources, 'source')}. After one, rename the project the other way too."
        )
    return reply.model_copy(update={"dry_run": False, "change": change})


def _in(namespace: str, project: str, session: str | None) -> Selection:
    return replace(everything((namespace,)), project=project, strict=True, session=session)


def _numbers_in(connection: Connection, namespace: str, old: str, session: str | None) -> list[int]:
    """Those of a session include what was drawn from it."""
    numbers = memories.numbers(connection, _in(namespace, old, session))
    if session:
        ids = [each.id for each in memories.having(connection, (namespace,), "number", numbers)]
        citing = (
            e.memory for e in links.incoming(connection, (namespace,), *ids) if e.type == CITES
        )
        numbers = list(dict.fromkeys([*numbers, *(e.number for e in citing if e.project == old)]))
    return numbers


def _plan(
    context: Context, connection: Connection, old: str, new: str, session: str | None
) -> Renamed:
    namespace = context.namespace
    live = replace(_in(namespace, old, session), statuses=("active", "superseded", "archived"))

    def newest(selection: Selection) -> list[Memory]:
        found = memories.page(
            connection, selection, oldest_first=False, offset=0, limit=_MOST_NAMED
        )
        if len(found) == _MOST_NAMED:
            context.notice(f"A list names only the newest {_MOST_NAMED}.")
        return found

    sessions = newest(replace(live, standings=("raw",), kinds=(EPISODE, "session")))
    notes = [] if session else notes_naming(projects_in(connection, (namespace,)), old)
    paged = [] if session else pages.names(connection, namespace)
    return Renamed(
        old=old,
        new=new,
        dry_run=True,
        moved=memories.count(connection, replace(live, episodes=False)),
        kept=[Mention(**mention(e)) for e in newest(replace(live, standings=("kept", "checkbox")))],
        sessions=[SessionMoved(session=e.session, title=e.display_title) for e in sessions],
        project_notes=[Mention(**mention(each)) for each in notes],
        pages=sum(project == old for project, _ in paged),
        sources=0 if session else len(_sources_of(context, old)),
        change=None,
    )


def _nothing_in(context: Context, old: str, session: str | None) -> NotFoundError:
    if session:
        return NotFoundError(
            f"{old!r} has no session {session!r}. A dry run without one lists them."
        )
    with context.reading() as connection:
        known = memories.count_by(connection, everything((context.namespace,)), "project")
    return NotFoundError(
        f"No memory is in the project {old!r}.{did_you_mean(old, known)} To give a project's note "
        "another title, use `brain update`."
    )


def _move_memories(context: Context, numbers: list[int], old: str, new: str, change: str) -> None:
    episodes, rules = list[Memory](), 0
    for start in range(0, len(numbers), _AT_ONCE):  # In steps, so that no capture waits long.
        with writing(context, _ACTION) as writer:
            writer.start_change(id=change)
            some = numbers[start : start + _AT_ONCE]
            found = memories.having(writer.connection, (context.namespace,), "number", some)
            episodes += filter(is_episode, found)
            _move(writer, [e for e in found if e.project == old and not is_episode(e)], new)
        rules += sum(each.kind == "rule" and is_approved(each) for each in found)
    for episode in episodes:  # Its id has its project in it, so it is made again from its turns.
        with writing(context, _ACTION) as writer:
            writer.renew_episode(new, episode.session or "", episode_of(episode).work)
    if rules and not context.caller.is_person:
        context.notice(
            f"{count(rules, 'rule')} must be approved again, as an assistant moved them."
        )


def _move_the_rest(context: Context, old: str, new: str, change: str) -> None:
    with writing(context, _ACTION) as writer:
        writer.start_change(id=change)
        for note in notes_naming(projects_in(writer.connection, (context.namespace,)), old):
            writer.update(note, _with_repository_renamed(note, old, new))
        pages.move(writer.connection, context.namespace, old, new)
        if own := _sources_of(context, old):
            listed = sources_in(context.runtime.home)
            renamed = [each._replace(project=new) if each in own else each for each in listed]
            save_sources(context.runtime.home, renamed)


def _sources_of(context: Context, project: str) -> list[Source]:
    listed = sources_in(context.runtime.home)
    return [
        each for each in listed if (each.namespace, each.project) == (context.namespace, project)
    ]


def _move(writer: Writer, some: list[Memory], new: str) -> None:
    writer.update_all([(each, _in_project(writer, each, new)) for each in some if not each.path])
    for each in (each for each in some if each.path):
        # A note and its checkboxes share a file, so moving one gives the others a new version.
        (now,) = memories.having(writer.connection, (each.namespace,), "number", [each.number])
        if now.status != "deleted":  # Else it has no file to change.
            writer.update(now, replace(now, project=new))


def _in_project(writer: Writer, memory: Memory, new: str) -> Memory:
    """The memory there, with the key by which a session or a file is found there."""
    if is_document(memory):
        moved = documents.in_project(memory, new)
    elif memory.idempotency_key == session_key(memory.project, memory.session or ""):
        moved = replace(memory, project=new, idempotency_key=session_key(new, memory.session or ""))
    else:
        return replace(memory, project=new)
    if memories.is_key_taken(writer.connection, memory.namespace, moved.idempotency_key or ""):
        return replace(moved, idempotency_key=None)  # Its twin there goes on.
    return moved


def _with_repository_renamed(note: Memory, old: str, new: str) -> Memory:
    for key in KEYS:
        written = names_in(properties_of(note).get(key))
        renamed = [new if repo_name(each) == fold(old) else each for each in written]
        if renamed != list(written):
            note = with_properties(note, {key: renamed})
    return note
