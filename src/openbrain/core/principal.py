"""Who is calling, and from where."""

from dataclasses import dataclass
from enum import StrEnum

from openbrain.domain.progress import Progress, silent


class Right(StrEnum):
    READ = "read"
    CAPTURE = "capture"
    WRITE = "write"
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
    project: str | None = None  # A `project` setting takes its place.
    vault: str | None = None  # A folder to attach to the owner's namespace.
    session: str | None = None  # Its changes can be undone together.
    reply_tokens: int | None = None  # Lists are cut to fit an assistant's context.
    download_patience: float | None = None  # Seconds; then a call goes on without the model.
    leaves_traces: bool = True  # Use counts and search history.
    progress: Progress = silent
