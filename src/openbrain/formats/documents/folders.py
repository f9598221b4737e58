"""Listing the files of a folder, without what its owner would not call a document."""

import os
import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from openbrain.base.encoding import decode
from openbrain.markdown.sync_tools import is_backup_folder, is_conflict_copy

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
_TRANSIENT = (".", "~$")  # Hidden, and the lock beside a file that is open in Office.


class Listing(NamedTuple):
    files: dict[str, os.stat_result]  # By path, with slashes, from the folder.
    unreadable: list[str]  # Folders; each ends in a slash, and the top one is "".
    entries: int = 0  # How many of any kind were looked at.


class _Rules(NamedTuple):
    """One .gitignore, and how to name a path of ours from its folder."""

    spec: "GitIgnoreSpec"
    above: str
    below: str

    def verdict(self, path: str) -> bool | None:
        return self.spec.check_file(self.above + path.removeprefix(self.below)).include


def is_passed_over(path: str) -> bool:
    parts = path.split("/")
    return any(e.startswith(_TRANSIENT) or e in _NEVER or is_conflict_copy(e) for e in parts)


def list_files(
    root: Path,
    suffixes: tuple[str, ...],
    *,
    heeds_git: bool = False,
    skips: Callable[[str], bool] = lambda _: False,
) -> Listing:
    """The files with these endings. Links are not followed, as they may lead anywhere."""
    found, seen = Listing({}, []), 0
    waiting = [("", list(_rules_above(root)) if heeds_git else [])]
    while waiting:
        prefix, rules = waiting.pop()
        try:
            with os.scandir(root / prefix) as listed:
                entries = {entry.name: entry for entry in listed}
        except OSError as error:
            if not (prefix and isinstance(error, FileNotFoundError)):
                found.unreadable.append(prefix)
            continue
        seen += len(entries)
        if heeds_git and ".gitignore" in entries:
            rules = [*_rules_in(root / prefix / ".gitignore", "", prefix), *rules]
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or name.lower().endswith(suffixes)):
                continue
            path = f"{prefix}{name}/" if is_folder else prefix + name
            if is_passed_over(name) or skips(path) or _is_ignored(path, rules):
                continue
            if not is_folder:
                with suppress(FileNotFoundError):
                    if entry.is_file(follow_symlinks=False):
                        found.files[path] = entry.stat()
            elif not (is_backup_folder(prefix + name) or _holds_parts_of_a_page(name, entries)):
                waiting.append((path, rules))
    return found._replace(entries=seen)


def _holds_parts_of_a_page(folder: str, beside: Container[str]) -> bool:
    """A browser saves a page's frames and scripts in a folder beside it."""
    page = folder.removesuffix("_files")
    return page != folder and (f"{page}.html" in beside or f"{page}.htm" in beside)


def _is_ignored(path: str, rules: list[_Rules]) -> bool:
    """The nearest .gitignore that has a say decides."""
    verdicts = (each.verdict(path) for each in rules)
    return next((each for each in verdicts if each is not None), False)


def _rules_above(root: Path) -> Iterator[_Rules]:
    """Those of the repository around it, unless they ignore the very folder that was named."""
    folders = [root, *root.parents]
    top = next((each for each in folders if (each / ".git").exists()), root)
    files = [(each / ".gitignore", each) for each in folders[1 : folders.index(top) + 1]]
    for file, folder in (*files, (top / ".git/info/exclude", top)):
        above = "".join(f"{part}/" for part in root.relative_to(folder).parts)
        yield from (e for e in _rules_in(file, above, "") if not (above and e.verdict("")))


def _rules_in(file: Path, above: str, below: str) -> list[_Rules]:
    try:
        lines = [e for e in decode(file.read_bytes()).splitlines() if e.strip() and e[0] != "#"]
    except OSError:
        return []
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:  # Git passes over a line that is none; the library would refuse them all.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [_Rules(GitIgnoreSpec(patterns), above, below)]
