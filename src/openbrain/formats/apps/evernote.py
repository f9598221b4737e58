"""Evernote's .enex: XML that is read as a stream, as its attachments may fill gigabytes."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from xml.parsers import expat
from zoneinfo import ZoneInfo

from openbrain.base.errors import InvalidInputError
from openbrain.formats.apps.app import (
    LARGEST_NOTE,
    App,
    Item,
    Note,
    Problem,
    Reading,
    Sample,
    checkbox,
    too_long,
)
from openbrain.formats.archives import File

_BLOCK = 1 << 16
_DEEPEST = 50
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ROOT = re.compile(r"\s*+(?:<[?!][^>]*+>\s*+)*+<(?:en-export|!DOCTYPE en-export)")
_ATTRIBUTES = ("author", "source-url", "reminder-time", "place-name", "latitude", "longitude")


@dataclass
class _Note:
    fields: dict[str, str] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    tasks: list[dict[str, str]] = field(default_factory=list)
    attachments: int = 0
    size: int = 0


class _Parser:
    """Gathers the notes of the text that it is fed. It holds no attachment, and fetches no DTD."""

    def __init__(self) -> None:
        self.finished: list[_Note] = []
        self._note = _Note()
        self._path: list[str] = []
        self._pieces: list[str] = []
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.SkippedEntityHandler = lambda name, _: self._characters(html.unescape(f"&{name};"))
        parser.EntityDeclHandler = self._refuse
        self.feed = parser.Parse

    def _refuse(self, *_: object) -> None:
        raise InvalidInputError("This is not XML as Evernote writes it. Export it again.")

    def _start(self, name: str, _: object) -> None:
        self._path.append(name)
        self._pieces.clear()
        if len(self._path) > _DEEPEST:
            self._refuse()
        if self._path[1:] == ["note"]:
            self._note = _Note()
        elif self._path[2:] == ["task"]:
            self._note.tasks.append({})
        elif self._path[2:] == ["resource"]:
            self._note.attachments += 1

    def _characters(self, text: str) -> None:
        if "resource" not in self._path:
            self._note.size += len(text)
            if self._note.size <= LARGEST_NOTE:
                self._pieces.append(text)

    def _end(self, name: str) -> None:
        text = "".join(self._pieces).strip()
        self._pieces.clear()
        match self._path[1:]:
            case ["note"]:
                self.finished.append(self._note)
            case ["note", "tag"]:
                self._note.tags.append(text)
            case ["note", "task", _]:
                self._note.tasks[-1][name] = text
            case ["note", _] | ["note", "note-attributes", _]:
                self._note.fields[name] = text
        self._path.pop()


def _owns(sample: Sample) -> bool:
    return sample.name.lower().endswith(".enex") or bool(_ROOT.match(sample.head))


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    return reading.each(files, partial(_notes_in, reading=reading))


def _notes_in(file: File, reading: Reading) -> Iterator[Item]:
    parser, is_done, damage = _Parser(), False, None
    with reading.open(file) as text:
        block = text.read(_BLOCK).lstrip()
        while not (is_done or damage):
            is_done = not block
            try:
                parser.feed(_NOT_IN_XML.sub(" ", block), is_done)
            except expat.ExpatError as error:
                damage = error
            yield from (_translated(note, reading) for note in parser.finished)
            parser.finished.clear()
            reading.done += len(block)
            block = text.read(_BLOCK)
    if damage:
        yield Problem(f"Not valid XML ({damage}), so the rest was not read. Export it again.")


def _translated(note: _Note, reading: Reading) -> Item:
    from openbrain.formats.apps.enml import as_markdown

    fields = note.fields
    title = fields.get("title", "")
    if note.size > LARGEST_NOTE:
        return Problem(too_long(title, LARGEST_NOTE))
    groups = defaultdict(list)
    for task in sorted(note.tasks, key=lambda each: each.get("sortWeight", "")):
        groups[task.get("taskGroupNoteLevelID", "")].append(_task_line(task))
    try:
        text = as_markdown(fields.get("content", ""), groups, reading)
    except RecursionError:
        return Problem(f"{title[:60]!r} is nested too deeply. Simplify its formatting.")
    reading.leave_out("attachment", number=note.attachments)
    return Note(
        title,
        text,
        created=fields.get("created") or fields.get("updated"),
        tags=note.tags,
        metadata={name: fields.get(name) for name in _ATTRIBUTES},
    )


def _task_line(task: dict[str, str]) -> str:
    line = checkbox(task.get("title", ""), is_done=task.get("taskStatus") == "completed")
    try:
        due = datetime.fromisoformat(task.get("dueDate", ""))
    except ValueError:
        return line
    # A day is stored as its last second, which in UTC may be on the next.
    with suppress(LookupError, ValueError, OSError, OverflowError):
        due = due.astimezone(ZoneInfo(task["timeZone"]))
    return f"{line} 📅 {due.date()}"


EVERNOTE = App("evernote", _owns, _read)
