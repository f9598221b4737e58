"""Tasks, in one list wherever they live."""

from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.base.folding import fold
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import names_in, properties_of
from openbrain.domain.fields import (
    LONGEST_TITLE,
    Id,
    Name,
    Names,
    Object,
    Tags,
    Text,
    Title,
    When,
    as_list,
)
from openbrain.domain.memory import ADDING_A_TASK, PART_OF, Memory
from openbrain.domain.recurrence import next_instance
from openbrain.domain.task import (
    NUMBERED,
    UNFINISHED,
    Priority,
    Task,
    TaskStatus,
    task_of,
    with_task,
)
from openbrain.domain.time import parse_day_ahead
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import check_version, find, find_to_change
from openbrain.features.common.repositories import repos_of
from openbrain.features.common.views import Mention, mention
from openbrain.features.memories.links import neighbours
from openbrain.features.planning import task_homes
from openbrain.features.planning.action_items import (
    action_called,
    action_with_handle,
    change_action,
)
from openbrain.features.planning.open_actions import LocatedAction
from openbrain.features.planning.task_homes import (
    LocatedTask,
    locate_tasks,
    project_of_repo,
    projects_in,
    tasks_with,
)
from openbrain.markdown.links import names_of, stem_of
from openbrain.store import history
from openbrain.store.database import Connection

_COMMENT = "comment"  # In a task's details: the reason for its last change.
_LONGEST_SHOWN = 1000

GivenPriority = Annotated[
    Priority, BeforeValidator(lambda value: NUMBERED.get(str(value), str(value).lower()))
]
GivenStatus = Annotated[
    TaskStatus,
    BeforeValidator(lambda value: str(value).lower().replace(" ", "_").replace("-", "_")),
]
TaskName = Annotated[Id, "Its id, or words from its text."]
TaskOrAction = Annotated[Id, "Its id or words, or an action item's handle."]
Due = Annotated[When | None, "Such as friday."]
Scheduled = Annotated[When | None, "When to work on it."]
Urgency = Annotated[GivenPriority | None, "How urgent."]
Assignee = Annotated[Name | None, "Who does it."]
Recurrence = Annotated[Name | None, "Such as every week."]
Related = Annotated[Names | None, "Ids of related memories."]


class TaskView(Value):
    id: str
    text: str
    status: TaskStatus
    priority: Priority
    due: date | None
    scheduled: date | None
    done_on: date | None
    recurrence: str | None
    assignee: str | None
    tags: list[str]
    project: str | None
    note: str | None  # The title of the one that holds it.
    path: str | None
    line: int | None
    links: list[str]
    version: int


class Tasks(Page):
    ITEMS = "tasks"

    tasks: list[TaskView]
    total: int


class TaskChanged(TaskView, Reply):
    next: TaskView | None = None  # Of a recurring task that was finished.
    change: str | None


class StatusChange(Value):
    status: TaskStatus
    at: datetime
    actor: str
    comment: str | None


class TaskShown(TaskView, Reply):
    history: list[StatusChange]
    linked: list[Mention]


@operation(
    Right.READ,
    family=Family.TASKS,
    unlisted=("statuses", "priority", "newest_first", "by_priority", "untouched_days"),
    commands=("tasks", "task", "task list"),
    help_group=HelpGroup.NOTES,
    help_line="List tasks; brain task add and brain task done change them",
)
def task_list(
    context: Context,
    *,
    status: Annotated[Literal[TaskStatus, "all"], "Which to list."] = "open",
    project: Annotated[Name | None, "Only this project's."] = None,
    tag: Annotated[Name | None, "Only with this tag."] = None,
    assignee: Annotated[Name | None, "Only theirs."] = None,
    due_by: Annotated[When | None, "Only due or scheduled by then."] = None,
    statuses: Annotated[
        Annotated[list[GivenStatus], BeforeValidator(as_list)] | None, "Exactly these, instead."
    ] = None,
    priority: Annotated[GivenPriority | None, "Only with this priority."] = None,
    newest_first: Annotated[bool, "Instead of the most urgent first."] = False,
    by_priority: Annotated[
        bool, "Instead: by priority, none last, then longest untouched."
    ] = False,
    untouched_days: Annotated[
        Annotated[int, Field(ge=1, le=36_500)] | None, "Only those unchanged for so long."
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Tasks:
    """List tasks, the most urgent first; open stands for all that are unfinished."""
    meant = {"open": UNFINISHED, "all": get_args(TaskStatus)}.get(status, (status,))
    with context.reading() as connection:
        found = tasks_with(connection, context.readable, statuses or meant)
    if newest_first:
        found.sort(key=lambda each: (each.memory.created_at, each.memory.number), reverse=True)
    if by_priority:
        order = [*NUMBERED.values(), "normal"]
        found.sort(key=lambda each: (order.index(each.task.priority), each.memory.updated_at))
    if untouched_days:
        found = [e for e in found if (context.now - e.memory.updated_at).days >= untouched_days]
    if priority:
        found = [each for each in found if each.task.priority == priority]
    if project:
        found = [each for each in found if fold(project) in _project_names(each)]
    elif status == "open":
        found = [each for each in found if not each.is_in_closed_project]
    if tag:
        found = [each for each in found if _has_tag(each, fold(tag.removeprefix("#")))]
    if assignee:
        found = [each for each in found if fold(each.task.assignee or "") == fold(assignee)]
    if last := _day(context, due_by):
        found = [e for e in found if any(d and d <= last for d in (e.task.due, e.task.scheduled))]
    shown, position = paged(found[offset:], offset, limit)
    return Tasks(tasks=[TaskView(**view(each)) for each in shown], total=len(found), **position)


@operation(Right.READ, family=Family.EDITING, commands=("task show",))
def task_show(context: Context, task: TaskName) -> TaskShown:
    """Show a task, with each change of its status and the memories that it is linked to."""
    with context.reading() as connection:
        own = _find_task(context, connection, task)
        life = history.of_memories(connection, [own.memory.number])[own.memory.number]
        linked = [each.memory for each in neighbours(context, connection, own.memory)]
    changes: list[StatusChange] = []
    for version, change in life:
        status, comment = task_of(version).status, version.details.get(_COMMENT)
        if not changes or (status, comment) != (changes[-1].status, changes[-1].comment):
            changes.append(
                StatusChange(
                    status=status,
                    at=version.updated_at,
                    actor=change.actor,
                    comment=comment and str(comment),
                )
            )
    return TaskShown(
        **view(own), history=changes[-50:], linked=[Mention(**mention(e)) for e in linked[:50]]
    )


@operation(
    Right.WRITE,
    may_spool=True,
    family=Family.TASKS,
    unlisted=("metadata",),
    commands=("task add", "task create"),
)
def task_create(
    context: Context,
    text: Annotated[Text, "What is to be done."],
    *,
    due: Due = None,
    scheduled: Scheduled = None,
    priority: Urgency = None,
    assignee: Assignee = None,
    recurrence: Recurrence = None,
    project: Annotated[Name | None, "Instead of the current one."] = None,
    note: Annotated[Id | None, "The note to put it in."] = None,
    heading: Annotated[Title | None, "Instead of Tasks."] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    links: Related = None,
    metadata: Annotated[Object | None, "With any, even {}, it is not made a checkbox."] = None,
) -> TaskChanged:
    """Add a task."""
    with writing(context, ADDING_A_TASK) as writer:
        connection = writer.connection
        projects, repo = projects_in(connection, (context.namespace,)), project or context.project
        holder = _project_called(projects, project) or project_of_repo(projects, repo)
        if note:
            holder = find_to_change(context, connection, note, as_note=True)
        is_placed = holder and holder.kind == "project"
        if project and not is_placed:
            context.notice(
                f"No project note is called {project!r}, so the task only carries that name."
            )
        given = _given(context, connection, due, scheduled, priority, assignee, recurrence, links)
        task = _checked(context, Task(text=text, repo=None if is_placed else repo, **given))
        added = task_homes.add_task(
            context,
            writer,
            task,
            holder=holder,
            heading=heading,
            tags=tags or (),
            metadata=metadata,
        )
        (own,) = locate_tasks(connection, context.readable, [added])
    return TaskChanged(**view(own), change=writer.change.id)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.TASKS,
    unlisted=("metadata", "merge_metadata"),
    commands=("task update",),
)
def task_update(
    context: Context,
    task: TaskOrAction,
    *,
    status: Annotated[GivenStatus | None, "Its new status."] = None,
    comment: Annotated[Title | None, "Why, for its history."] = None,
    text: Annotated[Text | None, "New wording."] = None,
    due: Due = None,
    scheduled: Scheduled = None,
    priority: Urgency = None,
    assignee: Assignee = None,
    recurrence: Recurrence = None,
    links: Related = None,
    metadata: Annotated[Object | None, "Replaces the metadata."] = None,
    merge_metadata: Annotated[Object | None, "Sets these keys of it; null removes one."] = None,
    if_version: Annotated[int | None, "Refuse if it has changed."] = None,
) -> TaskChanged:
    """Change a task; an empty value clears a field. Finishing a recurring one adds the next."""
    if metadata is not None and merge_metadata is not None:
        raise InvalidInputError("The metadata is either replaced or merged. Give one of the two.")
    with writing(context, "update task") as writer:
        connection = writer.connection
        old = _find_task_or_action(context, connection, task)
        check_version(connection, old.memory, if_version)
        if merge_metadata is not None:
            removed = {key for key, value in merge_metadata.items() if value is None}
            merged = old.memory.metadata | merge_metadata
            metadata = {key: value for key, value in merged.items() if key not in removed}
        given = _given(context, connection, due, scheduled, priority, assignee, recurrence, links)
        if not (given or status or text or comment or metadata is not None):
            raise InvalidInputError("Nothing to update. Give a field, such as status or due.")
        if isinstance(old, LocatedAction):
            others = {"status": status, "text": text, "comment": comment, "metadata": metadata}
            given |= {name: value for name, value in others.items() if value}
            return _update_action(context, writer, old, given)
        wanted = replace(old.task, text=text or old.task.text, **given).moved_to(
            status or old.task.status, context.today
        )
        memory = with_task(old.memory, _checked(context, wanted) if recurrence else wanted)
        if comment or wanted.status != old.task.status:
            details = {name: value for name, value in memory.details.items() if name != _COMMENT}
            memory = replace(memory, details=details | ({_COMMENT: comment} if comment else {}))
        memory = memory if metadata is None else replace(memory, metadata=metadata)
        memory = writer.update(old.memory, memory)
        successors = []
        if wanted.recurrence and wanted.status == "done" != old.task.status:
            try:
                following = next_instance(wanted, context.today)
            except InvalidInputError as error:
                context.notice(f"It is done, but no next one was added. {error}")
            else:
                successors.append(
                    task_homes.add_successor(
                        context, writer, old._replace(memory=memory), following
                    )
                )
        new, *added = locate_tasks(connection, context.readable, [memory, *successors])
    return TaskChanged(
        **view(new),
        next=TaskView(**view(added[0])) if added else None,
        change=None if memory == old.memory else writer.change.id,
    )


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.EDITING, commands=("task done",)
)
def task_done(context: Context, task: TaskOrAction) -> TaskChanged:
    """Tick a task, or an action item."""
    return task_update.function(context, task, status="done")


def view(each: LocatedTask) -> dict[str, Any]:
    memory, task = each.memory, each.task
    copied = ("status", "priority", "due", "scheduled", "recurrence", "assignee")
    return {name: getattr(task, name) for name in copied} | {
        "id": memory.id,
        "text": task.text[:_LONGEST_SHOWN],
        "done_on": task.done,
        "tags": memory.tags,
        "project": each.project.display_title if each.project else task.repo,
        "note": each.holder and each.holder.display_title,
        "path": memory.path,
        "line": each.line,
        "links": [link.target for link in memory.links if link.type != PART_OF],
        "version": memory.version,
    }


def _update_action(
    context: Context, writer: Writer, old: LocatedAction, given: dict[str, Any]
) -> TaskChanged:
    """Change an action item as if it were a task, so that one tool finishes both."""
    fields = {"text": "text", "due": "due", "assignee": "owner"}
    status = given.pop("status", None)
    if given.pop("comment", None):
        context.notice("An action item keeps no comment, so that was left out.")
    if given.keys() - fields.keys() or status in ("in_progress", "blocked"):
        raise InvalidInputError(
            f"{old.handle} is an action item: it is open or done, and has only a text, a due date "
            f"and an assignee. For more, run `brain actions resolve {old.handle} --as-task`."
        )
    values = {fields[name]: value for name, value in given.items()}
    if "text" in values:
        values["text"] = shorten(values["text"], LONGEST_TITLE)
    if status:
        values["done"] = status != "open"
    new = change_action(writer, old, values)
    item, memory = new.item, new.memory
    task = Task(
        text=item.text,
        status="done" if item.done else "open",
        due=item.due,
        assignee=item.owner,
        repo=memory.project,
    )
    shown = view(LocatedTask(memory, task, None, None))
    shown |= {"note": memory.display_title, "links": []}
    return TaskChanged(**shown, change=None if new == old else writer.change.id)


def _find_task_or_action(
    context: Context, connection: Connection, name: str | int
) -> LocatedTask | LocatedAction:
    if action := action_with_handle(context, connection, name):
        return action
    try:
        return _find_task(context, connection, name)
    except NotFoundError:
        if action := action_called(context, connection, name):
            return action
        raise


def _find_task(context: Context, connection: Connection, name: str | int) -> LocatedTask:
    """Find a task by id, else by its whole text, else by a part; an unfinished one comes first."""
    try:
        if (memory := find(context, connection, name)).kind == "task":
            return locate_tasks(
                connection, context.readable, [find_to_change(context, connection, memory.id)]
            )[0]
    except (NotFoundError, InvalidInputError):
        pass
    words = " ".join(fold(str(name)).split())
    for statuses in (UNFINISHED, ("done", "cancelled")):
        holding_them = [
            e
            for e in tasks_with(connection, context.readable, statuses)
            if words in fold(e.task.text)
        ]
        fitting = [each for each in holding_them if fold(each.task.text) == words] or holding_them
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            choices = "; ".join(
                f"{e.memory.short_id} {shorten(e.task.text, 50)!r}" for e in fitting[:5]
            )
            raise InvalidInputError(
                f"{name!r} fits {len(fitting)} tasks: {choices}. Use one of those ids."
            )
    raise NotFoundError(
        f"No task has the id or the words {shorten(str(name), 40)!r}. `brain tasks` lists them."
    )


def _given(
    context: Context,
    connection: Connection,
    due: str | datetime | None,
    scheduled: str | datetime | None,
    priority: Priority | None,
    assignee: str | None,
    recurrence: str | None,
    links: list[str] | None,
) -> dict[str, Any]:
    dates = {"due": due, "scheduled": scheduled}
    names = {"priority": priority, "assignee": assignee, "recurrence": recurrence}
    values: dict[str, Any] = {k: _day(context, v) for k, v in dates.items() if v is not None}
    values |= {name: value or None for name, value in names.items() if value is not None}
    if links is not None:
        values["related"] = tuple(find(context, connection, each).id for each in links)
    return values


def _day(context: Context, when: str | datetime | None) -> date | None:
    return parse_day_ahead(when, context.now) if when and when != "none" else None


def _checked(context: Context, task: Task) -> Task:
    if task.recurrence:
        next_instance(task, context.today)
    return task


def _project_called(projects: list[Memory], name: str | None) -> Memory | None:
    fitting = [each for each in projects if name and fold(name) in _names(each)]
    if len(fitting) > 1:
        choices = ", ".join(each.path or each.short_id for each in fitting[:5])
        raise InvalidInputError(
            f"Several projects are called {name!r}: {choices}. Name one as the note."
        )
    return next(iter(fitting), None)


def _names(project: Memory) -> set[str]:
    file = [project.path, stem_of(project.path)] if project.path else []
    return set(
        map(fold, (project.id, project.short_id, project.display_title, *names_of(project), *file))
    )


def _project_names(each: LocatedTask) -> set[str]:
    own = {fold(each.task.repo or "")}
    return own | _names(each.project) | set(repos_of(each.project)) if each.project else own


def _has_tag(each: LocatedTask, wanted: str) -> bool:
    """Whether the task or its note's frontmatter has the tag, or one nested under it."""
    inherited = names_in(properties_of(each.holder).get("tags")) if each.holder else []
    return any(f"{fold(tag)}/".startswith(f"{wanted}/") for tag in (*each.memory.tags, *inherited))
