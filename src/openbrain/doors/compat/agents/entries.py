"""The tools of rodaddy/open-brain for what lasts: thoughts, decisions, contacts and repo facts."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from openbrain.base.errors import InvalidInputError
from openbrain.core.principal import Right
from openbrain.domain.details import ABOUT_FILE, PROPERTIES
from openbrain.doors.compat.agents.terms import (
    KINDS,
    SHARED,
    Limit,
    Table,
    Tier,
    confirmed_caller,
    fetch_entry,
    namespace_to_read,
    source_ref,
    source_type,
    table_of,
    tier_of,
    tool,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, filters, renamed
from openbrain.features.access.tokens import Identity
from openbrain.features.memories.capture import Captured
from openbrain.features.memories.reading import Whole
from openbrain.features.retrieval.finder import Mode
from openbrain.features.retrieval.search import Hit

SourceRefs = Annotated[list[Any], Field(max_length=20)]
Offset = Annotated[int, Field(ge=0, le=1000)]
SearchMode = Literal["hybrid", "vector", "keyword"]
FactType = Literal[
    "ownership",
    "gotcha",
    "api_contract",
    "workflow",
    "dependency",
    "migration",
    "validation",
    "source_pointer",
]

_DEEPEST_OFFSET = 1000
_MOST_LINES = 6


class RepoFact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str
    path: str
    fact: str = Field(max_length=2000)
    fact_type: FactType
    source_commit: str
    source_url: str
    verified_at: str
    staleness_policy: Literal[
        "stable_fact_verify_source", "commit_pinned", "volatile_pointer_only", "refresh_required"
    ]
    collection: str | None = None
    symbol: str | None = None
    subject: str | None = None
    source_system: str | None = None
    confidence: float = Field(default=1, ge=0, le=1)
    refresh_hint: str | None = None

    @field_validator("fact")
    @classmethod
    def _is_short(cls, fact: str) -> str:
        if len(fact.splitlines()) > _MOST_LINES:
            raise ValueError(f"has more than {_MOST_LINES} lines; state it without the code")
        return fact


def _saved_row(brain: ToolBrain, caller: Identity, saved: Captured) -> Row:
    embedded = None  # A token that may only capture is told nothing of the store.
    if Right.READ in caller.rights:
        embedded = not saved.pending_vectors and bool(brain.status().embedding_dimensions)
    return {
        "id": saved.id,
        "merged": saved.duplicate,
        "namespace": caller.namespace,
        "embedded": embedded,
    }


@tool(Right.CAPTURE)
def log_thought(
    brain: ToolBrain,
    content: str,
    tags: list[str] | None = None,
    source_refs: SourceRefs | None = None,
    namespace: str | None = None,
) -> Row:
    """Save a thought. A repeat saves nothing, and the tags of the first stay."""
    caller = confirmed_caller(brain, namespace)
    metadata = without_none(source_refs=source_refs)
    saved = brain.capture(text=content, kind="note", tags=tags, metadata=metadata)
    return _saved_row(brain, caller, saved)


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
    return _saved_row(brain, caller, saved)


def _search_hits(
    brain: ToolBrain,
    namespace: str | None,
    *,
    query: str,
    mode: Mode,
    kind: list[str] | None,
    limit: int,
) -> Iterator[tuple[Hit, Whole]]:
    """Yield each hit with its whole memory. It reads on through the pages, so that a caller that
    drops some hits still fills its limit."""
    namespace = namespace_to_read(brain, namespace)
    offset: int | None = 0
    while offset is not None and offset <= _DEEPEST_OFFSET:
        page = brain.search(
            query, mode=mode, limit=limit, offset=offset, all_projects=True, **filters(kind=kind)
        )
        pairs = zip(page.results, brain.fetch_whole(page.results), strict=True)
        yield from (pair for pair in pairs if namespace in (None, pair[1].namespace))
        offset = page.next_offset


@tool(Right.READ)
def search_brain(
    brain: ToolBrain,
    query: str,
    table: Table | None = None,
    limit: Limit = 10,
    offset: Offset = 0,
    search_mode: SearchMode = "hybrid",
    tier: Tier | None = None,
    namespace: str | None = None,
) -> list[Row]:
    """Find entries by meaning and by keyword, best first. The tier follows from the salience."""
    hits = _search_hits(
        brain,
        namespace,
        query=query,
        mode="semantic" if search_mode == "vector" else search_mode,
        kind=KINDS.get(table or ""),
        limit=min(offset + limit, _DEEPEST_OFFSET),
    )
    rows = (
        renamed(whole, "id", "namespace", "tags", "created_at")
        | {"source_type": source_type(whole.kind), "source_ref": source_ref(whole)}
        | {"content_preview": hit.text, "tier": tier_of(whole), "score": hit.score}
        | (
            {"fts_rank": hit.score}
            if hit.similarity is None
            else {"distance": round(1 - hit.similarity, 4)}
        )
        for hit, whole in hits
        if table in (None, table_of(whole.kind)) and tier in (None, tier_of(whole))
    )
    return list(islice(rows, offset, offset + limit))


@tool(Right.READ)
def search_all(
    brain: ToolBrain,
    query: str,
    limit: Limit = 10,
    offset: Offset = 0,
    search_mode: SearchMode = "hybrid",
    tier: Tier | None = None,
    sources: Literal["all", "brain", "qmd"] = "all",
    namespace: str | None = None,
) -> Row:
    """Search every table. The notes of a vault are among the brain's hits; there is no qmd."""
    if sources == "qmd":
        raise InvalidInputError(
            "There is no qmd index here. Attach the folder as a vault, and search with sources=all."
        )
    rows = search_brain(brain, query, None, limit, offset, search_mode, tier, namespace)
    results = [{"source": "brain"} | each for each in rows]
    return {"total": len(rows), "brain_hits": len(rows), "qmd_hits": 0, "results": results}


@tool(Right.READ, "answers")
def brain_answer(
    brain: ToolBrain,
    query: str,
    limit: Limit = 5,
    max_age_days: int = 180,
    namespace: str | None = None,
) -> Row:
    """Answer from memory, with citations, and say what is missing, old or disputed."""
    answer = brain.ask(
        query,
        all_projects=True,
        limit=limit,
        max_age_days=max_age_days,
        namespace=namespace_to_read(brain, namespace),
    )
    cited = zip(answer.sources, brain.fetch_whole(answer.sources), strict=True)
    return {
        "answer": answer.answer or None,
        "citations": [
            {
                "source_ref": source_ref(whole),
                "excerpt": quote.text,
                "stale": whole.id in answer.stale,
            }
            for quote, whole in cited
        ],
        "known_gaps": answer.gaps,
        "uncertainty": [f"{id} is older than {max_age_days} days." for id in answer.stale]
        + [f"{each.older.id} conflicts with {each.newer.id}." for each in answer.conflicts],
    }


def _row(whole: Whole) -> Row:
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
        "sessions": {"project": whole.project, "summary": whole.text}
        # Only an imported one has these apart from its summary.
        | {e: details[e] for e in ("key_decisions", "next_steps", "blockers") if e in details},
    }
    archived_at = whole.metadata.get("archived_at", whole.updated_at)
    same = ("id", "namespace", "tags", "metadata", "created_at", "updated_at")
    return (
        renamed(whole, *same, created_by="author", access_count="uses")
        | {"tier": tier_of(whole), "source_refs": whole.metadata.get("source_refs", [])}
        | {"archived_at": archived_at if whole.status == "archived" else None}
        | {"promoted_from": details.get("shared_from")}
        | columns_by_table.get(table_of(whole.kind), {"content": whole.text})
    )


@tool(Right.READ)
def get_entry(
    brain: ToolBrain,
    table: Table,
    id: str,
    render: Literal["full", "compact"] = "full",
    max_chars: Annotated[int, Field(ge=1)] | None = None,
    namespace: str | None = None,
) -> Row:
    """Read an entry. With render=compact or max_chars, only the start of its text."""
    whole = fetch_entry(brain, table, id, namespace)
    if render == "full" and max_chars is None:
        return _row(whole)
    preview = whole.text[: max_chars or 500]
    return renamed(whole, "id", "namespace", "tags", "created_at") | {
        "table": table,
        "source_ref": source_ref(whole),
        "content_preview": preview,
        "content_length": len(whole.text),
        "content_truncated": preview != whole.text,
    }


def _fact(whole: Whole) -> Row:
    columns = {"repo": whole.project, "path": whole.details[ABOUT_FILE]["path"], "fact": whole.text}
    same = ("id", "namespace", "created_at", "updated_at")
    return renamed(whole, *same) | {"metadata": whole.metadata | columns}


@tool(Right.WRITE, "records", destructive=True)
def upsert_repo_fact(brain: ToolBrain, metadata: RepoFact, namespace: str | None = None) -> Row:
    """Save a fact about a file, in place of the one with the same repo, path, subject and type."""
    confirmed_caller(brain, namespace)
    subject = metadata.subject or metadata.symbol
    if subject is None:
        raise InvalidInputError("facts_save: 'subject' is missing.")
    saved = brain.facts_save(
        text=metadata.fact,
        project=metadata.repo,
        file=metadata.path,
        subject=subject,
        type=metadata.fact_type,
        commit=metadata.source_commit,
        url=metadata.source_url,
        verified_at=metadata.verified_at,
        metadata=metadata.model_dump(exclude_none=True, exclude={"fact", "repo", "path"}),
    )
    return _fact(brain.fetch_whole([saved])[0]) | {"is_new": saved.is_new}


@tool(Right.READ, "records")
def list_repo_facts(
    brain: ToolBrain,
    repo: str | None = None,
    collection: str | None = None,
    path: str | None = None,
    fact_type: FactType | None = None,
    subject: str | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
    namespace: str | None = None,
) -> list[Row]:
    """List facts about repositories, newest first."""
    found = brain.facts(
        project=None if repo is None else repo.lower(),
        all_projects=True,
        file=path,
        having=without_none(collection=collection, fact_type=fact_type, subject=subject),
        namespace=namespace_to_read(brain, namespace),
        limit=limit,
        offset=offset,
    ).facts
    pairs = zip(brain.fetch_whole(found), found, strict=True)
    return [_fact(whole) | {"refresh_due": fact.is_due} for whole, fact in pairs]


@tool(Right.WRITE, "records", destructive=True)
def upsert_person(
    brain: ToolBrain,
    name: str,
    context: str | None = None,
    relationship_type: str | None = None,
    warmth: int | None = None,
    last_contact: str | None = None,
    email: str | None = None,
    phone: str | None = None,
    notes: str | None = None,
    tags: list[str] | None = None,
    metadata: Row | None = None,
    namespace: str | None = None,
) -> Row:
    """Add a contact, or change the fields given. Notes are added to those that it has."""
    confirmed_caller(brain, namespace)
    saved = brain.contacts_save(
        name=name,
        background=context,
        relationship=relationship_type,
        warmth=warmth,
        last_contact=last_contact,
        email=email,
        phone=phone,
        note=notes or None,
        tags=tags,
        metadata=metadata,
    )
    action = "created" if saved.is_new else "updated"
    return {"id": saved.id, "person_name": saved.name, "action": action}


@tool(Right.READ, "records")
def find_person(
    brain: ToolBrain,
    query: str,
    mode: Literal["name", "semantic"] = "name",
    limit: Limit = 5,
    namespace: str | None = None,
) -> list[Row]:
    """Find contacts by a part of their name, or by what is known of them."""
    if mode == "semantic":
        hits = _search_hits(brain, namespace, query=query, mode=mode, kind=["person"], limit=limit)
        return [_row(whole) for _, whole in islice(hits, limit)]
    found = brain.contacts(name=query, limit=limit, namespace=namespace_to_read(brain, namespace))
    return [_row(each) for each in brain.fetch_whole(found.contacts)]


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
    done = brain.share(id=fetch_entry(brain, table, id).id, to=to, reason=reason, dry_run=dry_run)
    outcome: Row
    if done.duplicate:
        outcome = {"status": "duplicate", "existing_id": done.id}
    else:
        outcome = {"status": "dry_run"} if dry_run else {"status": "promoted", "new_id": done.id}
    provenance: Row = {}
    if done.provenance:
        provenance = renamed(
            done.provenance,
            "reason",
            source_namespace="namespace",
            source_id="id",
            promoted_by="by",
        )
    return outcome | {"provenance": provenance | {"source_table": table}}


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
