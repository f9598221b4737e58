"""Where tasks live: in rows, or as checkboxes in notes. Finding them in both, and adding one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from openbrain.base.errors import ConflictError
from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.vault.checkbox_rows import LINE
from openbrain.core.writer import Writer
from openbrain.domain.details import names_in, properties_of
from openbrain.domain.memory import PART_OF, Link, Memory, new_id
from openbrain.domain.task import PRIORITIES, Task, task_of, with_task
from openbrain.features.common.by_role import in_role
from openbrain.features.common.repositories import repos_of
from openbrain.features.notes.daily import daily_note
from openbrain.features.notes.drafting import with_addition, with_body
from openbrain.language.facets import TASK
from openbrain.markdown import checkboxes, sections
from openbrain.store import files, labels, memories
from openbrain.store.database import Connection

PROJECT_STATUSES = ("active", "idea", "paused", "done", "dropped")
CLOSED = ("done", "dropped")

_OTHER_WORDS = {
    "completed": "done",
    "finished": "done",
    "cancelled": "dropped",
    "on hold": "paused",
}


class LocatedTask(NamedTuple):
    memory: Memory
    task: Task
    holder: Memory | None  # Its note or project.
    line: int | None

    @property
    def project(self) -> Memory | None:
        return self.holder if self.holder and self.holder.kind == "project" else None

    @property
    def is_in_closed_project(self) -> bool:
        """Whether its project is over, so that it is no longer anything to do."""
        project = self.project
        return bool(project and (project.status != "active" or project_status(project) in CLOSED))


def tasks_with(
    connection: Connection, namespaces: tuple[str, ...], statuses: Collection[str]
) -> list[LocatedTask]:
    """The tasks with any of these statuses, by due date, priority, file and line."""
    found = labels.holders(connection, namespaces, TASK, statuses)
    live = [e for e in found if e.status == "active" and e.standing in ("kept", "checkbox")]
    return sorted(locate_tasks(connection, namespaces, live), key=_urgency)


def locate_tasks(
    connection: Connection, namespaces: tuple[str, ...], tasks: Sequence[Memory]
) -> list[LocatedTask]:
    holder_ids = {id for each in tasks for id in each.targets(PART_OF)}
    holders = {each.id: each for each in memories.having(connection, namespaces, "id", holder_ids)}
    lines = {
        id: line
        for namespace in namespaces
        for file in files.at(connection, namespace, {e.path for e in tasks if e.path}).values()
        for id, line in file.checkboxes
    }
    return [
        LocatedTask(
            each,
            task_of(each),
            holders.get(next(iter(each.targets(PART_OF)), "")),
            lines.get(each.id),
        )
        for each in tasks
    ]


def projects_in(connection: Connection, namespaces: tuple[str, ...]) -> list[Memory]:
    return in_role(connection, namespaces, "project")


def project_status(project: Memory) -> str:
    status = next(iter(names_in(properties_of(project).get("status"))), "active").lower()
    return _OTHER_WORDS.get(status, status)


def project_of_repo(projects: Sequence[Memory], repo: str | None) -> Memory | None:
    """The project that claims the repository. None if two do; the doctor reports that."""
    owners = [each for each in projects if repo and fold(repo) in repos_of(each)]
    return owners[0] if len(owners) == 1 else None


def add_task(
    context: Context,
    writer: Writer,
    task: Task,
    *,
    holder: Memory | None = None,
    heading: str | None = None,
    tags: Sequence[str] = (),
    origin: Memory | None = None,
    metadata: dict[str, Any] | None = None,
) -> Memory:
    """Store a task. With a vault it is a checkbox, in its holder or else in today's note.

    A line has no room for metadata, so a task with any is a row.
    """
    if context.vault and metadata is None and not (holder and not holder.path):
        hashed = [f"#{'-'.join(tag.split())}" for tag in tags]
        text = " ".join([*task.text.split(), *(e for e in hashed if e not in task.text.split())])
        related = (*task.related, *([origin.id] if origin else []))
        line = checkboxes.new_line(replace(task, text=text, related=related))
        note = holder or daily_note(context, writer, context.now)
        has_section = (
            note.kind in ("daily", "project") or sections.section(note.text, "tasks") is not None
        )
        return _as_checkbox(
            writer, note, with_addition(note, line, heading or ("Tasks" if has_section else None))
        )
    links = [Link(PART_OF, holder.id)] if holder else []
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text=task.text,
        kind="task",
        tags=tuple(tags or (origin.tags if origin else ())),
        metadata=metadata or {},
        source=context.caller.source,
        author=context.author,
        links=(*links, *([Link("derived-from", origin.id)] if origin else [])),
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
    return writer.create([writer.secrets.mask(with_task(draft, task))])[0]


def add_successor(context: Context, writer: Writer, finished: LocatedTask, task: Task) -> Memory:
    """Add the next of a recurring task. Its line goes above the finished one, as in Obsidian."""
    memory = finished.memory
    if not (memory.standing == "checkbox" and memory.path):
        return add_task(context, writer, task, holder=finished.holder, tags=memory.tags)
    note, number = writer.filing.line_of(memory)
    lines = note.text.split("\n")
    lines.insert(number, checkboxes.next_line(str(memory.details[LINE]), task))
    return _as_checkbox(writer, note, with_body(note, "\n".join(lines)))


def _as_checkbox(writer: Writer, before: Memory, after: Memory) -> Memory:
    known = set(writer.filing.checkbox_ids(before))
    new = [id for id in writer.filing.checkbox_ids(writer.update(before, after)) if id not in known]
    if not (added := new and writer.filing.rows.get(new[0])):
        raise ConflictError(
            f"That would not be read as a task in {before.path}. Reword it, or name another note."
        )
    return added


def _urgency(each: LocatedTask) -> tuple[date, int, str, int]:
    order = each.line or each.memory.number
    return (
        each.task.due or date.max,
        PRIORITIES.index(each.task.priority),
        each.memory.path or "",
        order,
    )
