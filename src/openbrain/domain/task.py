"""A task, whether it lives in a row or on a checkbox line."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, Literal, get_args

from openbrain.domain.memory import Link, Memory

TaskStatus = Literal["open", "in_progress", "blocked", "done", "cancelled"]
Priority = Literal["highest", "high", "medium", "normal", "low", "lowest"]

UNFINISHED = ("open", "in_progress", "blocked")
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
NUMBERED = dict(zip("12345", (p for p in PRIORITIES if p != "normal"), strict=True))
DATES = ("created", "start", "scheduled", "due", "done", "cancelled")


@dataclass(frozen=True, kw_only=True)
class Task:
    text: str
    status: TaskStatus = "open"
    priority: Priority = "normal"
    assignee: str | None = None
    recurrence: str | None = None
    created: date | None = None
    start: date | None = None
    scheduled: date | None = None
    due: date | None = None
    done: date | None = None
    cancelled: date | None = None
    repo: str | None = None  # The project lens that it was made under.
    related: tuple[str, ...] = ()  # Ids of memories.

    def moved_to(self, status: TaskStatus, today: date) -> "Task":
        if status == self.status:
            return self
        return replace(
            self,
            status=status,
            done=today if status == "done" else None,
            cancelled=today if status == "cancelled" else None,
        )


_IN_DETAILS = ("status", "priority", "assignee", "recurrence", *DATES)
_RELATED = "related"


def task_of(memory: Memory) -> Task:
    """The task that a memory holds.

    An import can put anything in the details, so a value that does not fit is left out.
    """
    details = {name: str(memory.details.get(name) or "") for name in _IN_DETAILS}
    values: dict[str, Any] = {name: details[name] or None for name in ("assignee", "recurrence")}
    for name, choices in (("status", get_args(TaskStatus)), ("priority", PRIORITIES)):
        if details[name] in choices:
            values[name] = details[name]
    for name in DATES:
        if details[name]:
            with suppress(ValueError):
                values[name] = date.fromisoformat(details[name])
    related = tuple(memory.targets(_RELATED))
    return Task(text=memory.text, repo=memory.project, related=related, **values)


def with_task(memory: Memory, task: Task) -> Memory:
    """The memory whose `task_of` is this task."""
    values = {k: str(v) for k, v in asdict(task).items() if k in _IN_DETAILS and v}
    if task.priority == "normal":
        del values["priority"]
    others = {name: value for name, value in memory.details.items() if name not in _IN_DETAILS}
    links = [link for link in memory.links if link.type != _RELATED or link.target in task.related]
    links += [Link(_RELATED, target) for target in task.related]
    return replace(
        memory,
        text=task.text,
        project=task.repo,
        details=others | values,
        links=tuple(dict.fromkeys(links)),
    )
