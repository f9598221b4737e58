"""The doctor's checks of the files in a vault that are not read as notes."""

import time
from collections.abc import Iterator
from pathlib import Path

from openbrain.base.files import DRAFT_PREFIX
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.vault.folder import Vault
from openbrain.features.admin.findings import Finding
from openbrain.markdown import sync_tools
from openbrain.markdown.exchange import CONFLICT_COPY
from openbrain.markdown.scan import scan
from openbrain.store import files

_DRAFT_IS_OLD_SECONDS = 3600
_BACKUPS_NAMED = 3
_ANOTHER_VERSION = "This is another machine's version of a note. Take what you need, and delete it."


def check_files(context: Context, vault: Vault) -> Iterator[Finding]:
    root, folders = vault.root, list[str]()
    found = scan(vault.layout, "", folders.append)
    with context.reading() as connection:
        read = files.stamps(connection, vault.namespace)
        lookalikes = files.with_digest(connection, vault.namespace, sync_tools.STALE_COPY)
    for path in (*found.unreadable, *sorted(found.stamps.keys() - read.keys())):
        message = "It cannot be read, or is over 50 MB. Check its mode and size."
        yield Finding("error", "unreadable", message, path)
    for path in found.passed_over:
        message = "It is a symbolic link, or its name is not valid text."
        yield Finding("warning", "not-indexed", message, _shown(path))
    for path in sorted(filter(CONFLICT_COPY.search, read)):
        yield Finding("error", "sync-conflict", _ANOTHER_VERSION, path)
    for path in lookalikes:
        message = (
            "By its name and its text it is a sync tool's copy of the note beside it, so it is not "
            "indexed. Take what you need, and delete it; or rename it, if it is a note of its own."
        )
        yield Finding("warning", "sync-conflict", message, path)
    for problem in vault.layout.problems:
        yield Finding("warning", "obsidian-settings", problem)
    for folder in sorted(set(folders) - set(found.unreadable)):
        for entry in sorted((root / folder).glob("*")):
            if finding := _left_by_a_tool(vault, entry, folder + entry.name):
                yield finding._replace(path=_shown(finding.path or ""))


def _left_by_a_tool(vault: Vault, entry: Path, path: str) -> Finding | None:
    if entry.name.startswith(DRAFT_PREFIX) and entry.suffix == ".tmp":
        if time.time() - entry.stat().st_mtime > _DRAFT_IS_OLD_SECONDS:
            message = "A write was cut off before it was saved."
            return Finding("info", "leftover-draft", message, path, entry.unlink)
    elif (note := sync_tools.stood_for(path)) != path:
        if vault.layout.is_note(note) and sync_tools.is_offloaded(vault.root, note):
            message = (
                "iCloud has offloaded it. It is found as it was last read, if it ever was, and "
                "cannot be changed. Download it in Finder."
            )
            return Finding("warning", "offloaded", message, note)
    elif sync_tools.is_conflict_copy(entry.name) and not entry.name.startswith("."):
        return Finding("error", "sync-conflict", f"{_ANOTHER_VERSION} It is not indexed.", path)
    elif sync_tools.is_backup_folder(path) and (old := sorted(entry.rglob("*.md"))):
        named = ", ".join(each.relative_to(entry).as_posix() for each in old[:_BACKUPS_NAMED])
        message = f"Not indexed: {count(len(old), 'old version')} that Logseq keeps, as in {named}."
        return Finding("info", "stale-copy", _shown(message), path)
    return None


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()
