"""The tables. A test checks that the migrations build exactly these."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from openbrain.store.types import Json, Key, Moment, Number, Vector

REVISION = "0003"

metadata = MetaData()


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _partial(name: str, *columns: str, unique: bool = False) -> Index:
    """An index of the rows whose last column is set.

    The migrations make it so on PostgreSQL too; saying that here would import its dialect.
    """
    return Index(name, *columns, unique=unique, sqlite_where=text(f"{columns[-1]} IS NOT NULL"))


def _version_columns() -> list[Column[Any]]:
    return [
        _required("id", Key),
        _required("namespace", Key),
        _required("version", Integer),
        _required("standing", Text),
        _required("status", Text),
        _required("kind", Key),
        Column("project", Key),
        Column("session", Key),
        Column("author", Text),
        Column("source", Key),
        Column("scope", Text),
        Column("path", Text),
        Column("ref", Key),
        Column("idempotency_key", Key),
        Column("salience", Integer),
        _required("created_at", Moment),
        _required("valid_from", Moment),
        Column("valid_until", Moment),
        _required("updated_at", Moment),
        _required("text_hash", Key),
        _required("tags", Json),
        _required("people", Json),
        _required("links", Json),
        Column("title", Text),
        # The long columns come last, so that SQLite reads the others without passing them.
        _required("details", Json),
        _required("metadata", Json),
        _required("text", Text),
    ]


# What the user stored.

memories = Table(
    "memories",
    metadata,
    _key("number", Number),
    *_version_columns(),
    Index("memories_by_id", "id", "namespace", unique=True),
    Index("memories_by_time", "namespace", "standing", "created_at", "number"),
    Index("memories_by_kind", "namespace", "standing", "kind", "created_at", "number"),
    Index("memories_by_text", "text_hash"),
    Index("memories_by_status", "status"),
    _partial("memories_by_key", "namespace", "idempotency_key", unique=True),
    _partial("memories_by_ref", "namespace", "ref"),
    _partial("memories_by_project", "namespace", "project"),
    _partial("memories_by_path", "namespace", "path"),
    _partial("memories_by_session", "namespace", "session"),
)

# Every version, the current one too, in the columns of `memories`: one filter fits both tables.
history = Table(
    "history",
    metadata,
    _key("sequence", Number),
    _required("number", BigInteger),
    Column("replaced_at", Moment),
    _required("change_id", Key),
    _required("change_action", Text),
    _required("change_actor", Text),
    Column("change_session", Key),
    Column("change_batch", Key),
    Column("change_undoes", Key),
    *_version_columns(),
    Column("text_edits", Text),  # If set, it takes the text's place; see past_texts.py.
    Index("history_by_memory", "number", "version", unique=True),
    Index("history_by_change", "change_id"),
    _partial("history_by_session", "change_session"),
    _partial("history_by_batch", "change_batch"),
    _partial("history_by_undone", "change_undoes"),
    Index("history_by_time", "namespace", "updated_at", sqlite_where=text("change_batch IS NULL")),
)

kinds = Table(
    "kinds",
    metadata,
    _key("namespace", Key),
    _key("name", Key),
    _required("colour", Text),
    Column("description", Text),
)

purged = Table("purged", metadata, _key("namespace", Key), _key("text_hash", Key))

# What happened to it.

uses = Table(
    "uses",
    metadata,
    _key("memory", Number),
    _required("count", Integer),
    _required("last_at", Moment),
)

searches = Table(
    "searches",
    metadata,
    _key("id", Number),
    _required("namespace", Key),
    _required("at", Moment),
    _required("actor", Text),
    Column("source", Text),
    Column("project", Text),
    _required("query", Text),
    _required("results", Json),
    Index("searches_by_namespace", "namespace", "id"),
)

judgements = Table(
    "judgements",
    metadata,
    _key("older", BigInteger),
    _key("newer", BigInteger),
    _required("id", Key),
    _required("namespace", Key),
    _required("is_conflict", Boolean),
    _required("confidence", Double),
    _required("severity", Integer),
    _required("reason", Text),
    _required("level", Text),
    _required("judged_at", Moment),
    Column("note", Text),
    Column("older_at", Integer),
    Column("newer_at", Integer),
    Column("note_for", Text),
    Index("judgements_by_newer", "newer"),
    Index("judgements_by_verdict", "namespace", "is_conflict"),
)

pages = Table(
    "pages",
    metadata,
    _key("namespace", Key),
    _key("project", Key),
    _key("slug", Key),
    _key("version", Integer),
    _required("paragraphs", Json),
    _required("sources", Json),
    _required("level", Text),
    _required("compiled_at", Moment),
    Column("rejection", Text),
    Column("receipt", BigInteger),
)

# Who may come in, and what they did.

users = Table(
    "users",
    metadata,
    _key("name", Key),
    Column("email", Key),
    _required("namespace", Key),
    _required("role", Text),
    Column("password_hash", Text),
    _required("created_at", Moment),
)

credentials = Table(
    "credentials",
    metadata,
    _key("digest", Key),
    _required("id", Key),
    _required("kind", Text),
    _required("name", Text),
    _required("role", Text),
    _required("namespace", Key),
    _required("also_reads", Json),
    _required("is_person", Boolean),
    Column("source", Text),
    Column("parent", Key),
    _required("details", Json),
    _required("created_at", Moment),
    Column("expires_at", Moment),
    Column("ended_at", Moment),
    Index("credentials_by_id", "id"),
)

oauth_clients = Table(
    "oauth_clients",
    metadata,
    _key("id", Key),
    _required("registration", Json),
    _required("is_used", Boolean),
    _required("created_at", Moment),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    _key("account", Key),
    _required("failures", Integer),
    _required("last_at", Moment),
)

trail = Table(
    "trail",
    metadata,
    _key("id", Number),
    _required("at", Moment),
    _required("namespace", Key),
    _required("actor", Text),
    _required("source", Text),
    _required("operation", Text),
    _required("outcome", Text),
    _required("targets", Json),
    Column("request", Key),
    _partial("trail_by_request", "namespace", "request", unique=True),
)

# Bookkeeping.

schedules = Table(
    "schedules", metadata, _key("name", Key), _key("namespace", Key), _required("due_at", Moment)
)

runs = Table(
    "runs",
    metadata,
    _key("id", Number),
    _required("namespace", Key),
    _required("name", Text),
    _required("at", Moment),
    _required("outcome", Text),
    Column("error", Text),
    _required("calls", Integer),
    _required("tokens", BigInteger),
)

counters = Table("counters", metadata, _key("name", Key), _required("value", BigInteger))

jobs = Table(
    "jobs",
    metadata,
    _key("kind", Key),
    _key("subject", BigInteger),
    _required("namespace", Key),
    _required("due_at", Moment),
    _required("attempts", Integer),
    Column("error", Text),
    sqlite_with_rowid=False,
)

# What the vault's files were like when they were last read.
files = Table(
    "files",
    metadata,
    _key("namespace", Key),
    _key("path", Key),
    Column("note", Key),
    _required("stamp", BigInteger),
    _required("digest", Text),
    _required("touched_at", Moment),
    _required("checkboxes", Json),
)

# What each file of a source, or each document in a vault, was like when it was last read.
followed_files = Table(
    "followed_files",
    metadata,
    _key("namespace", Key),
    _key("folder", Key),
    _key("path", Key),
    _required("stamp", BigInteger),
    _required("documents", Json),
    Column("problem", Text),
)

# Which home keeps a namespace's vault, where several homes share the database.
vault_keepers = Table("vault_keepers", metadata, _key("namespace", Key), _required("home", Text))

# Derived: `brain reindex` rebuilds all of these. Labels and chunks belong to a range of a
# memory's versions, so that a search of the past finds the words and tags of the past.

DERIVED = ("labels", "links", "corpora", "chunks", "postings", "models", "vectors", "jobs")

labels = Table(
    "labels",
    metadata,
    _key("memory", BigInteger),
    _key("facet", Key),
    _key("key", Key),
    _key("since_version", Integer),
    Column("until_version", Integer),
    _required("label", Text),
    Index("labels_by_key", "facet", "key"),
    sqlite_with_rowid=False,
)

links = Table(
    "links",
    metadata,
    _key("memory", BigInteger),
    _key("type", Key),
    _key("target", Key),
    Index("links_by_target", "target"),
    sqlite_with_rowid=False,
)

# The unit of term statistics: one namespace's memories of one standing, current or past.
corpora = Table(
    "corpora",
    metadata,
    _key("id", Number),
    _required("namespace", Key),
    _required("standing", Text),
    _required("era", Text),
    _required("chunks", BigInteger),
    _required("length", BigInteger),
    Index("corpora_by_name", "namespace", "standing", "era", unique=True),
)

chunks = Table(
    "chunks",
    metadata,
    _key("id", Number),
    _required("memory", BigInteger),
    _required("corpus", BigInteger),
    _required("since_version", Integer),
    Column("until_version", Integer),
    _required("length", Integer),
    _required("traits", Integer),
    Column("place", BigInteger),
    _required("context", Text),
    _required("text", Text),
    _required("terms", Text),
    Index("chunks_by_memory", "memory"),
    _partial("chunks_by_place", "place"),
)

postings = Table(
    "postings",
    metadata,
    _key("corpus", BigInteger),
    _key("term", Key),
    _key("block", BigInteger),
    _required("entries", LargeBinary),
    sqlite_with_rowid=False,
)

models = Table(
    "models",
    metadata,
    _key("id", Number),
    _required("identity", Text),
    _required("name", Text),
    Column("dimensions", Integer),
    _required("generation", Text),
    _required("sequence", BigInteger),
    Index("models_by_identity", "identity", unique=True),
)

vectors = Table(
    "vectors",
    metadata,
    _required("model", BigInteger),
    _required("sequence", BigInteger),
    _required("chunk", BigInteger),
    _required("embedding", Vector),
    Index("vectors_by_sequence", "model", "sequence", unique=True),
    Index("vectors_by_chunk", "chunk", "model", unique=True),
)
