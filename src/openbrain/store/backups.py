"""A backup: a zip with one JSON Lines file a table, and a manifest. It suits both databases.

Values are copied as the database holds them, so a backup can be made of an older schema too.
"""

import base64
import hashlib
import json
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain, islice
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
from openbrain.store import counters, vectors
from openbrain.store.schema import REVISION, history, memories, metadata, purged
from openbrain.store.types import among

MANIFEST = "manifest.json"
FORMAT = 1
FOLDER = "backups"  # In the home.

_OF_THIS_MACHINE = ("alembic_version", "vault_keepers", "sign_ins")
_WHAT_PEOPLE_STORE = ("memories", "users", "credentials", "kinds")
_SMALL = ("users", "credentials", "kinds", "pages", "purged", "judgements")
_COUNTERS, _MARK = metadata.tables["counters"], "backup mark"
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
                extra = counters.in_sequences(connection).items() if name == "counters" else ()
                for some in chain(rows.partitions(), [list(extra)]):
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
            "fingerprint": fingerprint(connection) if revision == REVISION else None,
            "tables": tables,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def write_before_migrating(connection: Connection, revision: str, home: Path) -> Path:
    path = home / FOLDER / f"format-{revision}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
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


def of_upgrades(home: Path) -> list[Path]:
    return sorted((home / FOLDER).glob("format-*.zip"))


def mark_of(connection: Connection) -> str | None:
    """What tells this store's automatic backups from another's."""
    value = connection.scalar(select(_COUNTERS.c.value).where(_COUNTERS.c.name == _MARK))
    return None if value is None else f"{value:08x}"


def set_mark(connection: Connection, mark: str) -> None:
    connection.execute(delete(_COUNTERS).where(_COUNTERS.c.name == _MARK))
    connection.execute(insert(_COUNTERS), {"name": _MARK, "value": int(mark, 16)})


def count_beyond(connection: Connection, path: Path) -> int:
    """How many more memories a backup has than the store."""
    with suppress(InvalidInputError, StoreError), _opened(path) as (_, manifest):
        return max(int(manifest["tables"]["memories"]["rows"]) - _count(connection, "memories"), 0)
    return 0


def fingerprint(connection: Connection) -> str:
    """It changes with what people store, but not with searches, jobs or the index."""
    versions = select(func.count(), func.max(history.c.sequence))
    checksum = hashlib.sha256(repr(connection.execute(versions).all()).encode())
    for each in (metadata.tables[name] for name in _SMALL):
        for row in connection.execute(select(each).order_by(*each.primary_key)):
            checksum.update(repr(tuple(row)).encode())
    return checksum.hexdigest()


def recorded_fingerprint(path: Path) -> str | None:
    with suppress(InvalidInputError, StoreError), _opened(path) as (_, manifest):
        return str(manifest["fingerprint"])
    return None


def rows_of(path: Path | None, name: str) -> Iterator[dict[str, Any]]:
    """A table's rows as they were stored; none if there is no backup, or it lacks the table."""
    if not path:
        return
    with _opened(path) as (archive, manifest):
        if name in manifest["tables"]:
            with archive.open(f"{name}.jsonl") as member:
                yield from (_row(manifest["tables"][name]["columns"], line) for line in member)


def may_hold(path: Path, signs: Collection[str]) -> bool:
    """Whether it has a memory with one of these ids or a search for one, or cannot be read."""
    try:
        rows = chain(rows_of(path, "memories"), rows_of(path, "searches"))
        return any(row.get("query", row["id"]) in signs for row in rows)
    except (InvalidInputError, StoreError):
        return True


def holds_purged(connection: Connection, path: Path) -> bool:
    """Whether it has a memory that was purged after it was made."""
    with suppress(InvalidInputError, StoreError):
        since = set(map(tuple, connection.execute(select(purged))))
        since -= {(row["namespace"], row["text_hash"]) for row in rows_of(path, "purged")}
        rows = rows_of(path, "history") if since else ()
        numbers = {e["number"] for e in rows if (e["namespace"], e["text_hash"]) in since}
        staying = select(func.count()).where(among(memories.c.number, numbers))
        return connection.scalar(staying) != len(numbers)
    return False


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
                    rows = [_row(described["columns"], line) for line in lines]
                    connection.execute(insert(stored), rows)
            if _count(connection, name) != described["rows"]:
                raise ValueError(f"{name} has another number of rows than its manifest")
            progress("Restoring", position, len(manifest["tables"]))
    if manifest["revision"] != REVISION:
        migrations.upgrade(connection)
    vectors.note_last_sequences(connection)
    counters.move_into_sequences(connection)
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


def _row(columns: list[str], line: bytes) -> dict[str, Any]:
    return dict(zip(columns, json.loads(line, object_hook=_decoded), strict=True))


def _count(connection: Connection, name: str) -> int:
    return connection.scalar(select(func.count()).select_from(table(name))) or 0


def _encoded(value: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(value).decode()}


def _decoded(value: dict[str, str]) -> bytes:
    return base64.b64decode(value["base64"])
