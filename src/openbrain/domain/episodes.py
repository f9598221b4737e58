"""An episode: the record of one session, derived from its turns and its traces of work."""

import json
import uuid
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from openbrain.domain.memory import EPISODE, Memory, digest

SUMMARY = "summary"  # The type of the event in which an assistant sums up a session.
CHAT_APPS = ("chatgpt", "claude")  # The sources whose sessions are chats, with no work in them.

_LONGEST_TRACE = 3000


def _fitted(value: object) -> str:
    """A trace is never worth refusing its turn for."""
    return str(value)[:_LONGEST_TRACE].encode(errors="replace").decode().replace("\0", " ")


class Trace(BaseModel):
    """Something that a session did or was. Of those with one kind and name, the latest stands."""

    model_config = ConfigDict(defer_build=True)

    kind: Literal[
        "branch",
        "folder",
        "title",
        "summary",
        "plan",
        "step",  # The assistant's last: a tool, or a reply.
        "file",
        "commit",
        "pull_request",
        "to_dos",
        "purge",  # A turn was erased, so no summary of the client's can be trusted to lack it.
        "rewind",  # What lies between the line that is its name and its own is taken back.
    ]
    name: Annotated[str, BeforeValidator(_fitted)] = ""
    text: Annotated[str, BeforeValidator(_fitted)] = ""
    line: int = 0  # Its place in the transcript.

    @property
    def is_prose(self) -> bool:
        return self.kind in ("title", "summary", "plan", "to_dos", "commit")

    def takes_back(self, line: object) -> bool:
        is_rewind = self.kind == "rewind" and self.name.isdecimal()
        return is_rewind and isinstance(line, int) and int(self.name) <= line < self.line


class Episode(BaseModel):
    """What an episode's row has in its details."""

    model_config = ConfigDict(defer_build=True)

    title: str = ""
    asked: str = ""
    latest: str = ""  # What was asked last.
    summary: str = ""
    stopped: str = ""  # The assistant's last words.
    is_unfinished: bool = False  # It stopped in the middle of a turn.
    turns: int = 0
    is_tidied: bool = False  # An assistant has summed it up to its last turn.
    work: list[Trace] = []  # The latest first.

    def traces(self, kind: str) -> list[Trace]:
        """The latest of each name."""
        latest: dict[str, Trace] = {}
        for each in self.work:
            if each.kind == kind:
                latest.setdefault(each.name, each)
        return list(latest.values())

    def noted(self, kind: str) -> str:
        return next((each.text for each in self.traces(kind)), "")


def is_episode(memory: Memory) -> bool:
    return (memory.standing, memory.kind) == ("raw", EPISODE)


def feeds_an_episode(memory: Memory) -> bool:
    """Whether it is a turn or a summary that its session's episode is made from."""
    is_turn = memory.kind == "turn" and memory.author in ("user", "assistant")
    return (is_turn or is_summary(memory)) and bool(memory.session) and not memory.scope


def sessions_of(some: Iterable[Memory]) -> list[tuple[str | None, str]]:
    """The project and the name of each session whose episode is made from any of these."""
    return list(dict.fromkeys((e.project, e.session or "") for e in some if feeds_an_episode(e)))


def is_summary(memory: Memory) -> bool:
    return (memory.standing, memory.kind, memory.details.get("type")) == ("raw", "event", SUMMARY)


def episode_of(memory: Memory) -> Episode:
    try:
        return Episode.model_validate(memory.details)
    except ValidationError:  # An import can put anything there.
        return Episode()


def episode_id(project: str | None, session: str) -> str:
    """The same on every machine, and after every rebuilding."""
    return str(uuid.UUID(digest(json.dumps([EPISODE, project, session])), version=4))
