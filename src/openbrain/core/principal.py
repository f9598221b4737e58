"""Who is calling, and from where."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from openbrain.domain.progress import Progress, silent

DOWNLOAD_PATIENCE_SECONDS = 25  # Well inside the minute that clients allow a call.


class Right(StrEnum):
    NONE = "none"  # Every credential has it.
    READ = "read"
    CAPTURE = "capture"
    WRITE = "write"
    PROMOTE = "promote"
    ADMIN = "admin"


Role = Literal["admin", "promoter", "agent", "readonly", "capture-only", "monitor"]

_OF_AN_AGENT = frozenset({Right.READ, Right.CAPTURE, Right.WRITE})
RIGHTS: dict[str, frozenset[Right]] = {
    "admin": frozenset(Right),
    "promoter": _OF_AN_AGENT | {Right.PROMOTE},
    "agent": _OF_AN_AGENT,
    "readonly": frozenset({Right.READ}),
    "capture-only": frozenset({Right.CAPTURE}),
    "monitor": frozenset(),  # It reads a server's metrics, and nothing else.
}


@dataclass(frozen=True)
class Principal:
    name: str
    namespace: str  # The one that it writes to.
    also_reads: tuple[str, ...] = ()
    rights: frozenset[Right] = frozenset(Right)

    def has(self, right: Right) -> bool:
        return right is Right.NONE or right in self.rights

    @property
    def readable(self) -> tuple[str, ...]:
        return (self.namespace, *self.also_reads)


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What the door knows about a call."""

    source: str
    principal: Principal | None = None  # None is the home's owner.
    credential: str | None = None  # The id of the token or the session that a server was shown.
    agent: str | None = None  # The assistant that is calling, where it is known.
    is_person: bool = False  # Only a person approves rules, grades, and sees every session.
    folder: str | None = None  # Where it works, if that is on this machine.
    project: str | None = None  # A `project` setting takes its place.
    vault: str | None = None  # A folder to attach to the owner's namespace.
    session: str | None = None  # Its changes can be undone together.
    is_remote: bool = False  # The home's own project and author are then not its.
    request: str | None = None  # A write with this key is carried out once.
    at: datetime | None = None  # When it asked, if the request has waited in a spool.
    reply_tokens: int | None = None  # Lists are cut to fit an assistant's context.
    download_patience: float | None = None  # Seconds; then a call goes on without what it awaits.
    records_use: bool = True  # Use counts and search history.
    progress: Progress = silent

    def may(self, right: Right) -> bool:
        """Whether it has the right. The home's owner has them all."""
        return self.principal is None or self.principal.has(right)
