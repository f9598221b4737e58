"""Telling who someone is: by a token, or by a name and a password."""

import secrets
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import NotSignedInError, TooManyError
from openbrain.base.wording import count
from openbrain.core.principal import RIGHTS, Principal, Right
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import new_id
from openbrain.features.access.holders import parent_id
from openbrain.store import credentials
from openbrain.store.credentials import Credential as Credential
from openbrain.store.credentials import Kind as Kind
from openbrain.store.credentials import User
from openbrain.store.credentials import digest_of as digest_of
from openbrain.store.database import ACCESS, Connection

if TYPE_CHECKING:
    from argon2 import PasswordHasher

_FREE_ATTEMPTS = 5
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=15), timedelta(minutes=15)
_FORGOTTEN_AFTER = timedelta(days=1)
_hashing = threading.Semaphore(2)  # Each takes 64 MB.


def issue(
    connection: Connection, kind: Kind, now: datetime, **fields: Any
) -> tuple[str, Credential]:
    secret = f"obr_{secrets.token_hex(32)}"
    fields.setdefault("id", new_id())
    credential = Credential(digest=digest_of(secret), kind=kind, created_at=now, **fields)
    credentials.add(connection, credential)
    return secret, credential


def authenticate(runtime: Runtime, secret: str, *kinds: Kind) -> Credential:
    with runtime.database.reading() as connection:
        found = credentials.with_digest(connection, digest_of(secret))
    if not (found and found.kind in kinds and found.is_live(runtime.clock())):
        raise NotSignedInError(
            "The token is wrong, expired or revoked. Ask an admin for a new one."
        )
    return found


def principal_of(runtime: Runtime, credential: Credential) -> Principal:
    return principal_with(
        runtime, credential.name, credential.role, credential.namespace, *credential.also_reads
    )


def principal_with(
    runtime: Runtime, name: str, role: str, namespace: str, *others: str
) -> Principal:
    rights = RIGHTS[role]
    readable = (*others, runtime.settings.shared_namespace) if Right.READ in rights else ()
    also_reads = tuple(each for each in dict.fromkeys(readable) if each != namespace)
    return Principal(name, namespace, also_reads, rights)


def sign_in(runtime: Runtime, name: str, password: str) -> dict[str, Any]:
    """Check a sign-in, and return its credential's fields. A token can be the password."""
    if password.startswith("obr_") and not name.strip():
        token = authenticate(runtime, password.strip(), "token")
        return inherited(token)
    return as_user(check_password(runtime, name, password))


def as_user(user: User) -> dict[str, Any]:
    return {
        "name": user.name,
        "role": user.role,
        "namespace": user.namespace,
        "is_person": True,
        "parent": parent_id(user.name),
    }


def inherited(parent: Credential) -> dict[str, Any]:
    copied = ("name", "role", "namespace", "also_reads", "is_person", "source", "expires_at")
    return {field: getattr(parent, field) for field in copied} | {"parent": parent.id}


def check_password(runtime: Runtime, name: str, password: str) -> User:
    """The user, if the password is right. An unknown name takes as long, and is throttled alike."""
    from argon2.exceptions import Argon2Error, InvalidHashError

    now, name = runtime.clock(), "".join(filter(str.isprintable, name))[:200]
    with runtime.database.writing(ACCESS, durable=False) as connection:
        user = credentials.user_called(connection, name)
        account = digest_of(user.name if user else name.strip().casefold())
        failed, last = credentials.failures(connection, account) or (0, now)
        failed = failed if last <= now + _LONGEST_WAIT else 0  # The clock was set back.
        wait = last + min(_FIRST_WAIT * 2 ** min(failed - _FREE_ATTEMPTS, 10), _LONGEST_WAIT) - now
        if failed >= _FREE_ATTEMPTS and wait > timedelta(0):
            seconds = int(wait.total_seconds()) + 1
            raise TooManyError(
                f"Too many attempts. Try again in {count(seconds, 'second')}.", seconds
            )
        # Counted before it is checked, so that guesses sent at once cannot slip through.
        credentials.set_failures(connection, account, failed + 1, now, now - _FORGOTTEN_AFTER)
    with _hashing, suppress(Argon2Error, InvalidHashError):
        if (
            _hasher().verify(
                (user and user.password_hash) or _decoy(), password.encode(errors="replace")
            )
            and user
        ):
            with runtime.database.writing(ACCESS, durable=False) as connection:
                reset_failed_attempts(connection, user, now)
            return user
    raise NotSignedInError("The name or the password is wrong. An admin can set a new one.")


def reset_failed_attempts(connection: Connection, user: User, now: datetime) -> None:
    credentials.set_failures(connection, digest_of(user.name), 0, now, now - _FORGOTTEN_AFTER)


def hash_password(password: str) -> str:
    with _hashing:
        return _hasher().hash(password)


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher()


@cache
def _decoy() -> str:
    return _hasher().hash(secrets.token_hex())
