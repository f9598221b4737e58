"""Google Keep, from Takeout: a JSON file for each note, beside an HTML copy and its attachments."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from openbrain.base.wording import count
from openbrain.formats.apps.app import App, Item, Note, Reading, Sample, checkbox
from openbrain.formats.archives import File

_TIMES = frozenset({"createdTimestampUsec", "userEditedTimestampUsec"})
_CONTENTS = frozenset({"textContent", "listContent"})


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Entry(_Part):
    text: str = ""
    is_checked: bool = False


class _Label(_Part):
    name: str


class _Annotation(_Part):
    title: str = ""
    url: str = ""


class _Note(_Part):
    title: str | None = None
    text_content: str | None = None
    list_content: list[_Entry] = Field(default_factory=list)
    labels: list[_Label] = Field(default_factory=list)
    annotations: list[_Annotation] = Field(default_factory=list)
    attachments: list[Any] = Field(default_factory=list)
    created_timestamp_usec: int = 0
    user_edited_timestamp_usec: int = 0
    is_trashed: bool = False
    is_archived: bool = False
    is_pinned: bool = False


def _owns(sample: Sample) -> bool:
    if sample.name.endswith(".json") and "Takeout/Keep/" in sample.name:
        return True  # So that a damaged note is reported.
    if not any(f'"{key}"' in sample.head for key in _TIMES | _CONTENTS):
        return False
    first = sample.value[0] if isinstance(sample.value, list) and sample.value else sample.value
    if not isinstance(first, dict) or "text" in first:
        return False
    return bool(first.keys() & _TIMES or (first.keys() & _CONTENTS and "isTrashed" in first))


def _extras(names: list[str]) -> Callable[[str], bool]:
    copies = {name.removesuffix(".json") + ".html" for name in names}
    fixed = ("Labels.txt", "archive_browser.html")
    return lambda name: name in copies or PurePosixPath(name).name in fixed


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    archived = 0

    def notes_in(file: File) -> Iterator[Note]:
        nonlocal archived
        value = reading.json(file)
        for note in map(_Note.model_validate, value if isinstance(value, list) else [value]):
            if note.is_trashed:
                reading.leave_out("note", "in the trash")
                continue
            if note.is_archived:
                archived += 1
            reading.leave_out("attachment", number=len(note.attachments))
            yield _translated(note)

    yield from reading.each(files, notes_in)
    if archived:
        reading.remarks.append(
            f"Took {count(archived, 'archived note')} too, with `archived` in the metadata."
        )


def _translated(note: _Note) -> Note:
    entries = (each for each in note.list_content if each.text.strip())
    checklist = "\n".join(checkbox(each.text, is_done=each.is_checked) for each in entries)
    text = "\n\n".join(filter(None, (note.text_content, checklist)))
    links = [f"[{e.title or e.url}]({e.url})" for e in note.annotations if e.url not in text]
    microseconds = note.created_timestamp_usec or note.user_edited_timestamp_usec
    return Note(
        note.title or "",
        "\n\n".join([text, *links]),
        created=microseconds // 1000,
        tags=[label.name for label in note.labels],
        metadata={"archived": note.is_archived, "pinned": note.is_pinned},
    )


KEEP = App("google-keep", _owns, _read, _extras)
