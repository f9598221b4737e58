"""Bringing a database up to this program's schema, inside the caller's write transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from openbrain.base.errors import StoreError


def upgrade(connection: Connection, current: str | None, location: str) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if current is not None and current not in known:
        raise StoreError(
            f"{location} was written by a newer Open Brain (format {current}). "
            "Upgrade this program; the database was not changed."
        )
    command.upgrade(config, "head")
