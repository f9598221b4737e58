"""One memory on a terminal. Stored text is only ever put in `Text`, so it is never markup."""

import re
from collections.abc import Sequence
from datetime import datetime

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from openbrain.base.wording import shorten
from openbrain.domain.documents import DOCUMENT
from openbrain.domain.memory import BUILT_IN_KINDS, EPISODE, short_id
from openbrain.doors.cli.terminal import printable
from openbrain.features.common.views import Mention, Quote, Summary

_SNIPPET = 320


def say(*lines: RenderableType, stderr: bool = False) -> None:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    for line in lines:
        # A pipe gets long lines whole, so that grep finds a phrase.
        console.print(line, soft_wrap=not console.is_terminal and isinstance(line, Text | str))


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def day(moment: datetime) -> str:
    return moment.astimezone().date().isoformat()


def minute(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def identifier(full_id: str) -> Text:
    return Text(short_id(full_id), "cyan")


def one_line(memory: Mention) -> Text:
    return Text(" ").join([identifier(memory.id), plain(memory.title)])


def quoted(quote: Quote) -> Text:
    return Text(" ").join([identifier(quote.id), plain(quote.text)])


def heading(memory: Summary) -> Text:
    parts = [
        identifier(memory.id),
        plain(memory.kind, BUILT_IN_KINDS.get(memory.kind, "magenta")),
        Text(day(memory.created_at), "dim"),
    ]
    if memory.status != "active":
        parts.append(Text(memory.status, "bold yellow"))
    if (memory.standing, memory.kind) == ("raw", EPISODE):
        parts.append(Text("unreviewed", "yellow"))
    elif memory.valid_from != memory.created_at:
        parts.append(Text(f"from {day(memory.valid_from)}", "yellow"))
    if memory.valid_until:
        parts.append(Text(f"until {day(memory.valid_until)}", "yellow"))
    is_document = memory.kind == DOCUMENT and not memory.path
    file = memory.ref if is_document else memory.path
    notes = [
        memory.author and f"by {memory.author}",
        memory.project and f"in {memory.project}",
        file and " › ".join(filter(None, (file, getattr(memory, "heading", None)))),
        memory.ref and not is_document and f"ref {memory.ref}",
        " ".join(f"#{tag}" for tag in memory.tags),
    ]
    return Text("  ").join([*parts, *(plain(note, "dim") for note in notes if note)])


def card(
    memory: Summary, matched: Sequence[str] = (), notes: Sequence[str] = (), *, whole: bool = False
) -> list[RenderableType]:
    text = " ".join(memory.text.split())
    pattern = "|".join(map(_as_word, sorted(matched, key=len, reverse=True)))
    body = plain(text if whole else _snippet(text, pattern))
    if pattern:
        body.highlight_regex(pattern, "bold yellow")
    has_own_title = not text.lstrip("# ").startswith(memory.title.removesuffix("…"))
    title = [plain(memory.title, "bold")] if has_own_title else []
    lines = [*title, body, *(plain(note, "dim") for note in notes)]
    if Console().is_terminal:
        return [heading(memory), Padding(Group(*lines), (0, 0, 0, 2), expand=False)]
    return [heading(memory), *(Text("  ") + line for line in lines)]


def _as_word(word: str) -> str:
    return (
        rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])" if word.isascii() else re.escape(word)
    )


def _snippet(text: str, pattern: str) -> str:
    """The stretch with the most matches."""
    starts = [match.start() for match in re.finditer(pattern, text)] if pattern else []
    if len(text) <= _SNIPPET or not starts:
        return shorten(text, _SNIPPET)
    reach = _SNIPPET * 3 // 4
    densest = max(starts, key=lambda at: sum(at <= other < at + reach for other in starts))
    start = max(min(densest - _SNIPPET // 5, len(text) - _SNIPPET + 20), 0)
    if start:
        start = max(text.find(" ", start, densest) + 1, start)
    return ("…" if start else "") + shorten(text[start:], _SNIPPET)
