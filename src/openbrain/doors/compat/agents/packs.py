"""The context pack of rodaddy/open-brain."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.errors import NotAllowedError, NotFoundError
from openbrain.core.principal import Right
from openbrain.doors.compat.agents import pack_sections, working_set
from openbrain.doors.compat.agents.lanes import by_key
from openbrain.doors.compat.agents.pack_sections import Section
from openbrain.doors.compat.agents.terms import (
    Scope,
    coordinates,
    namespace_to_read,
    our_scope,
    scoped_tool,
    values_of,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.agents.context_packs import PartName
from openbrain.features.agents.pack_budget import taking_turns
from openbrain.features.agents.pack_items import MOST_ITEMS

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
    "durable_memory": "memories",
    "profile_guidance": "preferences",
    "process_guidance": "rules",
    "repo_facts": "facts",
    "pointers": "pointers",
}
_LANE: SectionName = "durable_lane_context"
_OF_A_SESSION: tuple[SectionName, ...] = ("working_set", _LANE)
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


def _of_session(brain: ToolBrain, name: SectionName, scope: Scope, where: Row) -> Section:
    key, namespace = where["session_key"], where["namespace"]
    if name == "working_set":
        found = brain.session_scratch(key, scope=our_scope(scope), partial_scope=True)
        return pack_sections.working(found, where | coordinates(found.scope))
    try:
        lane = brain.session_get(key, **by_key(scope), limit=MOST_ITEMS, whole=True)
    except NotFoundError:
        lane = None
    return pack_sections.lane(lane, namespace)


def _fit(sections: dict[SectionName, Section], max_chars: int | None) -> None:
    sizes: dict[str, list[int]] = {
        name: [each.size for each in section.pieces] for name, section in sections.items()
    }
    totals = taking_turns(sizes, max_chars)
    for name, section in sections.items():
        section.left_out += len(section.pieces) - totals[name]
        del section.pieces[totals[name] :]


def _shown(name: str, section: Section, is_denied: bool) -> Row:
    items = [each.item for each in section.pieces]
    shown = {"label": name, **section.heading, "items": items, **section.body(section.pieces)}
    shown |= {"item_count": len(items), "truncated": section.has_more or section.left_out > 0}
    if not items:
        usual = "scope_denied" if is_denied else "no_matches"
        shown["empty_reason"] = "budget" if section.left_out else usual
    return shown


def _spent(budget: Budget, sections: dict[SectionName, Section]) -> Row:
    spent = renamed(dict(budget), "max_tokens") | {"max_chars": budget.max_chars}
    spent["requested"] = values_of(budget) or None
    if "working_set" in sections:
        spent["working_set"] = working_set.LIMITS
    if budget.max_chars is not None:
        spent["whole_pack"] = {
            "content_char_limit": budget.max_chars,
            "content_chars_used": sum(e.size for each in sections.values() for e in each.pieces),
            "allocation_order": get_args(SectionName),
        }
    return spent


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
    """Get the working set, the lane, relevant memories, guidance and repo facts, with citations,
    inside a budget. There is no recovery: events are durable at once."""
    budget, offset = budget or Budget(), continue_from.offset if continue_from else 0
    usual = (*_OF_A_SESSION, *_OUR_PART)
    requested = [*(usual if requested_sections is None else requested_sections)]
    if include_unreviewed_recovery and "recovery" not in requested:
        requested.append("recovery")
    if budget.max_latency_ms:
        brain.notices.append("max_latency_ms is not enforced. Set a timeout in the client.")
    namespace, own = namespace_to_read(brain, namespace), brain.whoami().namespace
    where = coordinates(scope) | {"session_key": session_key, "namespace": own}
    found = brain.context_parts(
        query=query or None,
        parts=[part for name, part in _OUR_PART.items() if name in requested],
        max_chars=budget.max_chars,
        project=None if repo is None else repo.lower(),
        exclude=sorted({*_UUID.findall(str(prior_context))}),
        offset=offset,
        namespace=namespace,
    )
    parts = {each.name: each for each in found.parts}
    sections: dict[SectionName, Section] = {}
    denials: dict[SectionName, str] = {}
    for name in (each for each in get_args(SectionName) if each in requested):
        if name in _OUR_PART:
            part = parts[_OUR_PART[name]]
            pairs = list(zip(part.entries, brain.fetch_whole(part.entries), strict=True))
            sections[name] = pack_sections.stored(name, pairs, query, repo)
            sections[name].left_out = part.left_out
        elif name == "candidate_memory":
            sections[name] = pack_sections.candidates()
        elif name in _OF_A_SESSION:
            sections[name] = pack_sections.lane(None, own) if name == _LANE else Section({})
            try:
                if namespace not in (None, own):
                    raise NotAllowedError("Only the sessions of your own namespace can be read.")
                sections[name] = _of_session(brain, name, scope, where)
            except NotAllowedError as error:
                denials[name] = str(error)
    _fit(sections, budget.max_chars)
    shown = {name: _shown(name, each, name in denials) for name, each in sections.items()}
    memories = sections.get("durable_memory")
    if memories and memories.pieces and (found.next_offset or memories.left_out):
        shown["durable_memory"]["next"] = {"offset": offset + len(memories.pieces)}
    cited = (e.citation for each in sections.values() for e in each.pieces if e.citation)
    return {
        "schema": "openbrain.agent_context_pack.v1",
        "status": "ok",
        "query": query,
        "scope": where | {"namespace_source": "authorization"},
        "sections": shown,
        "sections_receipt": {
            "requested": requested,
            "served": list(sections),
            "requested_not_served": [name for name in requested if name not in sections],
        },
        "warnings": {
            "scope_denials": [{"source": name, "reason": why} for name, why in denials.items()],
            "degraded_sources": [{"reason": notice} for notice in brain.notices],
            "truncation": [
                {"source": name, "reason": "budget", "starved": not each.pieces}
                for name, each in sections.items()
                if each.left_out
            ],
        },
        "budget": _spent(budget, sections),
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
    # Its client refuses any other reason or warning than these.
    pointers, truncation = pack["sections"]["pointers"], []
    pointers.pop("empty_reason", None)
    if pointers["truncated"]:
        cut = {"source": "pointers", "reason": "whole_pack_budget"}
        truncation.append(cut | {"max_chars": pack["budget"]["max_chars"]})
        if not pointers["items"]:
            pointers["empty_reason"], truncation[0]["starved"] = cut["reason"], True
    return renamed(pack, "status", "scope", "query", "budget", "citations") | {
        "schema": "openbrain.agent_reflex_pointers.v1",
        "placement": "client_owned",
        "resolvable_reference_only": True,
        "pointers": pointers,
        "warnings": {"scope_denials": [], "degraded_sources": [], "truncation": truncation},
    }
