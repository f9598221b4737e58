"""Replies for a person. A reply with no layout of its own is shown as a table of its fields."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import singledispatch
from importlib import import_module
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from openbrain.core.reply import Page, Reply, Spooled, Value
from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import card, minute, one_line, plain, say
from openbrain.features.retrieval import search

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}")

Lines = Iterator[RenderableType]

_MOST_COLUMNS = 8


def render(reply: Reply) -> None:
    if not isinstance(reply, search.Results):  # The others would import every feature.
        import_module("openbrain.doors.cli.layouts")
    say(*layout(reply))
    notices = list(reply.notices)
    if isinstance(reply, Page) and reply.next_offset and not isinstance(reply, search.Results):
        notices.append(f"There are more; add --offset {reply.next_offset}.")
    say(*(plain(notice, "yellow") for notice in notices), stderr=True)


@singledispatch
def layout(reply: Reply) -> Lines:
    fields = {k: v for k, v in reply if k not in Page.model_fields and v not in (None, {})}
    lists = {
        k: v for k, v in fields.items() if isinstance(v, list) and v and isinstance(v[0], Value)
    }
    for items in lists.values():
        # A narrow terminal has no room for empty columns.
        names = [name for name, _ in items[0] if any(e[name] not in (None, [], {}) for e in items)]
        if len(names) > _MOST_COLUMNS:
            yield from (table([], [(label_of(n), e[n]) for n in names]) for e in items)
        else:
            yield table([label_of(n) for n in names], [[e[n] for n in names] for e in items])
    if rest := [(label_of(k), v) for k, v in fields.items() if k not in lists and v != []]:
        yield table([], rest)
    elif not lists:
        yield "None yet."


@layout.register
def _spooled(reply: Spooled) -> Lines:
    yield Text("Spooled.", "yellow")


@layout.register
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


def table(headers: list[str], rows: Iterable[Iterable[Any]]) -> Table:
    table = Table(box=None, pad_edge=False, show_header=bool(headers), header_style="dim")
    for header in headers or ("", ""):
        is_label = not headers and not table.columns
        table.add_column(header, overflow="fold", style="dim" if is_label else None)
    for row in rows:
        table.add_row(*(plain(cell(value, bool(headers))) for value in row))
    return table


def label_of(name: str) -> str:
    return name.replace("_", " ")


def cell(value: Any, shorten_ids: bool = False) -> str:
    if isinstance(value, datetime):
        return minute(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(" ".join(v) if isinstance(v, list) else cell(v) for v in value)
    if isinstance(value, dict):
        return ", ".join(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in value.items())
    text = "" if value is None else str(value)
    return short_id(text) if shorten_ids and _UUID.fullmatch(text) else text


def how_to_undo(change: str | None) -> Text:
    advice = f"To take it back: brain undo --change {short_id(change)}" if change else None
    return Text(advice or "It was so already; nothing changed.", "dim")
