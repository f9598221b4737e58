"""What OAuth rests on: registered apps, single-use codes, and tokens that rotate."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from openbrain.base.agents import agent_name
from openbrain.core.principal import RIGHTS, Right
from openbrain.core.runtime import Runtime
from openbrain.features.access.authentication import digest_of, issue
from openbrain.store import credentials, trail
from openbrain.store.credentials import Credential
from openbrain.store.database import ACCESS

_CODE_LASTS = timedelta(minutes=5)
_ACCESS_LASTS = timedelta(hours=1)
_REFRESH_LASTS = timedelta(days=90)
_MOST_UNUSED_CLIENTS = 1000


class Pair(NamedTuple):
    access: str
    refresh: str
    seconds: int


def register(runtime: Runtime, id: str, registration: dict[str, Any]) -> None:
    """Store an app's registration.

    Its secret is kept as it is: anyone can get one, and it opens nothing without a consent.
    """
    with runtime.database.writing(ACCESS) as connection:
        credentials.add_client(connection, id, registration, runtime.clock(), _MOST_UNUSED_CLIENTS)


def registration(runtime: Runtime, id: str) -> dict[str, Any] | None:
    with runtime.database.reading() as connection:
        return credentials.client(connection, id) if id.isprintable() else None


def consent(
    runtime: Runtime, who: dict[str, Any], app: str, request: dict[str, Any], *, may_write: bool
) -> str:
    """Record a consent and return its code. An app is never more than an agent, nor a person."""
    now, rights = runtime.clock(), RIGHTS[who["role"]]
    role = who["role"]
    if Right.WRITE in rights:
        role = "agent" if may_write else "readonly"
    latest = who.get("expires_at")
    details = request | {"until": latest and latest.isoformat()}
    own = {
        "role": role,
        "is_person": False,
        "source": agent_name(app),
        "details": details,
        "expires_at": now + _CODE_LASTS,
    }
    with runtime.database.writing(ACCESS) as connection:
        credentials.mark_client_used(connection, request["client_id"])
        code, made = issue(connection, "code", now, **who | own)
        trail.append(
            connection,
            trail.Entry(
                now, made.namespace, made.name, made.source or "", "consent", "ok", [made.id], None
            ),
        )
    return code


def look_up(runtime: Runtime, secret: str, kind: str) -> Credential | None:
    """The credential of this kind, even if spent, so that `exchange` can detect its reuse."""
    with runtime.database.reading() as connection:
        found = credentials.with_digest(connection, digest_of(secret))
    return found if found and found.kind == kind else None


def exchange(runtime: Runtime, secret: str) -> Pair | None:
    """Trade a code or a refresh token for a new pair of tokens.

    Each works once. A second use is theft, and ends the whole grant.
    """
    now = runtime.clock()
    with runtime.database.writing(ACCESS) as connection:
        old = credentials.with_digest(connection, digest_of(secret))
        if not (old and old.is_live(now)):
            if old:
                credentials.end(connection, old.id, now)
            return None
        credentials.spend(connection, old.digest, now)
        copied = {
            k: v
            for k, v in asdict(old).items()
            if k not in ("digest", "kind", "created_at", "expires_at")
        }
        # It lasts no longer than the token with which it was granted.
        until = datetime.fromisoformat(
            old.details.get("until") or (now + _REFRESH_LASTS).isoformat()
        )
        access, _ = issue(
            connection, "access", now, **copied, expires_at=min(now + _ACCESS_LASTS, until)
        )
        refresh, _ = issue(
            connection, "refresh", now, **copied, expires_at=min(now + _REFRESH_LASTS, until)
        )
    return Pair(access, refresh, int(_ACCESS_LASTS.total_seconds()))


def revoke(runtime: Runtime, secret: str) -> None:
    with runtime.database.writing(ACCESS) as connection:
        if found := credentials.with_digest(connection, digest_of(secret)):
            credentials.end(connection, found.id, runtime.clock())
