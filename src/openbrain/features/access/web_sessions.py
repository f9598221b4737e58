"""Being signed in to the web app."""

from datetime import timedelta
from typing import Any

from openbrain.core.context import OWNER
from openbrain.core.runtime import Runtime
from openbrain.features.access.authentication import Credential, authenticate, inherited, issue
from openbrain.store import credentials
from openbrain.store.database import ACCESS

SESSION_LASTS = timedelta(days=30)
_LINK_LASTS = timedelta(minutes=10)


def sign_in_link(runtime: Runtime) -> str:
    now = runtime.clock()
    own = {
        "name": OWNER,
        "role": "admin",
        "namespace": runtime.settings.namespace,
        "is_person": True,
    }
    with runtime.database.writing(ACCESS) as connection:
        return issue(connection, "link", now, **own, expires_at=now + _LINK_LASTS)[0]


def session_for_key(runtime: Runtime, key: str) -> str:
    """Start a session from a link's key, which works once, or from a token, while that lasts."""
    found = authenticate(runtime, key, "link", "token")
    if found.kind == "token":
        return start_session(runtime, inherited(found))
    end_session(runtime, found)
    return start_session(runtime, inherited(found) | {"expires_at": None, "parent": None})


def is_from_this_machine(session: Credential) -> bool:
    """Whether it began with `sign_in_link`, which only a command on the server can make."""
    return (session.kind, session.name, session.parent) == ("session", OWNER, None)


def start_session(runtime: Runtime, who: dict[str, Any]) -> str:
    now = runtime.clock()
    until = min(filter(None, (who.get("expires_at"), now + SESSION_LASTS)))
    with runtime.database.writing(ACCESS) as connection:
        return issue(connection, "session", now, **who | {"expires_at": until})[0]


def end_session(runtime: Runtime, session: Credential) -> None:
    with runtime.database.writing(ACCESS) as connection:
        credentials.end(connection, session.id, runtime.clock())
