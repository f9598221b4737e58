"""The tools of dagonet/open-brain for thoughts, and for what is derived from them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, cast

from openbrain.base.errors import ConflictError, DeniedTopicError, NotFoundError, TooFewSourcesError
from openbrain.core.principal import Right
from openbrain.domain.details import EntityType
from openbrain.doors.compat.command_lines import OUR_DECISION
from openbrain.doors.compat.thoughts.toolset import tool
from openbrain.doors.compat.toolset import Row, ToolBrain, every, filters, renamed
from openbrain.features.common.views import Quote
from openbrain.features.knowledge.entities import EntityView
from openbrain.features.knowledge.wiki import PageEntry
from openbrain.features.memories.capture import Captured
from openbrain.features.memories.reading import Whole
from openbrain.features.retrieval.search import Hit

_OUR_STATUS: dict[str, Literal["open", "resolved", "ignored", "both_true"]] = {
    "open": "open",
    "resolved": "resolved",
    "ignored": "ignored",
    "false_positive": "both_true",
}
_THEIR_STATUS = {ours: theirs for theirs, ours in _OUR_STATUS.items()}
_REFUSALS = {DeniedTopicError: "denylisted", TooFewSourcesError: "cluster_too_small"}


def thought(whole: Whole) -> Row:
    items = whole.details.get("action_items", [])
    return renamed(
        whole,
        *("id", "people", "source", "metadata", "project", "salience", "created_at", "updated_at"),
        raw_text="text",
        thought_type="kind",
        topics="tags",
        lifecycle_status="status",
        retrieval_count="uses",
        last_retrieved_at="last_used_at",
    ) | {
        "deleted_at": whole.updated_at if whole.status == "deleted" else None,
        "action_items": [each["text"] for each in items],
        "action_items_resolved": bool(items) and all(each.get("done") for each in items),
    }


def duplicate_candidate(saved: Captured) -> Row:
    twin = saved.near_duplicate
    if twin is None:
        return {}
    named = {"similarity": twin.similarity, "thought_id": twin.id, "raw_text_preview": twin.title}
    return {"duplicate_candidate": named}


def _ranked(brain: ToolBrain, hits: list[Hit]) -> list[Row]:
    pairs = zip(brain.fetch_whole(hits), hits, strict=True)
    return [
        thought(whole) | {"similarity": hit.similarity, "score": hit.score} for whole, hit in pairs
    ]


def _since(days: int | None) -> str | None:
    return None if days is None else f"{days} days ago"


@tool(Right.CAPTURE)
def thoughts_capture(
    brain: ToolBrain, text: str, metadata: Row | None = None, project: str | None = None
) -> Row:
    """Save a thought. Its type, people and topics are inferred."""
    saved = brain.capture(text=text, metadata=metadata, project=project)
    result: Row = {
        "success": True,
        "people": saved.people,
        "topics": saved.tags,
        "is_duplicate": saved.duplicate,
        "thought_id": saved.id,
        "thought_type": saved.kind,
    }
    if similar := duplicate_candidate(saved):
        result |= similar | {"hint": "If this replaces that thought, call thoughts_supersede."}
    return result


@tool(Right.READ)
def thoughts_search(
    brain: ToolBrain,
    query: str,
    limit: int = 10,
    thought_type: str | None = None,
    people: list[str] | None = None,
    topics: list[str] | None = None,
    days: int | None = None,
    project: str | None = None,
    recency_halflife_days: float | None = None,
    include_superseded: bool = False,
    include_archived: bool = False,
    apply_contradiction_penalty: bool = True,
) -> list[Row]:
    """Find thoughts by meaning and by keyword. Age counts for much only if you give a half-life."""
    found = brain.search(
        query=query,
        limit=limit,
        **filters(
            kind=thought_type, people=people, tags=topics, since=_since(days), project=project
        ),
        strict=bool(project),
        half_life_days=recency_halflife_days,
        include_superseded=include_superseded,
        include_archived=include_archived,
        as_ranked=not apply_contradiction_penalty,
    )
    return _ranked(brain, found.results)


@tool(Right.READ)
def thoughts_search_expanded(
    brain: ToolBrain,
    query: str,
    project: str | None = None,
    limit: int = 10,
    recency_halflife_days: float | None = None,
) -> Row:
    """Search, and also list the thoughts that are one entity away from the results."""
    found = brain.search(
        query=query,
        **filters(project=project),
        strict=bool(project),
        limit=limit,
        half_life_days=recency_halflife_days,
        expand=True,
    )
    related = [
        {"score": each.score, "thought_id": each.id, "raw_text": each.text}
        for each in found.expanded
    ]
    return {"results": _ranked(brain, found.results), "related_via_entities": related}


@tool(Right.READ)
def thoughts_recent(
    brain: ToolBrain, days: int = 7, limit: int = 20, project: str | None = None
) -> list[Row]:
    """List the newest thoughts."""
    found = brain.browse(
        limit=limit, strict=bool(project), **filters(since=_since(days), project=project)
    )
    return [thought(each) for each in brain.fetch_whole(found.memories)]


@tool(Right.READ)
def thoughts_people(brain: ToolBrain, limit: int = 50) -> list[Row]:
    """List the people who are mentioned, commonest first."""
    found = brain.people(limit=limit).people
    return [
        {"count": each.count, "person": each.name, "last_mentioned_at": each.last_at}
        for each in found
    ]


@tool(Right.READ)
def thoughts_topics(brain: ToolBrain, limit: int = 50) -> list[Row]:
    """List the topics, commonest first."""
    found = brain.topics(limit=limit).topics
    return [
        {"count": each.count, "topic": each.name, "last_mentioned_at": each.last_at}
        for each in found
    ]


@tool(Right.READ)
def thoughts_review(brain: ToolBrain, days: int = 7) -> Row:
    """Review the last days: counts, people, topics, open actions, and the thoughts by type."""
    review = brain.review(days=days)
    items, by_type = defaultdict(list), defaultdict(list)
    for action in review.open_actions:
        items[action.id].append(action.text)
    listing = partial(brain.browse, since=review.since.isoformat())
    for each in every(listing, lambda page: page.memories):
        by_type[each.kind].append(
            {"id": each.id, "created_at": each.created_at, "text": each.text[:150]}
        )
    return {
        "by_source": review.by_source,
        "total_thoughts": review.memories,
        "by_type": review.by_kind,
        "period_days": days,
        "people_mentioned": list(review.people),
        "topics_mentioned": list(review.topics),
        "open_action_items": [{"thought_id": id, "items": texts} for id, texts in items.items()],
        "thoughts_by_type": by_type,
    }


@tool(Right.WRITE, destructive=True)
def thoughts_delete(brain: ToolBrain, id: str) -> Row:
    """Delete a thought. It can be brought back."""
    return {"message": "Deleted.", "id": brain.forget(id=id).id}


@tool(Right.WRITE, destructive=True)
def thoughts_supersede(brain: ToolBrain, new_thought_id: str, old_thought_id: str) -> Row:
    """Let a thought replace an older one, which searches then leave out."""
    brain.supersede(old=old_thought_id, new=new_thought_id)
    return {"success": True, "message": f"{new_thought_id} supersedes {old_thought_id}."}


@tool(Right.READ)
def system_status(brain: ToolBrain) -> Row:
    """Show the counts, the embedding model, and the last failures of background work."""
    same = ("by_status", "by_source", "embedding_model", "embedding_dimensions")
    failures = [each for each in brain.jobs().runs if each.error]
    return renamed(brain.status(), *same, total_thoughts="memories") | {
        "recent_failures": [
            {"name": run.name, "at": run.at, "error": run.error} for run in failures[:5]
        ]
    }


def _page(entry: PageEntry) -> Row:
    """Describe a page. It is never partial: a draft that cites wrongly gives way to quotes."""
    return {
        "version": entry.version,
        "compiled_at": entry.compiled_at,
        "slug": entry.topic,
        "source_thought_count": entry.source_count,
        "partial": False,
    }


@tool(Right.READ, "wiki")
def wiki_get(
    brain: ToolBrain, slug: str, include_sources: Literal["snippets", "full", "none"] = "snippets"
) -> Row:
    """Read a topic's page. Distrust it if it has many newer thoughts or an open contradiction."""
    try:
        page = brain.wiki_get(topic=slug)
    except NotFoundError:
        return {"status": "not_found", "slug": slug}
    is_full = include_sources == "full"
    quoted: Sequence[Whole | Quote] = brain.fetch_whole(page.sources) if is_full else page.sources
    sources = [
        {
            "created_at": each.created_at,
            "thought_id": each.id,
            "raw_text" if is_full else "snippet": each.text,
            "deleted": each.status == "deleted",
        }
        for each in quoted
    ]
    times = [each.created_at for each in page.sources]
    return _page(page) | {
        "status": "ok",
        "content_md": page.markdown,
        "oldest_source_at": min(times, default=None),
        "newest_source_at": max(times, default=None),
        "stale_since_n_thoughts": page.staleness.new_memories,
        "open_contradictions_count": page.staleness.open_conflicts,
        "sources": [] if include_sources == "none" else sources,
    }


@tool(Right.READ, "wiki")
def wiki_list(brain: ToolBrain, limit: int = 50, since: str | None = None) -> Row:
    """List the wiki's pages, newest first. Prefer a page to a search only if there is one."""
    found = brain.wiki_list(limit=limit, since=since).pages
    return {"status": "ok", "pages": list(map(_page, found))}


@tool(Right.WRITE, "wiki")
def wiki_refresh(brain: ToolBrain, slug: str, dry_run: bool = False) -> Row:
    """Compile a topic's page anew."""
    try:
        done = brain.wiki_refresh(topic=slug, dry_run=dry_run)
    except (DeniedTopicError, TooFewSourcesError) as error:
        return {"status": "refused", "slug": slug, "reason": _REFUSALS[type(error)]}
    if not dry_run:
        return _page(brain.wiki_get(topic=slug)) | {"status": "compiled", "page_id": done.topic}
    return {
        "status": done.status,
        "slug": done.topic,
        "cluster_size": len(done.sources),
        "feedback_count": len(done.rejections),
        "thought_ids": [each.id for each in done.sources],
    }


@tool(Right.READ, "conflicts")
def contradictions_list(
    brain: ToolBrain,
    status: Literal["open", "resolved", "ignored", "false_positive", "all"] = "all",
    since: str | None = None,
    limit: int = 50,
) -> Row:
    """List pairs of thoughts that contradict each other; thought a is the older."""
    found = brain.conflicts_list(
        status="all" if status == "all" else _OUR_STATUS[status], since=since, limit=limit
    )
    same = ("id", "reason", "severity", "confidence", "detected_at")
    rows = [
        renamed(each, *same, resolved_at="settled_at")
        | {"thought_a_id": each.older.id, "thought_b_id": each.newer.id}
        | {"status": _THEIR_STATUS[each.status]}
        for each in found.conflicts
    ]
    return {"status": "ok", "contradictions": rows}


@tool(Right.WRITE, "conflicts", destructive=True)
def contradictions_resolve(
    brain: ToolBrain,
    id: str,
    decision: Literal["resolved", "ignored", "false_positive"],
    note: str | None = None,
) -> Row:
    """Settle a contradiction. With resolved, the newer thought supersedes the older; if the older
    is the true one, call thoughts_supersede instead."""
    try:
        settled = brain.conflicts_resolve(id=id, decision=OUR_DECISION[decision], note=note)
    except ConflictError:
        (found,) = brain.conflicts_list(id=id, status="all", all_projects=True).conflicts
        if found.status == "open":
            raise
        return {
            "status": "already_resolved",
            "id": id,
            "previous_status": _THEIR_STATUS[found.status],
        }
    return {"status": "resolved", "id": settled.id, "decision": decision}


@tool(Right.WRITE, "conflicts")
def contradictions_audit(
    brain: ToolBrain,
    thought_id: str | None = None,
    since: str | None = None,
    candidate_limit: int = 50,
) -> Row:
    """Look for contradictions now. New thoughts are checked by themselves."""
    done = brain.audit(id=thought_id, since=since, limit=candidate_limit)
    return {
        "success": True,
        "errors": done.notices,
        "candidates_scanned": done.checked,
        "pairs_judged": done.judged,
        "contradictions_inserted": done.opened,
        "duplicates_skipped": done.judged_before,
    }


@tool(Right.READ, "entities")
def entities_search(
    brain: ToolBrain, query: str, entity_type: str | None = None, limit: int = 20
) -> list[Row]:
    """Find people, projects and things by a part of their name."""
    wanted = cast(EntityType | None, entity_type)  # The operation refuses any other word.
    return [
        _entity(each)
        | {
            "description": each.description,
            "mention_count": each.memories,
            "thought_ids": each.recent,
            "entity_key": each.name.lower(),
            "last_mentioned_at": each.last_at,
        }
        for each in brain.entities(query=query, type=wanted, limit=limit).entities
    ]


@tool(Right.READ, "entities")
def entities_graph(brain: ToolBrain, entity: str, max_nodes: int = 50) -> Row:
    """List the entities that share thoughts with this one, the closest first."""
    key, found = entity.strip().lower(), []
    with suppress(NotFoundError):
        found = brain.entities(around=entity, limit=max_nodes).entities
    neighbours = [
        _entity(each) | {"source_key": key, "target_key": each.name.lower(), "weight": each.shared}
        for each in found
    ]
    return {"entity": key, "neighbors": neighbours}


def _entity(view: EntityView) -> Row:
    return {"display_name": view.name, "entity_type": view.type, "thought_count": view.memories}
