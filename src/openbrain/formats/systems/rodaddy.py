"""rodaddy/open-brain: the records, sessions and graph of agents, each in a namespace."""

import json
from typing import Any

from openbrain.base.masking import Masker
from openbrain.domain.details import ABOUT_FILE, ENTITIES, PROPERTIES
from openbrain.domain.memory import SALIENCE_OF_TIER
from openbrain.domain.turns import ANY_THREAD, turn_key
from openbrain.formats.systems.cells import Cells
from openbrain.formats.systems.mapping import (
    Draft,
    Edge,
    Omitted,
    System,
    Table,
    entity,
    labelled,
    paragraphs,
    present,
    uses,
)

_RELATIONS = {"relates_to": "related", "contradicts": "conflicts"}
_SUMMARY_LISTS = {"Decided": "key_decisions", "Next": "next_steps", "Blocked by": "blockers"}


def _entry(cells: Cells, **own: Any) -> Draft:
    shared = {
        "tags": cells.items("tags"),
        "author": cells.word("created_by"),
        "source": cells.word("source"),
        "status": "archived" if cells.moment("archived_at") else None,
        "salience": SALIENCE_OF_TIER.get(cells.word("tier") or cells.word("importance") or ""),
        "uses": uses(cells, "access_count", "last_accessed_at"),
    }
    archived = present(archived_at=cells.word("archived_at"))
    return Draft(shared | own | {"metadata": archived | own.get("metadata", {})})


def _thought(cells: Cells) -> Draft | Omitted:
    if cells.word("parent_id"):
        return Omitted("pieces of long thoughts, which come in whole")
    return _entry(cells, text=cells.required("content"))


def _decision(cells: Cells) -> Draft:
    why, alternatives = cells.text("rationale"), cells.items("alternatives")
    return _entry(
        cells,
        kind="decision",
        text=paragraphs(
            cells.required("title"),
            why and f"Why: {why}",
            labelled("Instead of", alternatives),
            cells.text("context"),
        ),
        details=present(rationale=why, alternatives=alternatives, background=cells.text("context")),
    )


def _summary(cells: Cells) -> Draft:
    lists = [labelled(label, cells.items(column)) for label, column in _SUMMARY_LISTS.items()]
    return _entry(
        cells,
        kind="session",
        text="\n".join(filter(None, (cells.required("summary"), *lists))),
        project=cells.word("project"),
        session=cells.word("session_id"),
        details=present(**{column: cells.items(column) for column in _SUMMARY_LISTS.values()}),
    )


def _project(cells: Cells) -> Draft:
    name = cells.required("name")
    return _entry(
        cells,
        kind="project",
        title=name,
        text=cells.text("description") or name,
        details={PROPERTIES: present(status=cells.word("status"))},
    )


def _contact(cells: Cells) -> Draft:
    name = cells.required("person_name")
    properties = present(
        relationship=cells.word("relationship_type"),
        email=cells.word("email"),
        phone=cells.word("phone"),
        context=cells.text("context"),
        warmth=cells.number("warmth"),
        last_contact=cells.word("last_contact"),
    )
    return _entry(
        cells,
        kind="person",
        title=name,
        text=paragraphs(cells.text("context"), cells.text("notes")) or name,
        details={PROPERTIES: properties},
    )


def _lane(cells: Cells) -> Draft:
    session, topic = cells.required("session_key"), cells.word("topic")
    summary, status = cells.text("current_context_md"), cells.word("status") or "active"
    scope = present(
        agent=cells.word("agent"),
        platform=cells.word("source"),
        server_id=cells.mapping("metadata").get("server_id"),
        channel_id=cells.word("channel_id"),
        thread_id=cells.word("thread_id"),
    )
    return _entry(
        cells,
        kind="session",
        standing="raw",
        status="archived" if status == "archived" else None,
        title=topic,
        text=summary or topic or session,
        project=cells.word("project"),
        session=session,
        scope=scope and json.dumps(scope, sort_keys=True, ensure_ascii=False),
        details=present(
            status="active" if status == "active" else "wrapped", summarised=bool(summary)
        ),
    )


def _event(cells: Cells) -> Draft:
    return _entry(
        cells,
        kind="event",
        standing="raw",
        text=cells.required("content"),
        details=present(type=cells.word("event_type")),
        valid_from=cells.moment("occurred_at"),
    )


def _turn(cells: Cells) -> Draft:
    role, text = cells.word("role"), cells.required("content")
    author = None if role == "tool" else role
    place = f"{ANY_THREAD} {cells.word('turn_uuid')}"
    return _entry(
        cells,
        kind="event" if role == "tool" else "turn",
        standing="raw",
        text=text,
        author=author,
        idempotency_key=turn_key("raw", author, place, Masker().text(text.strip())),
        source=cells.word("runtime"),
        project=cells.word("repo"),
        session=cells.word("session_ref") or cells.word("lane_id"),
        created_at=cells.moment("occurred_at"),
        valid_from=cells.moment("valid_at"),
        valid_until=cells.moment("invalid_at"),
    )


def _entity(cells: Cells) -> Draft:
    name, about = cells.required("name"), Cells(cells.mapping("metadata"), None)
    if cells.word("entity_type") != "repo_fact":
        named = entity(name, cells.word("entity_type"))
        return _entry(
            cells,
            kind="reference",
            text=paragraphs(name, about.text("description")),
            details={ENTITIES: [named]},
            metadata={"entity_type": cells.word("entity_type")},
        )
    return _entry(
        cells,
        kind="fact",
        text=about.required("fact"),
        project=about.required("repo").lower(),  # As a project is named after its git remote.
        details={ABOUT_FILE: {"path": about.required("path")}},
    )


def _link(cells: Cells) -> Edge | Omitted:
    if cells.moment("archived_at"):
        return Omitted("links that were removed there")
    relation = cells.required("relation")
    return Edge(
        cells.required("from_id"), _RELATIONS.get(relation, relation), cells.required("to_id")
    )


RODADDY = System(
    "rodaddy/open-brain",
    (
        Table("thoughts", "id content tags created_by namespace|content_hash", _thought),
        Table("decisions", "id title rationale alternatives created_by", _decision),
        Table("sessions", "id summary key_decisions next_steps created_by", _summary),
        Table("projects", "id name status description created_by namespace|content_hash", _project),
        Table("relationships", "id person_name warmth created_by", _contact),
        Table("ob_entities", "id entity_type name canonical_id", _entity),
        Table("ob_session_lanes", "id session_key current_context_md", _lane),
        Table("ob_session_events", "id lane_id event_type content", _event, parent="lane_id"),
        Table("ob_raw_turns", "id turn_uuid role content", _turn),
        Table(
            "ob_links", "from_id to_id relation", _link, only="from_id to_id relation archived_at"
        ),
    ),
    owner="namespace",
    derived="embedding embedding_model embedded_at content_hash search_vector hybrid_search_vector",
)
