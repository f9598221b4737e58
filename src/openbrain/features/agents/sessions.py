"""Sessions: a lane of events under an exact scope, wrapped up and handed on."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from openbrain.base.agents import agent_name
from openbrain.base.errors import ConflictError, NotAllowedError, NotFoundError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, writing
from openbrain.domain.fields import Id, Name, Names, Object, Scope, Text, Title, When, as_list
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.domain.turns import session_key
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset, everything
from openbrain.features.memories.superseding import supersede_with
from openbrain.language.facets import ROLE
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


class Event(Value):
    id: str
    type: str
    text: str
    author: str | None
    at: datetime
    happened_at: datetime
    source: str | None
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
    context: Context, *, scope: GivenScope = None, limit: Limit = 20, offset: Offset = 0
) -> Lanes:
    """List the sessions of one scope, newest first."""
    with context.reading() as connection:
        lanes = in_role(connection, (context.namespace,), "session", standing="raw")
    shown, position = paged(
        [e for e in lanes if e.scope == (scope or None)][offset:], offset, limit
    )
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
    whole: Annotated[bool, "Uncut texts, and the events' metadata."] = False,
) -> Started:
    """Start a session, or resume it and get its latest events. Its scope is fixed from now on."""
    context = context.in_project(project)
    with writing(context, "start", embed=False) as writer:
        known = _find_lane(context, writer.connection, str(session), any_project)
        if known and scope and narrow:
            _narrow(writer, known, scope)
        lane = _find_or_start_lane(context, writer, str(session), scope, topic, any_project)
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
    types: Annotated[Names | None, "Only events of these types."] = None,
    whole: Annotated[bool, "Uncut texts, and the events' metadata."] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Session:
    """Read a session's last summary and its events."""
    with context.reading() as connection:
        if not (lane := lane_of(context, connection, str(session), scope, any_project)):
            raise _missing(str(session))
        if types:  # The type is in the details, which no query reads.
            every = events_of(connection, lane, 0, memories.count(connection, _events_in(lane)))
            events = [each for each in every if _event(each)["type"] in types][offset:]
        else:
            events = events_of(connection, lane, offset, limit + 1)
    shown, position = paged(events, offset, limit)
    return Session(
        **_lane(lane, whole), events=[Event(**_event(each, whole)) for each in shown], **position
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
    must_exist: Annotated[bool, "Refuse rather than start the session."] = False,
    happened_at: Annotated[When | None, "When, if not now."] = None,
    source: Annotated[Name | None, "Through what."] = None,
    metadata: Annotated[Object | None, "Any JSON object."] = None,
) -> Appended:
    """Add an event to a session, which is started if it is new."""
    with writing(context, "event") as writer:
        is_new = not _find_lane(context, writer.connection, str(session), any_project)
        if is_new and must_exist:
            raise _missing(str(session))
        lane = _find_or_start_lane(context, writer, str(session), scope, None, any_project)
        given = replace(
            _draft(context, lane, text, "event", details={"type": type}),
            valid_from=context.start_of(happened_at) or context.now,
            source=source or context.caller.source,
            metadata=metadata or {},
        )
        draft = writer.secrets.mask(given)
        last = next(iter(events_of(writer.connection, lane, 0, 1)), None)
        is_repeat = bool(
            last and {"text", "details", "metadata"}.isdisjoint(last.differences(draft))
        )
        event = last if last and is_repeat else writer.create([draft])[0]
    return Appended(
        **_event(event), duplicate=is_repeat, session_id=lane.id, started_session=is_new
    )


@operation(
    Right.WRITE,
    may_spool=True,
    family=Family.CONTEXT,
    unlisted=("project", "any_project", "keep_open"),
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
    keep_open: Annotated[bool, "A checkpoint: the session stays active."] = False,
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
        before = _find_or_start_lane(context, writer, key, scope, None, any_project)
        _notice_ignored_project(context, before, project)
        state = {"status": "active" if keep_open else "wrapped", "summarised": True}
        lane = writer.update(before, replace(before, text=text, details=before.details | state))
        event_count = memories.count(writer.connection, _events_in(lane))
        handoff = None
        if to or not scope:
            handoff = _hand_off(context, writer, lane, agent_name(to or ANYONE), bool(session))
    return Wrapped(
        **_lane(lane),
        handoff=handoff.id if handoff else None,
        duplicate=_lane(before, True)["summary"] == lane.text,
        event_count=event_count,
        change=writer.change.id,
    )


def lane_of(
    context: Context,
    connection: Connection,
    session: str,
    scope: str | None,
    any_project: bool = False,
) -> Memory | None:
    """The session's lane, once its scope is checked. Every read and write of one comes here."""
    lane = _find_lane(context, connection, session, any_project)
    if lane and lane.scope != (scope or None):
        raise NotAllowedError(
            f"The session {session!r} has another scope. Give exactly the one that it was started "
            "with, or use another session."
        )
    if lane and lane.status == "deleted":
        raise ConflictError(f"The session {session!r} was forgotten. Use another name.")
    return lane


def events_of(connection: Connection, lane: Memory, offset: int, limit: int) -> list[Memory]:
    return memories.page(
        connection, _events_in(lane), oldest_first=False, offset=offset, limit=limit
    )


def _events_in(lane: Memory) -> Selection:
    return Selection(
        namespaces=(lane.namespace,),
        standings=("raw",),
        kinds=("event",),
        project=lane.project,
        strict=True,
        session=lane.session,
        scope=lane.scope,
    )


def _find_lane(
    context: Context, connection: Connection, session: str, any_project: bool
) -> Memory | None:
    """The lane of this name, in any scope. The project's own comes before another's newest."""
    own = (context.namespace,)
    found = memories.having(
        connection, own, "idempotency_key", [session_key(context.project, session)]
    )
    if any_project and not found:
        lanes = replace(
            everything(own), standings=("raw",), session=session, labelled=((ROLE,), ("session",))
        )
        found = memories.page(connection, lanes, oldest_first=False, offset=0, limit=1)
    return next(iter(found), None)


def _notice_ignored_project(context: Context, lane: Memory, project: str | None) -> None:
    if project and project != lane.project:
        context.notice("The session stays in the project that it was started in.")


def _missing(session: str) -> NotFoundError:
    return NotFoundError(f"There is no session {session!r}. Start it with session_start.")


def _narrow(writer: Writer, lane: Memory, scope: str) -> None:
    """Add to the scope of a lane and its events, if the caller has given all of the present one."""
    if json.loads(lane.scope or "{}").items() < json.loads(scope).items():
        own = replace(_events_in(lane), statuses=everything(()).statuses)
        total = memories.count(writer.connection, own)
        events = memories.page(writer.connection, own, oldest_first=True, offset=0, limit=total)
        writer.update_all([(each, replace(each, scope=scope)) for each in (lane, *events)])


def _find_or_start_lane(
    context: Context,
    writer: Writer,
    session: str,
    scope: str | None,
    topic: str | None,
    any_project: bool,
) -> Memory:
    if lane := lane_of(context, writer.connection, session, scope, any_project):
        return lane
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text=topic or session,
        title=topic,
        kind="session",
        standing="raw",
        details={"status": "active"},
        project=context.project,
        source=context.caller.source,
        session=session,
        scope=scope or None,
        idempotency_key=session_key(context.project, session),
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
    return writer.create([writer.secrets.mask(draft)])[0]


def _hand_off(context: Context, writer: Writer, lane: Memory, to: str, is_named: bool) -> Memory:
    """Save the lane's summary as a hand-off. Those of other sessions stand beside it."""
    earlier = in_role(writer.connection, (context.namespace,), "handoff")
    draft = replace(
        _draft(context, lane, lane.text, "handoff", details={"to": to}), standing="kept", scope=None
    )
    for old in earlier:
        if {"text", "details", "project", "session"}.isdisjoint(old.differences(draft)):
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
    }


def _event(event: Memory, whole: bool = False) -> dict[str, Any]:
    kind = str(event.details.get("type", "action"))
    return {
        "id": event.id,
        "type": kind,
        "text": event.text if whole else event.text[:_LONGEST_SHOWN],
        "author": event.author,
        "at": event.created_at,
        "happened_at": event.valid_from,
        "source": event.source,
        "metadata": event.metadata if whole else None,
    }
