"""Reading a note's YAML header, and changing one value of it in place.

The YAML is never written out again as a whole. Its parser only says where each value stands, so
comments, quoting and values such as 02134 cannot be touched by a change to another key.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from openbrain.base.errors import ConflictError

REMOVE: Any = object()

_HEADER = re.compile(r"---[ \t]*\n(?P<yaml>(?:[^\n]*\n)*?)---[ \t]*(?:\n|\Z)")
_EMPTY_HEADER = "---\n---\n"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST = 30_000
_DEEPEST = 15
_CONSTANTS = {"": None, "null": None, "~": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d{1,20})?(?:e[+-]\d\d)?")
_PLAIN = re.compile(
    r"[^\W\d](?:[\w ./@+()'-]*[\w.)])?|\d{4}-\d\d-\d\d(?:T[\d:.+-]+)?|[\da-f]{8}-[\da-f-]{27}"
)
_WORDS_OF_YAML = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class BrokenError(ConflictError):
    """The header is not a YAML mapping."""


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    weight: int = 1  # Its size with every alias written out.
    is_block: bool = False
    parts: list["_Node"] = field(default_factory=list)  # Items, or keys and values by turns.


def split(text: str) -> tuple[str, str]:
    """The header with its two rules, and the body."""
    header = _HEADER.match(text)
    return (header[0], text[header.end() :]) if header else ("", text)


def join(header: str, body: str) -> str:
    if not header and _HEADER.match(body):  # The body must not turn into a header.
        header = _EMPTY_HEADER
    if header and body and not header.endswith("\n"):
        header += "\n"
    return header + body


def read(header: str) -> dict[str, Any]:
    """A header's values. Dates, and numbers that would not be written back the same, stay text."""
    values: dict[str, Any] = _root(_yaml_of(header)).value
    return values


def updated(header: str, updates: Mapping[str, Any]) -> str:
    """The header with these values set. `REMOVE` takes a key out."""
    whole = _HEADER.match(header or _EMPTY_HEADER)
    assert whole
    source = whole["yaml"]
    for key, value in updates.items():
        root = _root(source)
        wanted = {k: v for k, v in (root.value | {key: value}).items() if v is not REMOVE}
        if json.dumps(wanted) == json.dumps(root.value):
            continue
        source = _with_value(source, root, key, value)
        try:
            is_right = _root(source).value == wanted
        except BrokenError:
            is_right = False
        if not is_right:
            raise ConflictError(
                f"{key!r} cannot be changed without changing other frontmatter. Edit it by hand."
            )
    if not (header or source):
        return ""
    return whole[0][: whole.start("yaml")] + source + whole[0][whole.end("yaml") :]


def _yaml_of(header: str) -> str:
    whole = _HEADER.match(header)
    return whole["yaml"] if whole else ""


def _root(source: str) -> _Node:
    if len(source) > _LONGEST:
        raise BrokenError(f"it has more than {_LONGEST:,} characters")
    try:
        events = yaml.parse(source, Loader=_LOADER)
        next(events)
        if isinstance(next(events), yaml.StreamEndEvent):
            return _Node(0, 0, {}, is_block=True)
        root = _node(next(events), events, {}, _DEEPEST)
        if len(list(events)) > 2:
            raise BrokenError("it holds several documents")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise BrokenError(f"line {mark.line + 2}: {problem}" if mark else problem) from None
    if not isinstance(root.value, dict):
        raise BrokenError("it is not a list of `key: value` lines")
    return root


def _node(event: Any, events: Iterator[Any], anchors: dict[str, _Node], levels: int) -> _Node:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise BrokenError(f"*{event.anchor} names nothing; put it in quotes")
        return _Node(start, end, anchors[event.anchor].value, anchors[event.anchor].weight)
    if isinstance(event, yaml.ScalarEvent):
        text = event.value.replace("\0", "\ufffd")
        node = _Node(start, end, text if event.style else _typed(text), len(text) + 1)
        node.is_block = event.style in ("|", ">")
    else:
        if not levels:
            raise BrokenError(f"it is nested more than {_DEEPEST} deep")
        parts = []
        while not isinstance(last := next(events), yaml.CollectionEndEvent):
            parts.append(_node(last, events, anchors, levels - 1))
        values = [part.value for part in parts]
        node = _Node(
            start, (last.end_mark or event.end_mark).index, values, 1 + sum(e.weight for e in parts)
        )
        node.parts, node.is_block = parts, not event.flow_style
        if node.is_block:  # The parser's own end takes in the comments that follow.
            node.end = parts[-1].end
        if isinstance(event, yaml.MappingStartEvent):
            node.value = dict(zip(map(str, values[::2]), values[1::2], strict=True))
    if node.weight > 2 * _LONGEST:
        raise BrokenError("its aliases make it too large")
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _typed(text: str) -> Any:
    if _NUMBER.fullmatch(text) and json.dumps(number := json.loads(text)) == text:
        return number
    return _CONSTANTS.get(text, text)


def _with_value(source: str, root: _Node, key: str, value: Any) -> str:
    entries = list(zip(root.parts[::2], root.parts[1::2], strict=True))
    own = [(name, old) for name, old in entries if str(name.value) == key]
    if not root.is_block:
        return _in_json(source, root, entries, key, value)
    if value is REMOVE:
        for name, old in reversed(own):
            source = _without_lines(source, name.start, old.end)
        return source
    indent = source[_line_start(source, root.start) : root.start]
    if not own:
        return f"{source}{indent}{_written(key)}:{_below(value, indent)}\n"
    name, old = own[-1]
    if isinstance(value, list) and isinstance(old.value, list) and value and old.parts:
        return _with_items(source, old, value)
    if old.is_block or old.start == old.end:
        colon = source.index(":", name.end) + 1
        line_end = source.index("\n", colon)
        comment = re.search(r"(?<!\s)\s++#.*|$", source[colon:line_end])
        end = max(len(source[: old.end].rstrip("\n")), line_end)
        first, newline, rest = _below(value, indent).partition("\n")
        return (
            source[:colon] + first + (comment[0] if comment else "") + newline + rest + source[end:]
        )
    return source[: old.start] + _written(value) + source[old.end :]


def _with_items(source: str, old: _Node, items: list[Any]) -> str:
    """The YAML with a list's items replaced.

    Items that stay keep their spelling, and in a list of lines their comments.
    """
    if not old.is_block:
        spelled = {json.dumps(part.value): source[part.start : part.end] for part in old.parts}
        written = ", ".join(spelled.get(json.dumps(item)) or _written(item) for item in items)
        return f"{source[: old.start]}[{written}]{source[old.end :]}"
    start = position = _line_start(source, old.parts[0].start)
    dash = source[start : old.parts[0].start].partition("-")[0] + "- "
    lines = {}
    for part in old.parts:
        end = _line_end(source, part.end)
        lines[json.dumps(part.value)], position = source[position:end], end
    written = "".join(lines.get(json.dumps(e)) or f"{dash}{_written(e)}\n" for e in items)
    return source[:start] + written + source[position:]


def _in_json(
    source: str, root: _Node, entries: list[tuple[_Node, _Node]], key: str, value: Any
) -> str:
    index = next((n for n, (name, _) in enumerate(entries) if str(name.value) == key), None)
    if index is None:
        at = entries[-1][1].end if entries else root.start + 1
        comma = ", " if entries else ""
        return f"{source[:at]}{comma}{_json({key: value})[1:-1]}{source[at:]}"
    name, old = entries[index]
    if value is not REMOVE:
        return source[: old.start] + _json(value) + source[old.end :]
    if index:
        return source[: entries[index - 1][1].end] + source[old.end :]
    return source[: name.start] + source[entries[1][0].start if entries[1:] else old.end :]


def _below(value: Any, indent: str) -> str:
    """What follows a key's colon. Lists take a line an item, as Obsidian writes them."""
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}  - {_written(item)}" for item in value)
    return "" if value is None else f" {_written(value)}"


def _written(value: Any) -> str:
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value)
    return str(value) if is_plain and value.lower() not in _WORDS_OF_YAML else _json(value)


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _without_lines(source: str, start: int, end: int) -> str:
    return source[: _line_start(source, start)] + source[_line_end(source, end) :]


def _line_start(source: str, position: int) -> int:
    return source.rfind("\n", 0, position) + 1


def _line_end(source: str, position: int) -> int:
    return source.index("\n", position - 1) + 1
