"""The daily digest and the weekly review."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, fit_list
from openbrain.domain.details import FRONTMATTER
from openbrain.domain.fields import When
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import selected
from openbrain.features.knowledge import prose
from openbrain.features.memories.capture import capture
from openbrain.features.memories.editing import update
from openbrain.features.planning.action_items import OpenAction, open_actions
from openbrain.store import judgements, labels, memories
from openbrain.store.database import Connection

_HIGHLIGHTS = 20
_CONSIDERED = 500
_LISTED = 10
_COPIES_BESIDE = 5
_COPIED = "From files and imports"
_COPYING_SOURCES = ("vault", "import")
_DATED = re.compile(r"^(?:created|date):|(?:^|/)\d{4}-\d\d-\d\d[^/\n]*$", re.MULTILINE)
_DIGEST = "digest"  # The kind of a saved one, which no later one reads.
_TASK = (
    "Review this period for its author: what was decided, what was learned, and what is still open."
)


class Review(Reply):
    since: datetime
    until: datetime
    memories: int
    by_kind: dict[str, int]
    by_source: dict[str, int]
    people: dict[str, int]
    topics: dict[str, int]
    summary: str
    level: Level
    open_actions: list[OpenAction]  # From any time: an old one is the likeliest to be forgotten.
    open_conflicts: int

    def fit(self, tokens: int) -> None:
        self.cut_text("summary", 2 * tokens, "The summary was cut; review fewer days.")
        if left_out := fit_list(self.open_actions, tokens // 6):
            self.notices.append(f"{left_out} open actions were left out.")


class Digest(Review):
    saved: str | None  # Its id.


@operation(
    Right.READ,
    family=Family.ANSWERS,
    help_group=HelpGroup.KNOWLEDGE,
    help_line="Review the last week",
)
def review(
    context: Context,
    *,
    days: Annotated[int, Field(ge=1, le=3660), "How far back."] = 7,
    all_projects: Annotated[bool, "See every project."] = False,
) -> Review:
    """Review the last week: what was saved, who and what came up, and what is still open."""
    selection = selected(context, {"all_projects": all_projects})
    return _review(context, selection, context.now - timedelta(days=days), context.now)


@operation(Right.READ, family=Family.REPORTS, help_group=HelpGroup.KNOWLEDGE)
def digest(
    context: Context,
    day: Annotated[When, "Such as yesterday."] = "today",
    *,
    all_projects: Annotated[bool, "See every project."] = False,
) -> Review:
    """Review one day."""
    selection = selected(context, {"all_projects": all_projects})
    return _review(context, selection, *context.period(day or "today"))


@operation(Right.WRITE, help_group=HelpGroup.KNOWLEDGE)
def digest_save(context: Context, day: Annotated[When, "Such as yesterday."] = "today") -> Digest:
    """Keep a day's digest as a memory, in place of an earlier one."""
    done = digest.function(context, day)
    return Digest(**dict(done), saved=_saved(context, done) if done.summary else None)


def _saved(context: Context, done: Review) -> str:
    title = f"Digest of {done.since.astimezone():%Y-%m-%d}"
    own = replace(
        selected(context, {}), namespaces=(context.namespace,), kinds=(_DIGEST,), ref=title
    )
    with context.reading() as connection:
        earlier = memories.page(connection, own, oldest_first=False, offset=0, limit=1)
    if earlier:
        return update.within(context, {"id": earlier[0].id, "text": done.summary}).id
    given = {"text": done.summary, "title": title, "ref": title, "kind": _DIGEST}
    return capture.within(context, given).id


def _review(context: Context, selection: Selection, since: datetime, until: datetime) -> Review:
    period = replace(selection, since=since, until=until)
    with context.reading() as connection:
        if _DIGEST in (kinds := memories.count_by(connection, period, "kind")):
            period = replace(period, kinds=tuple(kinds.keys() - {_DIGEST}) or ("note",))
        by_kind, by_source = (memories.count_by(connection, period, f) for f in ("kind", "source"))
        people, topics = (
            {
                each.name: each.memories
                for each in labels.counts(connection, period, (facet,))[:_LISTED]
            }
            for facet in ("person", "tag")
        )
        said, copied = _said_and_copied(connection, period, by_source)
        highlights = said[:_HIGHLIGHTS]
        copied = copied[
            : min(_HIGHLIGHTS - len(highlights), _COPIES_BESIDE if said else _HIGHLIGHTS)
        ]
        sources, disputed = prose.with_conflicts(context, connection, highlights or copied)
        to_do = open_actions(connection, replace(selection, until=until), _HIGHLIGHTS)
        conflicts = judgements.conflicts(
            connection, selection.namespaces, status="open", project=selection.project
        )
    total = sum(by_kind.values())
    if total > (covered := len(highlights) + len(copied)):
        context.notice(f"The summary covers the {covered} weightiest of {total:,} memories.")
    paragraphs, level = prose.composed(context, _TASK, sources, disputed, "")
    if said:
        paragraphs += [prose.extract(e, "").model_copy(update={"heading": _COPIED}) for e in copied]
    return Review(
        since=since,
        until=until,
        memories=total,
        by_kind=dict(list(by_kind.items())[:_HIGHLIGHTS]),
        by_source=dict(list(by_source.items())[:_LISTED]),
        people=people,
        topics=topics,
        summary=prose.as_markdown(paragraphs),
        level=level,
        open_actions=to_do,
        open_conflicts=len(conflicts),
    )


def _said_and_copied(
    connection: Connection, period: Selection, sources: Iterable[str]
) -> tuple[list[Memory], list[Memory]]:
    """What was said in the period, and what only arrived in it; the weightiest first."""
    # Each source and both ends, or one large copy would hide all the rest.
    found = {
        memory.number: memory
        for source in [None, *sources][:_LISTED]
        for oldest_first in ((False, True) if source in _COPYING_SOURCES else (False,))
        for memory in memories.page(
            connection,
            replace(period, source=source),
            oldest_first=oldest_first,
            offset=0,
            limit=_CONSIDERED,
        )
    }
    weightiest = sorted(
        found.values(),
        key=lambda m: ((m.salience or 3) + (m.kind == "decision"), m.created_at, m.number),
        reverse=True,
    )
    return [m for m in weightiest if not _is_copied(m)], list(filter(_is_copied, weightiest))


def _is_copied(memory: Memory) -> bool:
    """Whether its date is only that of a file or of an import."""
    if memory.source not in _COPYING_SOURCES:
        return False
    if memory.path:
        return not _DATED.search(f"{memory.path}\n{memory.details.get(FRONTMATTER, '')}")
    return memory.updated_at - memory.created_at < timedelta(minutes=10)
