"""The context pack of rodaddy/open-brain."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from openbrain.core.principal import Right
from openbrain.doors.compat.agents.terms import (
    Scope,
    coordinates,
    namespace_to_read,
    our_scope,
    scoped_tool,
    source_ref,
    source_type,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.agents.context_packs import PartName
from openbrain.features.agents.pack_budget import Entry, Part

SectionName = Literal[
    "working_set",
    "recovery",
    "durable_lane_context",
    "durable_memory",
    "profile_guidance",
    "process_guidance",
    "repo_facts",
    "pointers",
    "candidate_memory",
]
PriorContext = Annotated[list[Any], Field(max_length=200)]

_OUR_PART: dict[SectionName, PartName] = {
    "durable_lane_context": "session",
    "durable_memory": "memories",
    "profile_guidance": "preferences",
    "process_guidance": "rules",
    "repo_facts": "facts",
    "pointers": "pointers",
}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Budget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    max_tokens: Annotated[int, Field(ge=100, le=20_000)] | None = None
    max_latency_ms: int | None = None

    @property
    def max_chars(self) -> int | None:
        return None if self.max_tokens is None else max(4 * self.max_tokens - 1200, 0)


class Position(BaseModel):
    model_config = ConfigDict(extra="forbid")

    offset: int


def _citation(entry: Entry, part: str) -> Row:
    if part != "session":
        id = f"brain_record:{source_type(entry.kind)}:{entry.id}"
        return {"id": id, "kind": "brain_record", "source_ref": source_ref(entry)}
    kind = "session_event" if entry.kind == "event" else "session_lane"
    return {
        "id": f"{kind}:{entry.id}",
        "kind": kind,
        "source_ref": source_ref(entry) | {"type": kind},
    }


def _item(entry: Entry, part: str) -> Row:
    cited = _citation(entry, part)
    item = {"id": entry.id, "citation_id": cited["id"], "source_type": cited["source_ref"]["type"]}
    if part == "pointers":
        return item
    remark = "event_type" if entry.kind == "event" else "remark"
    return item | {"created_at": entry.created_at, "content": entry.text, remark: entry.remark}


def _section(part: Part, is_refused: bool) -> Row:
    items = [_item(each, part.name) for each in part.entries]
    section: Row = {"items": items, "item_count": len(items), "truncated": part.left_out > 0}
    if not items:
        usual = "scope_denied" if is_refused and part.name == "session" else "no_matches"
        section["empty_reason"] = "budget" if part.left_out else usual
    return section


@scoped_tool(Right.READ, "context")
def agent_context_pack(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    query: str | None = None,
    repo: str | None = None,
    requested_sections: list[SectionName] | None = None,
    prior_context: PriorContext | None = None,
    include_unreviewed_recovery: bool = False,
    continue_from: Position | None = None,
    budget: Budget | None = None,
    namespace: str | None = None,
) -> Row:
    """Get the lane, relevant memories, guidance and repo facts, with citations, inside a budget.
    There is no working_set and no recovery: events are durable at once."""
    budget = budget or Budget()
    requested = [*(_OUR_PART if requested_sections is None else requested_sections)]
    if include_unreviewed_recovery and "recovery" not in requested:
        requested.append("recovery")
    if budget.max_latency_ms:
        brain.notices.append("max_latency_ms is not enforced. Set a timeout in the client.")
    ours = {name: _OUR_PART[name] for name in requested if name in _OUR_PART}
    theirs: dict[str, SectionName] = {part: name for name, part in ours.items()}
    found = brain.context_parts(
        query=query or None,
        parts=list(ours.values()),
        max_chars=budget.max_chars,
        project=None if repo is None else repo.lower(),
        session=session_key,
        scope=our_scope(scope),
        exclude=sorted({*_UUID.findall(str(prior_context))}),
        offset=continue_from.offset if continue_from else 0,
        namespace=namespace_to_read(brain, namespace),
    )
    sections = {theirs[each.name]: _section(each, bool(found.refusal)) for each in found.parts}
    if found.next_offset:
        sections["durable_memory"]["next"] = {"offset": found.next_offset}
    cited = (_citation(entry, each.name) for each in found.parts for entry in each.entries)
    denial = {"source": "durable_lane_context", "reason": found.refusal}
    return {
        "schema": "openbrain.agent_context_pack.v1",
        "status": "ok",
        "scope": coordinates(scope)
        | {"session_key": session_key, "namespace": brain.whoami().namespace},
        "sections": sections,
        "sections_receipt": {
            "requested": requested,
            "served": list(sections),
            "requested_not_served": [name for name in requested if name not in sections],
        },
        "warnings": {
            "scope_denials": [denial] if found.refusal else [],
            "degraded_sources": [{"reason": notice} for notice in brain.notices],
            "truncation": [
                {"source": theirs[each.name], "reason": "budget", "starved": not each.entries}
                for each in found.parts
                if each.left_out
            ],
        },
        "budget": {"max_tokens": budget.max_tokens, "max_chars": budget.max_chars},
        "citations": list({each["id"]: each for each in cited}.values()),
    }


@scoped_tool(Right.READ, "context")
def agent_reflex_pointers(
    brain: ToolBrain,
    scope: Scope,
    session_key: str,
    query: str,
    prior_context: PriorContext | None = None,
    budget: Budget | None = None,
    namespace: str | None = None,
) -> Row:
    """List entries that may bear on a query, without their text; get_entry reads one."""
    pack = agent_context_pack(
        brain,
        scope,
        session_key,
        query,
        requested_sections=["pointers"],
        prior_context=prior_context,
        budget=budget,
        namespace=namespace,
    )
    same = renamed(pack, "status", "scope", "warnings", "budget", "citations")
    return {"schema": "openbrain.agent_reflex_pointers.v1", **same, **pack["sections"]}
