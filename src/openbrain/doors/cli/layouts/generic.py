"""The layout of a reply that has none of its own: a table of its fields."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import singledispatch
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from openbrain.core.reply import Page, Reply, Spooled, Value
from openbrain.domain.details import Entity
from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import minute, plain

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}")

Lines = Iterator[RenderableType]

_MOST_COLUMNS = 8


@singledispatch
def layout(reply: Reply) -> Lines:
    fields = {k: v for k, v in reply if k not in Page.model_fields and v not in (None, {})}
    lists = {
        k: v for k, v in fields.items() if isinstance(v, list) and v and isinstance(v[0], Value)
    }
    for label, items in lists.items():
        if len(lists) > 1:
            yield Text(label_of(label).capitalize(), "bold")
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
    if isinstance(value, Entity):
        return f"{value.name} ({value.type})"
    text = "" if value is None else str(value)
    return short_id(text) if shorten_ids and _UUID.fullmatch(text) else text


def how_to_undo(change: str | None) -> Text:
    advice = f"To take it back: brain undo --change {short_id(change)}" if change else None
    return Text(advice or "It was so already; nothing changed.", "dim")
