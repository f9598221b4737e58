"""Stored text as HTML. Only this module may mark a string as safe."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from openbrain.base.wording import shorten
from openbrain.domain.documents import PAGE_MARK
from openbrain.domain.memory import short_id
from openbrain.features.common.views import Mention, Summary
from openbrain.markdown.checkboxes import checkboxes_in
from openbrain.markdown.document import hunks

_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,500})\]\]")
_CITATION = re.compile(r"#[0-9a-f]{8}")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BOX = re.compile(r"\[(.)\] ")
_HEADING = re.compile(r"#{1,6} ")
# Only those that cannot be anything else: not the minus of "-18" or the power in "2**10".
_MARKDOWN_SIGNS = re.compile(
    r"^ *(?:#{1,6} |[-*] (?=\D)(?:\[.\] )?)|[🔺⏫🔼🔽⏬]|[📅⏳🛫➕✅] ?\d{4}-\d\d-\d\d"
)
_EMPHASIS = re.compile(r"(?<![\w*])\*\*([^*\n]{1,500})\*\*(?![\w*])|`([^`\n]{1,500})`")
_EMPTY_SECTION = re.compile(r"^## [^\n]*+\s*+(?=^## |\Z)", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{1,300})\]\([^()\s]{1,500}\)")
_WRAPPED = re.compile(r"(?<=[\w,])\n(?=[a-z])")  # A line break in the middle of a sentence.
_CITED = re.compile(r"\[\[#([0-9a-f]{8})\]\]")
_WORDS = re.compile(r"\w+|\W")
_LONGEST_COMPARED = 4000
_FEWEST_SHARED = 2


def memory_url(name: str) -> str:
    return f"/memory?id={quote(name, safe='')}"


def markdown(
    text: str,
    targets: Mapping[str, str | None] | None = None,
    sources: Sequence[Mention] = (),
    form: str = "markdown",
) -> Markup:
    """Render markdown as HTML.

    Raw HTML stays text, and no image is loaded. `targets` gives the path of each link's note.
    """
    cited = {f"#{short_id(each.id)}": number for number, each in enumerate(sources, 1)}
    environment: dict[str, Any] = {"targets": targets or {}, "cited": cited}
    tokens = (_OUTLINE_PARSER if form == "outline" else _PARSER).parse(text, environment)
    for before, token in zip([None, None, *tokens], tokens, strict=False):
        if token.type in ("heading_open", "heading_close"):  # The page has its own first level.
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        token.attrs.pop("style", None)  # The content security policy allows none.
        first = (token.children or [token])[0]
        if (
            before
            and before.type == "list_item_open"
            and first.type == "text"
            and (box := _BOX.match(first.content))
        ):
            first.content = ("☑ " if box[1] in "xX" else "☐ ") + first.content[box.end() :]
        for child in token.children or ():
            if child.type == "link_open":
                _set_link_address(child, environment["targets"])
    for opening, words in pairwise(tokens):
        if opening.markup == "##" and (page := PAGE_MARK.match(f"## {words.content}")):
            opening.attrs["id"] = f"page-{page[2]}"  # A hit in a document leads here.
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, environment))


def without_tasks(text: str) -> str:
    """A project's note without the tasks that its page lists apart, or headings over nothing."""
    boxes = {each.number for each in checkboxes_in(text)}
    lines = [line for number, line in enumerate(text.split("\n")) if number not in boxes]
    return _EMPTY_SECTION.sub("", "\n".join(lines))


def quoted(text: str, sources: Sequence[Mention]) -> Markup:
    """Quotations just as they were typed, with their citations as links."""
    numbers = {short_id(each.id): number for number, each in enumerate(sources, 1)}
    parts = _CITED.split(text)
    return Markup().join(
        _citation(part, numbers[part]) if position % 2 and part in numbers else part
        for position, part in enumerate(parts)
    )


def has_title(memory: Summary) -> bool:
    """Whether it has a title of its own, as a note has; a capture's is only its first words."""
    opens_with_it = " ".join(memory.text[:400].split()).startswith(memory.title.rstrip("…"))
    return not opens_with_it or memory.kind == "document"


def excerpt(
    text: str, words: Sequence[str] = (), length: int = 280, title: str = "", form: str = "plain"
) -> str:
    """One line around the first match, without the title again or the signs of its form."""
    lines = text.split("\n")
    if len(lines) > 1 and lines[0].lstrip("# ") == title:
        lines = lines[1:]
    if form != "plain":
        prose = [each for each in lines if each.strip() and not _HEADING.match(each)] or lines
        flowed = _WRAPPED.sub(" ", "\n".join(prose))
        lines = [_without_markup(each, form) for each in flowed.split("\n")]
    line = " · ".join(filter(None, map(str.strip, lines)))
    first = min((at for word in words if (at := line.find(word)) >= 0), default=0)
    start = line.rfind(" ", 0, first - length // 4) + 1 if first > length * 3 // 4 else 0
    return ("…" if start else "") + shorten(line[start:], length)


def plainly(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {plainly(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(plainly, value))
    return "" if value is None else str(value)


def highlighted(text: str, words: Sequence[str]) -> Markup:
    if not words:
        return escape(text)
    longest_first = sorted(words, key=len, reverse=True)
    pattern = "|".join(
        rf"\b{re.escape(e)}\b" if e.isascii() and e.isalnum() else re.escape(e)
        for e in longest_first
    )
    parts = re.split(f"({pattern})", text)
    return Markup().join(
        Markup("<mark>{}</mark>").format(e) if n % 2 else e for n, e in enumerate(parts)
    )


def differences(old: object, new: object, *, if_alike: bool = False) -> tuple[Markup, Markup]:
    """Both texts, each with the words marked that the other lacks."""
    before, after = (
        _WORDS.findall(str("" if each is None else each)[:_LONGEST_COMPARED]) for each in (old, new)
    )
    shared = {word for word in before if word.isalnum()} & set(after)
    if if_alike and len(shared) < _FEWEST_SHARED:  # Marking every word would point to none.
        return escape("".join(before)), escape("".join(after))
    steps = list(hunks(before, after))

    def side(words: list[str], place: int, tag: str) -> Iterator[Markup]:
        for is_same, *stretches in steps:
            text = "".join(words[stretches[place]])
            yield (
                escape(text)
                if is_same or not text.strip()
                else Markup(f"<{tag}>{{}}</{tag}>").format(text)
            )

    return Markup().join(side(before, 0, "del")), Markup().join(side(after, 1, "ins"))


def _without_markup(line: str, form: str) -> str:
    line = _MARKDOWN_SIGNS.sub("", line)
    if form == "outline":
        return line
    line = _EMPHASIS.sub(lambda match: match[1] or match[2], line)
    return _LINK.sub(r"\1", _WIKILINK.sub(lambda match: match[1].rpartition("|")[2], line))


def _citation(id: str, number: int) -> Markup:
    link = Markup('<a class="cite" href="{0}" aria-label="Source {1}">{1}</a>')
    return link.format(memory_url(id), number)


def _set_link_address(link: Token, targets: Mapping[str, str | None]) -> None:
    address = str(link.attrs["href"])
    if _OUTSIDE.match(address):
        link.attrs["rel"] = "noopener noreferrer"
    else:  # Whatever else it says, it can only name a note.
        name = unquote(address).partition("#")[0]
        link.attrs["href"] = memory_url(targets.get(name) or name) if name else "#content"


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (match := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wikilink", "a", 0).content = match[1]
    state.pos = match.end()
    return True


def _render_wikilink(
    _: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any
) -> str:
    written = tokens[index].content
    if number := environment["cited"].get(written):
        return _citation(written[1:], number)
    target, _, label = written.partition("|")
    name = target.partition("#")[0].strip()
    path = target[1:] if _CITATION.fullmatch(target) else environment["targets"].get(name, name)
    if not path:
        return Markup('<span class="unlinked">{}</span>').format(label or target)
    return Markup('<a href="{}">{}</a>').format(memory_url(path), label or target)


def _render_image(
    _: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any
) -> str:
    return Markup('<span class="unlinked">image: {}</span>').format(
        tokens[index].content or "not loaded"
    )


def _as_plain(render: Any) -> Any:
    """Wrap a render rule so that it returns `str`.

    Adding `Markup` to the renderer's own string would escape that string.
    """
    return lambda *arguments: str(render(*arguments))


_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(
    ["table", "strikethrough"]
)
_OUTLINE_PARSER = MarkdownIt("zero", {"breaks": True}).enable(
    ["heading", "list", "table", "fence", "newline"]
)
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)
_PARSER.add_render_rule("wikilink", _as_plain(_render_wikilink))
_PARSER.add_render_rule("image", _as_plain(_render_image))
