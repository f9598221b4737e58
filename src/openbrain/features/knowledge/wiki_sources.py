"""What a wiki page is compiled from, and how far it has fallen behind that."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from openbrain.base.folding import fold, slug
from openbrain.core.context import Context
from openbrain.core.reply import Value
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.neighbours import mentioning
from openbrain.features.retrieval.finder import Finder
from openbrain.language.facets import CONTACT, ENTITY, NAME, NAMED
from openbrain.language.names import key_of
from openbrain.search.showing import LIKELY_FROM
from openbrain.store import judgements, labels, memories
from openbrain.store.database import Connection
from openbrain.store.pages import WikiPage

FEWEST_SOURCES = 3
MOST_SOURCES = 60

_STALE_FROM_NEW = 6
_ALL_WORDS = 0.99
_ID = re.compile(r"\b[0-9a-f]{8}\b")


@dataclass(frozen=True)
class Subject:
    """A topic as one project sees it; or with no topic, the project itself."""

    namespace: str
    project: str
    slug: str

    @property
    def title(self) -> str:
        return self.slug or self.project


class Staleness(Value):
    new_memories: int
    changed_sources: int  # Edited, superseded, archived or forgotten since.
    open_conflicts: int
    age_days: int
    rejected: bool
    stale: bool


def sources_of(context: Context, connection: Connection, subject: Subject) -> list[Memory]:
    """The note that is called so, then what has the topic as a tag or a name, newest first."""
    selection, own = _selection(subject), []
    if subject.slug:
        spellings = (subject.slug, subject.slug.replace("-", " "))
        own = _newest(connection, replace(selection, labelled=((NAME, CONTACT), spellings)))
        tags = [each.name for each in labels.counts(connection, selection, ("tag",))]
        keys = (*(fold(tag) for tag in tags if slug(tag) == subject.slug), key_of(subject.slug))
        selection = replace(selection, labelled=(("tag", ENTITY, *NAMED.values()), keys))
    else:
        selection = replace(selection, strict=True)
    return _usable(context, own + _newest(connection, selection))


def with_searched(context: Context, subject: Subject, labelled: list[Memory]) -> list[Memory]:
    """These sources and, if they are too few for a page, what a search for the topic finds."""
    if len(labelled) >= FEWEST_SOURCES or not subject.slug:
        return labelled
    finder = Finder(context, subject.slug.replace("-", " "))
    found = finder.find(_selection(subject), MOST_SOURCES).found
    likely = [
        each.memory
        for each in found
        if not each.has_ended and (each.confidence >= LIKELY_FROM or each.coverage >= _ALL_WORDS)
    ]
    return _usable(context, labelled + sorted(likely, key=lambda e: e.created_at, reverse=True))


def _selection(subject: Subject) -> Selection:
    return Selection(namespaces=(subject.namespace,), project=subject.project or None)


def _newest(connection: Connection, selection: Selection) -> list[Memory]:
    return memories.page(
        connection, selection, oldest_first=False, offset=0, limit=4 * MOST_SOURCES
    )


def _usable(context: Context, found: list[Memory]) -> list[Memory]:
    holding = {m.number: m for m in found if not m.valid_until or m.valid_until > context.now}
    return [m for m in holding.values() if not context.assistance.is_denied(m)][:MOST_SOURCES]


def common_topics(connection: Connection, namespace: str, fewest: int) -> list[str]:
    """The slugs of the tags that at least `fewest` memories have, the commonest first."""
    tags = labels.counts(connection, Selection(namespaces=(namespace,)), ("tag",))
    slugs = (slug(tag.name) for tag in tags if tag.memories >= fewest)
    return list(dict.fromkeys(filter(None, slugs)))


def without_rejected(sources: list[Memory], reasons: list[str]) -> list[Memory]:
    """The sources, except those that a reason names by their short id."""
    named = {id for reason in reasons for id in _ID.findall(reason)}
    return [memory for memory in sources if memory.short_id not in named]


def staleness(context: Context, connection: Connection, page: WikiPage) -> Staleness:
    subject = Subject(page.namespace, page.project, page.slug)
    now_sources = sources_of(context, connection, subject)
    if subject.slug and len(now_sources) < FEWEST_SOURCES:  # No model runs for a mere listing.
        words = subject.slug.replace("-", " ")
        now_sources = mentioning(context, connection, words, _selection(subject), MOST_SOURCES)
    new = sum(m.number not in page.sources and m.updated_at > page.compiled_at for m in now_sources)
    used = memories.having(connection, (page.namespace,), "number", page.sources)
    changed = sum(_has_changed(context, memory, page.compiled_at) for memory in used)
    conflicts = judgements.open_touching(connection, page.sources)
    unseen = any(each.judged_at > page.compiled_at for each in conflicts)
    return Staleness(
        new_memories=new,
        changed_sources=changed,
        open_conflicts=len(conflicts),
        age_days=max((context.now - page.compiled_at).days, 0),
        rejected=page.rejection is not None,
        stale=bool(new >= _STALE_FROM_NEW or changed or unseen or page.rejection),
    )


def _has_changed(context: Context, memory: Memory, since: datetime) -> bool:
    return (
        memory.status != "active"
        or memory.updated_at > since
        or context.assistance.is_denied(memory)
    )
