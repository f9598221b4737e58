"""Users, their credentials, OAuth clients, and failed sign-ins."""

import hashlib
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, or_, select, update

from openbrain.store.schema import credentials, oauth_clients, sign_ins, users

Kind = Literal["token", "link", "invitation", "session", "code", "access", "refresh"]

SECRET_DIGEST = "client_secret_digest"


@dataclass(frozen=True, slots=True, kw_only=True)
class User:
    name: str
    email: str | None
    namespace: str
    role: str
    password_hash: str | None = None
    created_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Credential:
    digest: str  # Of the secret, which is never stored.
    id: str  # All that one consent gave an app share one.
    kind: Kind
    name: str
    role: str
    namespace: str
    also_reads: list[str] = field(default_factory=list)
    is_person: bool = False
    source: str | None = None
    parent: str | None = None  # The user or the token that it ends with.
    details: dict[str, Any] = field(default_factory=dict)
    created_at: datetime
    expires_at: datetime | None = None
    ended_at: datetime | None = None

    def is_live(self, now: datetime) -> bool:
        return self.ended_at is None and (self.expires_at is None or self.expires_at > now)


_ALL = select(*(credentials.c[each.name] for each in fields(Credential)))
_BY_DIGEST = _ALL.where(credentials.c.digest == bindparam("wanted"))


def digest_of(secret: str) -> str:
    """The hash to store. Our secrets have 256 random bits, so they need no salt or slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def with_id(connection: Connection, id: str) -> list[Credential]:
    return [
        Credential(**e._asdict()) for e in connection.execute(_ALL.where(credentials.c.id == id))
    ]


def with_digest(connection: Connection, digest: str) -> Credential | None:
    row = connection.execute(_BY_DIGEST, {"wanted": digest}).first()
    return Credential(**row._asdict()) if row else None


def of_kinds(connection: Connection, *kinds: Kind) -> list[Credential]:
    listed = _ALL.where(credentials.c.kind.in_(kinds)).order_by(
        credentials.c.created_at, credentials.c.id
    )
    return [Credential(**row._asdict()) for row in connection.execute(listed)]


def add(connection: Connection, new: Credential) -> None:
    """Store a credential.

    What has expired by itself is cleared away, but for tokens, which a list should show.
    """
    connection.execute(
        delete(credentials).where(
            credentials.c.kind != "token", credentials.c.expires_at < new.created_at
        )
    )
    connection.execute(insert(credentials), asdict(new))


def remove(connection: Connection, digest: str) -> None:
    connection.execute(delete(credentials).where(credentials.c.digest == digest))


def spend(connection: Connection, digest: str, now: datetime) -> None:
    connection.execute(
        update(credentials).where(credentials.c.digest == digest).values(ended_at=now)
    )


def end(connection: Connection, id: str, now: datetime, *, sparing: str | None = None) -> None:
    """End the credentials with this id, and all that depend on them.

    A user has tokens, and they have apps.
    """
    meant = found = {id}
    while found:
        children = select(credentials.c.id).where(credentials.c.parent.in_(found))
        found = set(connection.scalars(children)) - meant
        meant = meant | found
    is_meant = credentials.c.id.in_(meant - {sparing}) & credentials.c.ended_at.is_(None)
    connection.execute(update(credentials).where(is_meant).values(ended_at=now))


def end_invitations(connection: Connection, parent: str, now: datetime) -> None:
    is_meant = (credentials.c.kind == "invitation") & (credentials.c.parent == parent)
    connection.execute(update(credentials).where(is_meant).values(ended_at=now))


def all_users(connection: Connection) -> list[User]:
    return [
        User(**row._asdict()) for row in connection.execute(select(users).order_by(users.c.name))
    ]


def user_called(connection: Connection, name_or_email: str) -> User | None:
    wanted = name_or_email.strip().casefold()
    row = connection.execute(
        select(users).where(or_(users.c.name == wanted, users.c.email == wanted))
    ).first()
    return User(**row._asdict()) if row else None


def put_user(connection: Connection, user: User) -> None:
    remove_user(connection, user.name)
    connection.execute(insert(users), asdict(user))


def remove_user(connection: Connection, name: str) -> None:
    connection.execute(delete(users).where(users.c.name == name))


def failures(connection: Connection, account: str) -> tuple[int, datetime] | None:
    row = connection.execute(select(sign_ins).where(sign_ins.c.account == account)).first()
    return (row.failures, row.last_at) if row else None


def set_failures(
    connection: Connection, account: str, total: int, now: datetime, forget_before: datetime
) -> None:
    connection.execute(
        delete(sign_ins).where(
            or_(sign_ins.c.account == account, sign_ins.c.last_at < forget_before)
        )
    )
    if total:
        connection.execute(
            insert(sign_ins), {"account": account, "failures": total, "last_at": now}
        )


def client(connection: Connection, id: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = connection.scalar(
        select(oauth_clients.c.registration).where(oauth_clients.c.id == id)
    )
    return found


def without_secret(registration: dict[str, Any]) -> dict[str, Any]:
    """An OAuth client's registration as it is stored: with a hash in place of its secret."""
    stored = dict(registration)
    if secret := stored.pop("client_secret", None):
        stored[SECRET_DIGEST] = digest_of(secret)
    return stored


def add_client(
    connection: Connection, id: str, registration: dict[str, Any], now: datetime, most_unused: int
) -> None:
    """Store an OAuth client.

    Anyone may register, so only the newest of those that nobody has consented to are kept.
    """
    unused = (
        select(oauth_clients.c.id)
        .where(~oauth_clients.c.is_used)
        .order_by(oauth_clients.c.created_at.desc())
    )
    connection.execute(
        delete(oauth_clients).where(oauth_clients.c.id.in_(unused.offset(most_unused)))
    )
    connection.execute(
        insert(oauth_clients),
        {"id": id, "registration": registration, "is_used": False, "created_at": now},
    )


def mark_client_used(connection: Connection, id: str) -> None:
    connection.execute(update(oauth_clients).where(oauth_clients.c.id == id).values(is_used=True))
