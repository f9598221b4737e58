"""A document: a file that is read and never written, as one memory with its passages."""

import re
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from openbrain.domain.fields import Body, LongText, Name, Tags, Text, Title
from openbrain.domain.memory import Memory, Status

DOCUMENT = "document"  # Its kind at first, and the key of its origin in its details.

PAGE_MARK = re.compile(r"(?m)^## ((?:Page|Slide) (\d{1,6})(?:: .*)?)$")


class Document(BaseModel):
    """A document as it was read, here or by a client."""

    model_config = ConfigDict(defer_build=True)

    text: LongText
    title: Title
    name: Name  # Its file's, with the folders inside the one that was named.
    place: Text  # What it is known by: the next from there is a new version. It is never opened.
    dated: AwareDatetime | None = None  # By its own word.
    changed_at: AwareDatetime | None = None  # Its file's.
    author: Name | None = None
    url: Text | None = None
    tags: Tags = []
    superseded_by: Body | None = None  # The place of its successor; empty if that is not known.


class Origin(BaseModel):
    """What a document's row remembers of its file."""

    model_config = ConfigDict(defer_build=True)

    place: str = ""
    digest: str = ""  # Of all that was read, so that an unchanged file overwrites no correction.
    url: str | None = None
    tags: list[str] = []
    superseded_by: str | None = None
    is_followed: bool = False  # Its file is in a folder that is kept indexed.
    had_status: Status | None = None  # If its file went. It is forgotten until that is back.


class Page(NamedTuple):
    number: int
    heading: str


def is_document(memory: Memory) -> bool:
    return isinstance(memory.details.get(DOCUMENT), dict) and not memory.path


def origin_of(memory: Memory) -> Origin:
    try:
        return Origin.model_validate(memory.details.get(DOCUMENT))
    except ValidationError:  # An import can put anything there.
        return Origin()


def page_at(text: str, position: int) -> Page | None:
    """The page or the slide on which that character is, if the text has such."""
    if not PAGE_MARK.match(text):
        return None
    start = text.rfind("\n## ", 0, position + len("## ")) + 1
    while not (mark := PAGE_MARK.match(text, start)):  # A line of the page only looked like one.
        start = text.rfind("\n## ", 0, start) + 1
    return Page(int(mark[2]), mark[1])
