"""The tools of rodaddy/open-brain that search and answer."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Literal

from openbrain.base.errors import InvalidInputError
from openbrain.core.principal import Right
from openbrain.domain.details import ABOUT_FILE
from openbrain.domain.fields import LONGEST_NAME
from openbrain.doors.compat.agents.terms import (
    KINDS,
    Limit,
    Offset,
    SourceScope,
    Table,
    Tier,
    extracted_metadata,
    namespace_to_read,
    previews,
    saliences_of,
    source_ref,
    source_type,
    tier_of,
    tool,
    values_of,
)
from openbrain.doors.compat.toolset import PagedMethod, Row, ToolBrain, filters, renamed
from openbrain.features.agents.event_search import FoundEvent
from openbrain.features.memories.reading import Whole
from openbrain.features.retrieval.finder import Mode
from openbrain.features.retrieval.search import Hit, Results

SearchMode = Literal["hybrid", "vector", "keyword"]

_DEEPEST_OFFSET = 1000
_OUR_MODE: dict[SearchMode, Mode] = {"hybrid": "hybrid", "vector": "semantic", "keyword": "keyword"}
_ENGLISH = ("en", "eng", "english")
_BY_NAME = {"score": 1.0, "fts_rank": 1.0}
_ENTITY_KINDS = ["fact", "reference"]  # What its entities are saved or imported as.


def nearness(hit: Hit | FoundEvent) -> Row:
    if hit.similarity is None:
        return {"score": hit.score, "fts_rank": hit.score}
    return {"score": hit.score, "distance": round(1 - hit.similarity, 4)}


def _entry_row(whole: Whole, text: str, type: str) -> Row:
    same = ("id", "namespace", "tags", "created_at", "updated_at")
    return renamed(whole, *same, created_by="author", access_count="uses") | {
        "source_type": type,
        "source_ref": source_ref(whole, text) | {"type": type},
        "content_preview": text,
        "tier": tier_of(whole.salience),
        "extracted_metadata": extracted_metadata(whole),
    }


def _derived_row(type: str, text: str, tier: Tier, **columns: object) -> Row:
    """A hit that is no entry, so that get_entry does not read it."""
    cited = renamed(columns, "id", "namespace", "created_by", "created_at")
    cited |= {"source": "brain", "type": type, "last_updated_at": columns["created_at"]}
    return columns | {
        "source_type": type,
        "source_ref": cited | previews(text),
        "content_preview": text,
        "tier": tier,
        "tags": None,
        "updated_at": columns["created_at"],
        "access_count": 0,
        "extracted_metadata": None,
    }


def _event_row(event: FoundEvent) -> Row:
    named = {"session_key": "session", "created_by": "author", "created_at": "at"}
    columns = renamed(event, "id", "namespace", **named) | nearness(event)
    return _derived_row("session_event", event.text, tier_of(event.salience), **columns)


def _entities(
    brain: ToolBrain,
    search: PagedMethod[Results],
    query: str,
    tier: Tier | None,
    namespace: str | None,
    limit: int,
) -> Iterator[Row]:
    """Repo facts by their names; then they and imported entities by their text; then the people
    and things that memories name. One may come twice."""
    facts = brain.facts(named=query, all_projects=True, namespace=namespace, limit=limit).facts
    for whole in brain.fetch_whole(facts):
        if tier in (None, tier_of(whole.salience)):
            yield _entry_row(whole, whole.text, "entity") | _BY_NAME
    offset: int | None = 0
    while offset is not None and offset <= _DEEPEST_OFFSET:  # Other memories have their kinds too.
        page = search(limit=limit, offset=offset)
        for hit, whole in zip(page.results, brain.fetch_whole(page.results), strict=True):
            if ABOUT_FILE in whole.details or "entity_type" in whole.metadata:
                yield _entry_row(whole, hit.text, "entity") | nearness(hit)
        offset = page.next_offset
    if tier in (None, "warm") and len(query) <= LONGEST_NAME:
        named = brain.entities(query=query, all_projects=True, namespace=namespace, limit=limit)
        for each in named.entities:
            columns = renamed(each, id="name", created_at="last_at") | _BY_NAME
            columns |= {"namespace": namespace, "created_by": None}
            yield _derived_row("entity", f"{each.type}: {each.name}", "warm", **columns)


def _distinct(rows: Iterator[Row]) -> Iterator[Row]:
    seen = set()
    for row in rows:
        if row["id"] not in seen:
            seen.add(row["id"])
            yield row


@tool(Right.READ)
def search_brain(
    brain: ToolBrain,
    query: str,
    table: Literal[Table, "entities", "session_events"] | None = None,
    limit: Limit = 10,
    offset: Offset = 0,
    search_mode: SearchMode = "hybrid",
    tier: Tier | None = None,
    source_scope: SourceScope | None = None,
    fts_config: str | None = None,
    namespace: str | None = None,
) -> list[Row]:
    """Find entries by meaning and by keyword, best first. The tier follows from the salience.
    Entities and the events of lanes are searched only if you name their table."""
    namespace, mode = namespace_to_read(brain, namespace), _OUR_MODE[search_mode]
    if fts_config and fts_config.strip().lower().replace("_", "-").split("-")[0] not in _ENGLISH:
        brain.notices.append("fts_config has no effect: every keyword is stemmed as English.")
    if source_scope and table in ("entities", "session_events"):
        brain.notices.append(f"No row of {table} has source_refs. Leave out source_scope or table.")
        return []
    salience = saliences_of(tier)
    if table == "session_events":
        found = brain.session_search(
            query, mode=mode, salience=salience, namespace=namespace, limit=limit, offset=offset
        )
        return list(map(_event_row, found.events))
    search = partial(
        brain.search,
        query,
        mode=mode,
        salience=salience,
        namespace=namespace,
        source_scope=values_of(source_scope),
        all_projects=True,
        not_kind=list(chain(*KINDS.values())) if table == "thoughts" else None,
        **filters(kind=_ENTITY_KINDS if table == "entities" else KINDS.get(table or "")),
    )
    if table == "entities":
        rows = _entities(
            brain, search, query, tier, namespace, min(offset + limit, _DEEPEST_OFFSET)
        )
        return list(islice(_distinct(rows), offset, offset + limit))
    hits = search(limit=limit, offset=offset).results
    pairs = zip(hits, brain.fetch_whole(hits), strict=True)
    return [
        _entry_row(whole, hit.text, source_type(whole.kind)) | nearness(hit) for hit, whole in pairs
    ]


@tool(Right.READ)
def search_all(
    brain: ToolBrain,
    query: str,
    limit: Limit = 10,
    offset: Offset = 0,
    search_mode: SearchMode = "hybrid",
    tier: Tier | None = None,
    sources: Literal["all", "brain", "qmd"] = "all",
    collection: str | None = None,
    source_scope: SourceScope | None = None,
    namespace: str | None = None,
) -> Row:
    """Search every table. The notes of a vault are among the brain's hits; there is no qmd."""
    if sources == "qmd":
        raise InvalidInputError(
            "There is no qmd index here. Attach the folder as a vault, and search with sources=all."
        )
    if collection:
        brain.notices.append("collection narrows only the hits of qmd, and there is no qmd here.")
    rows = search_brain(
        brain, query, None, limit, offset, search_mode, tier, source_scope, namespace=namespace
    )
    results = [
        {"source": "brain", "type": each["source_type"], "content": each["content_preview"]} | each
        for each in rows
    ]
    return {"total": len(rows), "brain_hits": len(rows), "qmd_hits": 0, "results": results}


@tool(Right.READ, "answers")
def brain_answer(
    brain: ToolBrain,
    query: str,
    limit: Limit = 5,
    search_mode: SearchMode = "hybrid",
    tier: Tier | None = None,
    source_scope: SourceScope | None = None,
    max_age_days: int = 180,
    include_raw: bool = False,
    namespace: str | None = None,
) -> Row:
    """Answer from memory, with citations, and say what is missing, old or disputed. include_raw
    adds the rows that the same search finds."""
    answer = brain.ask(
        query,
        all_projects=True,
        limit=limit,
        mode=_OUR_MODE[search_mode],
        salience=saliences_of(tier),
        source_scope=values_of(source_scope),
        max_age_days=max_age_days,
        namespace=namespace_to_read(brain, namespace),
    )
    cited = zip(answer.sources, brain.fetch_whole(answer.sources), strict=True)
    result = {
        "query": query,
        "answer": answer.answer or None,
        "evidence_count": len(answer.sources),
        "citations": [
            {
                "index": index,
                "source_ref": source_ref(whole, quote.text),
                "excerpt": quote.text,
                "score": quote.confidence or 0,
                "stale": whole.id in answer.stale,
            }
            for index, (quote, whole) in enumerate(cited, start=1)
        ],
        "known_gaps": answer.gaps,
        "uncertainty": [f"{id} is older than {max_age_days} days." for id in answer.stale]
        + [f"{each.older.id} conflicts with {each.newer.id}." for each in answer.conflicts],
    }
    if include_raw:
        result["raw_results"] = search_brain(
            brain, query, None, limit, 0, search_mode, tier, source_scope, namespace=namespace
        )
    return result
