"""The structure of a note's body: which of it is code, and its headings and tags."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Without one of these the lines speak for themselves, and the parser, which is slow, can rest.
_NEEDS_THE_PARSER = re.compile(r"```|~~~|^(?: {4}| *\t| {0,3}(?:=+|-+) *$)", re.MULTILINE)
_ATX_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)", re.MULTILINE)
_CODE_SPAN = r"(?<![`\\])(`++)(?:[^\n]{1,1000}?(?<!`)\1(?!`))"
_COMMENT = r"<!--(?:(?!<!--).){0,20000}?-->"
_NOT_PROSE = re.compile(rf"{_CODE_SPAN}|%%.*?%%|{_COMMENT}|\$\$.*?\$\$", re.DOTALL)
_SYMBOLS = "\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff\u0300-\u036f\u0900-\u0dff"
_TAG = re.compile(rf"(?<!\S)#([\w/{_SYMBOLS}-]+)")
_HIDDEN = "\0"

LIST_MARKER = r"[ \t>]*(?:[-*+]|\d{1,9}[.)])"
LIST_ITEM = re.compile(LIST_MARKER + r"(?:[ \t]|$)")


class Heading(NamedTuple):
    level: int
    title: str
    line: int
    next_line: int  # An underlined heading takes two.


@dataclass(frozen=True)
class Structure:
    prose: str  # The body, with NUL for each character of code, comments and formulas.
    headings: list[Heading]
    code_lines: frozenset[int]
    open_fence: str  # What would close a code block that runs to the end.


@lru_cache(maxsize=256)
def structure(body: str) -> Structure:
    lines = body.split("\n")
    if _NEEDS_THE_PARSER.search(body):
        headings, code, open_fence = _parsed(body, lines)
    else:
        code, open_fence = set(), ""
        found = ((n, _ATX_HEADING.match(line)) for n, line in enumerate(lines) if "#" in line)
        headings = [Heading(len(m[1]), _without_closing(m[2]), n, n + 1) for n, m in found if m]
    visible = "\n".join(_HIDDEN * len(e) if n in code else e for n, e in enumerate(lines))
    prose = _NOT_PROSE.sub(lambda match: re.sub("[^\n]", _HIDDEN, match[0]), visible)
    prose_lines = prose.split("\n")
    shown = [each for each in headings if each.title and prose_lines[each.line].strip(_HIDDEN)]
    return Structure(prose, shown, frozenset(code), open_fence)


def tags_in(body: str) -> list[str]:
    if "#" not in body:
        return []
    found = (tag.rstrip("/") for tag in _TAG.findall(structure(body).prose))
    return [tag for tag in dict.fromkeys(found) if tag and not tag.isdigit()]


def title_in(body: str) -> str | None:
    """The body's title: its first heading, if that is of the first level."""
    headings = structure(body).headings if "#" in body or "=" in body else []
    return headings[0].title if headings and headings[0].level == 1 else None


def heading_at(body: str, passage: str, words: list[str]) -> str | None:
    """The heading over the line of the passage that has the most of these words."""
    start = body.find(passage)
    if start < 0:
        return None
    lines = passage.split("\n")
    best = max(range(len(lines)), key=lambda n: sum(word in lines[n] for word in words))
    line = body.count("\n", 0, start) + best
    return next((e.title for e in reversed(structure(body).headings) if e.line <= line), None)


def _parsed(body: str, lines: list[str]) -> tuple[list[Heading], set[int], str]:
    headings, open_fence = [], ""
    code: set[int] = set()
    tokens = _parser().parse(body + "\n")
    for position, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        if token.type == "heading_open" and not token.level:
            title = " ".join(tokens[position + 1].content.split())
            headings.append(Heading(int(token.tag[1]), title, first, end))
        elif token.type == "fence":
            code.update(range(first, end))
            if end >= len(lines) and token.content.count("\n") == end - first - 1:
                margin = lines[first].partition(token.markup)[0]
                open_fence = re.sub(r"[^>\t]", " ", margin) + token.markup
        # People indent lists as they like, and do not mean code by it.
        elif token.type == "code_block" and not LIST_ITEM.match(lines[first]):
            code.update(range(first, end))
    return headings, code, open_fence


def _without_closing(title: str) -> str:
    words = title.split()
    return " ".join(words[:-1] if words and not words[-1].strip("#") else words)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])
