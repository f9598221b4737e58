"""Wiki pages: one cited account of a topic or a project, compiled from its memories."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from openbrain.base.errors import (
    ConflictError,
    DeniedTopicError,
    InvalidInputError,
    NotFoundError,
    TooFewSourcesError,
)
from openbrain.base.folding import slug
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, fit_list, paged
from openbrain.core.secrets import Secrets
from openbrain.domain.fields import Id, Name, Title, When
from openbrain.domain.memory import Memory
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.views import Quote, quote
from openbrain.features.knowledge import prose, strikes
from openbrain.features.knowledge.conflicts import Conflict
from openbrain.features.knowledge.wiki_sources import (
    FEWEST_SOURCES,
    MOST_SOURCES,
    Staleness,
    Subject,
    common_topics,
    sources_of,
    staleness,
    with_searched,
    without_rejected,
)
from openbrain.store import memories, pages
from openbrain.store.database import Connection

Topic = Annotated[Name | None, "Any subject; without it, the project's own page."]
Project = Annotated[Name | None, "Instead of the current project."]

_REJECTIONS_HEEDED = 5
_TASK = (
    "Write a wiki page on the topic, in three to eight paragraphs without headings. Earlier "
    "versions were rejected for the reasons in rejections; avoid those faults."
)


class PageEntry(Value):
    topic: str
    project: str | None
    version: int
    level: str
    compiled_at: datetime
    staleness: Staleness
    source_count: int


class NumberedParagraph(prose.Paragraph):
    number: int
    struck: bool = False  # A reader has said that it is wrong, so no version shows it.


class WikiPage(PageEntry, Reply):
    markdown: str
    rejection: str | None
    sources: list[Quote]  # Those that are cited.
    paragraphs: list[NumberedParagraph]  # The same, one by one, and those that are struck.

    def fit(self, tokens: int) -> None:
        self.paragraphs = []  # The markdown has them.
        self.cut_text("markdown", 2 * tokens, "The page was cut; `brain wiki get` shows all of it.")
        if left_out := fit_list(self.sources, tokens // 4):
            self.notices.append(f"{left_out} sources were left out; fetch them by their ids.")


class WikiPages(Page):
    ITEMS = "pages"

    pages: list[PageEntry]


class Refreshed(Reply):
    status: Literal["compiled", "unchanged", "would_compile"]
    topic: str
    version: int | None
    level: Level | None
    rejections: list[str]
    sources: list[Quote]  # For a dry run, to draft from.

    def fit(self, tokens: int) -> None:
        if left_out := fit_list(self.sources, tokens - 800):
            self.notices.append(f"The {left_out} oldest sources were left out.")


class Compiled(Reply):
    compiled: list[str]
    unchanged: list[str]
    would_compile: list[str]
    refused: list[str]


class _Material(NamedTuple):
    sources: list[Memory]
    conflicts: list[Conflict]
    rejections: list[str]


class Written(NamedTuple):
    subject: Subject
    paragraphs: list[prose.Paragraph]
    sources: list[Memory]
    level: Level


@operation(Right.READ, family=Family.WIKI, commands=("wiki get",))
def wiki_get(
    context: Context,
    topic: Topic = None,
    *,
    project: Project = None,
    version: Annotated[int | None, "An earlier version."] = None,
) -> WikiPage:
    """Read the wiki page of a topic. Trust it less if it is stale."""
    with context.reading() as connection:
        subject = _listed(context, connection, _subject(context, topic, project), project)
        return view_of(context, connection, _stored(connection, subject, version))


@operation(
    Right.READ,
    family=Family.DIRECTORY,
    commands=("wiki", "wiki list"),
    help_group=HelpGroup.KNOWLEDGE,
    help_line="Read a cited page for each topic",
)
def wiki_list(
    context: Context,
    *,
    since: Annotated[When | None, "Only those compiled since then."] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> WikiPages:
    """List the wiki pages, newest first."""
    with context.reading() as connection:
        found, start = pages.latest(connection, context.namespace), context.start_of(since)
        recent = [each for each in found if not start or each.compiled_at >= start]
        shown, position = paged(recent[offset:], offset, limit)
        return WikiPages(pages=[_entry(context, connection, each) for each in shown], **position)


@operation(Right.WRITE, family=Family.WIKI, commands=("wiki refresh",))
def wiki_refresh(
    context: Context,
    topic: Topic = None,
    *,
    project: Project = None,
    dry_run: Annotated[bool, "Only return the sources."] = False,
    draft: Annotated[
        prose.Draft | None, "Your own paragraphs, each citing ids of the sources."
    ] = None,
) -> Refreshed:
    """Compile a new version of a wiki page. To write it yourself, get the sources with dry_run,
    then hand in a draft."""
    return compile_page(context, _subject(context, topic, project), dry_run, draft)


@operation(Right.WRITE, family=Family.DIRECTORY, commands=("wiki compile",))
def wiki_compile(
    context: Context,
    *,
    top: Annotated[Limit, "How many topics."] = 25,
    dry_run: Annotated[bool, "Only say which would be compiled."] = False,
) -> Compiled:
    """Refresh the pages of the commonest topics."""
    with context.reading() as connection:
        topics = common_topics(connection, context.namespace, FEWEST_SOURCES)[:top]
    done: dict[str, list[str]] = {
        "compiled": [],
        "unchanged": [],
        "would_compile": [],
        "refused": [],
    }
    for topic in topics:
        try:
            done[compile_page(context, _subject(context, topic, None), dry_run).status].append(
                topic
            )
        except (DeniedTopicError, TooFewSourcesError):
            done["refused"].append(topic)
    return Compiled(**done)


@operation(Right.WRITE, commands=("wiki strike",))
def wiki_strike(
    context: Context,
    topic: Topic = None,
    *,
    paragraph: Annotated[Id, "Some words that only it has, or its number."],
    restore: Annotated[bool, "Put it back instead."] = False,
    if_version: Annotated[int | None, "Refuse if the page is at another version."] = None,
    project: Project = None,
) -> WikiPage:
    """Take a wrong paragraph off a page and its later versions. That settles a rejection."""
    with context.writing() as connection:
        subject = _listed(context, connection, _subject(context, topic, project), project)
        page = _stored(connection, subject, None)
        if if_version not in (None, page.version):
            raise ConflictError("The page has changed meanwhile. Read it again.")
        chosen = strikes.number_of(page, paragraph)
        marked = [
            strikes.marked(each, is_struck=not restore) if number == chosen else each
            for number, each in enumerate(page.paragraphs, 1)
        ]
        version = pages.next_version(connection, page.namespace, page.project, page.slug)
        rejection = page.rejection if restore else None
        page = replace(page, version=version, paragraphs=marked, rejection=rejection)
        pages.add(connection, page)
        return view_of(context, connection, page)


@operation(Right.WRITE, may_spool=True, family=Family.DIRECTORY, commands=("wiki reject",))
def wiki_reject(
    context: Context,
    topic: Topic = None,
    *,
    reason: Annotated[
        Title, "What is wrong. A memory whose short id it names is left out from now on."
    ],
    project: Project = None,
) -> WikiPage:
    """Mark a page as wrong, with a reason that its next compile heeds."""
    if not reason:
        raise InvalidInputError("The reason is empty. Say what is wrong with the page.")
    with context.writing() as connection:
        page = _stored(connection, subject := _subject(context, topic, project), None)
        reasons = filter(None, (page.rejection, Secrets(context).mask_text(reason)))
        pages.reject(connection, page, "; ".join(reasons))
        return view_of(context, connection, _stored(connection, subject, None))


def compile_page(
    context: Context,
    subject: Subject,
    dry_run: bool = False,
    draft: list[prose.Drafted] | None = None,
) -> Refreshed:
    material = _material_for(context, subject)
    reply = Refreshed(
        status="would_compile",
        topic=subject.title,
        version=None,
        level=None,
        rejections=material.rejections,
        sources=[],
    )
    written = _from_draft(subject, material, draft) if draft else None
    if dry_run:
        return reply.model_copy(update={"sources": list(map(quote, material.sources))})
    if not written:
        paragraphs, level = prose.composed(
            context,
            _TASK,
            material.sources,
            material.conflicts,
            subject.title,
            rejections=material.rejections,
        )
        written = Written(subject, paragraphs, material.sources, level)
    with context.writing() as connection:
        status, version = save_page(context, connection, written)
    return reply.model_copy(update={"status": status, "version": version, "level": written.level})


def drafted_page(context: Context, subject: Subject, draft: list[prose.Drafted]) -> Written:
    """An assistant's draft, checked against the page's sources and ready to be saved."""
    return _from_draft(subject, _material_for(context, subject), draft)


def _from_draft(subject: Subject, material: _Material, draft: list[prose.Drafted]) -> Written:
    if problem := prose.problem_with(draft, material.sources):
        raise InvalidInputError(f"The draft was not saved: {problem}. A dry run lists the sources.")
    paragraphs = prose.accepted(draft, material.sources) + prose.disputes(material.conflicts)
    return Written(subject, paragraphs, material.sources, "assistant")


def _material_for(context: Context, subject: Subject) -> _Material:
    if context.assistance.denies(subject.title):
        raise DeniedTopicError(
            f"{subject.title!r} is on the denylist. Take it off to give it a page."
        )
    with context.reading() as connection:
        earlier = pages.versions(connection, subject.namespace, subject.project, subject.slug)
        # A project reads, and so may have rejected, the page that was compiled outside any.
        shared = (
            pages.versions(connection, subject.namespace, "", subject.slug)
            if subject.project
            else []
        )
        reasons = list(dict.fromkeys(e.rejection for e in (*earlier, *shared) if e.rejection))
        labelled = sources_of(context, connection, subject)
    sources = without_rejected(with_searched(context, subject, labelled), reasons)
    with context.reading() as connection:
        sources, conflicts = prose.with_conflicts(context, connection, sources)
    if len(sources) < (1 if earlier else FEWEST_SOURCES):
        raise TooFewSourcesError(
            f"A page needs {FEWEST_SOURCES} active memories, and {subject.title!r} has "
            f"{len(sources)}. `brain topics` and `brain entities` show what has enough."
        )
    if len(sources) >= MOST_SOURCES:
        context.notice(f"A page is compiled from its {MOST_SOURCES} newest memories.")
    heeded = [each for each in reasons if not context.assistance.denies(each)][:_REJECTIONS_HEEDED]
    if earlier:
        struck = strikes.struck_in(earlier[0])
        heeded += [f"This is wrong: {e}" for e in struck if not context.assistance.denies(e)]
    return _Material(sources, conflicts, heeded)


def save_page(
    context: Context, connection: Connection, written: Written, receipt: int | None = None
) -> tuple[str, int]:
    """Store it as the next version unless nothing has changed; returns which, and the version."""
    subject, secrets = written.subject, Secrets(context)
    name = (subject.namespace, subject.project, subject.slug)
    plain = [e.model_dump() | {"text": secrets.mask_text(e.text)} for e in written.paragraphs]
    numbers = [memory.number for memory in written.sources]
    if len(memories.having(connection, (subject.namespace,), "number", numbers)) < len(numbers):
        raise ConflictError("A source was purged while the page was compiled. Refresh it again.")
    last = next(iter(pages.versions(connection, *name)), None)
    rejection = None
    if last:
        plain = strikes.carried_over(plain, last, {memory.id for memory in written.sources})
        rejection = strikes.unanswered_rejection(plain, last)
        if rejection:
            context.notice(
                "It still says all that it said, so it is still rejected. Strike the paragraph "
                "that is wrong, or correct its source."
            )
        is_same = (plain, rejection) == (last.paragraphs, last.rejection)
        if is_same and not staleness(context, connection, replace(last, rejection=None)).stale:
            return "unchanged", last.version
    version = pages.next_version(connection, *name)
    page = pages.WikiPage(
        *name, version, plain, numbers, written.level, context.now, rejection, receipt
    )
    pages.add(connection, page)
    secrets.report()
    return "compiled", version


def _subject(context: Context, topic: str | None, project: str | None) -> Subject:
    subject = Subject(context.namespace, project or context.project or "", slug(topic or ""))
    if not subject.title or (topic and not subject.slug):
        raise InvalidInputError("Name a topic, or a project for its own page.")
    return subject


def _listed(
    context: Context, connection: Connection, subject: Subject, named: str | None
) -> Subject:
    """The subject or, if it has no page, that of a page which is listed under the same topic."""
    names = pages.names(connection, subject.namespace)
    if (subject.project, subject.slug) in names or ("", subject.slug) in names:
        return subject
    for project, own_slug in names:
        if subject.slug == (own_slug or slug(project)) and named in (None, project):
            if project != subject.project:
                context.notice(f"This page belongs to the project {project}.")
            return Subject(subject.namespace, project, own_slug)
    return subject


def _stored(connection: Connection, subject: Subject, version: int | None) -> pages.WikiPage:
    """The stored page. A project with none of its own on a topic gets the one made outside any."""
    for page_project in (subject.project, ""):
        for page in pages.versions(connection, subject.namespace, page_project, subject.slug):
            if version in (None, page.version):
                return page
    what = f"version {version} of the page" if version else "page"
    raise NotFoundError(
        f"There is no {what} on {subject.title!r}. Refresh the wiki to compile one."
    )


def _entry(context: Context, connection: Connection, page: pages.WikiPage) -> PageEntry:
    return PageEntry(
        topic=page.slug or page.project,
        project=page.project or None,
        version=page.version,
        level=page.level,
        compiled_at=page.compiled_at,
        staleness=staleness(context, connection, page),
        source_count=len(page.sources),
    )


def view_of(context: Context, connection: Connection, page: pages.WikiPage) -> WikiPage:
    """The page as a reply, without paragraphs that rest on a forgotten or denied memory."""
    used = memories.having(connection, (page.namespace,), "number", page.sources)
    existing = {
        memory.id: memory
        for memory in used
        if memory.status != "deleted" and not context.assistance.is_denied(memory)
    }
    stored = [NumberedParagraph(**each, number=n) for n, each in enumerate(page.paragraphs, 1)]
    supported = [each for each in stored if existing.keys() >= set(each.citations)]
    paragraphs = [each for each in supported if not each.struck]
    entry = _entry(context, connection, page)
    if entry.staleness.stale:
        context.notice("This page is stale. Refresh it, or search for what is newer.")
    cited = dict.fromkeys(id for each in paragraphs for id in each.citations)
    context.runtime.usage.record([existing[id].number for id in cited], context.now)
    return WikiPage(
        **dict(entry),
        markdown=prose.as_markdown(paragraphs),
        paragraphs=supported,
        rejection=page.rejection,
        sources=[quote(existing[id], 120) for id in cited],
    )
