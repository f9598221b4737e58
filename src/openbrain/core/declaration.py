"""What an operation says about itself. The doors read this, and keep no lists of their own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, StrEnum, auto
from typing import IO, Any, Protocol

from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.progress import Progress


class Family(StrEnum):
    """MCP tools that are switched on and off together."""

    MEMORY = auto()
    CONTEXT = auto()
    ANSWERS = auto()
    CONFLICTS = auto()
    ENTITIES = auto()
    WIKI = auto()
    TASKS = auto()
    PROJECTS = auto()
    NOTES = auto()
    TIDY = auto()

    LIFECYCLE = auto()
    DIRECTORY = auto()
    EDITING = auto()
    ACTIONS = auto()
    REPORTS = auto()
    RECORDS = auto()
    SESSIONS = auto()
    SHARING = auto()
    ADMIN = auto()


DEFAULT_FAMILIES = frozenset(
    {Family.MEMORY, Family.CONTEXT, Family.ANSWERS, Family.CONFLICTS, Family.ENTITIES}
    | {Family.WIKI, Family.TASKS, Family.PROJECTS, Family.NOTES, Family.TIDY}
)


class HelpGroup(Enum):
    """The headings of `brain --help`, in their order."""

    EVERYDAY = "Every day"
    SET_UP = "Set up"
    CHANGES = "Correct and undo"
    NOTES = "Tasks and notes"
    KNOWLEDGE = "What it adds up to"
    ASSISTANTS = "Assistants"
    DATA = "Your data"
    SERVER = "Several devices, or a team"
    PLUMBING = "For other programs"


class Server(Protocol):
    """A server, as one caller reaches it from another machine."""

    largest_body: int
    progress: Progress

    def post(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]: ...

    def download(self, operation: str, file: IO[bytes]) -> None: ...


@dataclass(frozen=True)
class Declaration:
    right: Right
    _: KW_ONLY

    # What it does.
    writes: bool | None = None  # By default, it does unless it needs only the right to read.
    destructive: bool = False  # It changes or removes something that exists.
    needs_vault: bool = True  # If not, it runs with a notice when the vault cannot be read.
    drains_spool: bool = True  # The hooks' recordings are stored before it runs.

    # Where it is offered.
    local_only: bool = False  # It names this machine's files or settings, so no server offers it.
    # How a client of a server does it all the same, with the file on its own side.
    via_server: Callable[[Server, dict[str, Any]], Reply] | None = None
    may_spool: bool = False  # It means the same hours later, so it can wait for a server.
    reports_spool: bool = False  # A client adds the writes that it will not send.

    # As an MCP tool.
    family: Family | None = None  # Without one, no assistant is offered it.
    unlisted: tuple[str, ...] = ()  # Arguments that are too rare for their room in the schema.

    # As a command. The help shows the first of its names; without any, it has the operation's.
    commands: tuple[str, ...] = ()
    help_group: HelpGroup | None = None  # A verb, as in `brain task add`, has its noun's.
    help_line: str | None = None  # With one, it is in the short help too.
    # Its file has its name and it needs no other operation, so the command starts without them.
    starts_alone: bool = False
