"""dagonet/open-brain: one person's thoughts, tasks, wiki and contradictions."""

import re
from datetime import datetime
from typing import Any

from openbrain.base.wording import shorten
from openbrain.domain.details import ACTION_ITEMS
from openbrain.domain.fields import LONGEST_TITLE
from openbrain.domain.memory import SUPERSEDES
from openbrain.domain.task import NUMBERED
from openbrain.formats.systems.cells import Cells
from openbrain.formats.systems.mapping import (
    Contradiction,
    Draft,
    Edge,
    Mention,
    PageSource,
    System,
    Table,
    WikiPage,
    entity,
    paragraphs,
    present,
    uses,
)

_CITATION = re.compile(r"\[\[#([0-9a-f-]{36})\]\]")
_SETTLED = {"false_positive": "both_true", "ignored": "ignored", "resolved": "ignored"}
_NO_WINNER = "Resolved in dagonet/open-brain, which records no winner."


def _thought(cells: Cells) -> Draft:
    is_done, older = cells.flag("action_items_resolved"), cells.word("supersedes_id")
    actions = [
        present(text=shorten(text, LONGEST_TITLE), done=is_done)
        for text in cells.items("action_items")
    ]
    status = cells.word("lifecycle_status")
    fields = {
        "text": cells.required("raw_text"),
        "kind": cells.word("thought_type"),
        "tags": cells.items("topics"),
        "people": cells.items("people"),
        "project": cells.word("project"),
        "source": cells.word("source"),
        "salience": cells.number("salience"),
        "status": "deleted" if cells.moment("deleted_at") else status,
        "details": {ACTION_ITEMS: actions} if actions else {},
        "uses": uses(cells, "retrieval_count", "last_retrieved_at"),
    }
    edges = (Edge(cells.required("id"), SUPERSEDES, older),) if older else ()
    return Draft(fields, edges, rejects=_rejection(cells))


def _rejection(cells: Cells) -> tuple[str, str] | None:
    about, text = cells.mapping("metadata"), cells.required("raw_text")
    if about.get("kind") != "wiki-feedback":
        return None
    return str(about.get("page_id")), text.partition(" rejected: ")[2] or text


def _task(cells: Cells) -> Draft:
    status, priority = (
        cells.word("status") or "open",
        NUMBERED.get(str(cells.number("priority"))),
    )

    def details(status: str | None, since: datetime | None, note: str | None) -> dict[str, Any]:
        ended = {status: str(since.date())} if since and status in ("done", "cancelled") else {}
        return present(status=status, priority=priority, comment=note) | ended

    history = cells.document("status_history")
    listed = history if isinstance(history, list) else []
    moves = [Cells(each, None) for each in listed if isinstance(each, dict)]
    past: list[dict[str, Any]] = [
        {"updated_at": at, "details": details(move.word("status"), at, move.word("note"))}
        for move in moves
        if (at := move.moment("at"))
    ]
    is_on_record = past and past[-1]["details"].get("status") == status
    current = past[-1]["details"] if is_on_record else None
    if is_on_record and past[-1]["updated_at"] == cells.moment("updated_at"):
        past.pop()  # It is the present version.
    fields = {
        "text": paragraphs(cells.required("title"), cells.text("description")),
        "kind": "task",
        "project": cells.word("project"),
        # There, deleting is a side effect of cancelling. Here a cancelled task stays listed.
        "status": "deleted" if cells.moment("deleted_at") and status != "cancelled" else None,
        "details": current or details(status, cells.moment("updated_at"), None),
    }
    id, linked = cells.required("id"), cells.items("linked_thought_ids")
    return Draft(fields, tuple(Edge(id, "related", each) for each in linked), tuple(past))


def _description(cells: Cells) -> Mention:
    return Mention(
        cells.required("thought_id"),
        entity(cells.required("entity_name"), cells.word("entity_type"), cells.text("description")),
    )


def _page(cells: Cells) -> WikiPage:
    """There, a paragraph is followed by a line of its sources."""
    cited: list[tuple[str, list[str]]] = []
    waiting: list[str] = []
    for block in filter(None, map(str.strip, cells.required("content_md").split("\n\n"))):
        if block.startswith("*Sources:") and waiting:
            cited.append((paragraphs(*waiting), _CITATION.findall(block)))
            waiting = []
        else:
            waiting.append(block)
    if waiting:
        cited.append((paragraphs(*waiting), []))
    compiled_at = cells.required_moment("compiled_at")
    return WikiPage(cells.required("id"), cells.required("slug"), cited, compiled_at)


def _page_source(cells: Cells) -> PageSource:
    return PageSource(cells.required("page_id"), cells.required("thought_id"))


def _contradiction(cells: Cells) -> Contradiction:
    """A resolved one ends neither thought, as both went on being found there."""
    status = cells.word("status") or "open"
    fields = {
        "id": cells.required("id"),
        "reason": cells.text("reason") or "",
        "severity": cells.number("severity"),
        "confidence": cells.fraction("confidence"),
        "judged_at": cells.required_moment("detected_at"),
        "settled": _SETTLED.get(status),
        "note": _NO_WINNER if status == "resolved" else None,
    }
    return Contradiction((cells.required("thought_a_id"), cells.required("thought_b_id")), fields)


DAGONET = System(
    "dagonet/open-brain",
    (
        Table("thoughts", "id raw_text thought_type processing_status|deleted_at|topics", _thought),
        Table("tasks", "id title status linked_thought_ids|status_history", _task),
        Table(
            "entity_descriptions",
            "thought_id entity_name description",
            _description,
            only="thought_id entity_name entity_type description",
        ),
        Table(
            "wiki_pages",
            "id slug content_md compiled_at",
            _page,
            only="id slug content_md compiled_at",
        ),
        Table("wiki_sources", "page_id thought_id", _page_source, only="page_id thought_id"),
        Table(
            "contradictions",
            "id thought_a_id thought_b_id confidence detected_at",
            _contradiction,
            only="id thought_a_id thought_b_id reason severity confidence status detected_at",
        ),
    ),
    derived="embedding embedding_model embedding_dimensions idempotency_key processing_status",
)
