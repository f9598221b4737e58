"""Replies for a person. A reply with no layout of its own is shown as a table of its fields."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import singledispatch
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from openbrain.base.wording import count, shorten
from openbrain.core.reply import Page, Reply, Value
from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import card, day, heading, identifier, minute, one_line, plain, say
from openbrain.features import (
    answers,
    capture,
    conflicts,
    entities,
    evaluation,
    history,
    importing,
    links,
    past_searches,
    purge,
    reading,
    related,
    reviews,
    search,
    undo,
    wiki,
)
from openbrain.features.views import Changed

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}")

Lines = Iterator[RenderableType]


def render(reply: Reply) -> None:
    say(*_layout(reply))
    notices = list(reply.notices)
    if isinstance(reply, Page) and reply.next_offset and not isinstance(reply, search.Results):
        notices.append(f"There are more; add --offset {reply.next_offset}.")
    say(*(plain(notice, "yellow") for notice in notices), stderr=True)


@singledispatch
def _layout(reply: Reply) -> Lines:
    fields = {k: v for k, v in reply if k not in Page.model_fields and v not in (None, {})}
    lists = {
        k: v for k, v in fields.items() if isinstance(v, list) and v and isinstance(v[0], Value)
    }
    for items in lists.values():
        yield _table(
            [_label(name) for name, _ in items[0]], [dict(item).values() for item in items]
        )
    if rest := [(_label(k), v) for k, v in fields.items() if k not in lists and v != []]:
        yield _table([], rest)
    elif not lists:
        yield "None yet."


@_layout.register
def _captured(reply: capture.Captured) -> Lines:
    verb = Text("Already saved ", "yellow") if reply.duplicate else Text("Saved ", "green")
    yield verb + heading(reply)
    twin = reply.near_duplicate
    yield from (plain(f"To do: {item}") for item in reply.action_items if reply.kind != "action")
    if twin:
        yield Text("Much like ") + one_line(twin)
    yield from (
        Text("May end ") + one_line(e) for e in reply.may_end if not twin or e.id != twin.id
    )
    if older := twin or next(iter(reply.may_end), None):
        yield Text(
            f"If it replaces that: brain supersede {short_id(older.id)} {short_id(reply.id)}", "dim"
        )


@_layout.register
def _changed(reply: Changed) -> Lines:
    yield from card(reply)
    yield _how_to_undo(reply.change)


@_layout.register
def _linked(reply: links.Linked) -> Lines:
    yield one_line(reply.source)
    yield plain(f"  {'no longer ' * reply.removed}{reply.type}", "bold")
    yield one_line(reply.target)
    yield _how_to_undo(reply.change)


@_layout.register
def _results(reply: search.Results) -> Lines:
    for typed, meant in reply.corrections.items():
        yield plain(f'Also searched for "{meant}", as nothing has "{typed}".', "dim")
    for hit in reply.results:
        notes = [f"superseded by {short_id(newer)}" for newer in hit.superseded_by]
        notes += [
            f"conflicts with {short_id(e.other)} (conflict {short_id(e.id)})" for e in hit.conflicts
        ]
        if hit.signals:
            shares = ", ".join(f"{name} {share:+.2f}" for name, share in hit.signals.items())
            notes.append(f"score {hit.score:.2f}: {shares}")
        yield from card(hit, hit.matched, notes)
    yield from (one_line(e) + plain(f"  via {', '.join(e.via)}", "dim") for e in reply.expanded)
    if not reply.results:
        yield "Nothing found."


@_layout.register
def _listing(reply: reading.Listing) -> Lines:
    for memory in reply.memories:
        yield from card(memory)
    yield Text(f"{len(reply.memories)} of {count(reply.total, 'memory')}", "dim")


@_layout.register
def _related(reply: related.Related) -> Lines:
    for memory in reply.related:
        yield from card(memory, notes=["; ".join(memory.reasons)])
    if not reply.related:
        yield "Nothing is related."


@_layout.register
def _fetched(reply: reading.Fetched) -> Lines:
    yield from (heading(reply), "", plain(reply.text), "")
    names = ("id", "number", "title", "version", "updated_at", "people", "salience", "source")
    more = ("session", "details", "metadata", "uses")
    yield _table([], [(_label(name), reply[name]) for name in (*names, *more) if reply[name]])
    for link in reply.links:
        yield plain(f"{link.type} {'→' if link.direction == 'to' else '←'} ", "bold") + one_line(
            link
        )


@_layout.register
def _history(reply: history.History) -> Lines:
    for entry in reply.history:
        origin = [f"{minute(entry.at)} by {entry.actor}", f"change {short_id(entry.change)}"]
        origin += [f"session {entry.session}"] if entry.session else []
        origin += [f"batch {short_id(entry.batch)}"] if entry.batch else []
        what = plain(f" v{entry.version} {entry.action}  ", "bold")
        yield identifier(entry.id) + what + plain("  ".join(origin), "dim")
        for name, value in entry.after.items():
            line = Text(f"  {name}: ")
            if name in entry.before:
                line += plain(shorten(_cell(entry.before[name]), 100) or "none", "red") + " → "
            yield line + plain(shorten(_cell(value), 100) or "none", "green")
    if not reply.history:
        yield "No changes yet."


@_layout.register
def _undone(reply: undo.Undone) -> Lines:
    yield plain(f"Undid {', '.join(reply.actions)} on {count(reply.undone, 'memory')}.")
    for memory in reply.memories:
        yield Text("  ") + one_line(memory) + Text(f" ({memory.status})", "dim")
    if reply.change:
        yield Text(f"To redo: brain undo --change {short_id(reply.change)}", "dim")


@_layout.register
def _purged(reply: purge.Purged) -> Lines:
    if reply.purged:
        yield f"Erased {count(reply.purged, 'memory')}. A purge cannot reach:"
        yield from (f"  {place}" for place in reply.out_of_reach)
        return
    yield f"This would erase {count(reply.matched, 'memory')}{':' if reply.matched else '.'}"
    yield from (Text("  ") + one_line(memory) for memory in reply.preview)
    if reply.matched > len(reply.preview):
        yield f"  and {reply.matched - len(reply.preview):,} more"


@_layout.register
def _imported(reply: importing.Imported) -> Lines:
    yield from (plain(f"line {error.line}: {error.message}", "red") for error in reply.errors)
    verb = "Would import" if reply.dry_run else "Imported"
    yield f"{verb} {reply.imported:,}, skipped {reply.skipped:,}, failed {reply.failed:,}."
    if reply.batch:
        yield Text(f"To take it back: brain undo --batch {short_id(reply.batch)}", "dim")


@_layout.register
def _evaluation(reply: evaluation.Evaluation) -> Lines:
    named = [
        *((each.name, each) for each in reply.sets if len(reply.sets) > 1),
        *((f"category {each.name}", each) for each in reply.categories),
        ("all", reply),
        *((each.name, each) for each in reply.ablations),
    ]
    metrics = {"recall": "recall@10", "mrr": "MRR@10", "ndcg": "nDCG@10", "first_hit": "first hit"}
    rows = [
        (
            name,
            each.queries,
            *(f"{each[metric]:.3f}" if each.queries else "" for metric in metrics),
            f"{each.left_empty} of {each.unanswerable}" if each.unanswerable else "",
        )
        for name, each in named
    ]
    yield _table(
        ["", "queries", *metrics.values(), "rightly empty" * bool(reply.unanswerable)], rows
    )


@_layout.register
def _conflicts(reply: conflicts.Conflicts) -> Lines:
    for each in reply.conflicts:
        yield from _conflict(each)
    advice = "To settle one: brain conflicts resolve ID newer|older|both_true|ignore"
    yield Text(advice if reply.conflicts else "No conflicts.", "dim")


@_layout.register
def _resolved(reply: conflicts.Resolved) -> Lines:
    yield from _conflict(reply)
    yield _how_to_undo(reply.change)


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


@_layout.register
def _answer(reply: answers.Answer) -> Lines:
    yield from [plain(reply.answer)] * bool(reply.answer)
    yield from (plain(gap, "yellow") for gap in reply.gaps)


@_layout.register
def _page(reply: wiki.WikiPage) -> Lines:
    origin = f"  version {reply.version}, {day(reply.compiled_at)}, {reply.level}"
    yield from (plain(f"# {reply.topic}", "bold") + Text(origin, "dim"), "", plain(reply.markdown))
    if reply.rejection:
        yield plain(f"Rejected: {reply.rejection}", "red")


@_layout.register
def _pages(reply: wiki.WikiPages) -> Lines:
    rows = [(p.topic, p.project, p.version, p.compiled_at, p.staleness.stale) for p in reply.pages]
    yield (
        _table(["topic", "project", "version", "compiled", "stale"], rows)
        if rows
        else "No pages yet."
    )


@_layout.register
def _review(reply: reviews.Review) -> Lines:
    yield plain(
        f"{day(reply.since)} to {day(reply.until)}: {count(reply.memories, 'memory')}", "bold"
    )
    names = ("by_kind", "people", "topics", "open_conflicts")
    yield _table([], [(_label(name), reply[name]) for name in names if reply[name]])
    yield from ("", plain(reply.summary))
    yield from (Text("Open: ") + identifier(e.id) + plain(f" {e.text}") for e in reply.open_actions)


@_layout.register
def _entities(reply: entities.EntityList) -> Lines:
    rows = [(e.name, e.type, e.shared or e.memories, e.description) for e in reply.entities]
    yield _table(["name", "type", "memories", "description"], rows) if rows else "No entities."


def _how_to_undo(change: str | None) -> Text:
    advice = f"To take it back: brain undo --change {short_id(change)}" if change else None
    return Text(advice or "It was so already; nothing changed.", "dim")


def _table(headers: list[str], rows: Iterable[Iterable[Any]]) -> Table:
    table = Table(box=None, pad_edge=False, show_header=bool(headers), header_style="dim")
    for header in headers or ("", ""):
        is_label = not headers and not table.columns
        table.add_column(header, overflow="fold", style="dim" if is_label else None)
    for row in rows:
        table.add_row(*(plain(_cell(value, bool(headers))) for value in row))
    return table


def _label(name: str) -> str:
    return name.replace("_", " ")


def _cell(value: Any, shorten_ids: bool = False) -> str:
    if isinstance(value, datetime):
        return minute(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(" ".join(v) if isinstance(v, list) else _cell(v) for v in value)
    if isinstance(value, dict):
        return ", ".join(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in value.items())
    text = "" if value is None else str(value)
    return short_id(text) if shorten_ids and _UUID.fullmatch(text) else text


@_layout.register
def _searches(reply: past_searches.SearchHistory) -> Lines:
    rows = [(each.at, each.source, len(each.results), each.query) for each in reply.searches]
    yield _table(["at", "from", "results", "query"], rows) if rows else "No searches yet."
