"""Paths that stay inside a vault, and names that survive a clone to Windows or macOS."""

import os
import re
import unicodedata
from pathlib import Path

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import caseless

_NOT_ON_WINDOWS = r'[\\/:*?"<>|\x00-\x1f\x7f]'
_NOT_IN_NAMES = re.compile(rf"{_NOT_ON_WINDOWS}|[#^\[\]]|%%")
# With any extension, too.
_RESERVED = r"(?i:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|conin\$|conout\$)(?= ?\.|$)"
_RESERVED_NAME = re.compile(f"^{_RESERVED}")
_UNFIT_FOLDER = re.compile(rf"{_NOT_ON_WINDOWS}|^{_RESERVED}|[. ]$")
_LONGEST_NAME, _LONGEST_NAME_BYTES = 120, 200


def file_name(title: str) -> str:
    """A title as a file's name, without the characters that some system, or a link, cannot take."""
    words = _NOT_IN_NAMES.sub(" ", unicodedata.normalize("NFC", title)).split()
    name = " ".join(words)[:_LONGEST_NAME]
    name = name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return _RESERVED_NAME.sub(r"\g<0> note", name)


def clean_path(path: str) -> str:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"[/\\~]|[A-Za-z]:[/\\]", path):
        raise InvalidInputError(f"{path!r} leads out of the vault. Give a path inside it.")
    return "/".join(parts)


def as_on_disk(root: Path, path: str) -> str:
    """The path with each part spelled like a namesake on disk, as many disks cannot hold both."""
    parts: list[str] = []
    for part in path.split("/"):
        try:
            names = os.listdir(root.joinpath(*parts)) if part else []  # noqa: PTH208 - an inbox may be large.
        except OSError:
            names = []
        wanted = caseless(part)
        namesakes = (name for name in names if caseless(name) == wanted)
        parts.append(part if part in names else min(namesakes, default=part))
    return "/".join(parts)


def portable(root: Path, path: str) -> str:
    """A chosen path as the disk spells it, refused if Windows cannot hold one of its folders.

    A folder that exists already is the user's own affair.
    """
    path = as_on_disk(root, path)
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, start=1):
        if _UNFIT_FOLDER.search(name) and not os.path.isdir(root.joinpath(*folders[:depth])):  # noqa: PTH112
            raise InvalidInputError(
                f"Windows cannot hold a folder called {name!r}, so the vault could not be copied "
                f"there. Choose another name, such as {file_name(name)!r}."
            )
    return path
