"""Choosing the reader for whatever is named to be imported."""

import re
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Literal

from openbrain.base.encoding import check_encoding
from openbrain.base.errors import InvalidInputError
from openbrain.domain.progress import Progress
from openbrain.formats.apps.export import AppExport
from openbrain.formats.chats import Chats, has_chats_inside, holds_chats
from openbrain.formats.detect import Format, Source, open_source
from openbrain.formats.documents.collection import Documents, document_files
from openbrain.formats.documents.reading import DocumentFile
from openbrain.formats.systems.dumps import tables_in_file, tables_in_folder
from openbrain.formats.systems.live import tables_in_database
from openbrain.formats.systems.recognition import is_auxiliary, recognise
from openbrain.formats.systems.translation import Options, Translation

Chosen = Literal[Format, "chats", "document", "markdown"]  # The last two mean the same.

# Any scheme, even a mistyped one, as the error for a missing file would show the password.
_URL = re.compile(r"[A-Za-z][\w+]+:/")


def is_url(path: Path | str) -> bool:
    return bool(_URL.match(str(path)))


def open_input(
    named: Path | str,
    format: Chosen | None,
    options: Options,
    resources: ExitStack,
    *,
    is_local: bool,
    progress: Progress,
) -> Source | Chats | Translation | AppExport | Documents:
    encoding = options.encoding
    if encoding is not None:
        check_encoding(encoding)
    if is_url(named):
        if encoding:
            raise InvalidInputError("A database knows its own encoding. Leave out --encoding.")
        return Translation(tables_in_database(str(named), resources), options)
    path = Path(named).expanduser()

    def documents(files: list[DocumentFile]) -> Documents:
        opened = Documents(files, encoding, options.date_order, progress)
        return resources.enter_context(closing(opened))

    if format in ("document", "markdown"):
        if not (files := document_files(path, is_local=is_local, is_forced=True)):
            raise InvalidInputError(f"No document was found at {path}. Name a file, folder or zip.")
        return documents(files)
    is_folder = path.is_dir() and format != "chats"
    if is_folder:
        found = tables_in_folder(path, resources, encoding)
        if tables := recognise(found, by_name=False):
            return Translation(tables, options)
    opened: Source | Chats | AppExport | Documents
    if format is None and (export := AppExport.at(path, encoding, options.date_order)):
        opened = export
    elif format is None and (files := _documents_at(path, encoding, is_local)):
        opened = documents(files)
    elif format == "chats" or (format is None and holds_chats(path, encoding)):
        opened = Chats(path, encoding, options.defaults.get("project"), is_local=is_local)
    else:
        opened = resources.enter_context(open_source(path, format, encoding))
        found = tables_in_file(opened, path.name) if format != "text" else []
        if tables := recognise(found, by_name=False):
            return Translation(tables, options, opened.encoding)
        if len(found) == 1 and is_auxiliary(found[0]):
            raise InvalidInputError(
                f"{path} holds no memories, only what goes with them. Put it in a folder with "
                "the dumps of the other tables, and import that."
            )
    if options.owners:
        raise InvalidInputError(
            f"{path} holds no tables of a system with users or namespaces. Leave out --owner."
        )
    return opened


def _documents_at(path: Path, encoding: str | None, is_local: bool) -> list[DocumentFile]:
    files = []
    with suppress(OSError):  # The reader of rows says what is wrong with it.
        files = document_files(path, is_local=is_local, is_forced=False)
    is_collection = path.is_dir() or path.suffix.lower() == ".zip"
    return [] if files and is_collection and has_chats_inside(path, encoding) else files
