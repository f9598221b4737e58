"""The tools of rodaddy/open-brain for work in progress: lanes and their events."""

from contextlib import suppress
from typing import Annotated, TypedDict

from pydantic import Field

from openbrain.base.errors import InvalidInputError, NotAllowedError, NotFoundError
from openbrain.core.principal import Right
from openbrain.domain.memory import SALIENCE_OF_TIER
from openbrain.doors.compat.agents.terms import (
    Limit,
    Scope,
    SourceRefs,
    Tier,
    confirmed_caller,
    coordinates,
    our_scope,
    saliences_of,
    scoped_tool,
    tier_of,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.agents.sessions import Event, EventType, Lane, Session
from openbrain.features.common.source_refs import SOURCE_REFS

Points = Annotated[list[str], Field(max_length=20)]

_EVENT_COLUMNS = ("artifact_path", "transcript_ref", "transcript")


class _Finding(TypedDict):
    scope: str
    any_project: bool
    partial_scope: bool


def by_key(scope: Scope) -> _Finding:
    """How its tools find a lane: by its key alone, unless a coordinate disagrees."""
    return _Finding(scope=our_scope(scope), any_project=True, partial_scope=True)


def event_row(event: Event) -> Row:
    named = {"event_type": "type", "content": "text", "created_by": "author", "created_at": "at"}
    metadata = dict(event.metadata or {})
    columns = {name: metadata.pop(name, None) for name in _EVENT_COLUMNS}
    same = renamed(event, "id", "source", occurred_at="happened_at", **named)
    return same | columns | {"importance": tier_of(event.salience), "metadata": metadata}


def lane_row(lane: Lane) -> Row:
    named = {"session_key": "session", "current_context_md": "summary", "created_at": "started_at"}
    same = renamed(lane, "id", "project", "topic", "status", "updated_at", **named)
    return same | coordinates(lane.scope)


def _session(found: Session, namespace: str) -> Row:
    lane = lane_row(found) | {
        "namespace": namespace,
        "source": found.scope.get("platform"),
        "metadata": (found.metadata or {}) | without_none(server_id=found.scope.get("server_id")),
        "ended_at": found.updated_at if found.status == "wrapped" else None,
    }
    return {"lane": lane, "events": list(map(event_row, found.events))}


@scoped_tool(Right.WRITE, "sessions")
def session_start(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    project: str | None = None,
    topic: str | None = None,
    namespace: str | None = None,
) -> Row:
    """Start a lane, or resume it and get its latest events. It remembers its coordinates: a later
    call may leave them out, but can change none."""
    caller = confirmed_caller(brain, namespace)
    found = brain.session_start(
        session_key, **by_key(scope), project=project, topic=topic, whole=True
    )
    counts = {"is_new": found.is_new, "events_returned": len(found.events)}
    return _session(found, caller.namespace) | counts


@scoped_tool(Right.READ, "sessions")
def session_context(
    brain: ToolBrain,
    scope: Scope,
    session_key: str | None = None,
    include_events: bool = True,
    event_limit: Limit = 50,
    event_types: list[EventType] | None = None,
    importance: Tier | None = None,
    namespace: str | None = None,
) -> Row:
    """Read a lane and its events, newest first. Without a session_key, the newest lane of the
    channel, or of that thread in it."""
    caller = confirmed_caller(brain, namespace)
    nothing: Row = {"lane": None, "events": [], "event_count": 0}
    if not (session_key or "channel_id" in scope):
        raise InvalidInputError("No lane is named. Give a session_key, or a channel_id.")
    if not session_key:
        lanes = brain.session_list(scope=our_scope(scope), partial_scope=True, limit=1).sessions
        if not lanes:
            return nothing
        session_key = lanes[0].session
    try:
        found = brain.session_get(
            session_key,
            **by_key(scope),
            types=None if event_types is None else list(event_types),
            salience=saliences_of(importance),
            limit=event_limit,
            whole=True,
        )
    except NotFoundError:
        return nothing
    if not include_events:
        found.events = []
    return _session(found, caller.namespace) | {"event_count": len(found.events)}


@scoped_tool(Right.WRITE, "sessions")
def append_session_event(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    event_type: EventType,
    content: Annotated[str, Field(max_length=50_000)],
    importance: Tier = "warm",
    source: str | None = None,
    artifact_path: str | None = None,
    transcript_ref: str | None = None,
    transcript: str | None = None,
    occurred_at: str | None = None,
    metadata: Row | None = None,
    create_if_missing: bool = False,
    project: str | None = None,
    topic: str | None = None,
    namespace: str | None = None,
) -> Row:
    """Add an event to a lane. The project and the topic are for a lane that this creates."""
    caller, metadata = confirmed_caller(brain, namespace), metadata or {}
    is_new = False
    if create_if_missing:
        started = brain.session_start(session_key, **by_key(scope), project=project, topic=topic)
        is_new = started.is_new
    elif project or topic:
        brain.notices.append("The project and the topic went unused; session_start sets them.")
    columns = (artifact_path, transcript_ref, transcript)
    added = brain.session_event(
        session_key,
        content,
        **by_key(scope),
        type=event_type,
        source=source,
        happened_at=occurred_at,
        metadata=metadata | without_none(**dict(zip(_EVENT_COLUMNS, columns, strict=True))),
        salience=SALIENCE_OF_TIER.get(importance),
        # Its client sends one, and sends an event again when it is unsure that it arrived.
        idempotency_key=str(metadata.get("idempotency_key") or "") or None,
        must_exist=True,
    )
    if "memory_lifecycle_action" in metadata:
        brain.notices.append(
            "memory_lifecycle_action is stored, but not acted on. For guidance, capture a rule or "
            "a preference; to nominate, log a thought with the tag share-candidate."
        )
    named = {"event_id": "id", "lane_id": "session_id", "event_type": "type", "created_at": "at"}
    return renamed(added, "duplicate", **named) | {
        "lane_created": is_new,
        "importance": tier_of(added.salience),
        "transcript_ref": transcript_ref,
        "writer_identity": caller.name,
    }


@scoped_tool(Right.WRITE, "sessions")
def session_wrap(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    summary: str,
    key_decisions: Points | None = None,
    next_steps: Points | None = None,
    project: str | None = None,
    source_refs: SourceRefs | None = None,
    namespace: str | None = None,
) -> Row:
    """Replace the lane's checkpoint; the lane stays active. The summary is handed on, unless
    the lane has a coordinate besides its agent."""
    confirmed_caller(brain, namespace)
    own = scope
    with suppress(NotFoundError, NotAllowedError):  # The wrap starts the lane, or refuses.
        own = brain.session_get(session_key, **by_key(scope), limit=1).scope
    lists = {SOURCE_REFS: source_refs, "key_decisions": key_decisions, "next_steps": next_steps}
    done = brain.session_wrap(
        session=session_key,
        **by_key(scope),
        summary=summary,
        decisions=key_decisions,
        next_steps=next_steps,
        to=own["agent"] if own.keys() == {"agent"} else None,
        project=project,
        keep_open=True,
        metadata={name: items or [] for name, items in lists.items()},
    )
    if source_refs and not done.handoff:
        brain.notices.append(
            "The summary stays in its lane's scope, so no search finds it by its source_refs. "
            "Save what others should find with log_thought."
        )
    named = {"lane_id": "id", "lane_status": "status", "created_at": "updated_at"}
    return renamed(done, "event_count", "duplicate", **named) | {
        "session_id": done.handoff or done.id,
        "source_refs": source_refs or [],
        "context_updated": True,
    }
