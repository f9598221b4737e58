"""What OAuth rests on: registered apps, single-use codes, and tokens that rotate."""

import hmac
import secrets
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from openbrain.base.agents import agent_name
from openbrain.base.errors import NotAllowedError
from openbrain.core.principal import RIGHTS, Right
from openbrain.core.runtime import Runtime
from openbrain.features.access.authentication import issue
from openbrain.store import credentials, trail
from openbrain.store.credentials import Credential, digest_of
from openbrain.store.database import ACCESS, Connection

_CODE_LASTS = timedelta(minutes=5)
_ACCESS_LASTS = timedelta(hours=1)
_REFRESH_LASTS = timedelta(days=90)
# Clients refresh from several processes or hosts at once, as much as 76 seconds apart.
_REFRESH_GRACE = timedelta(minutes=2)
_MOST_UNUSED_CLIENTS = 1000


class Pair(NamedTuple):
    access: str
    refresh: str
    seconds: int


def register(runtime: Runtime, id: str, registration: dict[str, Any]) -> None:
    """Store an app's registration, with only a hash of its secret."""
    registration = credentials.without_secret(registration)
    with runtime.database.writing(ACCESS) as connection:
        credentials.add_client(connection, id, registration, runtime.clock(), _MOST_UNUSED_CLIENTS)


def registration(runtime: Runtime, id: str, *shown: str) -> dict[str, Any] | None:
    """An app's registration. It has the app's secret only if that is among those shown."""
    with runtime.database.reading() as connection:
        found = credentials.client(connection, id) if id.isprintable() else None
    if found and (digest := found.pop(credentials.SECRET_DIGEST, None)):
        right = (each for each in shown if hmac.compare_digest(digest_of(each), digest))
        found["client_secret"] = next(right, secrets.token_hex())
    return found


def consent(
    runtime: Runtime, who: dict[str, Any], app: str, request: dict[str, Any], *, may_write: bool
) -> str:
    """Record a consent and return its code. An app is never more than an agent, nor a person."""
    now, rights = runtime.clock(), RIGHTS[who["role"]]
    role = who["role"]
    if not may_write and Right.READ not in rights:
        raise NotAllowedError("You may not read memories, so neither may an app. Untick the box.")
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

    A code works once, and a refresh token for a short while after its first use, so that each of
    two callers gets a pair of its own. Any later use is theft, and ends the whole grant.
    """
    now = runtime.clock()
    with runtime.database.writing(ACCESS) as connection:
        old = credentials.with_digest(connection, digest_of(secret))
        if old is None:
            return None
        if old.is_live(now):
            credentials.spend(connection, old.digest, now)
        elif not _is_in_grace(connection, old, now):
            credentials.end(connection, old.id, now)
            return None
        own = ("digest", "kind", "created_at", "expires_at", "ended_at")
        copied = {name: value for name, value in asdict(old).items() if name not in own}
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


def _is_in_grace(connection: Connection, used: Credential, now: datetime) -> bool:
    if used.kind != "refresh" or not used.ended_at or abs(now - used.ended_at) > _REFRESH_GRACE:
        return False
    # One that was revoked has ended too, but with all the rest of its grant.
    return any(each.is_live(now) for each in credentials.with_id(connection, used.id))


def revoke(runtime: Runtime, secret: str) -> None:
    with runtime.database.writing(ACCESS) as connection:
        if found := credentials.with_digest(connection, digest_of(secret)):
            credentials.end(connection, found.id, runtime.clock())
