"""basic-memory: a folder of markdown notes with frontmatter, observations and relations.

A note is one memory. Its observations and relations are readable as they are, and stay in its text.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from openbrain.domain.details import names_in
from openbrain.domain.fields import MOST_NAMES
from openbrain.formats.apps.app import App, Item, Note, Reading, Sample
from openbrain.formats.archives import File
from openbrain.markdown import frontmatter
from openbrain.markdown.notes import header_values
from openbrain.markdown.syntax import tags_in, title_in
from openbrain.models.reader import KINDS

_OBSERVATION = re.compile(r"^[-*] \[[^\[\]()\n]{2,50}\] \S", re.MULTILINE)
_RELATION = re.compile(r"^[-*] \w{1,50} \[\[", re.MULTILINE)


def _owns(sample: Sample) -> bool:
    if not (sample.name.lower().endswith(".md") and sample.head.startswith("---")):
        return False
    values = header_values(sample.head)
    marks = [bool(each.search(sample.head)) for each in (_OBSERVATION, _RELATION)]
    # The pages of a web site have a permalink too, which starts with a slash.
    has_permalink = not str(values.get("permalink") or "/").startswith("/")
    return all(marks) or (has_permalink and ("type" in values or any(marks)))


def _read(files: list[File], reading: Reading) -> Iterator[Item]:
    return reading.each(files, lambda file: [_note(file, reading)])


def _note(file: File, reading: Reading) -> Note:
    text = reading.text(file)
    values = header_values(text)
    body = frontmatter.split(text)[1] if values else text  # A broken header's words are kept.
    title = values.pop("title", None) or title_in(body) or PurePosixPath(file.name).stem
    tags = [tag.strip("'\"") for tag in names_in(values.pop("tags", None))] + tags_in(body)
    type = str(values.get("type")).lower()
    dates = (values.get(key) for key in ("created", "created_at", "date", "modified"))
    return Note(
        str(title),
        body,
        created=next(filter(None, dates), None),
        tags=tags[:MOST_NAMES],
        metadata=values,
        ref=str(values.get("permalink") or ""),
        kind=type if type in KINDS else None,
    )


BASIC_MEMORY = App("basic-memory", _owns, _read, adopts=(".md",))
