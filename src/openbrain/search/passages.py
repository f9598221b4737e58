"""Cutting a long text into passages that a model can read whole."""

import re
from itertools import pairwise

from openbrain.domain.details import (
    FRONTMATTER,
    PROBLEM,
    current_text,
    ended_claims_of,
    names_in,
    properties_of,
)
from openbrain.domain.documents import PAGE_MARK, is_document
from openbrain.domain.encoded import readable
from openbrain.domain.memory import Memory

# In UTF-8 bytes, which follow tokens across scripts better than characters do.
WHOLE_UP_TO = 1500
_TARGET = 1000
_SHORTEST_SECTION = 200
_ENDED = "Superseded: "
_OVERLAP = 200  # So that a statement which spans a cut is whole on one side.

# From the best place to cut to the worst.
_BREAKS = [re.compile(p) for p in (r"\n[ \t\r]*\n", r"[.!?]\s|[。！？]|\n", r"\s")]
_HEADING = re.compile(r"\n(?=#{1,6} )")
_INDEXED_ANYWAY = frozenset(
    {"title", "tags", "people", "author", "type", "kind", "salience", "supersedes", "cssclasses"}
    | {"created", "valid_from", "valid_until"}
)


def context_of(memory: Memory) -> str:
    """The author and title that are read before each of a memory's passages."""
    has_own_title = memory.title and not memory.text.startswith(memory.title)
    author = f"{memory.author}: " if memory.author else ""
    title = f"{memory.title}\n" if has_own_title else ""
    return author + title


def passages_of(memory: Memory) -> list[str]:
    """The passages of a memory's text and of its properties, which may be all that it says."""
    lines = [
        f"{key}: {', '.join(names)}"
        for key, value in properties_of(memory).items()
        if key not in _INDEXED_ANYWAY and (names := names_in(_leaves(value)))
    ]
    if memory.details.get(PROBLEM):  # Its frontmatter is not YAML, but it has words.
        lines.append(str(memory.details.get(FRONTMATTER, "")).strip("-\n"))
    properties = "\n".join(lines).strip()
    text = current_text(memory) if memory.path else readable(current_text(memory))
    parts = _sections(text) if is_document(memory) else [text]
    passages = [each for part in parts for each in split(part)]
    passages += split(properties) if properties else []
    # Each on its own, so that a search of the past finds it and a search of today can skip it.
    passages += [_ENDED + sentence[:_TARGET] for sentence in ended_claims_of(memory)]
    return list(dict.fromkeys(passages))


def ended_sentence(memory: Memory, passage: str) -> str | None:
    """The sentence of the memory that a passage is, if a later memory has ended it."""
    if not passage.startswith(_ENDED):
        return None
    return next((e for e in ended_claims_of(memory) if _ENDED + e[:_TARGET] == passage), None)


def _sections(text: str) -> list[str]:
    """A document's pages, or else its sections, so that a passage is in only one."""
    if PAGE_MARK.match(text):
        starts = [mark.start() for mark in PAGE_MARK.finditer(text)]
    else:
        starts = [0]
        for heading in _HEADING.finditer(text) if len(text) > WHOLE_UP_TO else ():
            if heading.end() - starts[-1] >= _SHORTEST_SECTION:
                starts.append(heading.end())
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def _leaves(value: object) -> list[object]:
    items = list(value.values()) if isinstance(value, dict) else value
    return (
        [leaf for each in items for leaf in _leaves(each)] if isinstance(items, list) else [items]
    )


def split(text: str) -> list[str]:
    if len(text.encode()) <= WHOLE_UP_TO:
        return [text]
    passages = []
    start = 0
    while start < len(text):
        window = text[start : start + _TARGET].encode()[:_TARGET].decode(errors="ignore")
        if len(text) - start <= len(window) * 1.25:  # No stub at the end.
            passages.append(text[start:])
            break
        end, resume = _cut(window)
        passages.append(window[:end])
        start += resume
    return list(dict.fromkeys(filter(None, map(str.strip, passages))))


def _cut(window: str) -> tuple[int, int]:
    """Where this passage ends and where the next begins. Paragraphs need no overlap."""
    earliest = len(window) // 3
    for pattern in (_HEADING, *_BREAKS):
        if ends := [match.end() for match in pattern.finditer(window, earliest)]:
            end = ends[-1]
            if pattern in (_HEADING, _BREAKS[0]):
                return end, end
            overlap = _OVERLAP * len(window) // _TARGET
            return end, min(at for at in ends if at >= end - overlap)
    return len(window), len(window) * (_TARGET - _OVERLAP) // _TARGET
