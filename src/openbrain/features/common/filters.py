"""The arguments that narrow a search or a list, and the selection that they mean."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, TypedDict, get_args

from pydantic import BeforeValidator, Field

from openbrain.base.errors import InvalidInputError
from openbrain.core.context import Context
from openbrain.domain.fields import Name, Names, Scope, Tags, When, as_list
from openbrain.domain.memory import EPISODE, Standing, Status
from openbrain.domain.selection import Selection

Limit = Annotated[int, Field(ge=1, le=1000), "How many to return."]
OnlyIn = Annotated[Name | None, "Only from this one of the namespaces that you read."]
Offset = Annotated[int, Field(ge=0, le=10**9), "How many to skip; a reply gives next_offset."]
Saliences = Annotated[
    Annotated[list[Annotated[int, Field(ge=1, le=5)]], BeforeValidator(as_list)] | None,
    "Only with one of these saliences; none counts as 3.",
]
Within = Annotated[
    Literal["memory", "conversations", "all"], "Kept memories (the default), raw turns, or both."
]

_STANDINGS: dict[str, tuple[Standing, ...]] = {
    "memory": ("kept",),
    "conversations": ("raw",),
    "all": ("kept", "raw"),
}


class Description(TypedDict, total=False):
    kind: Annotated[Names, "Only these kinds."]
    tags: Annotated[Tags, "Only with any of these tags."]
    people: Annotated[Names, "Only about any of these people."]
    author: Annotated[Name, "Only by this author."]
    source: Annotated[Name, "Only from this source, such as cli, mcp or import."]
    session: Annotated[Name, "Only from this session."]
    since: Annotated[When, "Only said since then: 2024-03-01, 'last friday'."]
    until: Annotated[When, "Only said until then."]


class Filters(Description, total=False):
    project: Annotated[Name, "See this project instead of the current one."]
    strict: Annotated[bool, "Leave out memories that have no project."]
    all_projects: Annotated[bool, "See every project."]
    within: Within
    scope: Annotated[Scope, "Also the events of sessions with exactly this scope."]
    include_superseded: Annotated[bool, "Also what has been replaced."]
    include_archived: Annotated[bool, "Also what is archived."]
    as_of: Annotated[When, "What was true then."]
    known_at: Annotated[When, "What the store held then, before later changes."]


def everything(namespaces: tuple[str, ...]) -> Selection:
    return Selection(
        namespaces=namespaces,
        standings=get_args(Standing),
        statuses=get_args(Status),
        any_scope=True,
        episodes=True,
    )


def described(context: Context, base: Selection, description: Description) -> Selection:
    since = context.start_of(description.get("since"))
    until = context.end_of(description.get("until"))
    if since and until and since > until:
        raise InvalidInputError("'since' is later than 'until'. Swap them.")
    return replace(
        base,
        kinds=tuple(kind.lower() for kind in description.get("kind", ())),
        tags=tuple(description.get("tags", ())),
        people=tuple(description.get("people", ())),
        author=description.get("author"),
        source=description.get("source"),
        session=description.get("session"),
        since=since,
        until=until,
    )


def selected(context: Context, filters: Filters) -> Selection:
    statuses: list[Status] = ["active"]
    if filters.get("include_superseded"):
        statuses.append("superseded")
    if filters.get("include_archived"):
        statuses.append("archived")
    is_by_project = not filters.get("all_projects")
    base = Selection(
        namespaces=context.readable,
        standings=_STANDINGS[filters.get("within", "memory")],
        statuses=tuple(statuses),
        project=(filters.get("project") or context.project) if is_by_project else None,
        strict=is_by_project and filters.get("strict", False),
        scope=filters.get("scope") or None,
        now=context.end_of(filters.get("known_at")) or _end_of_minute(context.now),
        as_of=context.end_of(filters.get("as_of")),
        known_at=context.end_of(filters.get("known_at")),
    )
    selection = described(context, base, filters)
    if "task" in selection.kinds and "kept" in selection.standings:
        selection = replace(selection, standings=(*selection.standings, "checkbox"))
    if selection.kinds == (EPISODE,) and "raw" not in selection.standings:
        selection = replace(selection, standings=(*selection.standings, "raw"))
    return selection


def _end_of_minute(moment: datetime) -> datetime:
    """Round up, so that one search's selection equals the next's and their SQL is built once."""
    return moment.replace(second=59, microsecond=999_999)
