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
from openbrain.search.tables import TABLE, named, unlinked

_READ_AROUND = 2000  # Characters on either side of a passage, for a sentence that it cuts.
_READ_UP_TO = 20_000
_SHORT_NOTE = 160
_NOT_PROSE = re.compile(r"#{1,6} |```|~~~|\|?[\s:|-]+$|=+$")
# Before a figure, ">" is "more than".
_MARKER = re.compile(rf"^(?:>(?! ?[\d€$£]) ?)*(?:{BULLET})?(?:\[ \] )?")
_PROPERTY = re.compile(r"^([^:\n]+): (.+)$", re.MULTILINE)
_LIST = re.compile(
    rf"^(?:(?!{BULLET})(?P<lead>\S.*+)\n(?:\r?\n)?)?"
    rf"(?P<items>(?:[ \t]*+{BULLET}.*+\n?(?:\r?\n)?)++)",
    re.MULTILINE,
)
_BLOCK = re.compile(r"\s*+(?:```.*+\n(?P<code>[^`]++)```|(?P<prose>[^\s#|].*+))")


class Excerpt(NamedTuple):
    text: str
    is_whole: bool
    is_list: bool = False


def body_of(memory: Memory) -> str:
    """What still holds of its text, without frontmatter and with each paragraph on one line."""
    text = current_text(memory)
    return flowed(text[_body_start(text) :][:_READ_UP_TO]).strip()


def answering(found: Found, question: str, wants_several: bool = False) -> Excerpt:
    """The sentence, the property, the table's row or the list that answers.

    A short note that opens with it is quoted whole.
    """
    memory, passage = found.memory, found.passage
    if sentence := ended_sentence(memory, passage):
        return Excerpt(_tidy(sentence), is_whole=False)
    asked = content_terms(question) - content_terms(f"{memory.title or ''} list")
    if called := _list_called(asked, body_of(memory)):
        return Excerpt(called, is_whole=False, is_list=True)
    text = current_text(memory)
    at, start = text.find(passage), _body_start(text)
    if at < 0 or at + len(passage) <= start:
        return _property(found, asked)

    first, end = max(at - _READ_AROUND, start), at + len(passage)
    around = flowed(text[first : end + _READ_AROUND])
    spans = [(a, b) for a, b in sentence_spans(around) if at < first + b and first + a < end]
    if not (spans := [e for e in spans if not _NOT_PROSE.match(around[slice(*e)])] or spans):
        return Excerpt(_tidy(passage), is_whole=False)
    chances = [(offset + at - first, chance) for offset, chance in found.answer_at]
    parts = {each: around[slice(*each)] for each in spans}
    if not chances:  # By words alone, a row needs its columns' names, and a head is no answer.
        heads = {table.start() for table in TABLE.finditer(around)}
        parts = {e: "" if e[0] in heads else _row_at(around, e) or parts[e] for e in spans}
    best = _likeliest(parts, chances, asked)
    sentence = around[slice(*best)]
    is_short = len(text) - start <= _SHORT_NOTE and "\n" not in around.strip()
    if is_short and (best[0] == 0 or is_fragment(sentence)):
        return Excerpt(_tidy(around), is_whole=True)
    if row := _row_at(around, best, with_the_others=wants_several):
        return Excerpt(row, is_whole=False, is_list=wants_several)
    if whole_list := _list_at(around, best, asked, wants_several):
        return Excerpt(whole_list, is_whole=False, is_list=True)
    if sentence.endswith(":") and (block := _BLOCK.match(around, best[1])):
        sentence += f" `{block['code'].strip()}`" if block["code"] else f" {block['prose']}"
    return Excerpt(_tidy(sentence), is_whole=sentence == around.strip())


def _likeliest(
    parts: dict[Span, str], chances: Sequence[tuple[int, float]], asked: frozenset[str]
) -> Span:
    """By the answerer's chances or, without them, by the question's words."""

    def merit(span: Span) -> tuple[float, int]:
        chance = sum(each for offset, each in chances if span[0] <= offset < span[1])
        return chance, len(asked & content_terms(parts[span]))

    return max(parts, key=merit)


def _list_called(asked: frozenset[str], text: str) -> str | None:
    """The list under a heading or a label that is all that the question asks for."""
    for found in _LIST.finditer(text) if asked else ():
        if (lead := _lead_of(found)) and content_terms(lead) == asked:
            return _as_sentence(found)
    return None


def _list_at(text: str, span: Span, asked: frozenset[str], is_wanted: bool) -> str | None:
    """The list that a sentence opens or is in, unless the question is about that one item."""
    found = next((e for e in _LIST.finditer(text) if e.start() <= span[0] < e.end()), None)
    if not found:
        return None
    lead, sentence = _lead_of(found), text[slice(*span)]
    if span[0] < found.start("items"):
        is_wanted = sentence == lead
    elif lead and not is_wanted:
        is_wanted = (asked - content_terms(lead)).isdisjoint(content_terms(sentence))
    return _as_sentence(found) if is_wanted else None


def _lead_of(found: re.Match[str]) -> str:
    """The heading or the label that introduces a list, if there is one."""
    lead = sentences(found["lead"])[-1] if found["lead"] else ""
    return lead if lead.endswith(":") or lead.startswith("#") else ""


def _as_sentence(found: re.Match[str]) -> str:
    lines = filter(None, map(str.strip, found["items"].split("\n")))
    items = [unlinked(line.partition(" ")[2]).rstrip(".;,") for line in lines]
    if not any(each.startswith(("[x]", "[X]")) for each in items):
        items = [each.removeprefix("[ ] ") for each in items]
    lead = _tidy(_lead_of(found)).strip("#: ")
    return f"{lead}{': ' if lead else ''}{'; '.join(items)}."


def _row_at(text: str, span: Span, *, with_the_others: bool = False) -> str | None:
    """The row of a table that a sentence is in, with its columns' names; for the head, all."""
    if not text.startswith("|", text.rfind("\n", 0, span[0]) + 1):
        return None
    for table in TABLE.finditer(text):
        if table.start() <= span[0] < table.end():
            rows = table["rows"].strip().split("\n")
            if span[0] >= table.start("rows") and not with_the_others:
                rows = [rows[text.count("\n", table.start("rows"), span[0])]]
            return " ".join(named(table["head"], row) for row in rows)
    return None


def _property(found: Found, asked: frozenset[str]) -> Excerpt:
    """A match among a note's properties, as a sentence. One that the question names comes first."""
    lines = {each.span(): each[0] for each in _PROPERTY.finditer(found.passage)}
    wanted = {at: e for at, e in lines.items() if asked & content_terms(e.partition(": ")[0])}
    if not lines:
        return Excerpt(found.memory.display_title, is_whole=True)
    key, _, value = lines[_likeliest(wanted or lines, found.answer_at, asked)].partition(": ")
    return Excerpt(
        f"The {key.strip()} of {found.memory.display_title} is {_tidy(value)}.", is_whole=True
    )


def _body_start(text: str) -> int:
    if not text.startswith("---"):
        return 0
    from openbrain.markdown import frontmatter

    return len(frontmatter.split(text)[0])


def _tidy(sentence: str) -> str:
    return unlinked(_MARKER.sub("", sentence.strip()))
