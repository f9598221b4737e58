"""Data in a text that no person reads: a pasted image, or what a drawing is made of."""

import hashlib
import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

# Patterns, not compiled ones, as most commands read no note.
LABEL = r"\[encoded [0-9a-f]{8}\]"
_LABELLED = rf"!\[(?P<words>[^\[\]\n]{{0,500}})\]\(<?{LABEL}>?(?: \"[^\"\n]*\")?\)|{LABEL}"
_DATA_ADDRESS = (
    r"\bdata:[\w.+-]{1,40}/[\w.+-]{1,100}(?:;(?!base64,)[\w=.+-]{1,100}){0,5}"
    r"(?:;base64,(?P<base64>[\w+/%=-]{20,}+)|,[^\s\"<>()]{200,}+)"
)
_SHORTEST_RUN = 60
_RUN = rf"(?<![\w+/-])[\w+/-]{{{_SHORTEST_RUN},}}+={{0,2}}"
_NEXT_LINE = r"(?:\r?\n){1,2}[ \t]*+(?P<run>[\w+/-]++={0,2})(?=[\r\n)\"'>]|\Z)"
_FENCED = r"(?m)^`{3,}+(?P<kind>[^`\r\n]*+)\r?\n(?P<data>(?:(?!```).*+\n)*+)`*"
_SHORTEST_BARE = 1000  # A public key or a signed address is shorter, and people look those up.
_NARROWEST_LINE = 40


def without_encoded(text: str) -> str:
    """The text without its encoded data. Of a pasted image, the description stays."""
    return _without(text, find_encoded(text))


def readable(text: str) -> str:
    """The same for a text that is stored with its data. If that is all of it, its start stays."""
    if not (spans := find_encoded(text)):
        return text
    return _without(text, spans).strip() or text[:_NARROWEST_LINE]


def find_encoded(text: str) -> list[Span]:
    """Where the text has encoded data, in order, and none overlapping another."""
    spans: list[Span] = []
    for start, end in sorted([*_drawings(text), *_addresses(text), *_bare_runs(text)], key=_outer):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def set_aside(text: str, spans: Iterable[Span]) -> tuple[str, dict[str, str]]:
    """The text with a label in place of each span, and what each label stands for.

    A label derives from its data, so it can be moved about in the text and still be put back.
    """
    pieces, data, position = [], {}, 0
    for start, end in spans:
        digest = hashlib.blake2b(text[start:end].encode(errors="replace"), digest_size=4)
        label = f"[encoded {digest.hexdigest()}]"
        data[label] = text[start:end]
        pieces += [text[position:start], label]
        position = end
    return "".join([*pieces, text[position:]]), data


def _without(text: str, spans: list[Span]) -> str:
    labelled, _ = set_aside(text, spans)
    return re.sub(_LABELLED, lambda match: match["words"] or "", labelled)


def _outer(span: Span) -> Span:
    return span[0], -span[1]


def _drawings(text: str) -> Iterator[Span]:
    for block in re.finditer(_FENCED, text) if "```" in text else ():
        data = block["data"].rstrip()
        if data and _is_drawing(block["kind"].strip(), data) and not re.fullmatch(LABEL, data):
            yield block.start("data"), block.start("data") + len(data)


def _is_drawing(kind: str, data: str) -> bool:
    """Whether a code block is one that the Excalidraw or the tldraw plugin keeps."""
    if kind == "compressed-json" or "START_OF_TLDRAW_DATA" in kind:
        return True
    is_scene = '"elements"' in data and '"appState"' in data
    return kind == "json" and (is_scene or bool(re.match(r'\s*\{\s*"type": ?"excalidraw', data)))


def _addresses(text: str) -> Iterator[Span]:
    for match in re.finditer(_DATA_ADDRESS, text, re.ASCII) if "data:" in text else ():
        yield match.start(), _end_of_lines(text, match.end()) if match["base64"] else match.end()


def _bare_runs(text: str) -> Iterator[Span]:
    """Base64 that nothing announces. A list of hashes or a gene lacks its mix of characters."""
    if max(map(len, text.split()), default=0) < _SHORTEST_RUN:  # Far quicker than the pattern.
        return
    runs, position = re.compile(_RUN, re.ASCII), 0
    while match := runs.search(text, position):
        position = _end_of_lines(text, match.end(), len(match[0]))
        run = text[match.start() : position]
        if len(run) >= _SHORTEST_BARE and all(re.search(e, run) for e in (r"\d", "[a-z]", "[A-Z]")):
            yield match.start(), position


def _end_of_lines(text: str, end: int, width: int | None = None) -> int:
    """Where base64 ends that may go on in lines of one width, and then a shorter one."""
    lines, is_wrapped = re.compile(_NEXT_LINE, re.ASCII), False
    while text[end - 1] != "=" and (line := lines.match(text, end)):
        run = line["run"]
        width = width or max(len(run), _NARROWEST_LINE)
        if len(run) != width:
            follows = is_wrapped and line[0].count("\n") == 1
            is_last = len(run) < width and (run.endswith("=") or (follows and len(run) % 4 == 0))
            return line.end() if is_last else end
        end, is_wrapped = line.end(), True
    return end
