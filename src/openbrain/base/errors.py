"""Every error that a user is meant to read. A message names the cause and the next step.

BrainError
    InvalidInputError       an argument, a row or a file cannot be used
        DeniedTopicError    a wiki page's topic is on the denylist
        TooFewSourcesError  too few memories are about it
    NotFoundError           nothing that the caller may read has that id
    ConflictError           the store is not in the state that the change assumed
        StaleFileError      a file changed between reading and writing it
        AlreadyDoneError    a request with this key was carried out before
    NotAllowedError         the caller lacks the right
        NotSignedInError    the credential is missing, wrong or spent
    TooManyError            the caller has to wait
    ReplyTooLargeError      a transport cannot carry the reply
    IncompatibleError       the client and the server have different contracts
    SettingsError           config.toml or the environment is wrong
    StoreError              the database cannot be opened, read or written
        ServerAwayError     a server does not answer
        StoreBusyError      another writer held the lock for too long
        DamagedError        the database does not hold what was written
    SpooledError            a write waits for its server, and a door has to give a result
    VaultError              the vault cannot be found, read or written
    ModelUnavailableError   a model cannot be fetched, loaded or reached
"""


class BrainError(Exception):
    code = "error"


class InvalidInputError(BrainError, ValueError):
    code = "invalid_input"


class DeniedTopicError(InvalidInputError):
    code = "denied_topic"


class TooFewSourcesError(InvalidInputError):
    code = "too_few_sources"


class NotFoundError(BrainError, LookupError):
    code = "not_found"


class ConflictError(BrainError):
    code = "conflict"


class StaleFileError(ConflictError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path} changed while it was being edited, so it was left alone. Try again."
        )
        self.path = path


class NotAllowedError(BrainError):
    code = "not_allowed"


class NotSignedInError(NotAllowedError):
    code = "not_signed_in"


class AlreadyDoneError(ConflictError):
    code = "already_done"


class TooManyError(BrainError):
    code = "too_many"

    def __init__(self, message: str, seconds: float = 1) -> None:
        super().__init__(message)
        self.seconds = seconds


class ReplyTooLargeError(BrainError):
    code = "too_large"


class IncompatibleError(BrainError):
    code = "incompatible"


class SettingsError(BrainError):
    code = "settings"


class StoreError(BrainError):
    code = "store"


class StoreBusyError(StoreError):
    code = "busy"


class DamagedError(StoreError):
    pass


class ServerAwayError(StoreError):
    code = "away"


class SpooledError(BrainError):
    def __init__(self, notice: str) -> None:
        super().__init__(f"No result yet, but the write is safe: do not repeat it. {notice}")


class VaultError(BrainError):
    code = "vault"


class ModelUnavailableError(BrainError):
    code = "model_unavailable"


def first_line(error: BaseException) -> str:
    """A foreign error, short enough to quote inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
