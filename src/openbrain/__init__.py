"""Open Brain: one long-term memory for every AI assistant.

with openbrain.Brain.open() as brain:
    brain.capture("We chose PostgreSQL for billing", kind="decision")
    print(brain.search("which database?").results[0].text)
"""

from openbrain.base.errors import (
    AlreadyDoneError,
    BrainError,
    ConflictError,
    IncompatibleError,
    InvalidInputError,
    ModelUnavailableError,
    NotAllowedError,
    NotFoundError,
    NotSignedInError,
    ServerAwayError,
    SettingsError,
    StoreBusyError,
    StoreError,
    TooManyError,
    VaultError,
)

TYPE_CHECKING = False  # Importing `typing` would slow every hook.
if TYPE_CHECKING:
    from openbrain.client.brain import Brain

__version__ = "0.1.0"

__all__ = [
    "AlreadyDoneError",
    "Brain",
    "BrainError",
    "ConflictError",
    "IncompatibleError",
    "InvalidInputError",
    "ModelUnavailableError",
    "NotAllowedError",
    "NotFoundError",
    "NotSignedInError",
    "ServerAwayError",
    "SettingsError",
    "StoreBusyError",
    "StoreError",
    "TooManyError",
    "VaultError",
]


def __getattr__(name: str) -> object:
    if name == "Brain":
        from openbrain.client.brain import Brain

        return Brain
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
