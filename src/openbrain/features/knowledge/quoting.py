"""Choosing the words of a memory to quote: whole sentences of its body, wherever its lines wrap."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from openbrain.base.sentences import Span, flowed, is_fragment, sentence_spans
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory
from openbrain.search.analyse import content_terms
from openbrain.search.passages import ended_sentence
from openbrain.search.query import Found

_READ_AROUND = 2000  # Characters on either side of a passage, for a sentence that it cuts.
_SHORT_NOTE = 160
_NOT_PROSE = re.compile(r"#{1,6} |```|~~~|\|?[\s:|-]+$|=+$")
_MARKER = re.compile(r"^(?:> ?)*(?:(?:[-*+•]|\d{1,3}[.)]) )?(?:\[ \] )?")
_PROPERTY = re.compile(r"^([^:\n]+): (.+)$", re.MULTILINE)


class Excerpt(NamedTuple):
    text: str
    is_whole: bool


def body_of(memory: Memory) -> str:
    """What still holds of its text, without frontmatter and with each paragraph on one line."""
    text = current_text(memory)
    return flowed(text[_body_start(text) :]).strip()


def answering(found: Found, question: str) -> Excerpt:
    """The sentence of a hit that answers. A short note that opens with it is quoted whole."""
    memory, passage = found.memory, found.passage
    if sentence := ended_sentence(memory, passage):
        return Excerpt(_tidy(sentence), is_whole=False)
    text = current_text(memory)
    at, start = text.find(passage), _body_start(text)
    if at < 0 or at + len(passage) <= start:
        return _property(found, question)
    first = max(at - _READ_AROUND, start)
    around = flowed(text[first : at + len(passage) + _READ_AROUND])
    spans = [
        (a, b)
        for a, b in sentence_spans(around)
        if at < first + b and first + a < at + len(passage)
    ]
    if not (spans := [e for e in spans if not _NOT_PROSE.match(around[slice(*e)])] or spans):
        return Excerpt(_tidy(passage), is_whole=False)
    chances = [(offset + at - first, chance) for offset, chance in found.answer_at]
    best = _likeliest(around, spans, chances, question)
    sentence = around[slice(*best)]
    is_short = len(text) - start <= _SHORT_NOTE and "\n" not in around.strip()
    if is_short and (best[0] == 0 or is_fragment(sentence)):
        return Excerpt(_tidy(around), is_whole=True)
    if sentence.endswith(":"):  # It only introduces the answer.
        sentence += " " + "; ".join(map(_tidy, _items_after(around[best[1] :])))
    return Excerpt(_tidy(sentence), is_whole=sentence == around.strip())


def _likeliest(
    text: str, spans: list[Span], chances: Sequence[tuple[int, float]], question: str
) -> Span:
    """By the answerer's chances or, without them, by the question's words."""
    wanted = content_terms(question)

    def merit(span: Span) -> tuple[float, int]:
        chance = sum(each for offset, each in chances if span[0] <= offset < span[1])
        return chance, len(wanted & content_terms(text[slice(*span)]))

    return max(spans, key=merit)


def _property(found: Found, question: str) -> Excerpt:
    """A match among a note's properties, as a sentence."""
    lines = [each.span() for each in _PROPERTY.finditer(found.passage)]
    if not lines:
        return Excerpt(found.memory.display_title, is_whole=True)
    line = found.passage[slice(*_likeliest(found.passage, lines, found.answer_at, question))]
    key, _, value = line.partition(": ")
    return Excerpt(f"The {key.strip()} of {found.memory.display_title} is {value}.", is_whole=True)


def _items_after(text: str) -> list[str]:
    block = text.strip("\r\n").replace("\r", "").partition("\n\n")[0]
    return [line for line in block.splitlines() if line.strip() and not _NOT_PROSE.match(line)]


def _body_start(text: str) -> int:
    if not text.startswith("---"):
        return 0
    from openbrain.markdown import frontmatter

    return len(frontmatter.split(text)[0])


def _tidy(sentence: str) -> str:
    return " ".join(_MARKER.sub("", sentence.strip()).split())
