"""Tasks, projects, notes and the doctor's findings on a terminal."""

from datetime import date

from rich.text import Text

from openbrain.base.wording import count
from openbrain.doors.cli.cards import day, identifier, minute, one_line, plain
from openbrain.doors.cli.layouts.generic import Lines, how_to_undo, layout
from openbrain.features.admin import doctor
from openbrain.features.notes import note_lists
from openbrain.features.planning import action_items, overview, projects, tasks

_BOXES = {"open": "[ ]", "in_progress": "[/]", "blocked": "[!]", "done": "[x]", "cancelled": "[-]"}
_COLOURS = {"error": "bold red", "warning": "yellow", "info": "dim"}


def _due(due: date, is_open: bool = True) -> Text:
    is_late = is_open and due < date.today()  # noqa: DTZ011
    return Text(f"  due {due}", "red" if is_late else "yellow")


def _task(task: tasks.TaskView) -> Text:
    line = identifier(task.id) + plain(f" {_BOXES[task.status]} {' '.join(task.text.split())}")
    if task.due:
        line += _due(task.due, is_open=task.status not in ("done", "cancelled"))
    notes = [
        task.scheduled and f"scheduled {task.scheduled}",
        task.priority != "normal" and task.priority,
        task.recurrence,
        task.assignee and f"for {task.assignee}",
        task.project,
        task.path and not task.project and task.path,
    ]
    return Text("  ").join([line, *(plain(note, "dim") for note in notes if note)])


@layout.register
def _tasks(reply: tasks.Tasks) -> Lines:
    yield from map(_task, reply.tasks)
    yield Text(f"{len(reply.tasks)} of {count(reply.total, 'task')}", "dim")


@layout.register
def _task_changed(reply: tasks.TaskChanged) -> Lines:
    yield from map(_task, filter(None, (reply, reply.next)))
    yield how_to_undo(reply.change)


@layout.register
def _task_shown(reply: tasks.TaskShown) -> Lines:
    yield _task(reply)
    for each in reply.history:
        yield plain(
            f"  {minute(each.at)}  {each.status} by {each.actor}  {each.comment or ''}".rstrip()
        )
    yield from (Text("  linked: ") + one_line(each) for each in reply.linked)


@layout.register
def _actions(reply: action_items.Actions) -> Lines:
    for each in reply.actions:
        line = identifier(each.id) + plain(f":{each.item} [ ] {' '.join(each.text.split())}")
        if each.due:
            line += _due(each.due)
        notes = [
            each.owner and f"for {each.owner}",
            each.owed_to and f"owed to {each.owed_to}",
            f"{'inferred' if each.inferred else 'noted'} {day(each.created_at)}",
        ]
        yield Text("  ").join([line, *(plain(note, "dim") for note in notes if note)])
    if reply.actions:
        yield Text(f"To finish one: brain task done {reply.actions[0].handle}", "dim")
    else:
        yield "No open action items."


def _project(project: projects.ProjectView) -> Lines:
    notes = [
        project.status,
        f"{project.open_tasks} open",
        project.due and f"due {project.due}",
        project.path,
    ]
    yield Text("  ").join(
        [
            identifier(project.id),
            plain(project.title, "bold"),
            *(plain(n, "dim") for n in notes if n),
        ]
    )
    if project.goal:
        yield plain(f"  {project.goal}")
    yield from (plain(f"  [ ] {task.text}") for task in project.next_tasks)


@layout.register
def _projects(reply: projects.Projects) -> Lines:
    for project in reply.projects:
        yield from _project(project)
    if not reply.projects:
        yield "No projects yet. Start one with `brain project create`."


@layout.register
def _project_changed(reply: projects.ProjectChanged) -> Lines:
    yield from _project(reply)
    yield how_to_undo(reply.change)


@layout.register
def _overview(reply: overview.Overview) -> Lines:
    for line in reply.text.split("\n"):
        yield plain(line.lstrip("# "), "bold") if line.startswith("#") else plain(line)


@layout.register
def _notes(reply: note_lists.Notes) -> Lines:
    for note in reply.notes:
        yield Text("  ").join(
            [identifier(note.id), Text(day(note.changed_at), "dim"), plain(note.path)]
        )
    yield Text(f"{len(reply.notes)} of {count(reply.total, 'note')}", "dim")


@layout.register
def _links(reply: note_lists.NoteLinks) -> Lines:
    for link in reply.outgoing:
        yield (
            plain(f"→ {link.path}")
            if link.path
            else plain(f"→ {link.name} (leads nowhere)", "yellow")
        )
    yield from (plain(f"← {link.path}") for link in reply.backlinks)
    if not (reply.outgoing or reply.backlinks):
        yield "No links."


@layout.register
def _health(reply: doctor.Health) -> Lines:
    for each in reply.findings:
        label = Text(f"{each.severity} {each.rule}", _COLOURS[each.severity])
        place = f"{each.path}: " if each.path else ""
        hint = "  (--fix)" if each.fixable else ""
        yield label + plain(f"  {place}{each.message}") + Text(hint, "green")
    if reply.fixed:
        yield Text(f"Fixed {reply.fixed}.", "green")
    totals = ", ".join(f"{total} {rule}" for rule, total in reply.by_rule.items())
    yield Text(totals, "dim") if totals else Text("All is well.", "green")
