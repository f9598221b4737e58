"""Backing up every namespace, and restoring into either database."""

import zipfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Any

from openbrain.base.errors import InvalidInputError
from openbrain.base.files import cause_and_cure, replacing
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup, Server
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.store import backups, vectors
from openbrain.store.schema import REVISION


class Backup(Reply):
    path: str
    created_at: datetime
    store: str  # The kind that it was made from.
    format: str
    memories: int  # Of every namespace, standing and status.
    rows: int
    size: int


def _backup_via_server(server: Server, arguments: dict[str, Any]) -> Backup:
    made = write_backup(arguments["path"], lambda file: server.download(backup.name, file))
    made.notices.append("If the server has a vault, its own files are not in it.")
    return made


def _verify_here(server: Server, arguments: dict[str, Any]) -> Backup:
    return verified(arguments["path"])


@operation(
    Right.ADMIN,
    needs_vault=False,
    local_only=True,
    via_server=_backup_via_server,
    help_group=HelpGroup.DATA,
    help_line="Back up the whole store",
)
def backup(context: Context, path: Annotated[Path, "The file to write."]) -> Backup:
    """Back up the whole store, while it is in use."""
    context.runtime.usage.flush(patience=5)
    if context.runtime.vaults.all():
        context.notice("A vault's own files are not in it; keep those in git, or copy the folder.")

    def fill(file: IO[bytes]) -> None:
        with context.reading() as connection:
            backups.write(connection, REVISION, file, context.caller.progress)

    return write_backup(path, fill)


@operation(
    Right.ADMIN,
    writes=False,
    needs_vault=False,
    local_only=True,
    via_server=_verify_here,
    help_group=HelpGroup.DATA,
)
def verify(context: Context, path: Annotated[Path, "A backup."]) -> Backup:
    """Check a backup against its manifest."""
    return verified(path)


@operation(
    Right.ADMIN,
    needs_vault=False,
    local_only=True,
    drains_spool=False,  # It needs the store empty.
    help_group=HelpGroup.DATA,
)
def restore(
    context: Context, path: Annotated[Path, "A backup, of either kind of store."]
) -> Backup:
    """Restore a backup into an empty store."""
    checked, database = verified(path), context.runtime.database
    with database.writing() as connection:
        backups.restore(connection, Path(checked.path), context.caller.progress)
        for model in vectors.all_models(connection):
            if model.dimensions:
                database.index_model(connection, model.id, model.dimensions)
    database.scrub()
    for vault in context.runtime.vaults.all():
        vault.is_behind = True
    return checked


def write_backup(path: Path, fill: Callable[[IO[bytes]], None]) -> Backup:
    """Have `fill` write the file, and check it. Only another backup is replaced."""
    path = path.expanduser().absolute()
    try:
        if path.exists() and not _is_backup_or_empty(path):
            raise InvalidInputError(
                f"{path} exists and is no backup, so it was left alone. Name another file."
            )
        with replacing(path) as file:
            fill(file)
    except OSError as error:
        why = cause_and_cure(error, "Name a file in a folder that you can write to.")
        raise InvalidInputError(f"Cannot write {path}: {why}") from error
    return verified(path)


def verified(path: Path) -> Backup:
    path = path.expanduser().absolute()
    manifest = backups.verify(path)
    return Backup(
        path=str(path),
        created_at=manifest["created_at"],
        store=manifest["store"],
        format=manifest["revision"],
        memories=manifest["tables"]["memories"]["rows"],
        rows=sum(each["rows"] for each in manifest["tables"].values()),
        size=path.stat().st_size,
    )


def _is_backup_or_empty(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return path.is_file() and not path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return "memories.jsonl" in archive.namelist()
