"""Finding and starting a session's lane, and the rule of its scope."""

import json
from dataclasses import replace

from openbrain.base.errors import ConflictError, NotAllowedError
from openbrain.core.context import Context
from openbrain.core.writer import Writer
from openbrain.domain.memory import Memory, new_id
from openbrain.domain.selection import Selection
from openbrain.domain.turns import session_key
from openbrain.features.common.filters import everything
from openbrain.language.facets import ROLE
from openbrain.store import memories
from openbrain.store.database import Connection

WORKING_ITEM = "working item"

_CHANNEL, _THREAD = "channel_id", "thread_id"


def lane_of(
    context: Context,
    connection: Connection,
    session: str,
    scope: str | None,
    any_project: bool = False,
) -> Memory | None:
    """The session's lane, once its scope is checked. Every read and write of one comes here."""
    lane = find_lane(context, connection, session, any_project)
    if lane and lane.scope != (scope or None):
        raise NotAllowedError(
            f"The session {session!r} has another scope. Give exactly the one that it was started "
            "with, or use another session."
        )
    if lane and lane.status == "deleted":
        raise ConflictError(f"The session {session!r} was forgotten. Use another name.")
    return lane


def find_lane(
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


def find_or_start_lane(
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


def events_of(connection: Connection, lane: Memory, offset: int, limit: int) -> list[Memory]:
    return memories.page(
        connection, events_in(lane), oldest_first=False, offset=offset, limit=limit
    )


def events_in(lane: Memory) -> Selection:
    return Selection(
        namespaces=(lane.namespace,),
        standings=("raw",),
        kinds=("event",),
        project=lane.project,
        strict=True,
        session=lane.session,
        scope=lane.scope,
    )


def working_items_in(namespace: str, session: str | None, scope: str | None) -> Selection:
    """They have a scope of their own, even in a lane with none, so that no search finds them."""
    return Selection(
        namespaces=(namespace,),
        standings=("raw",),
        kinds=(WORKING_ITEM,),
        session=session,
        scope=as_scope(parts_of(scope) | {WORKING_ITEM: ""}),
    )


def parts_of(scope: str | None) -> dict[str, str]:
    parts: dict[str, str] = json.loads(scope or "{}")
    return parts


def as_scope(parts: dict[str, str]) -> str | None:
    return json.dumps(parts, sort_keys=True, ensure_ascii=False) if parts else None


def scope_to_read(lane: Memory | None, part: str | None) -> str | None:
    """The lane's scope if this is a part of it; or else the part, which `lane_of` refuses."""
    return lane.scope if lane and _joined(lane, part) == parts_of(lane.scope) else part


def scope_to_write(writer: Writer, lane: Memory | None, part: str | None) -> str | None:
    """As `scope_to_read`, once the lane has taken on those parts that it lacked."""
    if not lane or (joined := _joined(lane, part)) is None:
        return part
    if joined == parts_of(lane.scope):
        return lane.scope
    scope = as_scope(joined)
    own = replace(events_in(lane), statuses=everything(()).statuses)
    total = memories.count(writer.connection, own)
    events = memories.page(writer.connection, own, oldest_first=True, offset=0, limit=total)
    writer.update_all([(each, replace(each, scope=scope)) for each in (lane, *events)])
    items = working_items_in(lane.namespace, lane.session, lane.scope)
    moved = working_items_in(lane.namespace, lane.session, scope).scope
    found = memories.selected(writer.connection, items, memories.numbers(writer.connection, items))
    writer.update_all([(each, replace(each, scope=moved)) for each in found])
    return scope


def _joined(lane: Memory, part: str | None) -> dict[str, str] | None:
    """The lane's scope together with the part, or None if they disagree."""
    own, given = parts_of(lane.scope), parts_of(part)
    if any(own[name] != given[name] for name in own.keys() & given.keys()):
        return None
    # A channel with no thread is a conversation of its own, apart from each of its threads.
    names_a_place = _CHANNEL in given or _THREAD in given
    if _CHANNEL in own and names_a_place and own.get(_THREAD) != given.get(_THREAD):
        return None
    return own | given
