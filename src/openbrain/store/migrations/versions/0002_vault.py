"""The vault's files."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

from openbrain.store.types import Key

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    is_set = text("path IS NOT NULL")
    op.create_index(
        "memories_by_path",
        "memories",
        ["namespace", "path"],
        sqlite_where=is_set,
        postgresql_where=is_set,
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
