"""Judgements name their claims, pages their receipts, and followed folders their files. What the
old rules inferred is queued to be read again. Past versions of long texts become edits,
PostgreSQL's counters become sequences, and OAuth clients' secrets become hashes."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, column, select, table, text

from openbrain.store.counters import move_into_sequences
from openbrain.store.credentials import without_secret
from openbrain.store.past_texts import as_stored
from openbrain.store.types import Json, Key

revision = "0003"
down_revision = "0002"

_QUEUE = """
INSERT INTO jobs (kind, subject, namespace, due_at, attempts)
SELECT '{kind}', number, namespace, 0, 0 FROM memories
WHERE standing = 'kept' AND status = 'active' AND {condition}
AND number NOT IN (SELECT subject FROM jobs WHERE kind = '{kind}')
"""


def upgrade() -> None:
    op.add_column("judgements", Column("older_at", Integer))
    op.add_column("judgements", Column("newer_at", Integer))
    op.add_column("judgements", Column("note_for", Text))
    op.add_column("pages", Column("receipt", BigInteger))
    op.create_table(
        "followed_files",
        Column("namespace", Key, primary_key=True, autoincrement=False),
        Column("folder", Key, primary_key=True, autoincrement=False),
        Column("path", Key, primary_key=True, autoincrement=False),
        Column("stamp", BigInteger, nullable=False),
        Column("documents", Text, nullable=False),
        Column("problem", Text),
    )
    # Their chances are on another scale, and they would keep the pairs from being judged again.
    op.execute("DELETE FROM judgements WHERE level = 'local' AND NOT is_conflict")
    conditions = {
        "names": "TRUE",
        "reread": "CAST(details AS TEXT) LIKE '%\"inferred\"%'",
        "check": "number IN (SELECT newer FROM judgements WHERE level = 'local')",
    }
    for kind, condition in conditions.items():
        op.execute(_QUEUE.format(kind=kind, condition=condition))
    op.add_column("history", Column("text_edits", Text))
    _store_past_texts_as_edits()
    move_into_sequences(op.get_bind())
    _hash_client_secrets()


def _hash_client_secrets() -> None:
    connection = op.get_bind()
    clients = table("oauth_clients", column("id"), column("registration", Json))
    for id, registration in connection.execute(select(clients)).all():
        hashed = without_secret(registration)
        connection.execute(clients.update().where(clients.c.id == id).values(registration=hashed))


def _store_past_texts_as_edits() -> None:
    """One version at a time, as a history may be far larger than the memory."""
    connection = op.get_bind()
    read = text("SELECT text FROM history WHERE number = :number AND version = :version")
    write = text(
        "UPDATE history SET text = :text, text_edits = :text_edits "
        "WHERE number = :number AND version = :version"
    )
    for number, last in connection.execute(
        text("SELECT number, version FROM memories WHERE version > 1")
    ).all():
        following = None
        for version in range(last, 0, -1):
            row = {"number": number, "version": version}
            whole = connection.scalar(read, row)
            if whole and (stored := as_stored(whole, following))["text_edits"]:
                connection.execute(write, row | stored)
            following = whole
