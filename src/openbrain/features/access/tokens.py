"""Tokens, and the apps that people have connected."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from openbrain.base.errors import ConflictError, InvalidInputError, NotAllowedError, NotFoundError
from openbrain.core.context import OWNER, Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import RIGHTS, Right, Role
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.runtime import Runtime
from openbrain.domain.fields import Id, Name, When, as_list
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.features.access.authentication import issue
from openbrain.features.access.holders import (
    calling_credential,
    lineage,
    parent_id,
    signed_in_user,
    user_of,
)
from openbrain.features.common.filters import Limit, Offset
from openbrain.store import credentials
from openbrain.store.credentials import Credential
from openbrain.store.database import ACCESS, Connection

Label = Annotated[str, Field(pattern=NAMESPACE_PATTERN)]
_SHORTEST_ID = 8


class TokenView(Value):
    id: str
    name: str
    kind: Literal["token", "app"]
    role: str
    namespace: str
    source: str | None
    state: Literal["live", "expired", "revoked"]
    expires_at: datetime | None
    user: str | None  # It ends with them.


class NewToken(TokenView, Reply):
    token: str


class Tokens(Page):
    ITEMS = "tokens"

    tokens: list[TokenView]


class Revoked(TokenView, Reply):
    pass


class Identity(Reply):
    name: str
    namespace: str
    reads: list[str]
    rights: list[str]
    is_person: bool
    user: str | None
    grants: list[str]  # The roles of the tokens that you may make.


@operation(Right.NONE, commands=("token create",))
def token_create(
    context: Context,
    name: Annotated[Label, "What the history will call its holder."],
    *,
    role: Annotated[Role | None, "What it may do; agent, or its user's role."] = None,
    namespace: Annotated[Label | None, "The one that it writes to."] = None,
    also_reads: Annotated[
        Annotated[list[Label], BeforeValidator(as_list)] | None, "Others that it may read."
    ] = None,
    user: Annotated[
        Name | None, "It is this user's: their namespace, and it ends with them."
    ] = None,
    person: Annotated[bool, "Its holder may grade, and approve rules."] = False,
    source: Annotated[Name | None, "What its writes are tagged with, such as laptop."] = None,
    expires: Annotated[When | None, "Such as 'in 90 days'."] = None,
) -> NewToken:
    """Make a token for a server. It is shown once. That takes an admin, but in the web app users
    can make their own, with no more rights than they have."""
    # The trail has what admins do on the server's machine too.
    context.trail_entry.operation, context.trail_entry.is_due = "token_create", True
    if not context.principal.has(Right.ADMIN):
        user = _check_own_token(context, role, user, {namespace, *(also_reads or ())})
        name = f"{user}-{name}"  # So that nobody writes under another's name, or takes it.
    expires_at = context.end_of(expires)
    if expires_at and expires_at <= context.now:
        raise InvalidInputError(
            f"{expires!r} is in the past. Write it as 'in 90 days' or as a date."
        )
    with context.runtime.database.writing(ACCESS) as connection:
        if any(
            e.name == name and e.is_live(context.now)
            for e in credentials.of_kinds(connection, "token")
        ):
            raise ConflictError(
                f"A token is called {name!r} already. Revoke it, or choose another name."
            )
        holder = credentials.user_called(connection, user) if user else None
        if user and not holder:
            raise NotFoundError(f"There is no user {user!r}. `brain user list` shows them.")
        chosen_role = role or (holder.role if holder else "agent")
        space = namespace or (holder.namespace if holder else context.namespace)
        check_role_in_namespace(context, chosen_role, space)
        secret, made = issue(
            connection,
            "token",
            context.now,
            name=name,
            role=chosen_role,
            namespace=space,
            also_reads=also_reads or [],
            is_person=person,
            source=source or None,
            parent=holder and parent_id(holder.name),
            expires_at=expires_at,
        )
        view = _view(connection, made, context.now)
    context.trail_entry.targets.append(made.id)
    return NewToken(**dict(view), token=secret)


@operation(
    Right.NONE,
    writes=False,
    commands=("token", "token list"),
    help_group=HelpGroup.SERVER,
    help_line="Make and end the tokens that let others in",
)
def token_list(context: Context, *, limit: Limit = 100, offset: Offset = 0) -> Tokens:
    """List the tokens and the connected apps: all of them for an admin, else your own."""
    with context.reading() as connection:
        shown, position = paged(_visible(context, connection)[offset:], offset, limit)
        return Tokens(tokens=[_view(connection, each, context.now) for each in shown], **position)


@operation(Right.NONE, destructive=True, commands=("token revoke",))
def token_revoke(context: Context, token: Annotated[Id, "Its name or id."]) -> Revoked:
    """End a token, with the apps that it has connected; or end one app."""
    wanted = str(token)
    with context.runtime.database.writing(ACCESS) as connection:
        live = [each for each in _visible(context, connection) if each.is_live(context.now)]
        fitting = [
            e
            for e in live
            if (e.kind, e.name) == ("token", wanted)
            or (len(wanted) >= _SHORTEST_ID and e.id.startswith(wanted))
        ]
        if len(fitting) != 1:
            raise NotFoundError("No live token has that name or id. `brain token list` shows them.")
        credentials.end(connection, fitting[0].id, context.now)
        view = _view(connection, replace(fitting[0], ended_at=context.now), context.now)
    context.trail_entry.targets.append(view.id)
    return Revoked(**dict(view))


@operation(
    Right.NONE, writes=False, needs_vault=False, family=Family.ADMIN, help_group=HelpGroup.SERVER
)
def whoami(context: Context) -> Identity:
    """Show who you are to the store, and what you may do."""
    own = context.principal
    rights = sorted(own.rights - {Right.NONE})
    user, may_grant = None, own.has(Right.ADMIN)
    if context.caller.credential:
        with context.reading() as connection:
            if credential := calling_credential(context, connection):
                user = user_of(connection, credential)
            may_grant = may_grant or bool(signed_in_user(context, connection))
    return Identity(
        name=own.name,
        namespace=own.namespace,
        reads=list(own.readable),
        rights=list(rights),
        is_person=context.caller.is_person,
        user=user,
        grants=roles_within(own.rights) if may_grant else [],
    )


def first_token(runtime: Runtime) -> str | None:
    """Make an admin's token if nobody else can get in. Servers starting together make one."""
    with runtime.database.writing(ACCESS) as connection:
        if credentials.of_kinds(connection, "token") or credentials.all_users(connection):
            return None
        space = runtime.settings.namespace
        return issue(
            connection,
            "token",
            runtime.clock(),
            name=OWNER,
            role="admin",
            namespace=space,
            is_person=True,
        )[0]


def check_role_in_namespace(context: Context, role: str, namespace: str) -> None:
    rights = RIGHTS[role]
    if (
        namespace == context.settings.shared_namespace
        and Right.CAPTURE in rights
        and Right.PROMOTE not in rights
    ):
        raise InvalidInputError(
            f"{namespace!r} is reached by promotion only. Give this {role} a namespace of its own."
        )


def roles_within(rights: frozenset[Right]) -> list[str]:
    """The roles that add nothing to these rights. A monitor has none, yet sees the whole server."""
    return [
        role
        for role, needed in RIGHTS.items()
        if needed <= rights and (role != "monitor" or Right.ADMIN in rights)
    ]


def _check_own_token(
    context: Context, role: str | None, user: str | None, namespaces: set[str | None]
) -> str:
    """The user who asks for a token of their own. Anything more is refused.

    It takes their password, so that a token cannot make another that outlives it.
    """
    with context.reading() as connection:
        own = signed_in_user(context, connection)
    if not own:
        raise NotAllowedError(
            "Making a token takes an admin, or a user who has signed in to the web app with a "
            "password. Ask an admin for one."
        )
    is_within = role in (None, *roles_within(context.principal.rights))
    if not (is_within and user in (None, own) and namespaces <= {None, context.namespace}):
        raise NotAllowedError(
            "A token of yours has your namespace, and no more rights than you. Ask an admin for "
            "any other."
        )
    return own


def _visible(context: Context, connection: Connection) -> list[Credential]:
    every = credentials.of_kinds(connection, "token", "refresh")
    # An app that refreshed twice at once has two live tokens, and is still one app.
    every = list({e.id: e for e in every if e.kind == "token" or e.is_live(context.now)}.values())
    if context.principal.has(Right.ADMIN):
        return every
    if not (own := calling_credential(context, connection)):
        return []
    if context.caller.is_person:
        holder = lineage(connection, own)[-1]
    elif own.kind == "session" and own.parent:
        holder = own.parent  # A device's token shows what it has connected, and not its user's all.
    else:
        return []
    return [e for e in every if e.is_live(context.now) and holder in lineage(connection, e)]


def _state(credential: Credential, now: datetime) -> Literal["live", "expired", "revoked"]:
    if credential.is_live(now):
        return "live"
    return "revoked" if credential.ended_at else "expired"


def _view(connection: Connection, credential: Credential, now: datetime) -> TokenView:
    return TokenView(
        id=credential.id,
        name=credential.name,
        kind="token" if credential.kind == "token" else "app",
        role=credential.role,
        namespace=credential.namespace,
        source=credential.source,
        state=_state(credential, now),
        expires_at=credential.expires_at,
        user=user_of(connection, credential),
    )
