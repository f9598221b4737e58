"""Who is calling, and from where."""

from dataclasses import dataclass
from enum import StrEnum

from openbrain.domain.progress import Progress, silent


class Right(StrEnum):
    READ = "read"
    CAPTURE = "capture"
    WRITE = "write"
    PROMOTE = "promote"
    ADMIN = "admin"


@dataclass(frozen=True)
class Principal:
    name: str
    namespace: str  # The one that it writes to.
    also_reads: tuple[str, ...] = ()
    rights: frozenset[Right] = frozenset(Right)

    @property
    def readable(self) -> tuple[str, ...]:
        return (self.namespace, *self.also_reads)


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What the door knows about a call."""

    source: str
    principal: Principal | None = None  # None is the home's owner.
    agent: str | None = None  # The assistant that is calling, where it is known.
    is_person: bool = False  # Only a person approves rules, grades, and sees every session.
    folder: str | None = None  # Where it works, if that is on this machine.
    project: str | None = None  # A `project` setting takes its place.
    vault: str | None = None  # A folder to attach to the owner's namespace.
    session: str | None = None  # Its changes can be undone together.
    reply_tokens: int | None = None  # Lists are cut to fit an assistant's context.
    download_patience: float | None = None  # Seconds; then a call goes on without what it awaits.
    leaves_traces: bool = True  # Use counts and search history.
    progress: Progress = silent
