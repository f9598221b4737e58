"""Changing one value in a JSON file, and nothing else: its layout and its comments stay."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r'\s+|//[^\n]*|/\*.*?(?:\*/|\Z)|(?P<token>"(?:[^"\\]|\\.)*+"?|[{}\[\]:,]|[^\s{}\[\]:,"/]+|.)',
    re.DOTALL,
)


class _Node(NamedTuple):
    start: int
    end: int
    value: Any
    members: dict[str, tuple[int, "_Node"]]  # By key, where the key starts, and its value.


def loads(text: str) -> Any:
    """Parse a JSON object. Comments and trailing commas are allowed, as editors allow them."""
    return _parse(text).value if text.strip() else {}


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    text = text if text.strip() else "{}\n"
    parent, depth = _deepest(text, path)
    for key in reversed(path[depth + 1 :]):
        value = {key: value}
    unit = (re.match(r'[^"]*\n([ \t]+)"', text) or ["", "  "])[1]
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = newline + unit * (depth + 1)
    written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", indent)
    if path[depth] in parent.members:
        _, old = parent.members[path[depth]]
        return text[: old.start] + written + text[old.end :]
    member = f"{indent}{json.dumps(path[depth], ensure_ascii=False)}: {written}"
    if not parent.members:
        inside = text[parent.start + 1 : parent.end - 1].rstrip()
        return (
            text[: parent.start + 1]
            + inside
            + member
            + newline
            + unit * depth
            + text[parent.end - 1 :]
        )
    # First, so that no comma or comment after the last member has to be understood.
    return f"{text[: parent.start + 1]}{member},{text[parent.start + 1 :]}"


def without(text: str, path: Sequence[str]) -> str:
    parent, depth = _deepest(text, path)
    if depth < len(path) - 1 or path[-1] not in parent.members:
        return text
    start, old = parent.members[path[-1]]
    commas = [m.start() for m in _tokens(text, parent.start, parent.end) if m[0] == ","]
    following = next(_tokens(text, old.end, parent.end))
    head = text[:start].rstrip(" \t")
    if "//" not in head.rstrip("\r\n").rpartition("\n")[2] or text[old.end :].lstrip(
        ", \t"
    ).startswith(("\r", "\n")):
        head = head.rstrip()
    if following[0] == ",":
        return head + text[old.end : following.start()] + text[following.end() :]
    if len(parent.members) > 1:
        comma = max(at for at in commas if at < start)
        head = head[:comma] + head[comma + 1 :]
    return head + text[old.end :]


def _deepest(text: str, path: Sequence[str]) -> tuple[_Node, int]:
    """The last object on the way, and how many keys lead to it."""
    node, depth = _parse(text), 0
    while depth < len(path) - 1 and path[depth] in node.members:
        inner = node.members[path[depth]][1]
        if inner.value is None:
            break
        if not isinstance(inner.value, dict):
            raise ValueError(f"{path[depth]} is not an object")
        node, depth = inner, depth + 1
    return node, depth


def _tokens(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (match for match in _TOKEN.finditer(text, start, end) if match["token"])


def _parse(text: str) -> _Node:
    tokens = _tokens(text, 0, len(text))
    try:
        root = _node(next(tokens), tokens)
    except (StopIteration, RecursionError):
        raise ValueError("it ends too soon") from None
    if not isinstance(root.value, dict) or next(tokens, None):
        raise ValueError("it is not one JSON object")
    return root


def _node(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    def expect(token: re.Match[str], is_right: bool) -> None:
        if not is_right:
            line = token.string.count("\n", 0, token.start()) + 1
            raise ValueError(f"line {line} has an unexpected {token[0][:20]}")

    if first[0] not in ("{", "["):
        try:
            return _Node(*first.span(), json.loads(first[0]), {})
        except ValueError:
            expect(first, False)
    closing, items, members = "}" if first[0] == "{" else "]", [], {}
    token = next(tokens)
    while token[0] != closing:
        if closing == "}":
            expect(token, token[0].startswith('"') and next(tokens)[0] == ":")
            members[json.loads(token[0])] = (token.start(), _node(next(tokens), tokens))
        else:
            items.append(_node(token, tokens).value)
        token = next(tokens)
        expect(token, token[0] in (",", closing))
        token = next(tokens) if token[0] == "," else token
    value = {key: node.value for key, (_, node) in members.items()} if closing == "}" else items
    return _Node(first.start(), token.end(), value, members)
