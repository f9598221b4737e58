"""Naming the project that a folder belongs to, from git's files and without running git."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_SECTION = re.compile(r'\[\s*(\w+)(?:\s+"([^"]*)")?')
_SETTING = re.compile(r"(\w+)\s*=\s*(.+)")
_HOSTED = re.compile(
    r"(?!file:)(?:\w[\w+]*://(?P<host>[^/]+)/|(?P<short_host>[^/\\:]{2,}):)(?P<path>.+)"
)
_AZURE_HOSTS = ("dev.azure.com", ".visualstudio.com")
_AZURE_FILLERS = ("_git", "_ssh", "_full", "_optimized")
_BEFORE_A_WEB_PATH = ("scm", "a")  # Bitbucket's and Gerrit's.
_TOP_FOLDERS = ("home/", "Users/", "srv/", "var/", "opt/", "mnt/", "volume1/")
# Where a site shows its forge. Over SSH there is no such part.
_MOUNTS = ("git", "gitlab", "gitea", "forgejo", "bitbucket", "gerrit")

PROJECT_VARIABLES = ("OPENBRAIN_PROJECT", "OPEN_BRAIN_DEFAULT_PROJECT")


def detect_project(folder: str | os.PathLike[str]) -> str | None:
    """The name from git's settings, else the repository's folder; the same in every worktree."""
    try:
        if not (top := worktree_of(folder)):
            return None
        git_folder = _common_git_folder(top)
        chosen, remote = _name_and_remote(git_folder)
    except (OSError, ValueError):
        return None
    if chosen or remote:
        return chosen or name_from_url(remote or "")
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
    names = [str(e).lower() for e in (project, detect_project(folder), *_names_from_remote(folder))]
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


def _name_and_remote(git_folder: str) -> tuple[str | None, str | None]:
    """What `git config openbrain.project` says, and the remote's URL."""
    urls: dict[str, str] = {}
    section, remote, name = "", None, None
    for line in map(str.strip, _read(os.path.join(git_folder, "config")).splitlines()):
        if header := _SECTION.match(line):
            section, remote = header[1].lower(), header[2]
        elif setting := _SETTING.match(line):
            key, value = setting[1].lower(), setting[2].strip('"')
            if (section, key) == ("openbrain", "project"):
                name = value[:200]
            elif (section, key) == ("remote", "url") and remote:
                urls.setdefault(remote, value)
    return name, urls.get("origin") or next(iter(urls.values()), None)


def _names_from_remote(folder: str) -> list[str]:
    """Its remote's name, and its last two parts alone, by which earlier versions knew it."""
    try:
        top = worktree_of(folder)
        url = _name_and_remote(_common_git_folder(top))[1] if top else None
    except (OSError, ValueError):
        return []
    if not url:
        return []
    hosted = _HOSTED.fullmatch(url)
    return [name_from_url(url), "/".join(_parts_of(hosted["path"] if hosted else url)[-2:])]


def name_from_url(url: str) -> str:
    """A project's name from its remote's URL: the repository, with every group above it.

    The host, any credentials and what only one protocol has are left out, so that SSH and HTTPS
    clones agree.
    """
    if not (hosted := _HOSTED.fullmatch(url)):
        return _parts_of(url)[-1]
    user, _, host = (hosted["host"] or hosted["short_host"]).lower().rpartition("@")
    host, path, is_web = host.partition(":")[0], hosted["path"], url.startswith("http")
    parts = _parts_of(path.lower())
    if len(parts) > 2 and parts[0] in _MOUNTS:
        parts = parts[1:]
    # A folder on a plain server has no groups. A forge is reached as the user git.
    is_folder = path.startswith(("/", "~")) or (user != "git" and path.startswith(_TOP_FOLDERS))
    if host.endswith(_AZURE_HOSTS) or _looks_like_azure(parts):
        parts = _on_azure(host, parts)
    elif (is_folder and not is_web) or "git-codecommit." in host:
        parts = parts[-2:]
    elif is_web and len(parts) > 2 and parts[0] in _BEFORE_A_WEB_PATH:
        parts = parts[1:]
    return "/".join(parts)[-200:]


def _parts_of(path: str) -> list[str]:
    return path.replace("\\", "/").strip("/").removesuffix(".git").strip("/").split("/")


def _looks_like_azure(parts: list[str]) -> bool:
    """For a company's own server, or a host that is an alias in someone's SSH settings."""
    return "_git" in parts[:-1] or (len(parts) == 4 and parts[0] == "v3")


def _on_azure(host: str, parts: list[str]) -> list[str]:
    """Organisation, project and repository, from any of Azure DevOps' kinds of address."""
    from urllib.parse import unquote

    if parts[:1] == ["v3"]:
        parts = parts[1:]
    elif host.endswith(".visualstudio.com"):
        parts = [host.partition(".")[0], *(each for each in parts if each != "defaultcollection")]
    parts = [unquote(each).lower() for each in parts if each not in _AZURE_FILLERS]
    if len(parts) == 2:  # A project that is named as its repository may be left out.
        return [*parts, parts[1]]
    return parts


def former_names(project: str | None) -> list[str]:
    """What it may have been called when a name had only the last two parts of a remote."""
    parts = (project or "").split("/")
    if len(parts) <= 2:
        return []
    from urllib.parse import quote

    names = [f"{before}/{parts[-1]}" for before in (parts[-2], *_AZURE_FILLERS)]
    return list(dict.fromkeys([*names, *(quote(each).lower() for each in names)]))


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
