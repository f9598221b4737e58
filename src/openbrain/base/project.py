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
_AZURE_FILLERS = ("_git", "_ssh", "_full", "_optimized", "defaultcollection")
_TOP_FOLDERS = ("home/", "Users/", "srv/", "var/", "opt/", "mnt/", "volume1/")
_MOUNTS = ("git", "gitlab", "gitea", "forgejo")  # Where a site shows its forge; SSH has none.

PROJECT_VARIABLES = ("OPENBRAIN_PROJECT", "OPEN_BRAIN_DEFAULT_PROJECT")


def detect_project(folder: str | os.PathLike[str]) -> str | None:
    """The name from git's settings, else the repository's folder; the same in every worktree."""
    try:
        if not (top := worktree_of(folder)):
            return None
        git_folder = _common_git_folder(top)
        configured = _configured_name(os.path.join(git_folder, "config"))
    except (OSError, ValueError):
        return None
    if configured:
        return configured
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
    detected = detect_project(folder)
    names = [str(each).lower() for each in (project, detected, *former_names(detected))]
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


def _configured_name(config: str) -> str | None:
    """The name that `git config openbrain.project` gives, else that of the remote."""
    urls: dict[str, str] = {}
    section, remote = "", None
    for line in map(str.strip, _read(config).splitlines()):
        if header := _SECTION.match(line):
            section, remote = header[1].lower(), header[2]
        elif setting := _SETTING.match(line):
            key, value = setting[1].lower(), setting[2].strip('"')
            if (section, key) == ("openbrain", "project"):
                return value[:200]
            if (section, key) == ("remote", "url") and remote:
                urls.setdefault(remote, value)
    url = urls.get("origin") or next(iter(urls.values()), None)
    return name_from_url(url) if url else None


def name_from_url(url: str) -> str:
    """A project's name from its remote's URL: the repository, with every group above it.

    The host, any credentials and what only one protocol has are left out, so that SSH and HTTPS
    clones agree.
    """
    hosted = _HOSTED.fullmatch(url)
    path = (hosted["path"] if hosted else url).replace("\\", "/")
    parts = path.strip("/").removesuffix(".git").strip("/").split("/")
    if not hosted:
        return parts[-1]
    parts = [each.lower() for each in parts if each]
    host = (hosted["host"] or hosted["short_host"]).rpartition("@")[2].partition(":")[0].lower()
    if host.endswith(("dev.azure.com", ".visualstudio.com")) or _looks_like_azure(parts):
        parts = _on_azure(host, parts)
    elif _has_no_groups(host, path):
        parts = parts[-2:]
    elif len(parts) > 2 and parts[0] in _MOUNTS:
        parts = parts[1:]
    return "/".join(parts)[-200:]


def _has_no_groups(host: str, path: str) -> bool:
    """AWS, Bitbucket's HTTPS and a folder on a plain server have other things before a name."""
    is_bitbucket = path.strip("/").split("/")[-3:-2] == ["scm"]
    return "git-codecommit." in host or is_bitbucket or path.startswith(("/", "~", *_TOP_FOLDERS))


def _looks_like_azure(parts: list[str]) -> bool:
    """For a company's own server, or a host that is an alias in someone's SSH settings."""
    return "_git" in parts[:-1] or (len(parts) == 4 and parts[0] == "v3")


def _on_azure(host: str, parts: list[str]) -> list[str]:
    """Organisation, project and repository, from any of Azure DevOps' kinds of address."""
    from urllib.parse import unquote

    if parts[:1] == ["v3"]:
        parts = parts[1:]
    elif host.endswith(".visualstudio.com"):
        parts = [host.partition(".")[0], *parts]
    parts = [unquote(each).lower() for each in parts if each not in _AZURE_FILLERS]
    if len(parts) == 2:  # A project that is named as its repository may be left out.
        return [*parts, parts[1]]
    return parts


def former_names(project: str | None) -> list[str]:
    """What it may have been called when a name had only the last two parts of a remote."""
    parts = (project or "").replace(" ", "%20").split("/")
    return ["/".join(parts[-2:]), f"_git/{parts[-1]}"] if len(parts) > 2 else []


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
