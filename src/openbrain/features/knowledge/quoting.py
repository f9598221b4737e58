"""Choosing the words of a memory to quote: whole sentences of its body, wherever its lines wrap."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from openbrain.base.sentences import BULLET, Span, flowed, is_fragment, sentence_spans, sentences
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory
from openbrain.search.analyse import content_terms
from openbrain.search.passages import ended_sentence
from openbrain.search.query import Found

_READ_AROUND = 2000  # Characters on either side of a passage, for a sentence that it cuts.
_SHORT_NOTE = 160
_NOT_PROSE = re.compile(r"#{1,6} |```|~~~|\|?[\s:|-]+$|=+$")
_MARKER = re.compile(rf"^(?:> ?)*(?:{BULLET})?(?:\[ \] )?")
_PROPERTY = re.compile(r"^([^:\n]+): (.+)$", re.MULTILINE)
_WIKILINK = re.compile(r"\[\[(?:[^\[\]|\n]*\|)?([^\[\]|\n]+)\]\]")
_LIST = re.compile(
    rf"^(?:(?!{BULLET})(?P<lead>\S.*+)\n(?:\r?\n)?)?(?P<items>(?:[ \t]*+{BULLET}.*+\n?)++)",
    re.MULTILINE,
)
_TABLE = re.compile(r"^(?P<head>\|.*+)\n\|[ \t:|-]++\r?\n(?P<rows>(?:\|.*+\n?)++)", re.MULTILINE)


class Excerpt(NamedTuple):
    text: str
    is_whole: bool
    is_list: bool = False


def body_of(memory: Memory) -> str:
    """What still holds of its text, without frontmatter and with each paragraph on one line."""
    text = current_text(memory)
    return flowed(text[_body_start(text) :]).strip()


def answering(found: Found, question: str, wants_several: bool = False) -> Excerpt:
    """The sentence, the table's row or the list that answers.

    A short note that opens with it is quoted whole.
    """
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
    rows = _rows_of_tables(around)
    best = _likeliest({e: rows.get(e[0]) or around[slice(*e)] for e in spans}, chances, question)
    sentence = rows.get(best[0]) or around[slice(*best)]
    is_short = len(text) - start <= _SHORT_NOTE and "\n" not in around.strip()
    if is_short and (best[0] == 0 or is_fragment(sentence)):
        return Excerpt(_tidy(around), is_whole=True)
    if whole_list := _list_at(around, best, question, memory, wants_several):
        return Excerpt(whole_list, is_whole=False, is_list=True)
    return Excerpt(_tidy(sentence), is_whole=sentence == around.strip())


def _likeliest(parts: dict[Span, str], chances: Sequence[tuple[int, float]], question: str) -> Span:
    """By the answerer's chances or, without them, by the question's words."""
    wanted = content_terms(question)

    def merit(span: Span) -> tuple[float, int]:
        chance = sum(each for offset, each in chances if span[0] <= offset < span[1])
        return chance, len(wanted & content_terms(parts[span]))

    return max(parts, key=merit)


def _list_at(text: str, span: Span, question: str, memory: Memory, is_wanted: bool) -> str | None:
    """The list that a sentence opens or is in, unless the question is about that one item."""
    found = next(
        (each for each in _LIST.finditer(text) if each.start() <= span[0] < each.end()), None
    )
    if not found:
        return None
    lead = sentences(found["lead"])[-1] if found["lead"] else ""
    introduces = lead.endswith(":") or lead.startswith("#")
    if span[0] < found.start("items"):
        is_wanted = text[slice(*span)] == lead and (introduces or is_wanted)
    elif not is_wanted:
        own = content_terms(question) - content_terms(f"{lead} {memory.title or ''}")
        is_wanted = introduces and own.isdisjoint(content_terms(text[slice(*span)]))
    items = "; ".join(_tidy(each).rstrip(".;,") for each in found["items"].strip().split("\n"))
    opening = f"{_tidy(lead).strip('#: ')}: " if introduces else ""
    return f"{opening}{items}." if is_wanted else None


def _rows_of_tables(text: str) -> dict[int, str]:
    """Each row with its columns' names, by its offset."""
    rows = {}
    for table in _TABLE.finditer(text):
        names = table["head"].strip("| \r").split("|")
        for row in re.finditer(".+", table["rows"]):
            cells = zip(names, row[0].strip().removeprefix("|").split("|"), strict=False)
            named = (f"{name.strip()}: {cell.strip()}" for name, cell in cells if cell.strip())
            rows[table.start("rows") + row.start()] = "; ".join(named) + "."
    return rows


def _property(found: Found, question: str) -> Excerpt:
    """A match among a note's properties, as a sentence."""
    lines = {each.span(): each[0] for each in _PROPERTY.finditer(found.passage)}
    if not lines:
        return Excerpt(found.memory.display_title, is_whole=True)
    line = lines[_likeliest(lines, found.answer_at, question)]
    key, _, value = line.partition(": ")
    return Excerpt(
        f"The {key.strip()} of {found.memory.display_title} is {_tidy(value)}.", is_whole=True
    )


def _body_start(text: str) -> int:
    if not text.startswith("---"):
        return 0
    from openbrain.markdown import frontmatter

    return len(frontmatter.split(text)[0])


def _tidy(sentence: str) -> str:
    return " ".join(_WIKILINK.sub(r"\1", _MARKER.sub("", sentence.strip())).split())
