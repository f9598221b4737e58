"""The tools of rodaddy/open-brain for work in progress: lanes, their events, and raw turns."""

from collections import Counter
from itertools import groupby
from typing import Annotated, Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.core.principal import Right
from openbrain.domain.turns import ANY_THREAD, Turn
from openbrain.doors.compat.agents.terms import (
    Limit,
    Scope,
    Tier,
    confirmed_caller,
    coordinates,
    our_scope,
    scoped_tool,
    tool,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.agents.sessions import Event, EventType, Session

Points = Annotated[list[str], Field(max_length=20)]

_EVENT_COLUMNS = ("importance", "artifact_path", "transcript_ref", "transcript")
_TURN_FIELDS_NOT_KEPT = {"parent_turn_uuid", "git_branch", "is_human_prompt", "metadata"}


class RawTurn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    turn_uuid: str = Field(min_length=1, max_length=200)
    turn_index: int
    role: Literal["user", "assistant", "tool"]
    content: str
    parent_turn_uuid: str | None = None
    session_ref: str | None = Field(default=None, max_length=200)
    repo: str | None = Field(default=None, max_length=200)
    git_branch: str | None = None
    is_human_prompt: bool | None = None
    runtime: str | None = Field(default=None, max_length=200)
    occurred_at: str | None = None
    metadata: Row | None = None


def _event(event: Event) -> Row:
    named = {"event_type": "type", "content": "text", "created_by": "author", "created_at": "at"}
    metadata = dict(event.metadata or {})
    columns = {name: metadata.pop(name, None) for name in _EVENT_COLUMNS}
    same = renamed(event, "id", "source", occurred_at="happened_at", **named)
    return same | columns | {"metadata": metadata}


def _session(found: Session, scope: Scope, namespace: str) -> Row:
    named = {"session_key": "session", "current_context_md": "summary", "created_at": "started_at"}
    lane = renamed(found, "id", "project", "topic", "status", **named) | coordinates(scope)
    return {"lane": lane | {"namespace": namespace}, "events": list(map(_event, found.events))}


@scoped_tool(Right.WRITE, "sessions")
def session_start(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    project: str | None = None,
    topic: str | None = None,
    namespace: str | None = None,
) -> Row:
    """Start a lane, or resume it and get its latest events. A coordinate that it lacks is filled
    in; from then on every call on it must give them all."""
    caller = confirmed_caller(brain, namespace)
    found = brain.session_start(
        session_key,
        scope=our_scope(scope),
        any_project=True,
        project=project,
        topic=topic,
        narrow=True,
        whole=True,
    )
    return _session(found, scope, caller.namespace) | {"is_new": found.is_new}


@scoped_tool(Right.READ, "sessions")
def session_context(
    brain: ToolBrain,
    scope: Scope,
    session_key: str | None = None,
    event_limit: Limit = 50,
    event_types: list[EventType] | None = None,
    namespace: str | None = None,
) -> Row:
    """Read a lane and its events, newest first. Without a session_key, the newest lane that has
    exactly this scope."""
    caller = confirmed_caller(brain, namespace)
    nothing: Row = {"lane": None, "events": [], "event_count": 0}
    if not (session_key or "channel_id" in scope):
        raise InvalidInputError("No lane is named. Give a session_key, or a channel_id.")
    if not session_key:
        if not (lanes := brain.session_list(scope=our_scope(scope), limit=1).sessions):
            return nothing
        session_key = lanes[0].session
    try:
        found = brain.session_get(
            session_key,
            scope=our_scope(scope),
            any_project=True,
            types=None if event_types is None else list(event_types),
            limit=event_limit,
            whole=True,
        )
    except NotFoundError:
        return nothing
    return _session(found, scope, caller.namespace) | {"event_count": len(found.events)}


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
        started = brain.session_start(
            session_key,
            scope=our_scope(scope),
            any_project=True,
            project=project,
            topic=topic,
            narrow=True,
        )
        is_new = started.is_new
    elif project or topic:
        brain.notices.append("The project and the topic went unused; session_start sets them.")
    columns = (importance, artifact_path, transcript_ref, transcript)
    added = brain.session_event(
        session_key,
        content,
        scope=our_scope(scope),
        any_project=True,
        type=event_type,
        source=source,
        happened_at=occurred_at,
        metadata=metadata | without_none(**dict(zip(_EVENT_COLUMNS, columns, strict=True))),
        must_exist=True,
    )
    if "memory_lifecycle_action" in metadata:
        brain.notices.append(
            "memory_lifecycle_action is stored, but not acted on. For guidance, capture a rule or "
            "a preference; to nominate, log a thought with the tag share-candidate."
        )
    return {
        "duplicate": added.duplicate,
        "event_id": added.id,
        "lane_id": added.session_id,
        "lane_created": is_new,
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
    namespace: str | None = None,
) -> Row:
    """Replace the lane's checkpoint; the lane stays active. The summary of a lane with a scope
    stays inside it."""
    confirmed_caller(brain, namespace)
    done = brain.session_wrap(
        session=session_key,
        scope=our_scope(scope),
        any_project=True,
        summary=summary,
        decisions=key_decisions,
        next_steps=next_steps,
        project=project,
        keep_open=True,
    )
    same = renamed(done, "event_count", "duplicate", lane_id="id", lane_status="status")
    return same | {"session_id": done.handoff or done.id}


@tool(Right.CAPTURE, "sessions")
def ingest_raw_turn(
    brain: ToolBrain,
    turns: Annotated[list[RawTurn], Field(min_length=1, max_length=100)],
    namespace: str | None = None,
) -> Row:
    """Store turns of a conversation, to be distilled. A repeat stores nothing."""
    confirmed_caller(brain, namespace)
    given = {name for each in turns for name in each.model_dump(exclude_none=True)}
    if unused := sorted(given & _TURN_FIELDS_NOT_KEPT):
        brain.notices.append(f"Of a turn, these are not stored: {', '.join(unused)}.")
    with_text = sorted((e for e in turns if e.content.strip()), key=lambda each: each.turn_index)
    totals = Counter(ingested=0, duplicates=0, filtered=len(turns) - len(with_text))
    for (session, repo, runtime), group in groupby(
        with_text, lambda e: (e.session_ref, e.repo, e.runtime)
    ):
        rows = [
            {
                "role": e.role,
                "text": e.content,
                "key": e.turn_uuid,
                "thread": ANY_THREAD,
                "at": e.occurred_at,
            }
            for e in group
        ]
        done = brain.record(
            turns=cast(list[Turn], rows),  # The operation builds them, and explains a bad one.
            session=session or "unnamed",
            project=None if repo is None else repo.lower(),
            agent=runtime,
            skip_noise=True,
        )
        totals.update(
            ingested=done.stored, duplicates=done.skipped - done.noise, filtered=done.noise
        )
    return dict(totals)
