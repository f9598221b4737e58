"""The lines of an export that are no memory. Each is an object under its class's `KEY`."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from openbrain.domain.fields import Body, Colour, Name, Passage, Title, Word
from openbrain.domain.time import in_calendar

Moment = Annotated[AwareDatetime, AfterValidator(in_calendar)]

_Level = Literal["local", "assistant", "llm"]
_Count = Annotated[int, Field(ge=0, lt=2**30)]


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Kind(Part):
    KEY: ClassVar = "defines_kind"

    name: Word
    colour: Colour
    description: Title | None = None


class _Paragraph(Part):
    text: Passage
    citations: list[Name]
    heading: Title | None = None
    struck: bool = False


class Page(Part):
    KEY: ClassVar = "wiki_page"

    project: Name
    slug: Title
    paragraphs: list[_Paragraph]
    sources: list[Name]
    level: _Level
    compiled_at: Moment
    rejection: Body | None = None


class Verdict(Part):
    KEY: ClassVar = "verdict"

    id: Name
    older: tuple[Name, Name]  # The memory's id, and the hash of the text that was judged.
    newer: tuple[Name, Name]
    is_conflict: bool
    confidence: Annotated[float, Field(ge=0, le=1)]
    severity: _Count
    reason: Body
    level: _Level
    judged_at: Moment
    note: Body | None = None
    older_at: _Count | None = None
    newer_at: _Count | None = None


class Dispute(Part):
    """Another system's verdict. It names its two memories by id alone, and says how it ended."""

    KEY: ClassVar = "dispute"

    id: Name
    older: Name
    newer: Name
    confidence: Annotated[float, Field(ge=0, le=1)]
    severity: _Count
    reason: Body
    judged_at: Moment
    settled: Literal["both_true", "ignored"] | None = None
    note: Body | None = None


class Mark(Part):
    KEY: ClassVar = "distilled"

    through: Name  # The id of the last turn that distillation has read.
    turns: _Count  # How many it has read.


Companion = Kind | Page | Verdict | Dispute | Mark
COMPANIONS: tuple[type[Companion], ...] = (Kind, Page, Verdict, Dispute, Mark)
