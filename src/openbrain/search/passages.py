"""Cutting a long text into passages that a model can read whole."""

import re

from openbrain.domain.memory import Memory

# In UTF-8 bytes, which follow tokens across scripts better than characters do.
WHOLE_UP_TO = 1500
_TARGET = 1000
_OVERLAP = 200  # So that a statement which spans a cut is whole on one side.

# From the best place to cut to the worst.
_BREAKS = [re.compile(p) for p in (r"\n[ \t\r]*\n", r"[.!?]\s|[。！？]|\n", r"\s")]
_HEADING = re.compile(r"\n(?=#{1,6} )")


def context_of(memory: Memory) -> str:
    """What is read before each of its passages."""
    has_own_title = memory.title and not memory.text.startswith(memory.title)
    return f"{memory.author}: " * bool(memory.author) + f"{memory.title}\n" * bool(has_own_title)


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
