"""What a client and a server agree on besides the operations: headers, and errors."""

from collections.abc import Iterator
from typing import Any

from openbrain.base.errors import BrainError

API = "/api/v1"
LARGEST_BODY = 1 << 20

# Their values are percent-encoded.
PROJECT, SESSION, AGENT, SOURCE = (
    f"x-brain-{e}" for e in ("project", "session", "agent", "source")
)
NAMESPACE = "x-brain-namespace"
ASKED_AT = "x-brain-at"
REPLY_TOKENS = "x-brain-reply-tokens"
CONTRACT = "x-brain-contract"
REQUEST = "idempotency-key"

AWAY = (408, 421, 502, 503, 504)  # The same write may well succeed later.

STATUS = {
    **dict.fromkeys(("invalid_input", "denied_topic", "too_few_sources"), 400),
    "not_signed_in": 401,
    "not_allowed": 403,
    "not_found": 404,
    "conflict": 409,
    "already_done": 409,
    "incompatible": 412,
    "too_large": 413,
    "too_many": 429,
    **dict.fromkeys(("busy", "store", "away", "vault", "settings", "model_unavailable"), 503),
}


def error_body(code: str, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def error_from(code: str, message: str) -> BrainError:
    """The same class that the operation raised on the server."""
    return next(
        (each for each in subclasses(BrainError) if vars(each).get("code") == code), BrainError
    )(message)


def subclasses(root: type[BrainError]) -> Iterator[type[BrainError]]:
    for each in root.__subclasses__():
        yield each
        yield from subclasses(each)
