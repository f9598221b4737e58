"""The documents in a file, a folder or a zip that is named to be imported."""

import os
import posixpath
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count
from openbrain.domain.fields import storable
from openbrain.domain.progress import Progress, silent
from openbrain.domain.time import DateOrder
from openbrain.formats.archives import files_in
from openbrain.formats.documents.folders import is_passed_over, list_files
from openbrain.formats.documents.kinds import KINDS, UNREAD, is_document
from openbrain.formats.documents.reading import DocumentFile, Reader
from openbrain.formats.record import BadRecord, Record

_SUFFIXES = (*KINDS, *UNREAD)
_MOST_REMARKS = 5


class Documents:
    """Each record's line is its file's place among the others."""

    format = "documents"
    encoding = ""

    def __init__(
        self,
        files: list[DocumentFile],
        encoding: str | None,
        order: DateOrder | None,
        progress: Progress,
    ) -> None:
        is_alone = len(files) == 1
        self._files = [e for e in files if is_alone or e.name.lower().endswith(_SUFFIXES)]
        self._others = [
            e.name for e in files if not (is_alone or e.name.lower().endswith(_SUFFIXES))
        ]
        self._reader = Reader(progress if is_alone else silent, encoding, order)
        self._progress = silent if is_alone else progress
        self._done, self.size = 0, len(self._files)
        self.records = self._read()

    def position(self) -> int:
        return self._done

    def close(self) -> None:
        self._reader.close()

    def _read(self) -> Iterator[Record | BadRecord]:
        for number, file in enumerate(self._files, 1):
            for each in self._reader.read(file):
                yield BadRecord(number, each) if isinstance(each, str) else Record(number, each)
            self._done = number
            self._progress("Reading documents", number, self.size)

    def notices(self) -> list[str]:
        notices = self._reader.remarks[:_MOST_REMARKS]
        if more := len(self._reader.remarks[_MOST_REMARKS:]):
            notices.append(f"Parts of {count(more, 'other document')} were left out too.")
        if endings := Counter(Path(each).suffix.lower() or "no ending" for each in self._others):
            listed = ", ".join(ending for ending, _ in endings.most_common(_MOST_REMARKS))
            notices.append(f"Left out {count(endings.total(), 'file')} of other kinds ({listed}).")
        return notices


def document_files(path: Path, *, is_local: bool, is_forced: bool) -> list[DocumentFile]:
    """The file, or all that are in the folder or the zip; none unless there is a document.

    An upload has no lasting path, so unless `is_local` its documents are known by their names.
    """
    root = path.resolve()
    if path.is_dir():
        listing = list_files(root, ("",))
        if listing.unreadable:
            raise InvalidInputError(
                f"Cannot read {path / listing.unreadable[0]}. Mend its permissions, or move it."
            )
        place = root.as_posix() if is_local else root.name
        files = [on_disk(root, *each, place) for each in sorted(listing.files.items())]
    elif not path.is_file():
        return []
    elif is_document(path) or (is_forced and not zipfile.is_zipfile(path)):
        own = on_disk(root.parent, root.name, root.stat(), root.parent.as_posix())
        return [own if is_local else own._replace(place=own.name, is_loose=True)]
    elif path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        files = _in_zip(path, root.as_posix() if is_local else path.name)
    else:
        return []
    return files if any(each.name.lower().endswith(_SUFFIXES) for each in files) else []


def on_disk(root: Path, name: str, status: os.stat_result, root_place: str) -> DocumentFile:
    file, shown = root / name, storable(name)
    return DocumentFile(
        shown,
        posixpath.join(storable(root_place), shown),
        status.st_size,
        status.st_mtime,
        lambda: file.open("rb"),
        partial(os.listdir, file.parent),
    )


def _in_zip(path: Path, place: str) -> list[DocumentFile]:
    members = [each for each in files_in(path, ("",)) if not is_passed_over(each.name)]
    by_folder = defaultdict(list)
    for each in members:
        by_folder[posixpath.dirname(each.name)].append(posixpath.basename(each.name))
    return [
        DocumentFile(
            each.name,
            f"{place}/{each.name}",
            each.size,
            None,
            each.open,
            by_folder[posixpath.dirname(each.name)].copy,
        )
        for each in members
    ]
