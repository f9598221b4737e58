"""The block with which a plugin closes a note. The plugin drops whatever is put after it."""

import re

from openbrain.base.folding import caseless
from openbrain.markdown.syntax import structure

_KANBAN = r"(?m)^%% kanban:settings"
_KANBAN_ARCHIVE = r"(?m)^\*\*\*\n+## (?P<title>.*)"
_EXCALIDRAW_SCENE = r"(?m)^##? Drawing *\n++```(?:compressed-)?json\n(?:\[encoded |\{|[\w+/]{20})"
_TLDRAW = r"(?m)^```json !!!_START_OF_TLDRAW_DATA"


def parted(body: str, heading: str | None = None) -> tuple[str, str]:
    """The part of a body that people write, and the rest, with the blank lines before that.

    A board's archive is of the rest, unless it is the heading that is asked for.
    """
    start = _start_of_block(body, heading)
    if start is None:
        return body, ""
    own = body[:start].rstrip("\n")
    return own, body[len(own) :]


def joined(own: str, closing: str) -> str:
    return f"{own}\n\n{closing}" if closing and not closing.startswith("\n") else own + closing


def is_board(body: str) -> bool:
    return "kanban" in body and bool(_outside_code(_KANBAN, body))


def _start_of_block(body: str, heading: str | None) -> int | None:
    if "%%" not in body and "```" not in body:
        return None
    if settings := _outside_code(_KANBAN, body):
        archive = _outside_code(_KANBAN_ARCHIVE, body[: settings.start()])
        if archive and caseless(archive["title"].strip()) != caseless(heading or ""):
            return archive.start()
        return settings.start()
    if _outside_code(_EXCALIDRAW_SCENE, body) and ("%%" in body or "# Text Elements" in body):
        return _start_of_drawing(body)
    if drawing := re.search(_TLDRAW, body):
        return drawing.start()
    return _start_of_last_comment(body)


def _start_of_drawing(body: str) -> int | None:
    """A note may have a heading "Drawing" of its own, so the surer headings are tried first."""
    for title in ("# Excalidraw Data", "##? Text Elements", "##? Drawing"):
        if match := _outside_code(rf"(?m)^(?:(?:# ?\n++)?%%\n++)?{title} *$", body):
            return match.start()
    return None


def _start_of_last_comment(body: str) -> int | None:
    """Where a comment starts that ends the note and holds a code block: any plugin's settings."""
    before, mark, comment = body.removesuffix("\n%%").rpartition("%%")
    is_block = body.endswith("```\n%%") and mark and before[-1:] in ("", "\n") and "```" in comment
    return len(before) if is_block else None


def _outside_code(pattern: str, body: str) -> re.Match[str] | None:
    line, position = 0, 0
    for match in re.finditer(pattern, body):
        line += body.count("\n", position, match.start())
        position = match.start()
        if line not in structure(body).code_lines:
            return match
    return None
