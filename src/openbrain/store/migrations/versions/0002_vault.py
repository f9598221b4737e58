"""The vault's files."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, text

from openbrain.store.types import Key, Number

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    where = text("path IS NOT NULL")
    op.create_index(
        "memories_by_path",
        "memories",
        ["namespace", "path"],
        sqlite_where=where,
        postgresql_where=where,
    )
    where = text("change_batch IS NULL")
    op.create_index(
        "history_by_time",
        "history",
        ["namespace", "updated_at"],
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_table(
        "users",
        Column("name", Key, primary_key=True, autoincrement=False),
        Column("email", Key),
        Column("namespace", Key, nullable=False),
        Column("role", Text, nullable=False),
        Column("password_hash", Text),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_table(
        "credentials",
        Column("digest", Key, primary_key=True, autoincrement=False),
        Column("id", Key, nullable=False),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("namespace", Key, nullable=False),
        Column("also_reads", Text, nullable=False),
        Column("is_person", Boolean, nullable=False),
        Column("source", Text),
        Column("parent", Key),
        Column("details", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger),
        Column("ended_at", BigInteger),
    )
    op.create_index(
        "memories_by_kind", "memories", ["namespace", "standing", "kind", "created_at", "number"]
    )
    op.create_index("credentials_by_id", "credentials", ["id"])
    op.create_table(
        "oauth_clients",
        Column("id", Key, primary_key=True, autoincrement=False),
        Column("registration", Text, nullable=False),
        Column("is_used", Boolean, nullable=False),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_table(
        "sign_ins",
        Column("account", Key, primary_key=True, autoincrement=False),
        Column("failures", Integer, nullable=False),
        Column("last_at", BigInteger, nullable=False),
    )
    op.create_table(
        "trail",
        Column("id", Number, primary_key=True, autoincrement=False),
        Column("at", BigInteger, nullable=False),
        Column("namespace", Key, nullable=False),
        Column("actor", Text, nullable=False),
        Column("source", Text, nullable=False),
        Column("operation", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("targets", Text, nullable=False),
        Column("request", Key),
    )
    where = text("request IS NOT NULL")
    op.create_index(
        "trail_by_request",
        "trail",
        ["namespace", "request"],
        unique=True,
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_table(
        "files",
        Column("namespace", Key, primary_key=True, autoincrement=False),
        Column("path", Key, primary_key=True, autoincrement=False),
        Column("note", Key),
        Column("stamp", BigInteger, nullable=False),
        Column("digest", Text, nullable=False),
        Column("touched_at", BigInteger, nullable=False),
        Column("checkboxes", Text, nullable=False),
    )
    op.create_table(
        "vault_keepers",
        Column("namespace", Key, primary_key=True, autoincrement=False),
        Column("home", Text, nullable=False),
    )
