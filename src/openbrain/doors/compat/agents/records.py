"""The tools of rodaddy/open-brain for repo facts and contacts."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from openbrain.base.errors import InvalidInputError
from openbrain.core.principal import Right
from openbrain.domain.details import ABOUT_FILE
from openbrain.doors.compat.agents.entries import entry_row, is_embedded
from openbrain.doors.compat.agents.searches import nearness
from openbrain.doors.compat.agents.terms import (
    Limit,
    Offset,
    confirmed_caller,
    namespace_to_read,
    tool,
    without_none,
)
from openbrain.doors.compat.toolset import Row, ToolBrain, renamed
from openbrain.features.memories.reading import Whole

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


def fact_row(whole: Whole) -> Row:
    columns = {"repo": whole.project, "path": whole.details[ABOUT_FILE]["path"], "fact": whole.text}
    metadata = whole.metadata | columns
    subject = metadata.get("subject") or metadata.get("symbol")
    name = (metadata["repo"], metadata["path"], subject, metadata.get("fact_type"))
    same = ("id", "namespace", "created_at", "updated_at")
    return renamed(whole, *same, created_by="author") | {
        "entity_type": "repo_fact",
        "name": ":".join(str(each) for each in name if each),
        "canonical_id": f"repo_fact:{whole.id}",
        "metadata": metadata,
    }


@tool(Right.WRITE, "records", destructive=True)
def upsert_repo_fact(brain: ToolBrain, metadata: RepoFact, namespace: str | None = None) -> Row:
    """Save a fact about a file, in place of the one with the same repo, path, subject and type."""
    confirmed_caller(brain, namespace)
    subject = metadata.subject or metadata.symbol
    if subject is None:
        raise InvalidInputError("The fact has no subject. Give a subject or a symbol.")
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
    return fact_row(brain.fetch_whole([saved])[0]) | {"is_new": saved.is_new}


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
    return [fact_row(whole) | {"refresh_due": fact.is_due} for whole, fact in pairs]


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
    caller = confirmed_caller(brain, namespace)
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
    return renamed(saved, "id", person_name="name") | {
        "action": "created" if saved.is_new else "updated",
        "namespace": caller.namespace,
        "embedded": is_embedded(brain),
    }


@tool(Right.READ, "records")
def find_person(
    brain: ToolBrain,
    query: str,
    mode: Literal["name", "semantic"] = "name",
    limit: Limit = 5,
    offset: Offset = 0,
    namespace: str | None = None,
) -> list[Row]:
    """Find contacts by a part of their name, the warmest first, or by what is known of them."""
    namespace = namespace_to_read(brain, namespace)
    if mode == "name":
        found = brain.contacts(
            name=query, closest_first=True, limit=limit, offset=offset, namespace=namespace
        )
        return [entry_row(each) for each in brain.fetch_whole(found.contacts)]
    hits = brain.search(
        query,
        mode=mode,
        kind=["person"],
        all_projects=True,
        limit=limit,
        offset=offset,
        namespace=namespace,
    ).results
    pairs = zip(hits, brain.fetch_whole(hits), strict=True)
    return [entry_row(whole) | nearness(hit) for hit, whole in pairs]
