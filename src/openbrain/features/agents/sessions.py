"""Sessions: a lane of events under an exact scope, wrapped up and handed on."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from openbrain.base.agents import agent_name
from openbrain.base.errors import NotFoundError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, writing
from openbrain.domain.fields import Id, Name, Names, Object, Scope, Text, Title, When, as_list
from openbrain.domain.memory import SALIENCE_OF_TIER, USUAL_SALIENCE, Memory, digest, new_id
from openbrain.features.agents.lanes import (
    events_in,
    events_of,
    find_lane,
    find_or_start_lane,
    lane_of,
    parts_of,
    scope_to_read,
    scope_to_write,
)
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset, Saliences
from openbrain.features.memories.superseding import supersede_with
from openbrain.language.restating import subject_of
from openbrain.store import memories
from openbrain.store.database import Connection

ANYONE = "anyone"

_LONGEST_SHOWN = 5000

EventType = Literal[
    "fact",
    "decision",
    "blocker",
    "action",
    "artifact",
    "receipt",
    "question",
    "correction",
    "handoff",
]
SessionKey = Annotated[Id, "Your own name for the session."]
GivenScope = Annotated[Scope | None, "Such as agent=a,channel=c; it must match exactly."]
PartialScope = Annotated[
    bool, "A part of the scope will do: the session remembers the rest, and a write adds to it."
]
AnyProject = Annotated[bool, "Find the session by its name alone, in whichever project."]
NewIn = Annotated[Name | None, "For a new session, instead of the current project."]
# A sentence may hold a comma, so one string is one item.
Points = Annotated[
    list[Title], BeforeValidator(lambda v: as_list(v) if str(v).startswith("[") else [v])
]


class Lane(Value):
    id: str
    session: str
    topic: str | None
    status: Literal["active", "wrapped"]
    project: str | None
    started_at: datetime
    summary: str | None
    scope: dict[str, str]
    updated_at: datetime
    metadata: dict[str, Any] | None  # Only where it is asked for whole.


class Event(Value):
    id: str
    type: str
    text: str
    author: str | None
    at: datetime
    happened_at: datetime
    source: str | None
    salience: int
    metadata: dict[str, Any] | None  # Only where it is asked for whole.


class Lanes(Page):
    ITEMS = "sessions"

    sessions: list[Lane]


class Session(Lane, Page):
    ITEMS = "events"

    events: list[Event]  # Newest first.


class Started(Session):
    is_new: bool


class Appended(Event, Reply):
    duplicate: bool
    session_id: str
    started_session: bool


class Wrapped(Lane, Reply):
    handoff: str | None  # Its id, unless the summary stays in its scope.
    duplicate: bool  # The summary was this one already.
    event_count: int
    change: str


@operation(
    Right.READ,
    family=Family.SESSIONS,
    commands=("session", "session list"),
    help_group=HelpGroup.ASSISTANTS,
)
def session_list(
    context: Context,
    *,
    scope: GivenScope = None,
    partial_scope: Annotated[bool, "Also those whose scope has further parts."] = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Lanes:
    """List the sessions of one scope, newest first."""
    with context.reading() as connection:
        lanes = in_role(connection, (context.namespace,), "session", standing="raw")
    own = [
        each
        for each in lanes
        if each.scope == ((scope_to_read(each, scope) if partial_scope else scope) or None)
    ]
    shown, position = paged(own[offset:], offset, limit)
    return Lanes(sessions=[Lane(**_lane(each)) for each in shown], **position)


@operation(Right.WRITE, family=Family.SESSIONS, commands=("session start",))
def session_start(
    context: Context,
    session: SessionKey,
    *,
    scope: GivenScope = None,
    topic: Annotated[Title | None, "What it is about."] = None,
    project: NewIn = None,
    any_project: AnyProject = False,
    narrow: Annotated[
        bool, "Let the scope add to the session's own; it can change none of it."
    ] = False,
    partial_scope: PartialScope = False,
    whole: Annotated[bool, "Uncut texts, and the events' metadata."] = False,
) -> Started:
    """Start a session, or resume it and get its latest events. Its scope is fixed from now on."""
    context = context.in_project(project)
    with writing(context, "start", embed=False) as writer:
        known = find_lane(context, writer.connection, str(session), any_project)
        is_narrower = narrow and known and parts_of(known.scope).items() < parts_of(scope).items()
        if partial_scope or is_narrower:
            scope = scope_to_write(writer, known, scope)
        lane = find_or_start_lane(context, writer, str(session), scope, topic, any_project)
        _notice_ignored_project(context, lane, project)
        writer.update(
            lane,
            replace(lane, title=topic or lane.title, details=lane.details | {"status": "active"}),
        )
    read = session_get.function(context, session, scope=scope, any_project=any_project, whole=whole)
    return Started(**dict(read), is_new=known is None)


@operation(Right.READ, family=Family.SESSIONS, commands=("session get",))
def session_get(
    context: Context,
    session: SessionKey,
    *,
    scope: GivenScope = None,
    any_project: AnyProject = False,
    partial_scope: PartialScope = False,
    types: Annotated[Names | None, "Only events of these types."] = None,
    salience: Saliences = None,
    whole: Annotated[bool, "Uncut texts, and the events' metadata."] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Session:
    """Read a session's last summary and its events."""
    with context.reading() as connection:
        if partial_scope:
            scope = scope_to_read(find_lane(context, connection, str(session), any_project), scope)
        if not (lane := lane_of(context, connection, str(session), scope, any_project)):
            raise _missing(str(session))
        if types or salience:  # No query reads the details or the metadata.
            every = events_of(connection, lane, 0, memories.count(connection, events_in(lane)))
            events = [each for each in every if _is_wanted(each, types, salience)][offset:]
        else:
            events = events_of(connection, lane, offset, limit + 1)
    shown, position = paged(events, offset, limit)
    return Session(
        **_lane(lane, whole),
        events=[Event(**event_fields(each, whole)) for each in shown],
        **position,
    )


@operation(Right.WRITE, may_spool=True, family=Family.SESSIONS, commands=("session event",))
def session_event(
    context: Context,
    session: SessionKey,
    text: Annotated[Text, "What happened."],
    *,
    type: Annotated[EventType, "What sort of event."] = "fact",
    scope: GivenScope = None,
    any_project: AnyProject = False,
    partial_scope: PartialScope = False,
    must_exist: Annotated[bool, "Refuse rather than start the session."] = False,
    happened_at: Annotated[When | None, "When, if not now."] = None,
    source: Annotated[Name | None, "Through what."] = None,
    metadata: Annotated[Object | None, "Any JSON object."] = None,
    salience: Annotated[Annotated[int, Field(ge=1, le=5)] | None, "From 1 to 5, vital."] = None,
    idempotency_key: Annotated[Name | None, "An event with this key is added once."] = None,
) -> Appended:
    """Add an event to a session, which is started if it is new."""
    with writing(context, "event") as writer:
        known = find_lane(context, writer.connection, str(session), any_project)
        if must_exist and not known:
            raise _missing(str(session))
        if partial_scope:
            scope = scope_to_write(writer, known, scope)
        lane = find_or_start_lane(context, writer, str(session), scope, None, any_project)
        given = replace(
            _draft(context, lane, text, "event", details={"type": type}),
            valid_from=context.start_of(happened_at) or context.now,
            source=source or context.caller.source,
            metadata=metadata or {},
            salience=salience,
            idempotency_key=digest(f"{lane.id} {idempotency_key}") if idempotency_key else None,
        )
        draft = writer.secrets.mask(given)
        earlier = _earlier(writer.connection, lane, draft)
        event = earlier or writer.create([draft])[0]
    return Appended(
        **event_fields(event),
        duplicate=bool(earlier),
        session_id=lane.id,
        started_session=not known,
    )


@operation(
    Right.WRITE,
    may_spool=True,
    family=Family.CONTEXT,
    unlisted=("project", "any_project", "partial_scope", "keep_open", "metadata"),
    commands=("session wrap",),
)
def session_wrap(
    context: Context,
    summary: Annotated[Text, "Where the work stands."],
    *,
    decisions: Annotated[Points | None, "What was decided."] = None,
    next_steps: Annotated[Points | None, "What comes next."] = None,
    blockers: Annotated[Points | None, "What is in the way."] = None,
    to: Annotated[Name | None, "One agent, or anyone."] = None,
    session: Annotated[Name | None, "If not this one."] = None,
    scope: Annotated[Scope | None, "The session's, if it has one."] = None,
    project: NewIn = None,
    any_project: AnyProject = False,
    partial_scope: PartialScope = False,
    keep_open: Annotated[bool, "A checkpoint: the session stays active."] = False,
    metadata: Annotated[Object | None, "For the hand-off, and added to the session's."] = None,
) -> Wrapped:
    """Wrap up, and hand the work to the project's next session. With a scope, only `to` lets it
    out."""
    context = context.in_project(project)
    lists = {"Decided": decisions, "Next": next_steps, "Blocked by": blockers}
    text = "\n".join(
        [summary, *(f"{label}: {'; '.join(items)}" for label, items in lists.items() if items)]
    )
    key = (
        session
        or context.caller.session
        or f"{context.actor} {context.project or 'global'} {context.today}"
    )
    with writing(context, "wrap") as writer:
        if partial_scope:
            known = find_lane(context, writer.connection, key, any_project)
            scope = scope_to_write(writer, known, scope)
        before = find_or_start_lane(context, writer, key, scope, None, any_project)
        _notice_ignored_project(context, before, project)
        state = {"status": "active" if keep_open else "wrapped", "summarised": True}
        after = replace(before, text=text, details=before.details | state)
        lane = writer.update(before, replace(after, metadata=before.metadata | (metadata or {})))
        event_count = memories.count(writer.connection, events_in(lane))
        handoff = None
        if to or not scope:
            summed_up = replace(lane, metadata=metadata or {})
            handoff = _hand_off(context, writer, summed_up, agent_name(to or ANYONE), bool(session))
    return Wrapped(
        **_lane(lane),
        handoff=handoff.id if handoff else None,
        duplicate=_lane(before, True)["summary"] == lane.text,
        event_count=event_count,
        change=writer.change.id,
    )


def _notice_ignored_project(context: Context, lane: Memory, project: str | None) -> None:
    if project and project != lane.project:
        context.notice("The session stays in the project that it was started in.")


def _missing(session: str) -> NotFoundError:
    return NotFoundError(f"There is no session {session!r}. Start it with session_start.")


def _hand_off(context: Context, writer: Writer, lane: Memory, to: str, is_named: bool) -> Memory:
    """Save the lane's summary as a hand-off. Those of other sessions stand beside it."""
    earlier = in_role(writer.connection, (context.namespace,), "handoff")
    draft = replace(
        _draft(context, lane, lane.text, "handoff", details={"to": to}), standing="kept", scope=None
    )
    for old in earlier:
        if {"text", "details", "metadata", "project", "session"}.isdisjoint(old.differences(draft)):
            return old
    (handoff,) = writer.add_rows([writer.secrets.mask(draft)])
    for old in earlier:
        is_same_lane = {"project", "session", "details"}.isdisjoint(old.differences(handoff))
        if is_same_lane and (is_named or (context.caller.session and _goes_on(handoff, old))):
            handoff, _ = supersede_with(writer, handoff, old)
            context.notice(f"It replaces this session's earlier hand-off, {old.short_id}.")
    return handoff


def _goes_on(new: Memory, old: Memory) -> bool:
    """Whether it is about the same work. One connection may serve many conversations."""
    before, now = (subject_of(each.text.partition("\n")[0]) for each in (old, new))
    return new.details["to"] != ANYONE or 2 * len(before & now) >= len(before)


def _draft(context: Context, lane: Memory, text: str, kind: str, details: dict[str, Any]) -> Memory:
    times = dict.fromkeys(("created_at", "valid_from", "updated_at"), context.now)
    own: dict[str, Any] = {
        "id": new_id(),
        "number": 0,
        "title": None,
        "idempotency_key": None,
        **times,
    }
    return replace(
        lane,
        **own,
        text=text,
        kind=kind,
        details=details,
        author=context.actor,
        source=context.caller.source,
    )


def _lane(lane: Memory, whole: bool = False) -> dict[str, Any]:
    text = lane.text if whole else lane.text[:_LONGEST_SHOWN]
    return {
        "id": lane.id,
        "session": lane.session or "",
        "topic": lane.title,
        "status": "wrapped" if lane.details.get("status") == "wrapped" else "active",
        "project": lane.project,
        "started_at": lane.created_at,
        "summary": text if lane.details.get("summarised") else None,
        "scope": parts_of(lane.scope),
        "updated_at": lane.updated_at,
        "metadata": lane.metadata if whole else None,
    }


def _earlier(connection: Connection, lane: Memory, draft: Memory) -> Memory | None:
    """The event that this one repeats: that with its key, or else the last if it says the same."""
    if key := draft.idempotency_key:
        found = memories.having(connection, (lane.namespace,), "idempotency_key", [key])
        return next(iter(found), None)
    said = {"text", "details", "metadata", "salience"}
    last = events_of(connection, lane, 0, 1)
    return next((each for each in last if said.isdisjoint(each.differences(draft))), None)


def _is_wanted(event: Memory, types: list[str] | None, saliences: list[int] | None) -> bool:
    own = event_fields(event)
    return (not types or own["type"] in types) and (not saliences or own["salience"] in saliences)


def event_fields(event: Memory, whole: bool = False) -> dict[str, Any]:
    kind = str(event.details.get("type", "action"))
    tier = str(event.metadata.get("importance"))  # Where an earlier release kept it.
    return {
        "id": event.id,
        "type": kind,
        "text": event.text if whole else event.text[:_LONGEST_SHOWN],
        "author": event.author,
        "at": event.created_at,
        "happened_at": event.valid_from,
        "source": event.source,
        "salience": event.salience or SALIENCE_OF_TIER.get(tier, USUAL_SALIENCE),
        "metadata": event.metadata if whole else None,
    }
