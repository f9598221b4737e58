"""Conflicts, answers, pages, reviews and entities on a terminal."""

from rich.text import Text

from openbrain.base.wording import count
from openbrain.doors.cli.cards import day, identifier, plain
from openbrain.doors.cli.layouts.generic import Lines, how_to_undo, label_of, layout, table
from openbrain.features.knowledge import answers, conflicts, entities, reviews, wiki


@layout.register
def _conflicts(reply: conflicts.Conflicts) -> Lines:
    for each in reply.conflicts:
        yield from _conflict(each)
    advice = "To settle one: brain conflicts resolve ID newer|older|both_true|ignore"
    yield Text(advice if reply.conflicts else "No conflicts.", "dim")


@layout.register
def _resolved(reply: conflicts.Resolved) -> Lines:
    yield from _conflict(reply)
    if reply.settled > 1:
        yield f"And {reply.settled - 1:,} more."
    yield how_to_undo(reply.change)


def _conflict(conflict: conflicts.Conflict) -> Lines:
    figures = (
        f"severity {conflict.severity}, confidence {conflict.confidence:.2f}, {conflict.level}"
    )
    yield identifier(conflict.id) + Text(f"  {conflict.status}  ", "bold") + Text(figures, "dim")
    for label, side in (("older", conflict.older), ("newer", conflict.newer)):
        yield (
            Text(f"  {label} ")
            + identifier(side.id)
            + plain(f" {day(side.created_at)} {side.text}")
        )
    yield plain(f"  {conflict.reason}", "dim")


@layout.register
def _answer(reply: answers.Answer) -> Lines:
    if reply.answer:
        yield plain(reply.answer)
    yield from (plain(gap, "yellow") for gap in reply.gaps)


@layout.register
def _page(reply: wiki.WikiPage) -> Lines:
    origin = f"  version {reply.version}, {day(reply.compiled_at)}, {reply.level}"
    yield from (plain(f"# {reply.topic}", "bold") + Text(origin, "dim"), "", plain(reply.markdown))
    if reply.rejection:
        yield plain(f"Rejected: {reply.rejection}", "red")


@layout.register
def _pages(reply: wiki.WikiPages) -> Lines:
    rows = [(p.topic, p.project, p.version, p.compiled_at, p.staleness.stale) for p in reply.pages]
    yield (
        table(["topic", "project", "version", "compiled", "stale"], rows)
        if rows
        else "No pages yet."
    )


@layout.register
def _review(reply: reviews.Review) -> Lines:
    yield plain(
        f"{day(reply.since)} to {day(reply.until)}: {count(reply.memories, 'memory')}", "bold"
    )
    names = ("by_kind", "people", "topics", "open_conflicts")
    yield table([], [(label_of(name), reply[name]) for name in names if reply[name]])
    yield from ("", plain(reply.summary))
    yield from (Text("Open: ") + identifier(e.id) + plain(f" {e.text}") for e in reply.open_actions)


@layout.register
def _entities(reply: entities.EntityList) -> Lines:
    rows = [(e.name, e.type, e.shared or e.memories, e.description) for e in reply.entities]
    yield table(["name", "type", "memories", "description"], rows) if rows else "No entities."
