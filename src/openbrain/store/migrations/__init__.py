"""Bringing a database up to this program's schema, inside the caller's write transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from openbrain.base.errors import StoreError


def upgrade(connection: Connection, revision: str = "head") -> None:
    command.upgrade(_config(connection), revision)


def refuse_newer(revision: str, what: str) -> None:
    scripts = ScriptDirectory.from_config(_config(None)).walk_revisions()
    if revision not in {script.revision for script in scripts}:
        raise StoreError(
            f"{what} was written by a newer Open Brain (format {revision}). "
            "Upgrade this program; nothing was changed."
        )


def _config(connection: Connection | None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
