"""Cited answers and summaries."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Unpack

from pydantic import Field

from openbrain.base.sentences import stands_in
from openbrain.base.wording import shorten
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, fit_list
from openbrain.domain.documents import is_document
from openbrain.domain.fields import Name, Query, When
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.domain.time import MONTHS, WEEKDAYS
from openbrain.features.common.filters import Filters, Limit, OnlyIn, Saliences, Within, selected
from openbrain.features.common.places import Place, place_of, words_of
from openbrain.features.common.source_refs import SourceScope, within_sources
from openbrain.features.common.views import Quote, quote
from openbrain.features.knowledge import prose
from openbrain.features.knowledge.conflicts import Conflict
from openbrain.features.knowledge.quoting import Excerpt, answering
from openbrain.features.retrieval.finder import Finder, Mode
from openbrain.features.retrieval.search import looked_up, record_shown
from openbrain.search.analyse import content_terms
from openbrain.search.confidence import fits_what_is_browsed
from openbrain.search.language import may_be_english
from openbrain.search.query import Found
from openbrain.search.question import Question
from openbrain.search.showing import SURE_FROM, worth_reading
from openbrain.store import memories

_READ = 8
_NEAREST = 3
_LISTED_FROM = 0.25  # The confidence of a further item of a list.
_LONGEST_ANSWER = 1200
_LONGEST_NEAREST = 200
_LONGEST_REMARK = 60
_LONGEST_SOURCE = 120
_NAME = re.compile(r"(?<=[\w,] )[A-Z][^\W\d_]+")
_ANSWER = (
    "Answer the question in one or two short paragraphs, citing first the source that answers it. "
    "If the sources answer only a part of it, say which part is missing. If they do not answer it, "
    "set answered to false."
)
_SUMMARY = (
    "Summarise the sources, as they bear on the topic if there is one, in one to four paragraphs."
)


class Source(Place, Quote):
    """Of a document, `text` is the start of the passage that was used."""

    confidence: float | None = None  # As in a search; None if it only came with another source.


class Answer(Reply):
    answered: bool
    answer: str
    sources: list[Source]  # The first is the one that answers; if none does, these are the nearest.
    gaps: list[str]
    conflicts: list[Conflict]
    level: Level
    stale: list[str] = Field(default_factory=list)  # The sources older than max_age_days.

    def fit(self, tokens: int) -> None:
        self.cut_text(
            "answer", 3 * tokens // 2, "The answer was cut; narrow the question or lower the limit."
        )
        if left_out := fit_list(self.sources, tokens // 4) + fit_list(self.conflicts, tokens // 6):
            self.notices.append(f"{left_out} sources or conflicts were left out for length.")


@operation(
    Right.READ,
    family=Family.ANSWERS,
    unlisted=("limit", "max_age_days", "namespace", "mode", "salience", "source_scope"),
    help_group=HelpGroup.EVERYDAY,
    help_line="Answer a question, with its sources",
)
def ask(
    context: Context,
    question: Annotated[Query, "In plain words."],
    *,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    all_projects: Annotated[bool, "See every project."] = False,
    as_of: Annotated[When | None, "What was true then."] = None,
    within: Within = "memory",
    limit: Annotated[Limit, "How many memories to draw on."] = _READ,
    max_age_days: Annotated[
        Annotated[int, Field(ge=1)] | None, "Name any older source as stale."
    ] = None,
    namespace: OnlyIn = None,
    mode: Annotated[Mode, "Find the sources by words, by meaning, or both."] = "hybrid",
    salience: Saliences = None,
    source_scope: SourceScope = None,
) -> Answer:
    """Answer a question from memory, with citations, or say that it does not know."""
    filters: Filters = {
        "all_projects": all_projects,
        "project": project or "",
        "as_of": as_of or "",
        "within": within,
    }
    context = context.reading_only(namespace)
    selection = replace(selected(context, filters), saliences=tuple(salience or ()))
    selection = within_sources(context, selection, source_scope)
    finder = Finder(context, question, mode, effort="answer")
    hits, shown_conflicts = _hits(context, finder, question, selection, limit)
    if not hits:
        return _reply([], [], [], ["Nothing stored bears on this."], "local", answered=False)
    known, conflicts = _with_conflicts(context, [each.memory for each in hits])
    conflicts = [each for each in conflicts if each.id in shown_conflicts]
    rivals = {side.id for each in conflicts for side in (each.older, each.newer)}
    known[len(hits) :] = [each for each in known[len(hits) :] if each.id in rivals]
    passages = [each.passage for each in hits] + [rival.text for rival in known[len(hits) :]]
    written = None
    if not context.assistance.denies(question):
        written = prose.written(
            context, _ANSWER, known, conflicts, passages, may_decline=True, question=question
        )
    level: Level = "local" if written is None else "llm"
    listed = _answering(hits, finder.question)
    answered = bool(listed if written is None else written)
    if not answered:
        paragraphs, conflicts = _nearest(hits[:_NEAREST], question), []
    elif written:
        cited = {id for each in written for id in each.citations}
        conflicts = [each for each in conflicts if cited & {each.older.id, each.newer.id}]
        paragraphs = written + prose.disputes(conflicts)
    else:
        paragraphs, conflicts = _quoted(listed, question, finder.question.wants_several, conflicts)
    successors = [each.successor.memory for each in hits if each.successor]
    by_id = {memory.id: memory for memory in (*known, *successors)}
    used = [by_id[id] for id in dict.fromkeys(id for each in paragraphs for id in each.citations)]
    gaps = _gaps(question, used, passages)
    reply = _reply(paragraphs, used, conflicts, gaps, level, answered=answered, hits=hits)
    if max_age_days:
        reply.stale = [e.id for e in used if (context.now - e.created_at).days >= max_age_days]
    return reply


@operation(Right.READ, family=Family.REPORTS, help_group=HelpGroup.KNOWLEDGE)
def summarize(
    context: Context,
    topic: Annotated[Query | None, "What to search for; without it, the newest memories."] = None,
    *,
    limit: Annotated[Limit, "How many memories to draw on."] = 20,
    **filters: Unpack[Filters],
) -> Answer:
    """Summarise the memories on a topic or in a period, with citations."""
    if topic:
        hits, _ = _hits(context, Finder(context, topic), topic, selected(context, filters), limit)
        sources = [each.memory for each in worth_reading(hits)]
    else:
        with context.reading() as connection:
            sources = memories.page(
                connection, selected(context, filters), oldest_first=False, offset=0, limit=limit
            )
    if not sources:
        return _reply([], [], [], ["No memory matches."], "local", answered=False)
    sources, conflicts = _with_conflicts(context, sources)
    about = "" if context.assistance.denies(topic or "") else topic or ""
    paragraphs, level = prose.composed(context, _SUMMARY, sources, conflicts, about)
    gaps = [f"Only {limit} memories were read; there may be more."] if len(sources) >= limit else []
    gaps += _gaps(topic or "", sources)
    return _reply(paragraphs, sources, conflicts, gaps, level, answered=True)


def _hits(
    context: Context, finder: Finder, query: str, selection: Selection, limit: int
) -> tuple[list[Found], set[str]]:
    """The hits, and the ids of the open conflicts whose two sides the selection admits."""
    outcome, *_ = looked_up(context, finder, selection, limit)
    record_shown(context, query, selection, outcome.found[:limit])
    return outcome.found[:limit], {id for own in outcome.conflicts.values() for id, _ in own}


def _answering(hits: list[Found], question: Question) -> list[Found]:
    """Those to answer from; none unless the first is sure."""
    if hits[0].confidence < SURE_FROM:
        return []
    if question.browses:
        hits = [each for each in hits if fits_what_is_browsed(question, each)]
        hits = [each for each in hits if each.is_turn or _is_in_period(question, each.memory)]
    elif not question.wants_several:
        return hits[:1]
    return [each for each in hits if each.confidence >= _LISTED_FROM]


def _is_in_period(question: Question, memory: Memory) -> bool:
    period = question.period
    return not period or any(start <= memory.created_at <= end for start, end in period.readings)


def _with_conflicts(context: Context, sources: list[Memory]) -> tuple[list[Memory], list[Conflict]]:
    with context.reading() as connection:
        return prose.with_conflicts(context, connection, sources)


def _quoted(
    hits: list[Found], question: str, wants_several: bool, conflicts: list[Conflict]
) -> tuple[list[prose.Paragraph], list[Conflict]]:
    """Each hit's answer, then what may have changed those very words; and those conflicts."""
    paragraphs, warnings, concerning = [], [], list[Conflict]()
    for hit in hits:
        excerpt = answering(hit, question, wants_several)
        own = [
            each
            for each in conflicts
            for side in (each.older, each.newer)
            if side.id == hit.memory.id and _overlap(side.text, excerpt.text)
        ]
        if any(each in concerning for each in own):  # A list has the likelier side already.
            continue
        paragraphs.append(_cited(hit, excerpt, _LONGEST_ANSWER))
        concerning += own
        warnings += [_warning(each, is_of_newer=each.newer.id == hit.memory.id) for each in own]
        if newer := hit.successor:
            text = shorten(answering(newer, question).text, _LONGEST_ANSWER)
            warnings.append(prose.cited(newer.memory, f"Since then: {text}"))
        if excerpt.is_list and hit is hits[0]:  # Someone has written the list already.
            break
    return (_as_list(paragraphs) if len(paragraphs) > 1 else paragraphs) + warnings, concerning


def _cited(hit: Found, excerpt: Excerpt, length: int) -> prose.Paragraph:
    """The excerpt, with what it needs beside it to be understood alone."""
    memory, text, remarks = hit.memory, shorten(excerpt.text, length), []
    title = memory.display_title
    if hit.prompt:
        remarks.append(f"in reply to “{shorten(hit.prompt, 2 * _LONGEST_REMARK)}”")
    elif (memory.title or not excerpt.is_whole) and not (
        title.startswith("---") or stands_in(title, text)
    ):
        remarks.append(f"in “{shorten(title, _LONGEST_REMARK)}”")
    if is_document(memory) and (place := place_of(memory, hit.passage, [])).page:
        remarks.append(str(place.heading).partition(":")[0].lower())
    if hit.has_ended or memory.status == "superseded":
        remarks.append("since superseded")
    return prose.cited(memory, text, *remarks)


def _warning(conflict: Conflict, *, is_of_newer: bool) -> prose.Paragraph:
    other = conflict.older if is_of_newer else conflict.newer
    opening = "This seems to replace" if is_of_newer else "A later note may have changed this"
    return prose.cited(other, f"{opening}: {other.text}")


def _overlap(claim: str, sentence: str) -> bool:
    """Whether one has all the words of the other, as a quote loses its bullets and its marks."""
    shorter, longer = sorted(map(content_terms, (claim, sentence)), key=len)
    return shorter <= longer


def _nearest(hits: list[Found], question: str) -> list[prose.Paragraph]:
    quotes = [_cited(each, answering(each, question), _LONGEST_NEAREST) for each in hits]
    opening = prose.Paragraph(text="I don't know. The nearest notes are:", citations=[])
    return [opening, *_as_list(quotes)]


def _source(memory: Memory, hit: Found | None) -> Source:
    confidence = round(hit.confidence, 3) if hit else None
    if not (hit and is_document(memory)):
        return Source(**dict(quote(memory, _LONGEST_SOURCE)), confidence=confidence)
    quoted = quote(memory, _LONGEST_SOURCE, text=words_of(memory, hit.passage))
    return Source(**dict(quoted), **dict(place_of(memory, hit.passage, [])), confidence=confidence)


def _as_list(paragraphs: list[prose.Paragraph]) -> list[prose.Paragraph]:
    return [each.model_copy(update={"text": f"- {each.text}"}) for each in paragraphs]


def _gaps(question: str, sources: Sequence[Memory], passages: Sequence[str] = ()) -> list[str]:
    """The names in the question that no source has. Any other word may have been put otherwise."""
    said = " ".join(
        f"{m.author or ''} {m.title or ''} {' '.join(m.tags)} {m.text[:20_000]}" for m in sources
    )
    far_in = [e for e in passages if any(each.text.find(e, 20_000) >= 0 for each in sources)]
    covered = content_terms(" ".join((said, *far_in)))
    covered |= content_terms(" ".join((*MONTHS, *WEEKDAYS)))
    marks_names = not question.istitle() and may_be_english(question)  # German has more capitals.
    names = _NAME.findall(question) if marks_names else []
    missing = [name for name in dict.fromkeys(names) if content_terms(name) - covered]
    return [f"No source mentions: {', '.join(missing[:10])}."] if missing else []


def _reply(
    paragraphs: list[prose.Paragraph],
    sources: list[Memory],
    conflicts: list[Conflict],
    gaps: list[str],
    level: Level,
    *,
    answered: bool,
    hits: Sequence[Found] = (),
) -> Answer:
    found_in = {each.memory.id: each for each in hits}
    return Answer(
        answered=answered,
        answer=prose.as_markdown(paragraphs),
        sources=[_source(memory, found_in.get(memory.id)) for memory in sources],
        gaps=gaps,
        conflicts=conflicts,
        level=level,
    )
