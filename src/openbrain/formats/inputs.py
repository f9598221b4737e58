"""Choosing the reader for whatever is named to be imported."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from openbrain.base.encoding import check_encoding
from openbrain.base.errors import InvalidInputError
from openbrain.formats.apps.export import AppExport
from openbrain.formats.chats import Chats, holds_chats
from openbrain.formats.detect import Format, Source, open_source
from openbrain.formats.systems.dumps import tables_in_file, tables_in_folder
from openbrain.formats.systems.live import tables_in_database
from openbrain.formats.systems.recognition import is_auxiliary, recognise
from openbrain.formats.systems.translation import Options, Translation

# Any scheme, even a mistyped one, as the error for a missing file would show the password.
_URL = re.compile(r"[A-Za-z][\w+]+:/")


def is_url(path: Path | str) -> bool:
    return bool(_URL.match(str(path)))


def open_input(
    named: Path | str,
    format: Literal[Format, "chats"] | None,
    options: Options,
    resources: ExitStack,
    *,
    is_local: bool,
) -> Source | Chats | Translation | AppExport:
    encoding = options.encoding
    if encoding is not None:
        check_encoding(encoding)
    if is_url(named):
        if encoding:
            raise InvalidInputError("A database knows its own encoding. Leave out --encoding.")
        return Translation(tables_in_database(str(named), resources), options)
    path = Path(named).expanduser()
    is_folder = path.is_dir() and format != "chats"
    if is_folder:
        found = tables_in_folder(path, resources, encoding)
        if tables := recognise(found, by_name=False):
            return Translation(tables, options)
    opened: Source | Chats | AppExport
    if format is None and (export := AppExport.at(path, encoding, options.date_order)):
        opened = export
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
