"""What every request must pass before any of it is parsed: capacity, Host, Origin, credential,
rate and size."""

import ipaddress
from collections.abc import Collection
from functools import partial
from urllib.parse import urlsplit

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from openbrain.base.errors import BrainError, NotSignedInError
from openbrain.client.wire import LARGEST_BODY
from openbrain.core.runtime import Runtime
from openbrain.doors.http.rates import Rates
from openbrain.doors.http.replies import NO_SUCH_PAGE, failure, refusal, wants_page
from openbrain.features.access.authentication import Credential, Kind, authenticate

STATIC = "/static/"
STYLE = "/entrance.css"
PROBES = ("/health", "/ready")

_UNGUARDED = (*PROBES, STYLE)  # The page that tells of a refusal needs its style.
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_BODY_SECONDS = 20
# A proxy that is cut off while it still sends reports a broken server, and not our refusal.
_LARGEST_HEARD_OUT = 8 * LARGEST_BODY


def base_url(request: Request) -> str:
    """This server's URL as the caller knows it. The gate has checked the Host."""
    public = request.app.state.runtime.settings.server.public_url
    return str(public or f"{request.url.scheme}://{request.url.netloc}").rstrip("/")


def is_on_loopback(request: Request) -> bool:
    """Whether that URL works only on the server's own machine."""
    return urlsplit(base_url(request)).hostname in _LOOPBACK


def cookie_name(request: Request) -> str:
    """The session cookie's name.

    It holds the port, as browsers do not keep the cookies of two ports apart.
    """
    return f"brain_session_{request.url.port or 0}"


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        runtime: Runtime,
        *,
        is_exposed: bool,
        open_paths: Collection[str],
        signed_paths: Collection[str],
        any_origin: Collection[str],
        page_paths: Collection[str],
    ) -> None:
        """Guard `app`.

        A path needs a token unless it is open, checks a signature, or is a page and takes a cookie.
        `is_exposed` says that other machines can connect.
        """
        self._app, self._runtime, self._is_exposed = app, runtime, is_exposed
        self._open_paths, self._any_origin = open_paths, any_origin
        self._page_paths, self._signed_paths = page_paths, signed_paths
        self._rates = Rates()
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] != "http"
            or scope["path"] in _UNGUARDED
            or scope["path"].startswith(STATIC)
        ):
            await self._app(scope, receive, send)
            return
        if self._under_way >= self._runtime.settings.server.capacity:
            await refusal(
                503, "busy", "The server is at capacity. Try again shortly.", retry_after="1"
            )(scope, receive, send)
            return
        self._under_way += 1
        try:
            passed = await self._check(Request(scope, receive))
            if isinstance(passed, Response):
                await passed(scope, receive, send)
            else:
                await self._app(scope, replaying(passed, receive), send)
        except ClientDisconnect:
            return
        finally:
            self._under_way -= 1

    async def _check(self, request: Request) -> Response | bytes:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_own_host(host):
            return refusal(
                421,
                "not_allowed",
                "This server does not answer to that name. Add it to server.allowed_hosts.",
            )
        if (
            origin
            and request.scope["path"] not in self._any_origin
            and not self._is_own_origin(origin, host)
        ):
            return refusal(
                403,
                "not_allowed",
                "Pages of that site may not call this server. Add it to server.allowed_origins.",
            )
        try:
            request.state.credential = await self._credential(request)
        except NotSignedInError as error:
            if wants_page(request.scope):  # No page needs a token.
                return refusal(404, "not_found", NO_SUCH_PAGE)
            metadata = f"{base_url(request)}/.well-known/oauth-protected-resource/mcp"
            invalid = 'error="invalid_token", ' if "authorization" in request.headers else ""
            return refusal(
                401,
                error.code,
                str(error),
                www_authenticate=f'Bearer {invalid}resource_metadata="{metadata}"',
            )
        except BrainError as error:
            return failure(error)
        return await _body(request)

    async def _credential(self, request: Request) -> Credential | None:
        settings = self._runtime.settings.server
        address = request.client.host if request.client else ""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            if request.scope["path"] in self._open_paths:
                self._rates.take(address, settings.anonymous_rate)
                return None
            if request.scope["path"] in self._signed_paths:
                self._rates.take(f"signed {address}", settings.rate)
                return None
            kinds: tuple[Kind, ...] = ("token", "access")
            if request.scope["path"] in self._page_paths:
                secret, kinds = request.cookies.get(cookie_name(request), ""), ("session",)
            elif key := request.headers.get("x-brain-key") or (
                settings.key_in_query and request.query_params.get("key")
            ):
                secret = key
            elif scheme.lower() != "bearer":
                raise NotSignedInError(
                    "This needs a token. Send it as `Authorization: Bearer TOKEN`."
                )
            found = await anyio.to_thread.run_sync(
                partial(authenticate, self._runtime, secret.strip(), *kinds)
            )
        except NotSignedInError:
            self._rates.take(address, settings.anonymous_rate)
            if request.scope["path"] in self._page_paths:
                return None  # The page sends them to the sign-in.
            raise
        self._rates.take(found.id, settings.rate)
        return found

    def _is_own_host(self, host: str) -> bool:
        """Whether the Host header names this server.

        An exposed server accepts any IP address: a page can point its own name at us, but not an
        address.
        """
        settings = self._runtime.settings.server
        try:
            parts = urlsplit(f"//{host}")
            name, _ = parts.hostname, parts.port
            named = (
                urlsplit(settings.public_url or "").hostname,
                *(urlsplit(f"//{e}").hostname for e in settings.allowed_hosts),
            )
            if not name or parts.netloc != host or "@" in host:
                return False
            return name in (*_LOOPBACK, *named) or (
                self._is_exposed and bool(ipaddress.ip_address(name))
            )
        except ValueError:
            return False

    def _is_own_origin(self, origin: str, host: str) -> bool:
        settings = self._runtime.settings.server
        own = (
            f"http://{host}",
            f"https://{host}",
            settings.public_url or "",
            *settings.allowed_origins,
        )
        return origin.lower() in (each.lower().rstrip("/") for each in own)


async def _body(request: Request) -> Response | bytes:
    too_large = refusal(
        413, "invalid_input", "The request is larger than 1 MiB. Split it.", connection="close"
    )
    if int(request.headers.get("content-length") or 0) > _LARGEST_HEARD_OUT:
        return too_large
    body, size = bytearray(), 0
    with anyio.move_on_after(_BODY_SECONDS):
        async for piece in request.stream():
            size += len(piece)
            if size > _LARGEST_HEARD_OUT:
                return too_large
            if size <= LARGEST_BODY:
                body += piece
        return too_large if size > LARGEST_BODY else bytes(body)
    return refusal(
        408,
        "invalid_input",
        "The request took too long to arrive. Send it again.",
        connection="close",
    )


def replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def next_message() -> Message:
        return waiting.pop() if waiting else await receive()

    return next_message
