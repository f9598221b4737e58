"""The tools of rodaddy/open-brain that save, read and share an entry of its five tables."""

from typing import Annotated, Literal

from pydantic import Field

from openbrain.core.principal import Right
from openbrain.domain.details import PROPERTIES
from openbrain.doors.compat.agents.terms import (
    SHARED,
    SourceRefs,
    SourceScope,
    Table,
    address,
    confirmed_caller,
    extracted_metadata,
    fetch_entry,
    source_type,
    table_of,
    tier_of,
    tool,
    values_of,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.access.tokens import Identity
from openbrain.features.common.source_refs import SOURCE_REFS
from openbrain.features.memories.capture import Captured
from openbrain.features.memories.reading import Whole

_USUAL_PREVIEW = 500
_SUMMARY_LISTS = ("key_decisions", "next_steps", "blockers")


def is_embedded(brain: ToolBrain) -> bool:
    """Whether what was just saved can be found by meaning."""
    status = brain.status()
    return bool(status.embedding_dimensions) and not status.pending_vectors


def _saved_row(brain: ToolBrain, caller: Identity, saved: Captured, refs: SourceRefs | None) -> Row:
    embedded = None  # A token that may only capture is told nothing of the store.
    if Right.READ in caller.rights:
        embedded, refs = is_embedded(brain), brain.fetch_whole([saved])[0].metadata.get(SOURCE_REFS)
    return {
        "id": saved.id,
        "merged": saved.duplicate,
        "namespace": caller.namespace,
        "embedded": embedded,
        "source_refs": refs or [],
    }


@tool(Right.CAPTURE)
def log_thought(
    brain: ToolBrain,
    content: str,
    tags: list[str] | None = None,
    source_refs: SourceRefs | None = None,
    namespace: str | None = None,
) -> Row:
    """Save a thought. A repeat saves nothing, and the tags and refs of the first stay."""
    caller = confirmed_caller(brain, namespace)
    metadata = without_none(source_refs=source_refs)
    saved = brain.capture(text=content, kind="note", tags=tags, metadata=metadata)
    return _saved_row(brain, caller, saved, source_refs)


@tool(Right.CAPTURE)
def log_decision(
    brain: ToolBrain,
    title: str,
    rationale: str,
    alternatives: list[str] | None = None,
    context: str | None = None,
    tags: list[str] | None = None,
    source_refs: SourceRefs | None = None,
    namespace: str | None = None,
) -> Row:
    """Save a decision, with why it was taken and what was turned down."""
    caller = confirmed_caller(brain, namespace)
    saved = brain.decide(
        text=title,
        why=rationale,
        instead_of=alternatives,
        background=context or None,
        tags=tags,
        metadata=without_none(source_refs=source_refs),
    )
    return _saved_row(brain, caller, saved, source_refs)


def entry_row(whole: Whole) -> Row:
    details, properties = whole.details, whole.details.get(PROPERTIES, {})
    columns_by_table: dict[str, Row] = {
        "decisions": {
            "title": whole.text.partition("\n\nWhy: ")[0],
            "rationale": details.get("rationale"),
            "alternatives": details.get("alternatives", []),
            "context": details.get("background"),
        },
        "relationships": {
            "person_name": whole.title,
            "relationship_type": properties.get("relationship"),
            "notes": whole.text,
        }
        | {e: properties.get(e) for e in ("context", "warmth", "last_contact", "email", "phone")},
        "projects": {
            "name": whole.title,
            "status": properties.get("status"),
            "description": whole.text,
        },
        "sessions": renamed(whole, "project", summary="text", session_id="session")
        # An import puts these in the details, and a wrap in the metadata.
        | {e: details.get(e) or whole.metadata.get(e, []) for e in _SUMMARY_LISTS},
    }
    archived_at = whole.metadata.get("archived_at", whole.updated_at)
    same = ("id", "namespace", "tags", "source", "metadata", "created_at", "updated_at")
    named = {"created_by": "author", "access_count": "uses", "last_accessed_at": "last_used_at"}
    return (
        renamed(whole, *same, **named)
        | {"tier": tier_of(whole.salience), "source_refs": whole.metadata.get(SOURCE_REFS, [])}
        | {"extracted_metadata": extracted_metadata(whole)}
        | {"archived_at": archived_at if whole.status == "archived" else None}
        | {"promoted_from": details.get("shared_from")}
        | columns_by_table.get(table_of(whole.kind), {"content": whole.text})
    )


@tool(Right.READ)
def get_entry(
    brain: ToolBrain,
    table: Table,
    id: str,
    render: Literal["full", "compact"] | None = None,
    max_chars: Annotated[int, Field(ge=1)] | None = None,
    source_scope: SourceScope | None = None,
    namespace: str | None = None,
) -> Row:
    """Read an entry. With render=compact or max_chars alone, only the start of its text."""
    whole = fetch_entry(brain, table, id, namespace, source_scope)
    if render == "full" or not (render or max_chars):
        return entry_row(whole)
    max_chars = max_chars or _USUAL_PREVIEW
    in_full = without_none(
        table=table, id=whole.id, render="full", source_scope=values_of(source_scope)
    )
    same = ("id", "namespace", "tags", "created_at", "updated_at")
    return renamed(whole, *same, created_by="author") | {
        "table": table,
        "source_type": source_type(whole.kind),
        "source_ref": address(whole),
        "tier": tier_of(whole.salience),
        "render": "compact",
        "max_chars": max_chars,
        "content_preview": whole.text[:max_chars],
        "content_length": len(whole.text),
        "content_truncated": len(whole.text) > max_chars,
        "full_available": True,
        "fetch_path": {"tool": "get_entry", "arguments": in_full},
    }


@tool(Right.PROMOTE, "sharing")
def promote_entry(
    brain: ToolBrain,
    table: Table,
    id: str,
    target_namespace: str = SHARED,
    reason: str | None = None,
    dry_run: bool = True,
) -> Row:
    """Copy an entry into the shared namespace, unless it is private or holds a secret. Nothing
    is copied until dry_run is false."""
    to = None if target_namespace == SHARED else target_namespace
    original = fetch_entry(brain, table, id)
    done = brain.share(id=original.id, to=to, reason=reason, dry_run=dry_run)
    outcome: Row
    if done.duplicate:
        outcome = {"status": "duplicate", "existing_id": done.id, "existing_archived": False}
    elif dry_run:
        outcome = {"status": "dry_run", "dry_run": True, "would_insert": True}
    else:
        outcome = {"status": "promoted", "new_id": done.id}
    places = renamed(original, source_id="id", source_namespace="namespace")
    places["target_namespace"] = target_namespace
    reason = done.provenance.get("reason")
    provenance = renamed(original, source_identity="author", source_project="project") | {
        "source_table": table,
        "reason": reason,
        "promotion_reason": reason,
        "promoted_by": done.provenance.get("by"),
        "promoted_at": None if outcome["status"] == "dry_run" else done.created_at,
    }
    return outcome | places | {"provenance": places | provenance}


@tool(Right.PROMOTE, "sharing")
def promote_shared(
    brain: ToolBrain,
    table: Table,
    id: str,
    target_namespace: str = SHARED,
    reason: str | None = None,
    dry_run: bool = True,
) -> Row:
    """The same as promote_entry."""
    return promote_entry(brain, table, id, target_namespace, reason, dry_run)
