"""Naming the project that a folder belongs to, from git's files and without running git."""

import re
from pathlib import Path

_SECTION = re.compile(r'\[\s*(\w+)(?:\s+"([^"]*)")?')
_URL = re.compile(r"url\s*=\s*(.+)", re.IGNORECASE)
_HOSTED = re.compile(r"(?!file:)(?:\w[\w+]*://[^/]+/|[^/\\:]{2,}:)(.+)")


def detect_project(folder: Path) -> str | None:
    """`owner/name` from the remote, else the repository's name; the same in every worktree."""
    try:
        git_folder = _common_git_folder(folder.resolve())
        if git_folder is None:
            return None
        remote = _remote_url(git_folder / "config")
    except OSError:
        return None
    if remote:
        return name_from_url(remote)
    named = git_folder.parent if git_folder.name in (".git", ".bare") else git_folder
    return named.name.removesuffix(".git") or None


def _common_git_folder(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        marker = candidate / ".git"
        if (marker / "HEAD").is_file():
            return marker
        if marker.is_file():
            own = candidate / _read(marker).removeprefix("gitdir:").strip()
            pointer = own / "commondir"
            return (own / _read(pointer).strip() if pointer.is_file() else own).resolve()
    return None


def _remote_url(config: Path) -> str | None:
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, _read(config).splitlines()):
        if section := _SECTION.match(line):
            remote = section[2] if section[1].lower() == "remote" else None
        elif remote and (url := _URL.match(line)):
            urls.setdefault(remote, url[1].strip('"'))
    return urls.get("origin") or next(iter(urls.values()), None)


def name_from_url(url: str) -> str:
    """The host and any credentials are left out, so that SSH and HTTPS clones agree."""
    hosted = _HOSTED.fullmatch(url)
    path = (hosted[1] if hosted else url).replace("\\", "/").strip("/")
    parts = path.removesuffix(".git").strip("/").split("/")
    return "/".join(parts[-2:]).lower() if hosted else parts[-1]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
