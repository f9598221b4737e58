"""Projects: notes with a goal, a status, tasks and a log."""

from collections import defaultdict
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.base.wording import did_you_mean, shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.vault.naming import notes_called
from openbrain.core.writer import writing
from openbrain.domain.details import names_in, properties_of
from openbrain.domain.fields import Id, Name, Names, Tags, Text, Title, When
from openbrain.domain.memory import Memory
from openbrain.domain.task import UNFINISHED
from openbrain.domain.time import parse_day_ahead
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import find_to_change
from openbrain.features.common.repositories import repos_of
from openbrain.features.notes.daily import log_entry
from openbrain.features.notes.drafting import (
    new_note,
    path_for,
    with_addition,
    with_body,
    with_properties,
)
from openbrain.features.planning.task_homes import (
    PROJECT_STATUSES,
    LocatedTask,
    project_of_repo,
    project_status,
    projects_in,
    tasks_with,
)
from openbrain.markdown import sections
from openbrain.store.database import Connection

ProjectStatus = Literal["active", "idea", "paused", "done", "dropped"]
Goal = Annotated[Text | None, "What it is for."]
Area = Annotated[Name | None, "The area that it belongs to."]
Due = Annotated[When | None, "Its deadline."]
Repos = Annotated[Names | None, "Its repositories, as owner/name."]

_NEXT_TASKS = 3


class NextTask(Value):
    id: str
    text: str
    due: date | None


class ProjectView(Value):
    id: str
    title: str
    status: str
    goal: str | None
    area: str | None
    due: date | None
    repos: list[str]
    path: str | None
    open_tasks: int
    next_tasks: list[NextTask]


class Projects(Page):
    ITEMS = "projects"

    projects: list[ProjectView]


class ProjectChanged(ProjectView, Reply):
    change: str | None


@operation(
    Right.READ,
    family=Family.PROJECTS,
    commands=("projects", "project", "project list"),
    help_group=HelpGroup.NOTES,
    help_line="List projects, with their next tasks",
)
def project_list(
    context: Context,
    *,
    status: Annotated[ProjectStatus | None, "Only with this status."] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Projects:
    """List projects with their goals and next tasks, the active ones first."""
    with context.reading() as connection:
        found = project_views(
            connection, context, tasks_with(connection, context.readable, UNFINISHED)
        )
    shown, position = paged(
        [e for e in found if status in (None, e.status)][offset:], offset, limit
    )
    return Projects(projects=shown, **position)


@operation(
    Right.WRITE, may_spool=True, family=Family.EDITING, commands=("project new", "project create")
)
def project_create(
    context: Context,
    title: Annotated[Id, "Its name."],
    *,
    goal: Goal = None,
    status: Annotated[ProjectStatus, "Its status."] = "active",
    area: Area = None,
    due: Due = None,
    repos: Repos = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    folder: Annotated[Title | None, "Instead of the projects folder."] = None,
) -> ProjectChanged:
    """Start a project."""
    values = {"status": status, "started": context.today.isoformat()} | _properties(
        context, area, due, repos
    )
    with writing(context, "create") as writer:
        name = writer.secrets.mask_text(str(title))
        path = path_for(context, name, "project", folder)
        made = new_note(
            context,
            writer,
            name,
            "project",
            path,
            goal=goal or "",
            tags=tags or (),
            properties=values,
        )
    return ProjectChanged(**dict(_view(made, [])), change=writer.change.id)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.PROJECTS,
    commands=("project update",),
)
def project_update(
    context: Context,
    name: Annotated[Id, "Its title or id."],
    *,
    create: Annotated[bool, "Start it if it is new."] = False,
    status: Annotated[ProjectStatus | None, "Its new status."] = None,
    goal: Goal = None,
    log: Annotated[Text | None, "A line for its log."] = None,
    area: Area = None,
    due: Due = None,
    repos: Repos = None,
) -> ProjectChanged:
    """Change a project, log progress on it, or start one."""
    values, made = _properties(context, area, due, repos), None
    if not (create or status or goal or log or values):
        raise InvalidInputError("Nothing to update. Give a field, such as status or log.")
    with context.reading() as connection:
        try:
            find_project(context, connection, name)
            is_new = False
        except NotFoundError:
            if not (is_new := create):
                raise
    if is_new:
        made = project_create.function(
            context, name, goal=goal, status=status or "active", area=area, due=due, repos=repos
        )
    with writing(context, "update project") as writer:
        before = after = find_project(context, writer.connection, made.id if made else name)
        if status and status != project_status(before):
            values |= {
                "status": status,
                "completed": context.today.isoformat() if status == "done" else None,
            }
        if goal and not made:
            after = with_body(after, sections.with_section(after.text, "Goal", goal))
        if log:
            after = with_addition(after, log_entry(context, log), "Log")
        after = writer.update(before, with_properties(after, values))
        own = [
            e
            for e in tasks_with(writer.connection, context.readable, UNFINISHED)
            if e.holder == after
        ]
    change = None if after == before else writer.change.id
    if made:
        change = made.change
    return ProjectChanged(**dict(_view(after, own)), change=change)


def find_project(context: Context, connection: Connection, name: str | int) -> Memory:
    named = [
        e for e in notes_called(connection, context.readable, str(name)) if e.kind == "project"
    ]
    with suppress(NotFoundError):
        found = find_to_change(
            context, connection, named[0].id if len(named) == 1 else name, as_note=True
        )
        if found.kind == "project":
            return found
    every = projects_in(connection, context.readable)
    if owner := project_of_repo(every, str(name)):
        return owner
    raise NotFoundError(
        f"There is no project {shorten(str(name), 60)!r}."
        f"{did_you_mean(str(name), (each.display_title for each in every))} Pass create to "
        "start it."
    )


def project_views(
    connection: Connection, context: Context, tasks: list[LocatedTask]
) -> list[ProjectView]:
    by_holder = defaultdict(list)
    for each in tasks:
        by_holder[each.holder and each.holder.id].append(each)
    views = [_view(each, by_holder[each.id]) for each in projects_in(connection, context.readable)]

    def order(view: ProjectView) -> tuple[int, date, str]:
        dates = filter(None, (view.due, *(task.due for task in view.next_tasks)))
        rank = PROJECT_STATUSES.index(view.status) if view.status in PROJECT_STATUSES else 1
        return rank, min(dates, default=date.max), view.title.casefold()

    return sorted(views, key=order)


def _view(project: Memory, tasks: list[LocatedTask]) -> ProjectView:
    properties, due = properties_of(project), None
    with suppress(ValueError):
        due = date.fromisoformat(str(properties.get("due"))[:10])
    goal = sections.section_text(project.text, "goal") or str(properties.get("goal") or "")
    return ProjectView(
        id=project.id,
        title=project.display_title,
        status=project_status(project),
        goal=shorten(goal, 300) or None,
        area=next(iter(names_in(properties.get("area"))), None),
        due=due,
        repos=repos_of(project),
        path=project.path,
        open_tasks=len(tasks),
        next_tasks=[
            NextTask(id=e.memory.id, text=shorten(e.task.text, 200), due=e.task.due)
            for e in tasks[:_NEXT_TASKS]
        ],
    )


def _properties(
    context: Context, area: str | None, due: Any, repos: list[str] | None
) -> dict[str, Any]:
    """The frontmatter keys to set. An empty value becomes None, which removes the key."""
    given = {
        "area": area,
        "due": due and parse_day_ahead(due, context.now).isoformat(),
        "repos": repos,
    }
    return {key: value or None for key, value in given.items() if value is not None}
