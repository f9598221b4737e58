"""OAuth 2.1. The SDK speaks the protocol; we keep its state, and ask the person."""

import base64
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from anyio.to_thread import run_sync
from mcp.server.auth import provider
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.routes import cors_middleware
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from openbrain.base.errors import InvalidInputError, NotAllowedError, NotSignedInError, TooManyError
from openbrain.client import wire
from openbrain.core.runtime import Runtime
from openbrain.doors.http.gate import base_url
from openbrain.doors.http.replies import page, wants_page
from openbrain.features.access import oauth_grants
from openbrain.features.access.authentication import sign_in

Registered = OAuthClientInformationFull

_LARGEST_REGISTRATION = 8000
_NOT_AN_APP = ("javascript", "data", "file", "vbscript", "blob", "about")
_METHODS = ["client_secret_post", "client_secret_basic", "none"]
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_BAD_LINK = "This link is not valid. Start again from the app that you want to connect."


class Client(Registered):
    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """An app on the user's machine listens on whichever port is free (RFC 8252, 7.3)."""
        if redirect_uri and redirect_uri.scheme == "http" and redirect_uri.host in _LOOPBACK:
            registered = map(_without_port, self.redirect_uris or ())
            if _without_port(redirect_uri) in registered:
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class _HashedSecrets(ClientAuthenticator):
    """The SDK compares plain secrets, so it is told of the one that was sent, if that is right."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def authenticate_request(self, request: Request) -> Registered:
        shown = [str((await request.form()).get("client_secret", ""))]
        with suppress(ValueError):
            basic = base64.b64decode(
                request.headers.get("authorization", "").removeprefix("Basic ")
            )
            shown.append(unquote(basic.decode().partition(":")[2]))
        return await ClientAuthenticator(OAuth(self._runtime, shown)).authenticate_request(request)


class OAuth(
    provider.OAuthAuthorizationServerProvider[
        provider.AuthorizationCode, provider.RefreshToken, provider.AccessToken
    ]
):
    def __init__(self, runtime: Runtime, secrets_shown: Sequence[str] = ()) -> None:
        self._runtime, self._secrets_shown = runtime, secrets_shown

    def machine_routes(self) -> list[Route]:
        """The routes that apps call.

        Any site's script may call these, as none of them reads a cookie.
        """
        clients = _HashedSecrets(self._runtime)
        handlers: dict[tuple[str, str], Callable[[Request], Awaitable[Response]]] = {
            ("/.well-known/oauth-authorization-server", "GET"): _server_metadata,
            ("/.well-known/oauth-protected-resource", "GET"): _resource_metadata,
            ("/.well-known/oauth-protected-resource/mcp", "GET"): _resource_metadata,
            ("/register", "POST"): RegistrationHandler(
                self, ClientRegistrationOptions(enabled=True)
            ).handle,
            ("/token", "POST"): TokenHandler(self, clients).handle,
            ("/revoke", "POST"): RevocationHandler(self, clients).handle,
        }
        return [
            Route(path, cors_middleware(handle, [method, "OPTIONS"]), methods=[method, "OPTIONS"])
            for (path, method), handle in handlers.items()
        ]

    def browser_routes(self) -> list[Route]:
        return [
            Route("/authorize", self._authorize, methods=["GET", "POST"]),
            Route("/consent", self._consent, methods=["GET", "POST"]),
        ]

    async def get_client(self, client_id: str) -> Client | None:
        found = await run_sync(
            oauth_grants.registration, self._runtime, client_id, *self._secrets_shown
        )
        return Client.model_validate(found) if found else None

    async def register_client(self, client_info: Registered) -> None:
        uris = client_info.redirect_uris or []
        if not (uris and all(map(_is_safe, uris))):
            raise provider.RegistrationError(
                "invalid_redirect_uri", "Use https, a loopback address, or an app's own scheme."
            )
        if len(client_info.model_dump_json()) > _LARGEST_REGISTRATION:
            raise provider.RegistrationError("invalid_client_metadata", "The metadata is too long.")
        await run_sync(
            oauth_grants.register,
            self._runtime,
            client_info.client_id,
            client_info.model_dump(mode="json", exclude_none=True),
        )

    async def authorize(self, client: Registered, params: provider.AuthorizationParams) -> str:
        """The address of the consent page.

        The request travels in that address, so that a stranger's makes us store nothing.
        """
        asked = json.dumps(params.model_dump(mode="json") | {"client_id": client.client_id})
        return f"/consent?request={base64.urlsafe_b64encode(asked.encode()).decode()}"

    async def load_authorization_code(
        self, client: Registered, authorization_code: str
    ) -> provider.AuthorizationCode | None:
        if not (
            found := await run_sync(oauth_grants.look_up, self._runtime, authorization_code, "code")
        ):
            return None
        # Whether it has expired is decided with the exchange, on the store's clock.
        return provider.AuthorizationCode(
            **found.details, code=authorization_code, expires_at=float("inf")
        )

    async def load_refresh_token(
        self, client: Registered, refresh_token: str
    ) -> provider.RefreshToken | None:
        found = await run_sync(oauth_grants.look_up, self._runtime, refresh_token, "refresh")
        return provider.RefreshToken(**found.details, token=refresh_token) if found else None

    async def load_access_token(self, token: str) -> provider.AccessToken | None:
        """Look up an access token, only to revoke it; the gate does its own checking."""
        found = await run_sync(oauth_grants.look_up, self._runtime, token, "access")
        return provider.AccessToken(**found.details, token=token) if found else None

    async def exchange_authorization_code(
        self, client: Registered, authorization_code: provider.AuthorizationCode
    ) -> OAuthToken:
        return await self._exchanged(authorization_code.code)

    async def exchange_refresh_token(
        self, client: Registered, refresh_token: provider.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchanged(refresh_token.token)

    async def revoke_token(self, token: provider.AccessToken | provider.RefreshToken) -> None:
        await run_sync(oauth_grants.revoke, self._runtime, token.token)

    async def _exchanged(self, secret: str) -> OAuthToken:
        if not (pair := await run_sync(oauth_grants.exchange, self._runtime, secret)):
            raise provider.TokenError(
                "invalid_grant", "It is spent, expired or revoked. Sign in again."
            )
        return OAuthToken(
            access_token=pair.access, refresh_token=pair.refresh, expires_in=pair.seconds
        )

    async def _authorize(self, request: Request) -> Response:
        """The SDK's answer. It gives JSON if it cannot send an error back to the app."""
        answer = await AuthorizationHandler(self).handle(request)
        if answer.status_code >= 400 and wants_page(request.scope):
            raise InvalidInputError(_BAD_LINK)
        return answer

    async def _consent(self, request: Request) -> Response:
        """Show the consent form, or act on its answer.

        The form holds the password, so no other site can send it in someone's name.
        """
        client, asked = await self._asked(request.query_params.get("request", ""))

        def back(**answer: str) -> Response:
            return RedirectResponse(
                provider.construct_redirect_uri(
                    str(asked.redirect_uri), **answer, state=asked.state
                ),
                303,
            )

        if asked.resource and re.sub(
            r"/mcp(/[\w-]{1,20})?$", "", asked.resource.partition("?")[0].rstrip("/")
        ) != base_url(request):
            return back(error="invalid_target")
        app = (client.client_name or "An app")[:80]
        shown = partial(
            page,
            "consent.html",
            app=app,
            destination=urlsplit(str(asked.redirect_uri)).netloc or asked.redirect_uri.scheme,
        )
        if request.method == "GET":
            return shown(error=None, name="", read_only=False)
        form = {key: str(value) for key, value in (await request.form()).items()}
        if form.get("answer") == "deny":
            return back(error="access_denied")
        name, read_only = form.get("name", ""), "read_only" in form
        kept = asked.model_dump(mode="json", exclude={"state"}) | {
            "client_id": client.client_id,
            "scopes": asked.scopes or [],
        }

        def consent() -> str:
            who = sign_in(self._runtime, name, form.get("password", ""))
            return oauth_grants.consent(self._runtime, who, app, kept, may_write=not read_only)

        try:
            return back(code=await run_sync(consent))
        except (NotSignedInError, NotAllowedError, TooManyError) as error:
            return shown(wire.STATUS[error.code], error=str(error), name=name, read_only=read_only)

    async def _asked(self, packed: str) -> tuple[Client, provider.AuthorizationParams]:
        try:
            values: dict[str, Any] = json.loads(base64.urlsafe_b64decode(packed))
            asked = provider.AuthorizationParams.model_validate(values)
            if client := await self.get_client(str(values["client_id"])):
                client.validate_redirect_uri(asked.redirect_uri)
                return client, asked
        except (ValueError, LookupError, RecursionError, InvalidRedirectUriError):
            pass
        raise InvalidInputError(_BAD_LINK)


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path, uri.query, uri.fragment


def _is_safe(uri: AnyUrl) -> bool:
    is_plain = uri.scheme == "http" and uri.host not in _LOOPBACK
    return not (is_plain or uri.scheme in _NOT_AN_APP or uri.fragment)


async def _server_metadata(request: Request) -> Response:
    base = base_url(request)
    endpoints = {
        "authorization": "authorize",
        "token": "token",
        "registration": "register",
        "revocation": "revoke",
    }
    return JSONResponse(
        {
            "issuer": base,
            **{f"{name}_endpoint": f"{base}/{path}" for name, path in endpoints.items()},
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": _METHODS,
            "revocation_endpoint_auth_methods_supported": _METHODS,
        }
    )


async def _resource_metadata(request: Request) -> Response:
    base = base_url(request)
    return JSONResponse(
        {
            "resource": f"{base}/mcp",
            "authorization_servers": [base],
            "bearer_methods_supported": ["header"],
            "resource_name": "Open Brain",
        }
    )
