"""Paragraphs that cite memories: checked when someone else writes them, extracted when we do."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from openbrain.base.folding import slug
from openbrain.base.sentences import sentences
from openbrain.base.wording import shorten
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.reply import Value
from openbrain.domain.fields import Names, Text, as_list
from openbrain.domain.memory import Memory, short_id
from openbrain.features.common.views import Quote
from openbrain.features.knowledge.conflicts import Conflict, described
from openbrain.features.knowledge.quoting import body_of
from openbrain.search.analyse import content_terms, terms
from openbrain.store import judgements, memories
from openbrain.store.database import Connection

CITE = (
    "Use only the sources, and prefer newer ones. Every paragraph lists in citations the ids of "
    "the sources that it rests on. Where conflicts names two sources, say that they disagree."
)

_LONGEST_EXTRACT = 400
_HEADING = re.compile(r"^#{1,6} ([^\r\n:]++):?(?=\s+\S)", re.MULTILINE)
_LONGEST_PARAGRAPH = 3000
_SHORTEST_CITATION = 6
_HEADINGS = {
    "decision": "Decisions",
    "fact": "Facts",
    "insight": "Insights",
    "note": "Notes",
    "meeting": "Meetings",
    "reference": "References",
    "action": "To do",
    "task": "To do",
    "question": "Open questions",
}


class Paragraph(Value):
    text: str
    citations: list[str]
    heading: str | None = None


class Drafted(BaseModel):
    model_config = ConfigDict(defer_build=True)

    text: Text
    citations: Annotated[Names, Field(json_schema_extra={"minItems": 1})]


class _Written(BaseModel):
    model_config = ConfigDict(defer_build=True)

    paragraphs: Annotated[list[Drafted], Field(min_length=1, max_length=12)]


class _Answered(_Written):
    answered: bool = True


Draft = Annotated[list[Drafted], Field(min_length=1, max_length=30), BeforeValidator(as_list)]


def problem_with(draft: Sequence[Drafted], sources: Sequence[Memory]) -> str | None:
    for number, paragraph in enumerate(draft, start=1):
        if not paragraph.citations:
            return f"paragraph {number} cites nothing"
        if unknown := [each for each in paragraph.citations if not _cited(each, sources)]:
            return (
                f"paragraph {number} cites {shorten(', '.join(unknown), 80)}, not among the sources"
            )
        if "[[#" in paragraph.text or re.search(r"\n\s*\n", paragraph.text):
            return f"paragraph {number} has a blank line or a citation in its text"
        if len(paragraph.text) > _LONGEST_PARAGRAPH:
            return f"paragraph {number} is longer than {_LONGEST_PARAGRAPH:,} characters"
    return None


def accepted(draft: Sequence[Drafted], sources: Sequence[Memory]) -> list[Paragraph]:
    """The paragraphs of a draft that has passed `problem_with`, citing whole ids."""
    return [
        Paragraph(
            text=each.text,
            citations=list(dict.fromkeys(id for c in each.citations for id in _cited(c, sources))),
        )
        for each in draft
    ]


def written(
    context: Context,
    task: str,
    sources: Sequence[Memory],
    conflicts: Sequence[Conflict],
    passages: Sequence[str] = (),
    may_decline: bool = False,
    **data: Any,
) -> list[Paragraph] | None:
    """The LLM's paragraphs, if there is one and it cites only what it was shown.

    If it may decline and does, the list is empty.
    """
    assistance = context.assistance
    quoted = assistance.quote(sources, passages) if assistance.llm else []
    ids = {each["id"] for each in quoted}
    shown = [memory for memory in sources if memory.short_id in ids]
    if not shown:
        return None
    pairs = [[short_id(each.older.id), short_id(each.newer.id)] for each in conflicts]
    data |= {"sources": quoted, "conflicts": [pair for pair in pairs if ids.issuperset(pair)]}
    answer = assistance.ask(
        f"{task} {CITE}",
        data,
        _Answered if may_decline else _Written,
        lambda a: problem_with(a.paragraphs, shown),
    )
    if answer and len(shown) < len(sources):
        context.notice(f"The LLM was shown {len(shown)} of the {len(sources)} sources.")
    if isinstance(answer, _Answered) and not answer.answered:
        return []
    return accepted(answer.paragraphs, shown) if answer else None


def composed(
    context: Context,
    task: str,
    sources: Sequence[Memory],
    conflicts: Sequence[Conflict],
    topic: str,
    **data: Any,
) -> tuple[list[Paragraph], Level]:
    """An account of many memories. Open conflicts always get a section of their own."""
    paragraphs = written(context, task, sources, conflicts, topic=topic, **data)
    level: Level = "llm" if paragraphs else "local"
    disputed = {side.id for each in conflicts for side in (each.older, each.newer)}
    paragraphs = paragraphs or _by_kind([m for m in sources if m.id not in disputed], topic)
    return paragraphs + disputes(conflicts), level


def disputes(conflicts: Sequence[Conflict]) -> list[Paragraph]:
    return [
        Paragraph(
            heading="Open conflicts",
            text=f"Unsettled. Newer ({each.newer.created_at:%Y-%m-%d}): {_line(each.newer.text)} "
            f"Older ({each.older.created_at:%Y-%m-%d}): {_line(each.older.text)}",
            citations=[each.newer.id, each.older.id],
        )
        for each in conflicts
    ]


def with_conflicts(
    context: Context, connection: Connection, sources: Sequence[Memory]
) -> tuple[list[Memory], list[Conflict]]:
    """The sources, followed by any memories that dispute them; and those open conflicts."""
    known = {memory.number: memory for memory in sources}
    found = judgements.open_touching(connection, known)
    missing = {number for each in found for number in (each.older, each.newer)} - known.keys()
    for rival in (
        memories.having(connection, context.readable, "number", missing) if missing else ()
    ):
        if not context.assistance.is_denied(rival):
            known[rival.number] = rival
    whole = [each for each in found if each.older in known and each.newer in known]
    return list(known.values()), described(connection, [(each, "open") for each in whole])


def extract(memory: Memory, about: str) -> Paragraph:
    """Quote a memory: all of it if it is short, else the sentences that are most to the point."""
    body = body_of(memory)
    text = " ".join(_quotable(_HEADING.sub(r"\1:", body)).split())
    if len(text) > _LONGEST_EXTRACT:
        wanted = content_terms(about)
        parts = [each for each in sentences(body) if not each.startswith("#")] or sentences(body)
        ranked = sorted(parts, key=lambda part: -len(wanted & {term.text for term in terms(part)}))
        text = _line(" … ".join(part for part in dict.fromkeys(parts) if part in ranked[:2]))
    return cited(memory, text or memory.display_title)


def cited(memory: Memory | Quote, text: str, *remarks: str) -> Paragraph:
    """These words of a memory, with its date, its author and any remarks."""
    author = memory.author if isinstance(memory, Memory) else None
    origin = filter(None, (f"{memory.created_at.astimezone():%Y-%m-%d}", author, *remarks))
    return Paragraph(text=_quotable(f"{text} ({', '.join(origin)})"), citations=[memory.id])


def as_markdown(paragraphs: Sequence[Paragraph]) -> str:
    blocks, heading = [], None
    for each in paragraphs:
        if each.heading and each.heading != heading:
            blocks.append(f"## {each.heading}")
        heading = each.heading
        blocks.append(" ".join([each.text, *(f"[[#{short_id(id)}]]" for id in each.citations)]))
    return re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", "\n\n".join(blocks))  # A list has no gaps.


def _by_kind(sources: Sequence[Memory], topic: str) -> list[Paragraph]:
    """An extract of each: the topic's own note, then decisions, with loose ends last, and oldest
    first within a kind."""
    order = [None, *_HEADINGS.values()]
    headed = [
        (None if _is_own_note(memory, topic) else _HEADINGS.get(memory.kind, "Notes"), memory)
        for memory in sources
    ]
    headed.sort(key=lambda pair: (order.index(pair[0]), pair[1].created_at, pair[1].number))
    return [extract(memory, topic).model_copy(update={"heading": h}) for h, memory in headed]


def _is_own_note(memory: Memory, topic: str) -> bool:
    return bool(topic and memory.title) and slug(memory.title or "") == slug(topic)


def _cited(citation: str, sources: Sequence[Memory]) -> list[str]:
    prefix = citation.strip("[#] ").lower()
    return [m.id for m in sources if len(prefix) >= _SHORTEST_CITATION and m.id.startswith(prefix)][
        :1
    ]


def _line(text: str) -> str:
    return shorten(_quotable(text), _LONGEST_EXTRACT)


def _quotable(text: str) -> str:
    """The text without the marks of headings, and with nothing that could pass for a citation."""
    return re.sub(r"^#{1,6} ", "", text, flags=re.MULTILINE).replace("[[#", "[[ #")
