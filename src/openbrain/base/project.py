"""Naming the project that a folder belongs to, from git's files and without running git."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_SECTION = re.compile(r'\[\s*(\w+)(?:\s+"([^"]*)")?')
_URL = re.compile(r"url\s*=\s*(.+)", re.IGNORECASE)
_HOSTED = re.compile(r"(?!file:)(?:\w[\w+]*://[^/]+/|[^/\\:]{2,}:)(.+)")

PROJECT_VARIABLES = ("OPENBRAIN_PROJECT", "OPEN_BRAIN_DEFAULT_PROJECT")


def detect_project(folder: str | os.PathLike[str]) -> str | None:
    """`owner/name` from the remote, else the repository's name; the same in every worktree."""
    try:
        if not (top := worktree_of(folder)):
            return None
        git_folder = _common_git_folder(top)
        remote = _remote_url(os.path.join(git_folder, "config"))
    except (OSError, ValueError):
        return None
    if remote:
        return name_from_url(remote)
    parent, name = os.path.split(git_folder)
    return (os.path.basename(parent) if name in (".git", ".bare") else name).removesuffix(
        ".git"
    ) or None


def worktree_of(folder: str | os.PathLike[str]) -> str | None:
    candidate, below = os.path.realpath(folder), None
    while candidate != below:
        marker = os.path.join(candidate, ".git")
        if os.path.isfile(os.path.join(marker, "HEAD")) or os.path.isfile(marker):
            return candidate
        candidate, below = os.path.dirname(candidate), candidate
    return None


def branch_of(folder: str) -> str | None:
    try:
        top = worktree_of(folder)
        head = _read(os.path.join(_git_folder(top), "HEAD")) if top else ""
    except (OSError, ValueError):
        return None
    return head.partition("refs/heads/")[2].strip() or None


def is_listed(folder: str, project: str | None, listed: str | Iterable[str]) -> bool:
    """Whether a list of projects and folders names this one, or a folder around it."""
    here = os.path.join(os.path.realpath(folder), "")
    names = (str(project).lower(), str(detect_project(folder)).lower())
    for each in [listed] if isinstance(listed, str) else listed:
        place = os.path.expanduser(each)
        if os.path.isabs(place) and here.startswith(os.path.join(os.path.realpath(place), "")):
            return True
        if each.lower() in names:
            return True
    return False


def _git_folder(top: str) -> str:
    marker = os.path.join(top, ".git")
    if not os.path.isfile(marker):
        return marker
    return os.path.join(top, _read(marker).removeprefix("gitdir:").strip())


def _common_git_folder(top: str) -> str:
    own = _git_folder(top)
    pointer = os.path.join(own, "commondir")
    if os.path.isfile(pointer):
        return os.path.realpath(os.path.join(own, _read(pointer).strip()))
    return own if os.path.basename(own) == ".git" else os.path.realpath(own)


def _remote_url(config: str) -> str | None:
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, _read(config).splitlines()):
        if section := _SECTION.match(line):
            remote = section[2] if section[1].lower() == "remote" else None
        elif remote and (url := _URL.match(line)):
            urls.setdefault(remote, url[1].strip('"'))
    return urls.get("origin") or next(iter(urls.values()), None)


def name_from_url(url: str) -> str:
    """A project's name from its remote's URL.

    The host and any credentials are left out, so that SSH and HTTPS clones agree.
    """
    hosted = _HOSTED.fullmatch(url)
    path = (hosted[1] if hosted else url).replace("\\", "/").strip("/")
    parts = path.removesuffix(".git").strip("/").split("/")
    return "/".join(parts[-2:]).lower() if hosted else parts[-1]


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
