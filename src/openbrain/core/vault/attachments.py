"""Which folder is which namespace's vault.

This is kept in the home and not in the database: a folder belongs to one machine, and the vault
has to be found again after the database has been deleted.
"""

import json
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import VaultError
from openbrain.base.files import replacing
from openbrain.store import files
from openbrain.store.database import Connection, Database

if TYPE_CHECKING:
    from openbrain.core.vault.folder import Vault

VAULTS_FILE = "vaults.json"


class Vaults:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._file = home / VAULTS_FILE
        self._lock = threading.RLock()
        self._read_at: tuple[int, int] | None = None
        self._open: dict[str, Vault] = {}

    def of(self, namespace: str) -> "Vault | None":
        return self._current().get(namespace)

    def all(self) -> "list[Vault]":
        return list(self._current().values())

    def attach(self, namespace: str, folder: Path, database: Database) -> "Vault":
        """Make the folder the namespace's vault. A new one is made; an old one is untouched."""
        root = folder.expanduser().resolve()
        if not (attached := self.of(namespace)):
            with database.writing() as connection:  # The lock also guards the file.
                if not (attached := self.of(namespace)):
                    if database.is_shared and files.owning_home(connection, namespace):
                        raise kept_elsewhere(namespace)
                    return self.point(connection, namespace, root, create=True)
        self.check_attachable(namespace, root)
        return attached

    def point(
        self, connection: Connection, namespace: str, root: Path, *, create: bool = False
    ) -> "Vault":
        self._refuse_overlap(namespace, root)
        try:
            if create:
                root.mkdir(exist_ok=True)
            entry = {
                "folder": str(root),
                "inode": root.stat().st_ino,
                "keeper": os.urandom(8).hex(),
            }
        except OSError as error:
            raise VaultError(
                f"Cannot use {root} as a vault: {error.strerror}. Name a folder, or a new one "
                "inside a folder that exists."
            ) from error
        files.set_owning_home(connection, namespace, str(entry["keeper"]))
        self._save(self._entries() | {namespace: entry})
        return self._current()[namespace]

    def release(self, connection: Connection, namespace: str) -> None:
        files.set_owning_home(connection, namespace, None)
        self._save({name: entry for name, entry in self._entries().items() if name != namespace})

    def close(self) -> None:
        for vault in self._open.values():
            vault.close()

    def check_attachable(self, namespace: str, root: Path) -> None:
        """Raise if the folder cannot be attached."""
        if not (attached := self.of(namespace)):
            self._refuse_overlap(namespace, root)
        elif attached.root != root:
            raise VaultError(
                f"The namespace {namespace!r} already has a vault, {attached.root}. If that is now "
                f"at {root}, run `brain vault move` with the new folder. Otherwise run "
                "`brain vault detach` first, or give this folder another --namespace."
            )

    def _refuse_overlap(self, namespace: str, root: Path) -> None:
        for own in (Path.home(), self._home):
            if own.resolve().is_relative_to(root):
                raise VaultError(
                    f"{root} holds {own}, so it cannot be a vault. Name a folder of notes."
                )
        for other in self.all():
            overlaps = root.is_relative_to(other.root) or other.root.is_relative_to(root)
            if overlaps and other.namespace != namespace:
                raise VaultError(
                    f"{other.root} is the vault of the namespace {other.namespace!r}. Use that "
                    "namespace, or a folder that is neither inside nor around it."
                )

    def _current(self) -> "dict[str, Vault]":
        try:
            status = self._file.stat()
        except FileNotFoundError:
            if not self._open:
                return self._open
            status = None
        with self._lock:
            if (read_at := status and (status.st_mtime_ns, status.st_ino)) != self._read_at:
                from openbrain.core.vault.folder import Vault

                old, new = dict(self._open), {}
                for name, entry in self._entries().items():
                    is_same = name in old and old[name].keeper == entry["keeper"]
                    new[name] = old.pop(name) if is_same else Vault(self._home, name, **entry)
                for vault in old.values():
                    vault.close()
                self._open, self._read_at = new, read_at
            return self._open

    def _entries(self) -> dict[str, Any]:
        try:
            entries = json.loads(self._file.read_bytes())
            return {n: {k: e[k] for k in ("folder", "inode", "keeper")} for n, e in entries.items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise VaultError(
                f"Cannot read {self._file}. Delete it, and run `brain vault attach` again."
            ) from error

    def _save(self, entries: dict[str, Any]) -> None:
        with replacing(self._file) as file:
            file.write(json.dumps(entries, indent=2).encode())
        self._read_at = (0, 0)


def kept_elsewhere(namespace: str) -> VaultError:
    return VaultError(
        f"Another home keeps the vault of the namespace {namespace!r}. Take it over with "
        "`brain vault move` and this machine's folder, or use another --namespace."
    )
