"""Tokens that the environment gives, as the systems that we replace have them."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from openbrain.base.errors import SettingsError
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import new_id
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.features.access.authentication import digest_of
from openbrain.store import credentials
from openbrain.store.credentials import Credential
from openbrain.store.database import ACCESS

_SHORTEST = 16
_VARIABLE, _HOLDERS = "variable", "held_by"  # In a credential's details.
_OF_THE_OWNER = {"OPENBRAIN_BRAIN_KEY": "admin", "BIG_BRAIN_MCP_TOKEN": "agent"}
_ROLES = {
    "admin": "admin",
    "ob-admin": "admin",
    "promoter": "promoter",
    "agent": "agent",
    "readonly": "readonly",
    "discord": "capture-only",
}


class _Preset(NamedTuple):
    variable: str
    secret: str
    role: str
    identity: str | None  # Its name and namespace, if not the owner's.


def adopt_presets(runtime: Runtime, command: str = "serve") -> None:
    """Store the environment's tokens, hashed like any other, and end those that have gone.

    Commands may run with different variables, so a token is ended only when every command that had
    it has started without it.
    """
    wanted, now = _by_digest(), runtime.clock()
    identities = sorted({each.identity for each in wanted.values() if each.identity})
    if (shared := runtime.settings.shared_namespace) in identities:
        raise SettingsError(
            f"An AUTH_TOKEN_ variable is named after {shared!r}, which everyone reads. Rename it."
        )
    with runtime.database.writing(ACCESS) as connection:
        for old in credentials.of_kinds(connection, "token"):
            if command in _holders(old) and old.digest not in wanted:
                others = sorted(_holders(old) - {command})
                credentials.remove(connection, old.digest)
                credentials.add(connection, replace(old, details=old.details | {_HOLDERS: others}))
                if not others:
                    credentials.end(connection, old.id, now)
        for digest, preset in wanted.items():
            known = credentials.with_digest(connection, digest)
            if known and _VARIABLE not in known.details:
                continue  # A token of our own, in one of their variables.
            holders = _holders(known) if known else set()
            if known and holders and not known.is_live(now):
                continue  # An admin revoked it, and a restart must not undo that.
            reads = {*identities, *(known.also_reads if known and holders - {command} else ())}
            oversees = preset.identity and preset.role in ("admin", "promoter")
            credentials.remove(connection, digest)
            new = Credential(
                digest=digest,
                id=known.id if known else new_id(),
                kind="token",
                name=preset.identity or preset.variable.lower(),
                role=preset.role,
                namespace=preset.identity or runtime.settings.namespace,
                also_reads=sorted(reads - {preset.identity}) if oversees else [],
                details={_VARIABLE: preset.variable, _HOLDERS: sorted({*holders, command})},
                created_at=now,
            )
            credentials.add(connection, new)


def _holders(token: Credential) -> set[str]:
    return set(token.details.get(_HOLDERS, ()))


def _by_digest() -> dict[str, _Preset]:
    found: dict[str, _Preset] = {}
    for preset in _presets():
        first = found.setdefault(digest_of(preset.secret), preset)
        if (first.role, first.identity) != (preset.role, preset.identity):
            raise SettingsError(
                f"{first.variable} and {preset.variable} hold the same token. Give each its own."
            )
    return found


def _presets() -> Iterator[_Preset]:
    for variable, value in sorted(os.environ.items()):
        preset = _preset(variable, value.strip()) if value.strip() else None
        if preset and len(preset.secret) < _SHORTEST:
            raise SettingsError(
                f"{variable} is too short for a token. Use {_SHORTEST} random characters or more."
            )
        if preset:
            yield preset


def _preset(variable: str, value: str) -> _Preset | None:
    if variable in _OF_THE_OWNER:
        return _Preset(variable, value, _OF_THE_OWNER[variable], None)
    name = variable.lower().replace("_", "-")
    if name.startswith("auth-token-user-"):
        role, _, secret = value.partition(":")
        if role not in _ROLES:
            raise SettingsError(f"{variable} must be ROLE:TOKEN, with one of {', '.join(_ROLES)}.")
        if not re.fullmatch(NAMESPACE_PATTERN, identity := name.removeprefix("auth-token-user-")):
            raise SettingsError(
                f"{variable} names no namespace. End it in a name of letters and digits."
            )
        return _Preset(variable, secret, _ROLES[role], identity)
    role = name.removeprefix("auth-token-")
    return _Preset(variable, value, _ROLES[role], role) if role != name and role in _ROLES else None
