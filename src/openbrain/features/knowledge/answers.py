"""Cited answers and summaries."""

from typing import Annotated, Unpack

from pydantic import Field

from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, fit_list
from openbrain.domain.fields import Name, Query, When
from openbrain.domain.memory import Memory
from openbrain.features.common.filters import Filters, Limit, OnlyIn, selected
from openbrain.features.common.views import Quote, quote
from openbrain.features.knowledge import prose
from openbrain.features.knowledge.conflicts import Conflict
from openbrain.features.retrieval.search import Hit, search
from openbrain.search.analyse import query_terms, terms
from openbrain.store import memories

_READ = 8
_EXTRACTED = 3
_WITHIN_SCORE = 2.0  # Of the best hit: about a seventh as likely.
_ANSWER = (
    "Answer the question in one or two short paragraphs. If the sources answer only a part of it, "
    "say which part is missing."
)
_SUMMARY = (
    "Summarise the sources, as they bear on the topic if there is one, in one to four paragraphs."
)


class Answer(Reply):
    answer: str
    sources: list[Quote]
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
    unlisted=("limit", "max_age_days", "namespace"),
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
    limit: Annotated[Limit, "How many memories to draw on."] = _READ,
    max_age_days: Annotated[
        Annotated[int, Field(ge=1)] | None, "Name any older source as stale."
    ] = None,
    namespace: OnlyIn = None,
) -> Answer:
    """Answer a question from memory, with citations, and with any gaps and conflicts."""
    filters: Filters = {
        "all_projects": all_projects,
        "project": project or "",
        "as_of": as_of or "",
    }
    context = context.reading_only(namespace)
    hits = _hits(context, question, limit, filters)
    sources, conflicts = _load_sources(context, hits)
    if not hits:
        return _reply([], [], [], ["Nothing stored bears on this."], "local")
    passages = [hit.text for hit in hits] + [rival.text for rival in sources[len(hits) :]]
    paragraphs = None
    if not context.assistance.denies(question):
        paragraphs = prose.written(
            context, _ANSWER, sources, conflicts, passages, question=question
        )
    level: Level = "llm" if paragraphs else "local"
    if not paragraphs:
        best = [at for at, hit in enumerate(hits) if hit.score >= hits[0].score - _WITHIN_SCORE]
        paragraphs = [
            prose.extract(sources[at], question, passages[at]) for at in best[:_EXTRACTED]
        ]
    cited = {id for each in paragraphs for id in each.citations}
    conflicts = [each for each in conflicts if cited & {each.older.id, each.newer.id}]
    disputed = {side.id for each in conflicts for side in (each.older, each.newer)}
    undisputed = [
        each for each in paragraphs if level == "llm" or not disputed.issuperset(each.citations)
    ]
    used = [memory for memory in sources if memory.id in cited | disputed]
    reply = _reply(
        prose.disputes(conflicts) + undisputed, used, conflicts, _gaps(question, used), level
    )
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
        sources, conflicts = _load_sources(context, _hits(context, topic, limit, filters))
    else:
        with context.reading() as connection:
            sources = memories.page(
                connection, selected(context, filters), oldest_first=False, offset=0, limit=limit
            )
            sources, conflicts = prose.with_conflicts(context, connection, sources)
    if not sources:
        return _reply([], [], [], ["No memory matches."], "local")
    about = "" if context.assistance.denies(topic or "") else topic or ""
    paragraphs, level = prose.composed(context, _SUMMARY, sources, conflicts, about)
    gaps = [f"Only {limit} memories were read; there may be more."] if len(sources) >= limit else []
    return _reply(paragraphs, sources, conflicts, gaps + _gaps(topic or "", sources), level)


def _hits(context: Context, query: str, limit: int, filters: Filters) -> list[Hit]:
    return search.function(context, query, limit=limit, **filters).results


def _load_sources(context: Context, hits: list[Hit]) -> tuple[list[Memory], list[Conflict]]:
    """The hits' memories and their conflicts. A hit purged a moment ago is dropped from `hits`."""
    with context.reading() as connection:
        found = memories.having(
            connection, context.readable, "number", [hit.number for hit in hits]
        )
        by_number = {memory.number: memory for memory in found}
        hits[:] = [hit for hit in hits if hit.number in by_number]
        return prose.with_conflicts(context, connection, [by_number[hit.number] for hit in hits])


def _gaps(question: str, sources: list[Memory]) -> list[str]:
    said = " ".join(
        f"{m.author or ''} {m.title or ''} {' '.join(m.tags)} {m.text[:20_000]}" for m in sources
    )
    covered = {term.text for term in terms(said)}
    missing = [
        t.word or t.text for t in query_terms(question) if not t.is_stop and t.text not in covered
    ]
    return [f"No source mentions: {', '.join(missing[:10])}."] if missing else []


def _reply(
    paragraphs: list[prose.Paragraph],
    sources: list[Memory],
    conflicts: list[Conflict],
    gaps: list[str],
    level: Level,
) -> Answer:
    quotes = [quote(memory, 120) for memory in sources]
    return Answer(
        answer=prose.as_markdown(paragraphs),
        sources=quotes,
        gaps=gaps,
        conflicts=conflicts,
        level=level,
    )
