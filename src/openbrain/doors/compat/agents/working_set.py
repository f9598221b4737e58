"""The working set of rodaddy/open-brain."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from openbrain.core.principal import Right
from openbrain.doors.compat.agents.terms import (
    Scope,
    confirmed_caller,
    our_scope,
    scoped_tool,
    values_of,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.agents import working_set
from openbrain.features.agents.working_set import Gone, WorkingItem

ItemKind = Literal[
    "recent_event",
    "structured_event",
    "current_intent",
    "active_correction",
    "task_state",
    "linked_durable_ref",
    "next_turn_guidance",
]

LABEL = "working_context"
LIMITS = {
    "ttl_ms": working_set.LASTS // timedelta(milliseconds=1),
    "max_items_per_session": working_set.MOST_ITEMS,
    "max_item_chars": working_set.LONGEST_ITEM,
    "max_metadata_chars": working_set.LARGEST_METADATA,
}
_COLUMNS = ("confidence", "stale_at", "trace_id", "source_ref", "durable_ref")


class DurableRef(BaseModel):
    model_config = ConfigDict(extra="forbid")

    table: str
    id: str


def item_row(item: WorkingItem) -> Row:
    same = renamed(item, "id", "created_at", "expires_at", kind="type", content="text")
    columns = {name: item.metadata.get(name) for name in _COLUMNS}
    return same | columns | {"label": LABEL, "metadata": item.metadata.get("metadata", {})}


def counters(found: Gone) -> Row:
    """Nothing counts as dropped: an item that is refused is an error."""
    return renamed(found, "expired", trimmed="crowded_out") | {"dropped": 0}


@scoped_tool(Right.WRITE, "sessions")
def working_set_append(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    kind: ItemKind,
    content: str,
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None,
    stale_at: str | None = None,
    trace_id: str | None = None,
    source_ref: str | None = None,
    durable_ref: DurableRef | None = None,
    metadata: Row | None = None,
    namespace: str | None = None,
) -> Row:
    """Note something for the next half hour. Only agent_context_pack with this scope shows it."""
    confirmed_caller(brain, namespace)
    columns = (confidence, stale_at, trace_id, source_ref, values_of(durable_ref))
    found = brain.session_jot(
        session_key,
        content,
        type=kind,
        scope=our_scope(scope),
        partial_scope=True,
        metadata=without_none(**dict(zip(_COLUMNS, columns, strict=True)), metadata=metadata),
    )
    return {
        "accepted": True,
        "reason": None,
        "item": item_row(found),
        "counters": counters(found),
        "not_durable_memory": True,
    }
