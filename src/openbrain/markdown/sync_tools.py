"""What tools that sync a folder leave in it: stale copies, and stand-ins for offloaded files."""

import os
import re
from pathlib import Path

PLACEHOLDER_ENDING = ".icloud"
STALE_COPY = "stale copy"  # In place of the digest of a file whose text showed it to be one.

_BACKUP_FOLDERS = ("/logseq/bak", "/logseq/version-files")
# Dropbox and Nextcloud write it in the user's language.
_CONFLICT = r"(?i:conflict|konflikt|conflit|конфликт|競合|問題のあるコピー|冲突|衝突|충돌)"
_COPY = r"(?i:cop[iy]|cópia|kopi|exemplaar|копия|コピー|副本|複本|사본)"
_DAY = r"\d{4}-?\d\d-?\d\d"
_SURE = (
    r"[._](?:sync-)?conflict-\d{8}-\d{6}"  # Syncthing and ownCloud.
    r"|\(conflict \d{4}-\d\d-\d\d[-_ ]\d\d[-_.]\d\d[^()]{0,20}\)"
    rf"|\((?=[^()]*{_CONFLICT})(?=[^()]*{_COPY})(?=[^()]*{_DAY})[^()]*\)"
)
_DEFAULT_COMPUTER = r"-(?:DESKTOP|LAPTOP|WIN)-(?=[A-Z]*\d|[A-Z]{7}\b)[A-Z0-9]{7,11}(?:-\d+)?"
_COMPUTER = (
    r"-.{0,40}(?:PC|DESKTOP|LAPTOP|NOTEBOOK|SURFACE|THINKPAD|MacBook|iMac|iPad|iPhone"
    r"|Mac[ -](?:mini|Studio)).*"
)
_NUMBER = r" (?:[2-9]|\([1-9]\))"
_UNDATED = r" \([^()]*conflicted copy[^()]*\)"
_ALIKE = 0.6
_ALIKE_IN_A_SERIES = 0.95  # Notes from one template share most of their words.
_WORDS_COMPARED = 400


def is_conflict_copy(name: str) -> bool:
    """Whether the name of a file or a folder leaves no doubt."""
    may_be = "conflict-" in name or (")" in name and "20" in name)  # Far quicker, for the scan.
    return may_be and bool(re.search(_SURE, name))


def is_backup_folder(folder: str) -> bool:
    return f"/{folder}".endswith(_BACKUP_FOLDERS)


def possible_originals(path: str) -> list[str]:
    """The notes of which this one would be a copy, going by its name alone.

    iCloud adds a number and OneDrive the computer's name, but so do people.
    """
    stem, name_start = path[:-3], path.rfind("/") + 1
    cuts = (at for at in range(name_start + 1, len(stem)) if stem[at] in " -")
    added = f"{_NUMBER}|{_COMPUTER}|{_UNDATED}"
    return [stem[:at] + path[-3:] for at in cuts if re.fullmatch(added, stem[at:])]


def is_copy_of(root: Path, path: str, body: str, original: str, original_body: str) -> bool:
    """Whether a note with such a name is another version of the original, and not its sequel."""
    from difflib import SequenceMatcher

    added = path[len(original) - 3 : -3]
    if re.fullmatch(f"{_DEFAULT_COMPUTER}|{_UNDATED}", added):
        return True
    is_numbered = added.strip().isdigit()
    if is_numbered and os.path.lexists(root / f"{original[:-3]} 1.md"):  # iCloud starts at 2.
        return False
    title, original_title = _title(body), _title(original_body)
    words = _words(body)
    if title != original_title or not words:
        return False
    likeness = SequenceMatcher(None, words, _words(original_body), autojunk=False).ratio()
    may_be_a_series = added[0] == " " and title != original[:-3].rpartition("/")[2]
    return likeness >= (_ALIKE_IN_A_SERIES if may_be_a_series else _ALIKE)


def placeholder_of(path: str) -> str:
    """What iCloud leaves in place of a file that it offloads."""
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}.{name}{PLACEHOLDER_ENDING}"


def stood_for(path: str) -> str:
    """The file that a placeholder stands for. Any other path stands for itself."""
    folder, slash, name = path.rpartition("/")
    if name.startswith(".") and name.endswith(PLACEHOLDER_ENDING) and name != PLACEHOLDER_ENDING:
        return folder + slash + name[1:].removesuffix(PLACEHOLDER_ENDING)
    return path


def is_offloaded(root: Path, path: str) -> bool:
    return os.path.lexists(root / placeholder_of(path)) and not os.path.lexists(root / path)


def _title(body: str) -> str:
    return body.partition("\n")[0][2:].strip() if body.startswith("# ") else ""


def _words(body: str) -> list[str]:
    """Without the headings, which notes from one template share."""
    prose = re.sub(r"(?m)^#+ .*", "", body)
    return re.findall(r"\w+", prose.casefold())[:_WORDS_COMPARED]
