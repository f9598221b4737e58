"""The file in a repository that a memory is about, and whether it has changed since."""

import hashlib
from pathlib import Path
from typing import Literal

from openbrain.base.errors import InvalidInputError
from openbrain.base.project import worktree_of
from openbrain.core.context import Context
from openbrain.domain.details import ABOUT_FILE
from openbrain.domain.memory import Memory

SourceState = Literal["current", "changed", "gone", "unchecked"]


def source_at(context: Context, file: str) -> dict[str, str]:
    """The file's path in the repository, and its digest.

    A caller on another machine names a file that only it can see, so just the path is noted.
    """
    folder = context.caller.folder
    if not (top := folder and worktree_of(folder)):
        context.notice(f"{file} is in no repository here, so changes to it will go unnoticed.")
        return {"path": file}
    for base in (folder or "", top):
        path = (Path(base) / file).resolve()
        if path.is_relative_to(top) and (digest := _digest(path)):
            return {"path": path.relative_to(top).as_posix(), "digest": digest}
    raise InvalidInputError(f"The repository has no file {file!r}. Give its path from the top.")


def file_of(memory: Memory) -> dict[str, str]:
    source = memory.details.get(ABOUT_FILE)
    return source if isinstance(source, dict) and isinstance(source.get("path"), str) else {}


def source_state(context: Context, memory: Memory) -> SourceState | None:
    if not (source := file_of(memory)):
        return None
    folder = context.caller.folder
    top = worktree_of(folder) if folder and memory.project == context.project else None
    if not (top and "digest" in source):
        return "unchecked"
    path = (Path(top) / source["path"]).resolve()
    if not (path.is_relative_to(top) and (digest := _digest(path))):
        return "gone"
    return "current" if digest == source["digest"] else "changed"


def _digest(path: Path) -> str | None:
    """A hash of the file that is the same however git ends the lines; None if it is unreadable."""
    try:
        content = path.read_bytes() if path.is_file() else None
    except OSError:
        return None
    return (
        None
        if content is None
        else hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
    )
