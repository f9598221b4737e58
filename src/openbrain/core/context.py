"""What an operation is given: the open brain, and who is asking."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Self

from openbrain.base.errors import NotAllowedError
from openbrain.core.assistance import Assistance
from openbrain.core.embedding import Embedding
from openbrain.core.principal import Caller, Principal, Right
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import Settings
from openbrain.domain.time import Period, parse_period
from openbrain.store.database import Connection

if TYPE_CHECKING:
    from openbrain.core.vault.folder import Vault

OWNER = "owner"


@dataclass
class TrailEntry:
    """What the audit trail is to record of a call."""

    operation: str = ""
    is_due: bool = False  # It is to be recorded, and has not been yet.
    targets: list[str] = field(default_factory=list)  # Those that no new version names.


@dataclass(frozen=True, kw_only=True)
class Context:
    """One call. To work in another project or namespace, derive another from it.

    Derived contexts share the call's notices, its entry in the trail and its LLM budget.
    """

    runtime: Runtime
    caller: Caller
    settings: Settings
    embedding: Embedding
    now: datetime
    principal: Principal
    readable: tuple[str, ...]
    project: str | None
    notices: list[str]
    trail_entry: TrailEntry
    assistance: Assistance

    @classmethod
    def of(cls, runtime: Runtime, caller: Caller, *, logged_as: str | None = None) -> Self:
        """Start a call. With `logged_as`, the audit trail records it under that name."""
        settings, now, notices = runtime.settings, runtime.clock(), list[str]()
        principal = caller.principal or Principal(OWNER, settings.namespace)
        project = caller.project
        if settings.project is not None and not caller.is_remote:
            project = settings.project or None
        return cls(
            runtime=runtime,
            caller=caller,
            settings=settings,
            embedding=runtime.embedding,
            now=min(caller.at or now, now),
            principal=principal,
            readable=principal.readable,
            project=project,
            notices=notices,
            trail_entry=TrailEntry(logged_as, is_due=True) if logged_as else TrailEntry(),
            assistance=Assistance(settings, runtime.home, partial(_add_once, notices)),
        )

    def in_project(self, project: str | None) -> Self:
        """The same call, in that project if one is named."""
        return replace(self, project=project or self.project)

    def in_session(self, session: str) -> Self:
        """The same call, with its changes under that session, to be undone together."""
        return replace(self, caller=replace(self.caller, session=session))

    def reading_only(self, namespace: str | None) -> Self:
        """The same call, reading only that one of its namespaces if one is named."""
        if not namespace:
            return self
        if namespace not in self.readable:
            raise NotAllowedError(
                f"You do not read {namespace!r}. Name one of {', '.join(self.readable)}."
            )
        return replace(self, readable=(namespace,))

    def in_shared_namespace(self) -> Self:
        """The same call, reading and writing only the namespace that everyone reads."""
        principal = replace(self.principal, namespace=self.settings.shared_namespace, also_reads=())
        return replace(self, principal=principal, readable=principal.readable)

    @property
    def namespace(self) -> str:
        """The namespace that the call writes to."""
        return self.principal.namespace

    @property
    def author(self) -> str | None:
        return None if self.caller.is_remote else self.settings.author

    @property
    def vault(self) -> "Vault | None":
        return self.runtime.vaults.of(self.namespace)

    @property
    def actor(self) -> str:
        """Who the history says made a change."""
        name, agent = self.principal.name, self.caller.agent
        if not agent:
            return name
        return agent if name == OWNER else f"{name}/{agent}"

    @property
    def today(self) -> date:
        return self.now.astimezone().date()

    def reading(self) -> AbstractContextManager[Connection]:
        return self.runtime.database.reading()

    def writing(self, *, durable: bool = True) -> AbstractContextManager[Connection]:
        """A transaction for what is no memory. Memories go through `core.writer`."""
        return self.runtime.database.writing([self.namespace], durable=durable)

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
        _add_once(self.notices, message)

    def start_of(self, when: str | datetime | None) -> datetime | None:
        return self.period(when).start if when else None

    def end_of(self, when: str | datetime | None) -> datetime | None:
        return self.period(when).end if when else None

    def period(self, when: str | datetime) -> Period:
        return parse_period(when, self.now)


def _add_once(notices: list[str], message: str) -> None:
    if message not in notices:
        notices.append(message)
