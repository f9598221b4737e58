"""A backup: a zip with one JSON Lines file a table, and a manifest. It suits both databases.

Values are copied as the database holds them, so a backup can be made of an older schema too.
"""

import base64
import hashlib
import json
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import IO, Any

from sqlalchemy import (
    Boolean,
    Connection,
    LargeBinary,
    TableClause,
    column,
    delete,
    func,
    insert,
    inspect,
    select,
    table,
)
from sqlalchemy.types import NullType

from openbrain.base.errors import ConflictError, InvalidInputError, StoreError, first_line
from openbrain.base.files import cause_and_cure, drafts_in, replacing
from openbrain.domain.progress import Progress, silent
from openbrain.store.schema import REVISION, memories, metadata

MANIFEST = "manifest.json"
FORMAT = 1

_AUTOMATIC = "backups"
_OF_THIS_MACHINE = ("alembic_version", "vault_keepers", "sign_ins")
_WHAT_PEOPLE_STORE = ("memories", "users", "credentials", "kinds")
_BATCH = 1000
_LARGEST_MANIFEST = 1_000_000

Manifest = dict[str, Any]


def write(
    connection: Connection, revision: str, file: IO[bytes], progress: Progress = silent
) -> Manifest:
    """Write a backup to the file, and return its manifest.

    The connection's one transaction makes it a snapshot.
    """
    names, tables = [name for name in _table_names(connection) if name not in _OF_THIS_MACHINE], {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for position, name in enumerate(names, 1):
            columns = list(connection.exec_driver_sql(f'SELECT * FROM "{name}" LIMIT 0').keys())
            rows = connection.execute(
                select(_as_stored(name, columns)), execution_options={"yield_per": _BATCH}
            )
            checksum, total = hashlib.sha256(), 0
            with archive.open(f"{name}.jsonl", "w", force_zip64=True) as member:
                for some in rows.partitions():
                    lines = "".join(
                        json.dumps(tuple(row), default=_encoded) + "\n" for row in some
                    ).encode()
                    checksum.update(lines)
                    member.write(lines)
                    total += len(some)
            tables[name] = {"columns": columns, "rows": total, "sha256": checksum.hexdigest()}
            progress("Backing up", position, len(names))
        manifest = {
            "openbrain_backup": FORMAT,
            "version": version("openbrain"),
            "revision": revision,
            "store": connection.dialect.name,
            "created_at": datetime.now(UTC).isoformat(),
            "tables": tables,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def write_before_migrating(connection: Connection, revision: str, home: Path) -> Path:
    path = home / _AUTOMATIC / f"format-{revision}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        for draft in drafts_in(path.parent):  # Of an upgrade that was killed.
            draft.unlink()
        with replacing(path) as file:
            write(connection, revision, file)
    except OSError as error:
        raise StoreError(
            f"The database is upgraded only after a backup, and {path} cannot be written: "
            f"{cause_and_cure(error)}"
        ) from error
    return path


def automatic_backups(home: Path) -> list[Path]:
    return sorted((home / _AUTOMATIC).glob("format-*.zip")) + drafts_in(home / _AUTOMATIC)


def verify(path: Path) -> Manifest:
    from openbrain.store.migrations import refuse_newer

    with _opened(path) as (archive, manifest):
        refuse_newer(manifest["revision"], str(path))
        if odd := {*archive.namelist()} ^ {
            MANIFEST,
            *(f"{name}.jsonl" for name in manifest["tables"]),
        }:
            raise ValueError(f"{min(odd)} is missing, or not in the manifest")
        for name, expected in manifest["tables"].items():
            checksum, total = hashlib.sha256(), 0
            with archive.open(f"{name}.jsonl") as member:
                while block := member.read(1 << 20):
                    checksum.update(block)
                    total += block.count(b"\n")
            if (checksum.hexdigest(), total) != (expected["sha256"], expected["rows"]):
                raise ValueError(f"{name} does not match its checksum")
    return manifest


def restore(connection: Connection, path: Path, progress: Progress = silent) -> Manifest:
    """Restore a backup into an empty store, all or nothing.

    An older backup is upgraded on its way in.
    """
    from openbrain.store import migrations

    # Any command reads a vault's notes into a new store. They stay in their files.
    in_files = select(func.count()).where(memories.c.path.is_not(None))
    for name in _WHAT_PEOPLE_STORE:
        spared = connection.scalar(in_files) if name == "memories" else 0
        if total := _count(connection, name) - (spared or 0):
            raise ConflictError(
                f"This store is not empty ({name}: {total:,}), so nothing was restored. Restore "
                "into a new OPENBRAIN_HOME or database; to merge two brains, export and import."
            )
    with _opened(path) as (archive, manifest):
        for name in _table_names(connection):
            connection.exec_driver_sql(f'DROP TABLE "{name}"')
        migrations.upgrade(connection, manifest["revision"])
        if unknown := manifest["tables"].keys() ^ {*_table_names(connection)} - {*_OF_THIS_MACHINE}:
            raise ValueError(f"the table {min(unknown)} is missing or unknown")
        for position, (name, described) in enumerate(manifest["tables"].items(), 1):
            stored = _as_stored(name, described["columns"])
            connection.execute(delete(stored))
            with archive.open(f"{name}.jsonl") as member:
                while lines := list(islice(member, _BATCH)):
                    rows = [
                        dict(
                            zip(
                                described["columns"],
                                json.loads(e, object_hook=_decoded),
                                strict=True,
                            )
                        )
                        for e in lines
                    ]
                    connection.execute(insert(stored), rows)
            if _count(connection, name) != described["rows"]:
                raise ValueError(f"{name} has another number of rows than its manifest")
            progress("Restoring", position, len(manifest["tables"]))
    if manifest["revision"] != REVISION:
        migrations.upgrade(connection)
    return manifest


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as member:
            manifest = json.loads(member.read(_LARGEST_MANIFEST))
            if manifest["openbrain_backup"] != FORMAT:
                raise StoreError(f"{path} was written by a newer Open Brain. Upgrade this program.")
            yield archive, manifest
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InvalidInputError(
            f"Cannot read {path}: {error.strerror}. Name a backup file."
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
    ) as error:
        raise InvalidInputError(
            f"{path} is damaged, or is no backup: {first_line(error)}. Use another; an export "
            "is read by `brain import`."
        ) from error


def _table_names(connection: Connection) -> list[str]:
    """The names of our own tables in the database, as a schema may be shared.

    One that a migration drops must be added here.
    """
    schema = (
        connection.scalar(select(func.current_schema()))
        if connection.dialect.name != "sqlite"
        else None
    )
    return sorted(
        {*inspect(connection).get_table_names(schema)} & {*metadata.tables, *_OF_THIS_MACHINE}
    )


def _as_stored(name: str, columns: list[str]) -> TableClause:
    """A table whose values are read and written as the database holds them.

    Only bytes, vectors and truth values need their types to be the same in both databases.
    """
    known = {e.name: e.type for e in metadata.tables[name].c} if name in metadata.tables else {}
    typed = {key: kind for key, kind in known.items() if isinstance(kind, LargeBinary | Boolean)}
    return table(name, *(column(each, typed.get(each, NullType())) for each in columns))


def _count(connection: Connection, name: str) -> int:
    return connection.scalar(select(func.count()).select_from(table(name))) or 0


def _encoded(value: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(value).decode()}


def _decoded(value: dict[str, str]) -> bytes:
    return base64.b64decode(value["base64"])
