"""The people who sign in to a server."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError, NotSignedInError
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right, Role
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.domain.fields import Name, Passage
from openbrain.features.access.authentication import (
    check_password,
    hash_password,
    reset_failed_attempts,
)
from openbrain.features.access.holders import parent_id, signed_in_user
from openbrain.features.access.tokens import Label, check_role_in_namespace
from openbrain.features.common.filters import Limit, Offset
from openbrain.store import credentials, memories
from openbrain.store.credentials import User
from openbrain.store.database import ACCESS, Connection

SHORTEST_PASSWORD, _LONGEST_PASSWORD = 10, 1000

Email = Annotated[Name, Field(pattern=r"^[^@\s]+@[^@\s]+$"), AfterValidator(str.casefold)]
Who = Annotated[Name, "Their name or email."]


class UserView(Value):
    name: str
    email: str | None
    role: str
    namespace: str
    has_password: bool


class UserChanged(UserView, Reply):
    pass


class Users(Page):
    ITEMS = "users"

    users: list[UserView]


@operation(Right.ADMIN, commands=("user create",))
def user_create(
    context: Context,
    name: Annotated[Label, "What they sign in with."],
    *,
    email: Annotated[Email | None, "They can sign in with this too."] = None,
    role: Annotated[Role, "What they may do."] = "agent",
    namespace: Annotated[Label | None, "Instead of a new one with their name."] = None,
) -> UserChanged:
    """Add a user with a namespace of their own."""
    user = User(
        name=name.casefold(),
        email=email,
        namespace=namespace or name.casefold(),
        role=role,
        created_at=context.now,
    )
    check_role_in_namespace(context, role, user.namespace)
    with context.runtime.database.writing(ACCESS) as connection:
        for taken in filter(None, (user.name, user.email)):
            if credentials.user_called(connection, taken):
                raise ConflictError(f"{taken!r} is a user already. Choose another.")
        if not namespace and _is_in_use(context, connection, user.namespace):
            raise ConflictError(
                f"The namespace {user.namespace!r} is in use. To give it to them all the same, "
                "name it as the namespace."
            )
        credentials.put_user(connection, user)
    context.notice(
        f"They can sign in once they have a password. `brain user invite {user.name}` lets them "
        "choose one."
    )
    return _changed(context, user)


@operation(Right.ADMIN, writes=False, commands=("user", "user list"), help_group=HelpGroup.SERVER)
def user_list(context: Context, *, limit: Limit = 100, offset: Offset = 0) -> Users:
    """List the users."""
    with context.reading() as connection:
        shown, position = paged(credentials.all_users(connection)[offset:], offset, limit)
    return Users(users=list(map(_view, shown)), **position)


@operation(Right.NONE, destructive=True, commands=("user password",))
def user_password(
    context: Context,
    name: Who,
    *,
    password: Annotated[
        Passage | None, "The new one; the command asks for it, or reads stdin."
    ] = None,
    current: Annotated[Passage | None, "The old one, unless you are an admin."] = None,
) -> UserChanged:
    """Set or reset a password. That ends the user's sessions, apps and tokens."""
    password = check_new_password(password)
    if current or not context.principal.has(Right.ADMIN):
        try:
            check_password(context.runtime, name, current or "")
        except NotSignedInError:
            raise NotSignedInError(
                "The present password is wrong. Type it again, or ask an admin to reset it."
            ) from None
    hashed = hash_password(password)
    with context.runtime.database.writing(ACCESS) as connection:
        user = existing_user(connection, name)
        is_own = signed_in_user(context, connection) == user.name
        session = context.caller.credential if is_own else None
        set_password(connection, user, hashed, context.now, sparing=session)
    return _changed(context, replace(user, password_hash=hashed))


@operation(Right.ADMIN, destructive=True, commands=("user remove",))
def user_remove(context: Context, name: Who) -> UserChanged:
    """Remove a user, and end their sessions, apps and tokens. Their memories stay."""
    with context.runtime.database.writing(ACCESS) as connection:
        user = existing_user(connection, name)
        credentials.remove_user(connection, user.name)
        credentials.end(connection, parent_id(user.name), context.now)
    return _changed(context, user)


def check_new_password(password: str | None) -> str:
    if not password or not SHORTEST_PASSWORD <= len(password) <= _LONGEST_PASSWORD:
        raise InvalidInputError(
            f"A password has {SHORTEST_PASSWORD} to {_LONGEST_PASSWORD:,} characters. Choose "
            "another."
        )
    return password


def set_password(
    connection: Connection,
    user: User,
    hashed: str | None,
    now: datetime,
    *,
    sparing: str | None = None,
) -> None:
    """Store a password, or none, and end all that the old one or an invitation could open."""
    credentials.put_user(connection, replace(user, password_hash=hashed))
    credentials.end_invitations(connection, parent_id(user.name), now)
    if user.password_hash:
        credentials.end(connection, parent_id(user.name), now, sparing=sparing)
    reset_failed_attempts(connection, user, now)


def existing_user(connection: Connection, name: str) -> User:
    if not (user := credentials.user_called(connection, name)):
        raise NotFoundError(f"There is no user {name!r}. `brain user list` shows them.")
    return user


def _changed(context: Context, user: User) -> UserChanged:
    context.trail_entry.targets.append(user.name)
    return UserChanged(**dict(_view(user)))


def _is_in_use(context: Context, connection: Connection, namespace: str) -> bool:
    holders: list[User | credentials.Credential] = [
        *credentials.all_users(connection),
        *credentials.of_kinds(connection, "token"),
    ]
    has_memories = any(memories.has_any(connection, (namespace,), each) for each in ("kept", "raw"))
    return has_memories or namespace in (
        context.settings.namespace,
        *(e.namespace for e in holders),
    )


def _view(user: User) -> UserView:
    return UserView(
        name=user.name,
        email=user.email,
        role=user.role,
        namespace=user.namespace,
        has_password=bool(user.password_hash),
    )
