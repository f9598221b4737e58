"""The sections of rodaddy/open-brain's context pack, each in its own shape."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic_core import to_jsonable_python

from openbrain.doors.compat.agents import working_set
from openbrain.doors.compat.agents.lanes import event_row, lane_row
from openbrain.doors.compat.agents.records import fact_row
from openbrain.doors.compat.agents.terms import address, source_ref, source_type, tier_of
from openbrain.doors.compat.toolset import Row, renamed
from openbrain.features.agents.pack_budget import Entry
from openbrain.features.agents.pack_items import DUE
from openbrain.features.agents.sessions import Session
from openbrain.features.agents.working_set import WorkingSet
from openbrain.features.memories.reading import Whole

_CANDIDATE_TYPES = {"profile_guidance": "user_preference", "process_guidance": "process_rule"}
_DISPOSITIONS = {
    "stable_fact_verify_source": "source_pinned",
    "commit_pinned": "commit_pinned",
    "volatile_pointer_only": "pointer_only",
    "refresh_required": "current",
}
_FACT_FIELDS = ("repo", "path", "fact", "fact_type", "source_commit", "source_url", "verified_at")


@dataclass
class Piece:
    """An item, with all that goes if it does not fit."""

    item: Row
    citation: Row | None = None
    twin: Row | None = None  # The same again, where the section has another place for it.

    @property
    def size(self) -> int:
        shown = to_jsonable_python([self.item, self.twin])
        return sum(len(json.dumps(each, ensure_ascii=False)) for each in shown if each)


@dataclass
class Section:
    heading: Row
    pieces: list[Piece] = field(default_factory=list)  # The last is the first to go.
    left_out: int = 0  # For the budget.
    has_more: bool = False  # Than it ever shows.
    # The fields that follow from the pieces that are kept.
    body: Callable[[list[Piece]], Row] = lambda pieces: {}


def working(found: WorkingSet, scope: Row) -> Section:
    heading = {
        "schema": "openbrain.working_set.v1",
        "label": working_set.LABEL,
        "exact_scope_required": True,
        "not_durable_memory": True,
        "scope": scope,
        "budget": working_set.LIMITS,
        "counters": working_set.counters(found),
    }
    return Section(
        heading,
        [Piece(working_set.item_row(each)) for each in found.items],
        body=lambda pieces: {"items": [each.item for each in reversed(pieces)]},
    )


def lane(found: Session | None, namespace: str) -> Section:
    heading: Row = {"exact_scope_required": True, "lane": None, "events": [], "event_count": 0}
    if found is None:
        return Section(heading)

    def piece(type: str, item: Row, twin: Row) -> Piece:
        id = f"{type}:{item['id']}"
        ref = {"source": "brain", "type": type, "id": item["id"], "namespace": namespace}
        named = {"citation_id": id}
        cited: Row = {"id": id, "kind": type, "source_ref": ref}
        cited |= {name: twin[name] for name in ("artifact_path", "transcript_ref") if name in twin}
        return Piece(item | named | {"source_type": type}, cited, twin | named)

    def body(pieces: list[Piece]) -> Row:
        events = [e.twin for e in reversed(pieces) if e.item["source_type"] == "session_event"]
        shown = lane_row(found) | {"citation_id": f"session_lane:{found.id}"}
        if not pieces:  # Its summary did not fit.
            shown["current_context_md"] = None
        return {"lane": shown, "events": events, "event_count": len(events)}

    pieces = []
    if found.summary:
        summary = renamed(found, "id", content="summary", created_at="started_at")
        pieces.append(piece("session_lane", summary | {"remark": "summary"}, lane_row(found)))
    for row in map(event_row, found.events):
        item = renamed(row, "id", "created_at", "content", "event_type")
        del row["transcript"], row["metadata"]  # session_context has these.
        pieces.append(piece("session_event", item, row))
    return Section(heading, pieces, has_more=bool(found.next_offset), body=body)


def stored(
    name: str, pairs: list[tuple[Entry, Whole]], query: str | None, repo: str | None
) -> Section:
    """A section of kept memories."""
    headings: dict[str, Row] = {
        "durable_memory": {"namespace_scoped": True, "query": query},
        "pointers": {"namespace_scoped": True, "resolvable_reference_only": True},
        "repo_facts": {"namespace_bound": True, "repo_bound": True, "repo": repo},
    }
    guidance = {"namespace_bound": True, "candidate_type": _CANDIDATE_TYPES.get(name)}
    return Section(headings.get(name, guidance), [_piece(name, *pair) for pair in pairs])


def candidates() -> Section:
    """It is always empty there too."""
    return Section(
        {"namespace_scoped": True, "confidence": "unconfirmed", "auto_promotable": False}
    )


def _piece(section: str, entry: Entry, whole: Whole) -> Piece:
    type = source_type(entry.kind)
    id = f"brain_record:{type}:{entry.id}"
    item = renamed(entry, "id", "created_at") | {"citation_id": id, "source_type": type}
    placed = renamed(whole, "namespace", "updated_at") | {"tier": tier_of(whole.salience)}
    cited = {"id": id, "kind": "brain_record", "source_ref": address(entry)}
    if section == "pointers":  # Its client refuses a pointer with any further field.
        return Piece(item | placed | {"source_ref": address(entry)}, cited | {"kind": "pointer"})
    item |= {"content": entry.text, "remark": entry.remark}
    if section == "durable_memory":
        item |= placed | {"source_ref": source_ref(whole, entry.text)}
        cited |= renamed(item, "source_ref")
    elif section == "repo_facts":
        item |= _fact_fields(fact_row(whole)["metadata"], entry)
        item["citation_id"] = f"repo_fact:{entry.id}"
        cited |= renamed(item, "source_url", "source_commit", id="citation_id")
        cited["kind"] = "repo_fact"
    else:
        item |= {"guidance": entry.text, "candidate_type": _CANDIDATE_TYPES[section]}
    return Piece(item, cited)


def _fact_fields(fact: Row, entry: Entry) -> Row:
    policy = fact.get("staleness_policy")
    disposition = _DISPOSITIONS.get(str(policy), "unknown_policy")
    return {name: fact.get(name) for name in _FACT_FIELDS} | {
        "subject": fact.get("subject") or fact.get("symbol"),
        "confidence": fact.get("confidence"),
        "staleness_policy": policy,
        "staleness_disposition": "refresh_due" if DUE in (entry.remark or "") else disposition,
    }
