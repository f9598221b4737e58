"""Whose a credential is. That follows from what it was made with, and never from its name."""

from openbrain.core.context import Context
from openbrain.store import credentials
from openbrain.store.credentials import Credential
from openbrain.store.database import Connection

_USER = "user "


def parent_id(user_name: str) -> str:
    return _USER + user_name


def lineage(connection: Connection, credential: Credential) -> list[str]:
    """Its id, then that of the token and of the user that it ends with, where it has them."""
    if not credential.parent:
        return [credential.id]
    is_a_users = credential.parent.startswith(_USER)
    tokens = [] if is_a_users else credentials.with_id(connection, credential.parent)
    return [credential.id, *(lineage(connection, tokens[0]) if tokens else [credential.parent])]


def user_of(connection: Connection, credential: Credential) -> str | None:
    first = lineage(connection, credential)[-1]
    return first.removeprefix(_USER) if first.startswith(_USER) else None


def calling_credential(context: Context, connection: Connection) -> Credential | None:
    id = context.caller.credential
    return next(iter(credentials.with_id(connection, id)), None) if id else None


def is_by_password(credential: Credential) -> bool:
    """Whether it is a session that a user began with their password, and not with a token."""
    return credential.kind == "session" and credential.parent == parent_id(credential.name)


def signed_in_user(context: Context, connection: Connection) -> str | None:
    """The user who is calling, if they are signed in with their password."""
    own = calling_credential(context, connection)
    return own.name if own and is_by_password(own) else None
