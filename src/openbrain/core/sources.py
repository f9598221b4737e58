"""The folders whose documents are kept indexed. As with vaults, the home lists them."""

import json
from pathlib import Path
from typing import NamedTuple

from openbrain.base.errors import SettingsError
from openbrain.base.files import replacing

SOURCES_FILE = "sources.json"
VAULT = "vault"  # The place of a vault's documents, wherever it is moved.


class Source(NamedTuple):
    namespace: str
    root: Path
    project: str | None = None
    is_vault: bool = False

    @property
    def place(self) -> str:
        return VAULT if self.is_vault else self.root.as_posix()


def sources_in(home: Path) -> list[Source]:
    file = home / SOURCES_FILE
    try:
        entries = json.loads(file.read_bytes())
        return [Source(e["namespace"], Path(e["folder"]), e["project"]) for e in entries]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SettingsError(
            f"Cannot read {file}. Delete it, and run `brain sources add` again."
        ) from error


def save_sources(home: Path, sources: list[Source]) -> None:
    entries = [
        {"namespace": e.namespace, "folder": str(e.root), "project": e.project} for e in sources
    ]
    with replacing(home / SOURCES_FILE) as file:
        file.write(json.dumps(entries, indent=2).encode())
