"""The first schema. A migration spells out its tables, so that later edits cannot change it."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text, text

from openbrain.store.types import Key, Number, Vector

revision = "0001"
down_revision = None


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _index(
    name: str, table: str, *columns: str, unique: bool = False, partial: bool = False
) -> None:
    where = text(f"{columns[-1]} IS NOT NULL") if partial else None
    op.create_index(name, table, columns, unique=unique, sqlite_where=where, postgresql_where=where)


def _version_columns() -> list[Column[Any]]:
    return [
        Column("id", Key, nullable=False),
        Column("namespace", Key, nullable=False),
        Column("version", Integer, nullable=False),
        Column("standing", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("kind", Key, nullable=False),
        Column("project", Key),
        Column("session", Key),
        Column("author", Text),
        Column("source", Key),
        Column("scope", Text),
        Column("path", Text),
        Column("ref", Key),
        Column("idempotency_key", Key),
        Column("salience", Integer),
        Column("created_at", BigInteger, nullable=False),
        Column("valid_from", BigInteger, nullable=False),
        Column("valid_until", BigInteger),
        Column("updated_at", BigInteger, nullable=False),
        Column("text_hash", Key, nullable=False),
        Column("tags", Text, nullable=False),
        Column("people", Text, nullable=False),
        Column("links", Text, nullable=False),
        Column("title", Text),
        Column("details", Text, nullable=False),
        Column("metadata", Text, nullable=False),
        Column("text", Text, nullable=False),
    ]


def upgrade() -> None:
    op.create_table("memories", _key("number", Number), *_version_columns())
    _index("memories_by_id", "memories", "id", "namespace", unique=True)
    _index("memories_by_key", "memories", "namespace", "idempotency_key", unique=True, partial=True)
    _index("memories_by_project", "memories", "namespace", "project", partial=True)
    _index("memories_by_ref", "memories", "namespace", "ref", partial=True)
    _index("memories_by_session", "memories", "namespace", "session", partial=True)
    _index("memories_by_status", "memories", "status")
    _index("memories_by_text", "memories", "text_hash")
    _index("memories_by_time", "memories", "namespace", "standing", "created_at", "number")
    op.create_table(
        "history",
        _key("sequence", Number),
        Column("number", BigInteger, nullable=False),
        Column("replaced_at", BigInteger),
        Column("change_id", Key, nullable=False),
        Column("change_action", Text, nullable=False),
        Column("change_actor", Text, nullable=False),
        Column("change_session", Key),
        Column("change_batch", Key),
        Column("change_undoes", Key),
        *_version_columns(),
    )
    _index("history_by_batch", "history", "change_batch", partial=True)
    _index("history_by_change", "history", "change_id")
    _index("history_by_memory", "history", "number", "version", unique=True)
    _index("history_by_session", "history", "change_session", partial=True)
    _index("history_by_undone", "history", "change_undoes", partial=True)
    op.create_table(
        "kinds",
        _key("namespace", Key),
        _key("name", Key),
        Column("colour", Text, nullable=False),
        Column("description", Text),
    )
    op.create_table("purged", _key("namespace", Key), _key("text_hash", Key))
    op.create_table(
        "uses",
        _key("memory", Number),
        Column("count", Integer, nullable=False),
        Column("last_at", BigInteger, nullable=False),
    )
    op.create_table(
        "searches",
        _key("id", Number),
        Column("namespace", Key, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("actor", Text, nullable=False),
        Column("source", Text),
        Column("project", Text),
        Column("query", Text, nullable=False),
        Column("results", Text, nullable=False),
    )
    _index("searches_by_namespace", "searches", "namespace", "id")
    op.create_table(
        "judgements",
        _key("older", BigInteger),
        _key("newer", BigInteger),
        Column("id", Key, nullable=False),
        Column("namespace", Key, nullable=False),
        Column("is_conflict", Boolean, nullable=False),
        Column("confidence", Double, nullable=False),
        Column("severity", Integer, nullable=False),
        Column("reason", Text, nullable=False),
        Column("level", Text, nullable=False),
        Column("judged_at", BigInteger, nullable=False),
        Column("note", Text),
    )
    _index("judgements_by_newer", "judgements", "newer")
    _index("judgements_by_verdict", "judgements", "namespace", "is_conflict")
    op.create_table(
        "pages",
        _key("namespace", Key),
        _key("project", Key),
        _key("slug", Key),
        _key("version", Integer),
        Column("paragraphs", Text, nullable=False),
        Column("sources", Text, nullable=False),
        Column("level", Text, nullable=False),
        Column("compiled_at", BigInteger, nullable=False),
        Column("rejection", Text),
    )
    op.create_table(
        "schedules",
        _key("name", Key),
        _key("namespace", Key),
        Column("due_at", BigInteger, nullable=False),
    )
    op.create_table(
        "runs",
        _key("id", Number),
        Column("namespace", Key, nullable=False),
        Column("name", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("error", Text),
        Column("calls", Integer, nullable=False),
        Column("tokens", BigInteger, nullable=False),
    )
    op.create_table("counters", _key("name", Key), Column("value", BigInteger, nullable=False))
    op.create_table(
        "jobs",
        _key("kind", Key),
        _key("subject", BigInteger),
        Column("namespace", Key, nullable=False),
        Column("due_at", BigInteger, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("error", Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "labels",
        _key("memory", BigInteger),
        _key("facet", Key),
        _key("key", Key),
        _key("since_version", Integer),
        Column("until_version", Integer),
        Column("label", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    _index("labels_by_key", "labels", "facet", "key")
    op.create_table(
        "links",
        _key("memory", BigInteger),
        _key("type", Key),
        _key("target", Key),
        sqlite_with_rowid=False,
    )
    _index("links_by_target", "links", "target")
    op.create_table(
        "corpora",
        _key("id", Number),
        Column("namespace", Key, nullable=False),
        Column("standing", Text, nullable=False),
        Column("era", Text, nullable=False),
        Column("chunks", BigInteger, nullable=False),
        Column("length", BigInteger, nullable=False),
    )
    _index("corpora_by_name", "corpora", "namespace", "standing", "era", unique=True)
    op.create_table(
        "chunks",
        _key("id", Number),
        Column("memory", BigInteger, nullable=False),
        Column("corpus", BigInteger, nullable=False),
        Column("since_version", Integer, nullable=False),
        Column("until_version", Integer),
        Column("length", Integer, nullable=False),
        Column("traits", Integer, nullable=False),
        Column("place", BigInteger),
        Column("context", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("terms", Text, nullable=False),
    )
    _index("chunks_by_memory", "chunks", "memory")
    _index("chunks_by_place", "chunks", "place", partial=True)
    op.create_table(
        "postings",
        _key("corpus", BigInteger),
        _key("term", Key),
        _key("block", BigInteger),
        Column("entries", LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "models",
        _key("id", Number),
        Column("identity", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("dimensions", Integer),
        Column("generation", Text, nullable=False),
        Column("sequence", BigInteger, nullable=False),
    )
    _index("models_by_identity", "models", "identity", unique=True)
    op.create_table(
        "vectors",
        Column("model", BigInteger, nullable=False),
        Column("sequence", BigInteger, nullable=False),
        Column("chunk", BigInteger, nullable=False),
        Column("embedding", Vector, nullable=False),
    )
    _index("vectors_by_chunk", "vectors", "chunk", "model", unique=True)
    _index("vectors_by_sequence", "vectors", "model", "sequence", unique=True)
