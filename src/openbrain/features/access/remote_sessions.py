"""Giving a remote assistant's writes a session, so that they are reviewed and undone together.

Servers keep nothing between requests, so any of them names the same session.
"""

from datetime import timedelta
from urllib.parse import urlsplit

from openbrain.core.principal import Caller
from openbrain.core.runtime import Runtime
from openbrain.store import history
from openbrain.store.credentials import Credential, digest_of

_PAUSE = timedelta(minutes=30)


def session_for(
    runtime: Runtime, credential: Credential, caller: Caller, connection_id: str | None
) -> str:
    """The session of a client that names none.

    It is the client's connection, if that tells anything; else its writes up to a long pause.
    """
    if connection_id and not _is_hosted_chat(credential):
        return f"mcp-{digest_of(f'{credential.id} {connection_id}')[:8]}"
    assert caller.principal
    now, own = runtime.clock(), f"mcp-{digest_of(f'{credential.id} {caller.agent}')[:6]}-"
    with runtime.database.reading() as connection:
        going_on = history.last_session(connection, caller.principal.namespace, own, now - _PAUSE)
    # Named by the half hour, so that the first calls agree even if they come at once.
    return going_on or f"{own}{int(now.timestamp() // _PAUSE.total_seconds()):x}"


def _is_hosted_chat(credential: Credential) -> bool:
    """Such a chat may connect anew for each call, or once for all of its conversations."""
    return urlsplit(credential.details.get("redirect_uri") or "").scheme == "https"
