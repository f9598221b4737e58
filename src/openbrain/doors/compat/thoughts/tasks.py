"""The tools of dagonet/open-brain for tasks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, cast, get_args

from pydantic import Field

from openbrain.base.errors import InvalidInputError
from openbrain.core.principal import Right
from openbrain.domain.task import NUMBERED, Priority, TaskStatus
from openbrain.doors.compat.thoughts.toolset import tool
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.memories.reading import Whole
from openbrain.features.planning.tasks import TaskShown, TaskView

_THEIR_PRIORITY: dict[Priority, int] = {name: int(number) for number, name in NUMBERED.items()}
_NOT_CANCELLED: list[TaskStatus] = [each for each in get_args(TaskStatus) if each != "cancelled"]
_PLAN_PARTS = ("owner", "goal", "next_step", "done_check")
_PLAN_SHAPES = {dict: "object", str: "text", type(None): "none"}
_LONGEST_COMPACT_TITLE = 100


def _tasks(brain: ToolBrain, found: Sequence[TaskView]) -> list[Row]:
    return [_task(whole, brain.task_show(whole.id)) for whole in brain.fetch_whole(found)]


def _task(whole: Whole, shown: TaskShown) -> Row:
    title, _, description = whole.text.partition("\n\n")
    history = [renamed(each, "status", "at", note="comment") for each in shown.history]
    for before, entry in pairwise(history):
        if entry["status"] == before["status"]:
            entry["kind"] = "note"
    return renamed(whole, "id", "metadata", "created_at", "updated_at") | {
        "status": shown.status,
        "project": shown.project,
        "linked_thought_ids": shown.links,
        "title": title,
        "description": description or None,
        "priority": _THEIR_PRIORITY.get(shown.priority),
        "status_history": history,
        "deleted_at": whole.updated_at if shown.status == "cancelled" else None,
    }


def _compact(task: Row) -> Row:
    plan = task["metadata"].get("plan")
    parts = [plan.get(each) if isinstance(plan, dict) else None for each in _PLAN_PARTS]
    return renamed(task, "id", "status", "priority", "created_at", "updated_at") | {
        "title": _cut(task["title"], _LONGEST_COMPACT_TITLE),
        "planned": all(isinstance(each, str) and each.strip() for each in parts),
        "plan_shape": _PLAN_SHAPES.get(type(plan), "other"),
    }


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _as_priority(number: int | None) -> Priority | None:
    """Pass the number on: the operations read 1 to 5 as priorities, and refuse any other."""
    return cast(Priority | None, number)


def _task_text(title: str, description: str | None) -> str:
    return f"{' '.join(title.split())}\n\n{description or ''}" if title.strip() else ""


@tool(Right.WRITE, "tasks")
def task_create(
    brain: ToolBrain,
    title: str,
    description: str | None = None,
    priority: int | None = None,
    project: str | None = None,
    linked_thought_ids: list[str] | None = None,
    metadata: Row | None = None,
) -> Row:
    """Add a task. Priority 1 is the highest, and 5 the lowest."""
    made = brain.task_create(
        text=_task_text(title, description),
        priority=_as_priority(priority),
        project=project,
        links=linked_thought_ids,
        metadata=metadata or {},
    )
    return _tasks(brain, [made])[0]


@tool(Right.READ, "tasks")
def task_get(
    brain: ToolBrain,
    id: str,
    compact: bool = False,
    description_chars: Annotated[int, Field(ge=1, le=2000)] = 300,
) -> Row:
    """Read a task, with the history of its status; or compact, with its plan and the start of its
    description."""
    (task,) = _tasks(brain, [brain.task_show(task=id)])
    if not compact:
        return task
    return _compact(task) | {
        "description": task["description"] and _cut(task["description"], description_chars),
        "plan": task["metadata"].get("plan"),
        "history_len": len(task["status_history"]),
    }


@tool(Right.READ, "tasks")
def task_list(
    brain: ToolBrain,
    project: str | None = None,
    status: TaskStatus | None = None,
    priority: int | None = None,
    limit: int = 50,
    compact: bool = False,
    statuses: Annotated[list[TaskStatus], Field(min_length=1)] | None = None,
    stale_days: int | None = None,
    priority_missing: bool = False,
    sort: Literal["created", "priority"] = "created",
) -> list[Row]:
    """List tasks, newest first; cancelled ones only if you ask for them."""
    if status and statuses:
        raise InvalidInputError("status and statuses are both given. Give one of the two.")
    if priority and priority_missing:
        raise InvalidInputError(
            "priority and priority_missing are both given. Give one of the two."
        )
    found = brain.task_list(
        status="all",
        statuses=[status] if status else statuses or _NOT_CANCELLED,
        project=project,
        priority="normal" if priority_missing else _as_priority(priority),
        untouched_days=stale_days,
        newest_first=True,
        by_priority=sort == "priority",
        limit=limit,
    )
    return [_compact(each) if compact else each for each in _tasks(brain, found.tasks)]


@tool(Right.WRITE, "tasks", destructive=True)
def task_update(
    brain: ToolBrain,
    id: str,
    title: str | None = None,
    description: str | None = None,
    priority: int | None = None,
    linked_thought_ids: list[str] | None = None,
    metadata: Row | None = None,
    status: TaskStatus | None = None,
    note: str | None = None,
    metadata_merge: Row | None = None,
    echo: Literal["full", "compact"] = "full",
) -> Row:
    """Change a task. A note goes into the history of its status. metadata_merge sets whole
    keys of the metadata, and null removes one."""
    text = None
    if (title, description) != (None, None):
        old = task_get(brain, id)
        text = _task_text(
            title or old["title"], old["description"] if description is None else description
        )
    changed = brain.task_update(
        task=id,
        text=text,
        priority=_as_priority(priority),
        links=linked_thought_ids,
        metadata=metadata,
        merge_metadata=metadata_merge,
        status=status,
        comment=note,
    )
    (task,) = _tasks(brain, [changed])
    if echo == "full":
        return task
    same = renamed(task, "id", "status", "priority", "updated_at")
    return same | {"history_len": len(task["status_history"])}
