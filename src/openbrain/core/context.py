"""What an operation is given: the open brain, and who is asking."""

from contextlib import AbstractContextManager
from datetime import date, datetime
from typing import TYPE_CHECKING

from openbrain.base.errors import NotAllowedError
from openbrain.core.assistance import Assistance
from openbrain.core.principal import Caller, Principal, Right
from openbrain.core.runtime import Runtime
from openbrain.domain.time import Period, parse_period
from openbrain.store.database import Connection

if TYPE_CHECKING:
    from openbrain.core.vault.folder import Vault

OWNER = "owner"


class Context:
    def __init__(self, runtime: Runtime, caller: Caller) -> None:
        self.runtime = runtime
        self.caller = caller
        self.settings = runtime.settings
        self.embedding = runtime.embedding
        now = runtime.clock()
        self.now = min(caller.at or now, now)
        self.principal = caller.principal or Principal(OWNER, self.settings.namespace)
        self.namespace = self.principal.namespace
        self.readable = self.principal.readable
        self.author = None if caller.is_remote else self.settings.author
        chosen = None if caller.is_remote else self.settings.project
        self.project = caller.project if chosen is None else chosen or None
        self.unlogged: str | None = None  # The operation that the audit trail has yet to hear of.
        self.targets: list[str] = []  # For the trail: the tokens or users that it changed.
        self.notices: list[str] = []
        self.assistance = Assistance(self.settings, self.notice)

    @property
    def vault(self) -> "Vault | None":
        return self.runtime.vaults.of(self.namespace)

    @property
    def actor(self) -> str:
        """Who the history says made a change."""
        name, agent = self.principal.name, self.caller.agent
        return (agent if name == OWNER else f"{name}/{agent}") if agent else name

    @property
    def today(self) -> date:
        return self.now.astimezone().date()

    def reading(self) -> AbstractContextManager[Connection]:
        return self.runtime.database.reading()

    def require(self, right: Right, purpose: str) -> None:
        if not self.principal.has(right):
            raise NotAllowedError(
                f"{purpose} needs the {right} right, which {self.principal.name} does not have. "
                "Ask an admin for it."
            )

    def require_person(self, purpose: str) -> None:
        if not self.caller.is_person:
            raise NotAllowedError(
                f"{purpose} is for a person to do, not an assistant. Ask the user to do it in "
                "their own terminal."
            )

    def notice(self, message: str) -> None:
        """Tell the caller about a fallback, or about something that was left out."""
        if message not in self.notices:
            self.notices.append(message)

    def start_of(self, when: str | datetime | None) -> datetime | None:
        return self.period(when).start if when else None

    def end_of(self, when: str | datetime | None) -> datetime | None:
        return self.period(when).end if when else None

    def period(self, when: str | datetime) -> Period:
        return parse_period(when, self.now)
