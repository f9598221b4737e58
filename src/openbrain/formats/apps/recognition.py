"""Telling whether a file, a folder or a zip is an app's export, and whose."""

from pathlib import Path
from typing import NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.domain.time import DateOrder
from openbrain.formats.apps.app import App, Reading, Sample
from openbrain.formats.apps.basic_memory import BASIC_MEMORY
from openbrain.formats.apps.evernote import EVERNOTE
from openbrain.formats.apps.keep import KEEP
from openbrain.formats.apps.mem0 import MEM0
from openbrain.formats.apps.notion import NOTION
from openbrain.formats.apps.reference_server import REFERENCE_SERVER
from openbrain.formats.archives import File, files_in

_APPS = (NOTION, EVERNOTE, KEEP, REFERENCE_SERVER, MEM0, BASIC_MEMORY)
_OF_APPS = (".md", ".csv", ".enex", ".json", ".jsonl")
_OF_DOCUMENTS = (".pdf", ".docx", ".pptx", ".html", ".htm", ".epub", ".eml", ".mbox", ".txt")


class Recognised(NamedTuple):
    reading: Reading
    apps: dict[App, list[File]]
    strangers: list[str]  # Files that could be imported, and are no part of the export.


def recognise(path: Path, encoding: str | None, order: DateOrder | None) -> Recognised | None:
    """Among more files of other kinds, an app's file does not make its folder an export."""
    try:
        files = files_in(path, _OF_APPS + _OF_DOCUMENTS) if path.is_dir() or path.is_file() else []
    except OSError:  # The reader of last resort says why.
        return None
    except InvalidInputError:
        if path.is_dir():  # Of a folder of chats, the zips that are whole still go in.
            return None
        raise
    apps: dict[App, list[File]] = {}
    others = []
    for file in files:
        sample = Sample(file, encoding, is_alone=file.name == path.name)
        may_be_owned = sample.is_alone or file.name.lower().endswith(_OF_APPS)
        if may_be_owned and (app := next((each for each in _APPS if each.owns(sample)), None)):
            apps.setdefault(app, []).append(file)
        else:
            others.append(file)
    for app, owned in apps.items():
        if app.extras:
            is_extra = app.extras([each.name for each in owned])
            others = [each for each in others if not is_extra(each.name)]
    # Google packs whatever else was asked for into the same download.
    is_takeout = KEEP in apps and "Takeout" in (path.name, *Path(apps[KEEP][0].name).parts)
    if sum(map(len, apps.values())) <= len(others) and not is_takeout:
        return None
    for app, owned in apps.items():
        owned += [each for each in others if each.name.lower().endswith(app.adopts)]
        others = [each for each in others if not each.name.lower().endswith(app.adopts)]
    return Recognised(Reading(encoding, order), apps, [each.name for each in others])
