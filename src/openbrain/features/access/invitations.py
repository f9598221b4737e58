"""Links at which users choose their own password, so that no admin ever knows it."""

from datetime import datetime, timedelta
from typing import Annotated

from openbrain.base.errors import ConflictError, NotSignedInError
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.runtime import Runtime
from openbrain.features.access.authentication import as_user, digest_of, hash_password, issue
from openbrain.features.access.holders import parent_id
from openbrain.features.access.users import Who, check_new_password, existing_user, set_password
from openbrain.store import credentials, trail
from openbrain.store.credentials import User
from openbrain.store.database import ACCESS, Connection

WELCOME = "/welcome"
_LASTS = timedelta(days=7)


class Invitation(Reply):
    name: str
    link: str  # Without the server's address, unless that is a setting.
    expires_at: datetime


@operation(Right.ADMIN, destructive=True, commands=("user invite",))
def user_invite(
    context: Context,
    name: Who,
    *,
    reset: Annotated[bool, "End their password, sessions, apps and tokens at once."] = False,
) -> Invitation:
    """Make a link at which a user chooses a password. It works once, for a week."""
    expires_at = context.now + _LASTS
    with context.runtime.database.writing(ACCESS) as connection:
        user = existing_user(connection, name)
        if user.password_hash and not reset:
            raise ConflictError(f"{user.name} has a password already. To replace it, reset it.")
        if reset:  # Now, and not when the link is used: a thief must be out at once.
            credentials.end(connection, parent_id(user.name), context.now)
        set_password(connection, user, None, context.now)
        code, _ = issue(
            connection, "invitation", context.now, **as_user(user), expires_at=expires_at
        )
    context.trail_entry.targets.append(user.name)
    address = (context.settings.server.public_url or "").rstrip("/")
    if not address:
        context.notice("Put the server's address in front of the link.")
    return Invitation(name=user.name, link=f"{address}{WELCOME}?code={code}", expires_at=expires_at)


def invited_user(runtime: Runtime, code: str) -> User:
    """Whom a link invites. Looking does not spend it, as chat programs open links to preview."""
    with runtime.database.reading() as connection:
        return _invited(connection, code, runtime.clock())


def accept(runtime: Runtime, code: str, password: str) -> User:
    hashed, now = hash_password(check_new_password(password)), runtime.clock()
    with runtime.database.writing(ACCESS) as connection:
        user = _invited(connection, code, now)
        set_password(connection, user, hashed, now)
        entry = trail.Entry(
            now, user.namespace, user.name, "web", "user_password", "ok", [user.name], None
        )
        trail.append(connection, entry)
    return user


def _invited(connection: Connection, code: str, now: datetime) -> User:
    found = credentials.with_digest(connection, digest_of(code))
    if not (found and found.kind == "invitation" and found.is_live(now)):
        raise NotSignedInError(
            "This link is wrong, old or used. If you have chosen a password, sign in with it; "
            "if not, ask an admin for a new link."
        )
    return existing_user(connection, found.name)
