"""The daily note."""

from datetime import datetime
from typing import Annotated

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.vault.naming import notes_called
from openbrain.core.writer import Writer, writing
from openbrain.domain.fields import Text, When
from openbrain.domain.memory import Memory
from openbrain.domain.time import Period
from openbrain.features.common.views import Changed, summary
from openbrain.features.notes.drafting import new_note, with_addition
from openbrain.markdown.daily_names import daily_path
from openbrain.markdown.links import stem_of
from openbrain.store import memories


@operation(
    Right.WRITE,
    may_spool=True,
    family=Family.NOTES,
    commands=("daily", "daily-log"),
    help_group=HelpGroup.NOTES,
    help_line="Add a line to today's log",
)
def daily_log(
    context: Context,
    text: Annotated[Text | None, "What happened."] = None,
    *,
    day: Annotated[When | None, "If not today."] = None,
) -> Changed:
    """Add a line to the day's log; with no text, show the daily note."""
    period = context.period(day or context.now)
    with writing(context, "log") as writer:
        note = daily_note(context, writer, period.start)
        if text:
            note = writer.update(note, with_addition(note, log_entry(context, text, period), "Log"))
    is_changed = note.updated_at >= writer.now
    return Changed(**summary(note), change=writer.change.id if is_changed else None)


def daily_note(context: Context, writer: Writer, moment: datetime) -> Memory:
    """The note of that day, which is created if it is missing."""
    day, namespaces = moment.astimezone().date(), (context.namespace,)
    path = daily_path(writer.filing.layout, day) if context.vault else None
    if path:
        found = [
            e
            for e in memories.having(writer.connection, namespaces, "path", [path])
            if e.standing == "kept"
        ]
    else:
        found = [
            e
            for e in notes_called(writer.connection, namespaces, day.isoformat())
            if e.kind == "daily"
        ]
    if existing := next((each for each in found if each.status != "deleted"), None):
        return existing
    title = stem_of(path) if path else day.isoformat()
    return new_note(
        context, writer, title, "daily", path, day=context.period(day.isoformat()).start
    )


def log_entry(context: Context, text: str, period: Period | None = None) -> str:
    """A dated line for a log. One for another day has no time, unless a time was given."""
    start, end = period or Period(context.now, context.now)
    moment = (context.now if start <= context.now <= end else start).astimezone()
    has_time = start == end or start <= context.now <= end
    lines = "\n  ".join(text.splitlines()).replace("\n  \n", "\n\n")
    stamp = f"{moment:%Y-%m-%d %H:%M}" if has_time else f"{moment:%Y-%m-%d}"
    return f"- {stamp} — {lines}"
