"""The answer to "what am I working on?", in a fixed space however much there is."""

from datetime import date, timedelta
from typing import Annotated, NamedTuple

from pydantic import Field

from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.memory import short_id
from openbrain.domain.selection import Selection
from openbrain.domain.task import UNFINISHED
from openbrain.features.planning.open_actions import LocatedAction, current_actions
from openbrain.features.planning.projects import ProjectView, project_views
from openbrain.features.planning.task_homes import LocatedTask, tasks_with
from openbrain.store import files, judgements, memories
from openbrain.store.database import Connection

_USUAL_LENGTH = 4000
_SOON = timedelta(days=7)
_MOST_LINES = 15
_MOST_ACTIONS = 5  # In one section, so that guesses cannot crowd out the tasks.
_RECENT = 8
_INBOX = 10


class Section(NamedTuple):
    title: str
    lines: list[str]
    total: int


class Overview(Reply):
    text: str
    open_tasks: int
    overdue: int  # Of the tasks.
    action_items: int  # Without the old guesses.
    active_projects: int
    inbox: int


@operation(
    Right.READ,
    family=Family.REPORTS,
    help_group=HelpGroup.EVERYDAY,
    help_line="Show what you are working on",
)
def overview(
    context: Context,
    *,
    max_chars: Annotated[
        Annotated[int, Field(ge=500, le=20_000)] | None, "Instead of 4,000."
    ] = None,
) -> Overview:
    """Show what you are working on: what is due, the active projects, the inbox, recent notes."""
    today = context.today
    with context.reading() as connection:
        tasks = [
            e
            for e in tasks_with(connection, context.readable, UNFINISHED)
            if not e.is_in_closed_project
        ]
        projects = [e for e in project_views(connection, context, tasks) if e.status == "active"]
        actions = current_actions(connection, Selection(namespaces=context.readable), today)
        inbox, recent = _notes(context, connection)
        total = memories.count(connection, Selection(namespaces=context.readable))
        conflicts = len(judgements.conflicts(connection, context.readable, status="open"))
    overdue = [each for each in tasks if each.task.due and each.task.due < today]
    later = [each for each in tasks if not (each.task.due and each.task.due < today)]
    soon = sorted((e for e in later if _next_date(e) <= today + _SOON), key=_next_date)
    rest = [e for e in later if _next_date(e) > today + _SOON and not e.project]
    rest.sort(key=lambda each: each.task.status != "in_progress")
    figures = [count(total, "memory"), count(len(tasks), "open task")]
    late_actions = [e for e in actions if e.item.due and e.item.due < today]
    near_actions = [e for e in actions if e.item.due and today <= e.item.due <= today + _SOON]
    other_actions = [e for e in actions if not e.item.due or e.item.due > today + _SOON]
    if actions:
        figures.append(count(len(actions), "action item"))
    if conflicts:
        figures.append(count(conflicts, "open conflict"))
    config = context.vault.layout.config if context.vault else None
    head = (
        f"# {shorten(config.name, 60) if config else 'Brain'}, {today:%A} "
        f"{today}\n{', '.join(figures)}."
    )
    sections = [
        # Of years of overdue tasks, the latest are the ones that still matter.
        _by_date("Overdue", [(e.task.due, e) for e in overdue[::-1]], late_actions, today),
        _by_date("Within a week", [(_next_date(e), e) for e in soon], near_actions, today),
        Section(
            "Active projects", [project_line(e) for e in projects[:_MOST_LINES]], len(projects)
        ),
        Section("Other tasks", [task_line(e) for e in rest[:_RECENT]], len(rest)),
        Section(
            "Other action items",
            [_action_line(e) for e in other_actions[:_MOST_ACTIONS]],
            len(other_actions),
        ),
        inbox,
        recent,
    ]
    length = max_chars or (config.context.max_chars if config else _USUAL_LENGTH)
    return Overview(
        text=head + _fitted(sections, length - len(head) - 1),
        open_tasks=len(tasks),
        overdue=len(overdue),
        action_items=len(actions),
        active_projects=len(projects),
        inbox=inbox.total,
    )


def task_line(each: LocatedTask) -> str:
    task = each.task
    facts = [
        task.due and f"due {task.due}",
        task.scheduled and f"scheduled {task.scheduled}",
        task.status != "open" and task.status.replace("_", " "),
        task.priority in ("highest", "high") and task.priority,
        task.assignee and shorten(task.assignee, 30),
        each.project and shorten(each.project.display_title, 30),
        each.memory.short_id,
    ]
    return f"{shorten(task.text, 90)} ({', '.join(fact for fact in facts if fact)})"


def project_line(project: ProjectView) -> str:
    facts = [f"{project.open_tasks} open"]
    if project.due:
        facts.append(f"due {project.due}")
    following = "".join(f": {shorten(task.text, 70)}" for task in project.next_tasks[:1])
    return f"{shorten(project.title, 60)} ({', '.join(facts)}){following}"


def _action_line(each: LocatedAction) -> str:
    return f"{shorten(each.item.text, 90)} ({', '.join([*each.facts, each.handle])})"


def _by_date(
    title: str,
    tasks: list[tuple[date | None, LocatedTask]],
    actions: list[LocatedAction],
    today: date,
) -> Section:
    """Tasks and action items in one list. In each, and in it, the nearest to today comes first."""
    of_actions = [(each.item.due, _action_line(each)) for each in actions[:_MOST_ACTIONS]]
    of_tasks = [(day, task_line(each)) for day, each in tasks[: _MOST_LINES - len(of_actions)]]
    lines = sorted(of_tasks + of_actions, key=lambda each: abs((each[0] or date.max) - today))
    return Section(title, [line for _, line in lines], len(tasks) + len(actions))


def _next_date(each: LocatedTask) -> date:
    return min(filter(None, (each.task.due, each.task.scheduled)), default=date.max)


def _notes(context: Context, connection: Connection) -> tuple[Section, Section]:
    if not context.vault:
        newest = memories.page(
            connection,
            Selection(namespaces=context.readable),
            oldest_first=False,
            offset=0,
            limit=50,
        )
        lines = [f"{e.display_title} ({e.short_id})" for e in newest if e.kind != "task"][:_RECENT]
        return Section("Inbox", [], 0), Section("Recent", lines, len(lines))
    within, listed = context.vault.layout.within, files.notes(connection, context.namespace)
    waiting = [
        f"{shorten(name[:-3], 80)} ({short_id(id)})"
        for path, id, _ in listed
        if (name := within("inbox", path))
    ]
    others = (path for path, *_ in listed if not (within("inbox", path) or within("archive", path)))
    recent = [shorten(path, 90) for path, _ in zip(others, range(_RECENT), strict=False)]
    return Section("Inbox", waiting[:_INBOX], len(waiting)), Section(
        "Recently changed", recent, len(recent)
    )


def _fitted(sections: list[Section], length: int) -> str:
    """The sections within `length`. They take a line each in turn, so none starves the rest."""
    sections = [each for each in sections if each.lines]
    shown = [0] * len(sections)

    def written() -> str:
        parts = []
        for each, taken in zip(sections, shown, strict=True):
            parts.append(f"\n\n## {each.title}")
            parts += [f"\n- {line}" for line in each.lines[:taken]]
            if each.total > taken:
                parts.append(f"\n- and {each.total - taken:,} more")
        return "".join(parts)

    for turn in range(_MOST_LINES):
        for position, each in enumerate(sections):
            if shown[position] == turn < len(each.lines):
                shown[position] += 1
                if len(written()) > length:
                    shown[position] -= 1
    return written()
