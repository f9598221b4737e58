"""Sessions: a lane of events under an exact scope, wrapped up and handed on."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from openbrain.base.agents import agent_name
from openbrain.base.errors import ConflictError, NotAllowedError, NotFoundError
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import Writer, embed_written, new_id, writing
from openbrain.domain.fields import Id, Name, Scope, Text, Title, as_list
from openbrain.domain.memory import Memory, digest
from openbrain.domain.selection import Selection
from openbrain.features.filters import Limit, Offset
from openbrain.features.links import end_with
from openbrain.features.roles import in_role
from openbrain.store import memories
from openbrain.store.database import Connection

ANYONE = "anyone"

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
# A sentence may hold a comma, so one string is one item.
Points = Annotated[
    list[Title], BeforeValidator(lambda v: as_list(v) if str(v).startswith("[") else [v])
]


class Lane(Value):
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


class Lanes(Page):
    ITEMS = "sessions"

    sessions: list[Lane]


class Session(Lane, Page):
    ITEMS = "events"

    events: list[Event]  # Newest first.


class Appended(Event, Reply):
    duplicate: bool


class Wrapped(Lane, Reply):
    handoff: str | None  # Its id, unless the summary stays in its scope.
    change: str


@operation(Right.READ, "sessions")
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


@operation(Right.WRITE, "sessions")
def session_start(
    context: Context,
    session: SessionKey,
    *,
    scope: GivenScope = None,
    topic: Annotated[Title | None, "What it is about."] = None,
) -> Session:
    """Start a session, or resume it and get its latest events. Its scope is fixed from now on."""
    with writing(context, "start") as writer:
        lane = _opened(context, writer, str(session), scope, topic)
        writer.update(
            lane,
            replace(lane, title=topic or lane.title, details=lane.details | {"status": "active"}),
        )
    return session_get.function(context, session, scope=scope)


@operation(Right.READ, "sessions")
def session_get(
    context: Context,
    session: SessionKey,
    *,
    scope: GivenScope = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Session:
    """Read a session's last summary and its events."""
    with context.reading() as connection:
        if not (lane := lane_of(context, connection, str(session), scope)):
            raise NotFoundError(f"There is no session {session!r}. Start it with session_start.")
        shown, position = paged(events_of(connection, lane, offset, limit + 1), offset, limit)
    return Session(**_lane(lane), events=[Event(**_event(each)) for each in shown], **position)


@operation(Right.WRITE, "sessions")
def session_event(
    context: Context,
    session: SessionKey,
    text: Annotated[Text, "What happened."],
    *,
    type: Annotated[EventType, "What sort of event."] = "fact",
    scope: GivenScope = None,
) -> Appended:
    """Add an event to a session, which is started if it is new."""
    with writing(context, "event") as writer:
        lane = _opened(context, writer, str(session), scope, None)
        draft = writer.secrets.mask(_draft(context, lane, text, "event", details={"type": type}))
        last = next(iter(events_of(writer.connection, lane, 0, 1)), None)
        is_repeat = bool(last and (last.text, last.details) == (draft.text, draft.details))
        event = last if last and is_repeat else writer.create([draft])[0]
    embed_written(context, writer)
    return Appended(**_event(event), duplicate=is_repeat)


@operation(Right.WRITE, "context")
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
) -> Wrapped:
    """Wrap up, and hand the work to the project's next session. With a scope, only `to` lets it
    out."""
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
        lane = _opened(context, writer, key, scope, None)
        lane = writer.update(
            lane,
            replace(
                lane, text=text, details=lane.details | {"status": "wrapped", "summarised": True}
            ),
        )
        handoff = (
            _hand_off(context, writer, lane, agent_name(to or ANYONE)) if to or not scope else None
        )
    embed_written(context, writer)
    return Wrapped(**_lane(lane), handoff=handoff.id if handoff else None, change=writer.change.id)


def lane_of(
    context: Context, connection: Connection, session: str, scope: str | None
) -> Memory | None:
    """Every read and write of a session comes through here."""
    found = memories.having(
        connection, (context.namespace,), "idempotency_key", [_key(context, session)]
    )
    if found and found[0].scope != (scope or None):
        raise NotAllowedError(
            f"The session {session!r} has another scope. Give exactly the one that it was started "
            "with, or use another session."
        )
    if found and found[0].status == "deleted":
        raise ConflictError(f"The session {session!r} was forgotten. Use another name.")
    return next(iter(found), None)


def events_of(connection: Connection, lane: Memory, offset: int, limit: int) -> list[Memory]:
    own = Selection(
        namespaces=(lane.namespace,),
        standings=("raw",),
        kinds=("event",),
        project=lane.project,
        strict=True,
        session=lane.session,
        scope=lane.scope,
    )
    return memories.page(connection, own, oldest_first=False, offset=offset, limit=limit)


def _opened(
    context: Context, writer: Writer, session: str, scope: str | None, topic: str | None
) -> Memory:
    if lane := lane_of(context, writer.connection, session, scope):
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
        idempotency_key=_key(context, session),
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
    return writer.create([writer.secrets.mask(draft)])[0]


def _hand_off(context: Context, writer: Writer, lane: Memory, to: str) -> Memory:
    """It takes the place of the project's last one for the same reader."""
    earlier = in_role(writer.connection, (context.namespace,), "handoff")
    draft = replace(
        _draft(context, lane, lane.text, "handoff", details={"to": to}), standing="kept", scope=None
    )
    (handoff,) = writer.restore([[writer.first_revision(draft)]])
    for old in earlier:
        if (old.project, old.details) == (handoff.project, handoff.details):
            handoff, _ = end_with(writer, handoff, old)
    return handoff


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


def _key(context: Context, session: str) -> str:
    """Two projects may each have a session called "main"."""
    return digest(f"session {context.project} {session}")


def _lane(lane: Memory) -> dict[str, Any]:
    return {
        "session": lane.session or "",
        "topic": lane.title,
        "status": "wrapped" if lane.details.get("status") == "wrapped" else "active",
        "project": lane.project,
        "started_at": lane.created_at,
        "summary": lane.text[:5000] if lane.details.get("summarised") else None,
    }


def _event(event: Memory) -> dict[str, Any]:
    kind = str(event.details.get("type", "action"))
    return {
        "id": event.id,
        "type": kind,
        "text": event.text[:5000],
        "author": event.author,
        "at": event.created_at,
    }
