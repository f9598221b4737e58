"""Who a remote caller is, and as whom it may act. A door only reports what was claimed."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from openbrain.base.agents import agent_name
from openbrain.base.errors import InvalidInputError, NotAllowedError
from openbrain.base.spool import SLACK
from openbrain.core.principal import DOWNLOAD_PATIENCE_SECONDS, Caller, Principal, Right
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.features.access.authentication import Credential, principal_of, principal_with

_FEWEST_REPLY_TOKENS = 1000


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What a request says about itself. Its credential has the last word."""

    door: str
    address: str = ""
    namespace: str | None = None
    as_its_own_agent: bool = False  # In that namespace, it reads no more than an agent of it would.
    agent: str | None = None
    source: str | None = None
    project: str | None = None
    session: str | None = None
    request: str | None = None
    at: datetime | None = None
    reply_tokens: int | None = None


def caller_for(runtime: Runtime, credential: Credential, claims: Claims) -> Caller:
    """The caller that an operation sees, or a refusal if the claims go beyond the credential."""
    connected_app = credential.source if credential.kind == "access" else None
    agent = connected_app or claims.agent
    device = runtime.settings.server.devices.get(claims.address)
    claimed_source = agent_name(claims.source) if claims.source else claims.door
    size = claims.reply_tokens
    return Caller(
        source=credential.source or device or claimed_source,
        principal=_principal_for(runtime, credential, claims),
        credential=credential.id,
        agent=agent_name(agent) if agent else None,
        is_person=credential.is_person and not agent and claims.door != "mcp",
        is_remote=True,
        project=claims.project,
        session=claims.session,
        request=claims.request,
        at=claims.at,
        reply_tokens=None if size is None else max(size, _FEWEST_REPLY_TOKENS),
        download_patience=DOWNLOAD_PATIENCE_SECONDS,
    )


def slack_caller(runtime: Runtime, namespace: str, request: str) -> Caller:
    """The caller for a message in a channel. Anyone there acts with the configured role."""
    return Caller(
        source=SLACK,
        principal=principal_with(runtime, SLACK, runtime.settings.slack.role, namespace),
        is_remote=True,
        request=request,
        download_patience=DOWNLOAD_PATIENCE_SECONDS,
    )


def require_operator(credential: Credential) -> None:
    """Refuse anyone who may not see figures of the whole server."""
    if credential.role not in ("admin", "monitor"):
        raise NotAllowedError("Metrics count every namespace. Use an admin's or a monitor's token.")


def _principal_for(runtime: Runtime, credential: Credential, claims: Claims) -> Principal:
    own, namespace = principal_of(runtime, credential), claims.namespace
    if not namespace or namespace == own.namespace:
        return own
    if not own.has(Right.ADMIN):
        raise NotAllowedError("Only an admin can act in another namespace. Leave it out.")
    if not re.fullmatch(NAMESPACE_PATTERN, namespace):
        raise InvalidInputError(f"{namespace!r} cannot name a namespace. Check its spelling.")
    others = [] if claims.as_its_own_agent else credential.also_reads
    return principal_of(runtime, replace(credential, namespace=namespace, also_reads=others))
