"""The ways into the web app, and out: a password, a token, a link, or an invitation."""

from typing import Any
from urllib.parse import urlencode

from anyio.to_thread import run_sync
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from openbrain.base.errors import InvalidInputError, NotSignedInError, TooManyError
from openbrain.client import wire
from openbrain.core.runtime import Runtime
from openbrain.doors.http.gate import base_url, cookie_name, is_on_loopback
from openbrain.doors.http.replies import page
from openbrain.doors.web.pages import PAGES
from openbrain.doors.web.visit import HEADERS
from openbrain.features.access import invitations, web_sessions
from openbrain.features.access.authentication import as_user, sign_in
from openbrain.features.access.users import SHORTEST_PASSWORD

_REASONS = {
    "spent": "That link is wrong, old or used.",
    "ended": "You have been signed out. Sign in again to go on.",
}


class Entrance:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def routes(self) -> list[Route]:
        return [
            Route("/sign-in", self._sign_in, methods=["GET", "POST"]),
            Route(invitations.WELCOME, self._welcome, methods=["GET", "POST"]),
        ]

    async def let_in(self, request: Request, next: str | None) -> Response:
        """Trade the address's key for a session, or send the visitor to the sign-in.

        The key leaves the address bar either way.
        """
        rest = request.url.remove_query_params("key")
        next = next or _own_page(rest.path, rest.query)
        reason = {"why": "ended"} if cookie_name(request) in request.cookies else {}
        if key := request.query_params.get("key"):
            try:
                secret = await run_sync(web_sessions.session_for_key, self._runtime, key)
                return _with_session(request, secret, next)
            except NotSignedInError:
                reason = {"why": "spent"}
        if not request.state.credential:
            next = f"/sign-in?{urlencode(reason | {'next': next})}"
        return RedirectResponse(next, 303, HEADERS)

    async def sign_out(self, request: Request) -> Response:
        if session := request.state.credential:
            await run_sync(web_sessions.end_session, self._runtime, session)
        response = JSONResponse({})
        response.delete_cookie(cookie_name(request))
        return response

    async def _sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            given = request.query_params
            error = _REASONS.get(given.get("why", ""))
            return _sign_in_page(request, 200, error, next=given.get("next", "/"))
        form = await _form(request)
        name, next = form.get("name", ""), _own_page(form.get("next", "/"))
        try:
            who = await run_sync(sign_in, self._runtime, name, form.get("password", ""))
        except (NotSignedInError, TooManyError) as error:
            return _sign_in_page(request, wire.STATUS[error.code], str(error), name, next)
        return await self._start_session(request, who, next)

    async def _welcome(self, request: Request) -> Response:
        """Let an invited user choose a password, and sign them in."""
        code = request.query_params.get("code", "")
        try:
            user = await run_sync(invitations.invited_user, self._runtime, code)
            if request.method != "POST":
                return _welcome_page(200, None, user.name)
            form = await _form(request)
            if (password := form.get("password", "")) != form.get("again"):
                return _welcome_page(400, "The two passwords differ. Type them again.", user.name)
            await run_sync(invitations.accept, self._runtime, code, password)
        except InvalidInputError as error:
            return _welcome_page(400, str(error), user.name)
        except NotSignedInError as error:
            return _sign_in_page(request, 401, str(error))
        return await self._start_session(request, as_user(user), "/")

    async def _start_session(self, request: Request, who: dict[str, Any], next: str) -> Response:
        secret = await run_sync(web_sessions.start_session, self._runtime, who)
        return _with_session(request, secret, next)


async def _form(request: Request) -> dict[str, str]:
    return {key: str(value) for key, value in (await request.form()).items()}


def _sign_in_page(
    request: Request, status: int, error: str | None, name: str = "", next: str = "/"
) -> Response:
    is_local = is_on_loopback(request)
    return _own(page("sign_in.html", status, error=error, name=name, next=next, is_local=is_local))


def _welcome_page(status: int, error: str | None, name: str) -> Response:
    return _own(page("welcome.html", status, error=error, name=name, shortest=SHORTEST_PASSWORD))


def _own(shown: Response) -> Response:
    """The page under the web app's policy: unlike a consent, its form never leads elsewhere."""
    shown.headers.update(HEADERS)
    return shown


def _with_session(request: Request, secret: str, next: str) -> Response:
    response = RedirectResponse(next, 303, HEADERS)
    response.set_cookie(
        cookie_name(request),
        secret,
        max_age=int(web_sessions.SESSION_LASTS.total_seconds()),
        httponly=True,
        secure=base_url(request).startswith("https://")
        and request.url.hostname not in ("localhost", "127.0.0.1"),
        samesite="lax",
    )
    return response


def _own_page(path: str, query: str = "") -> str:
    """The address if it is one of our pages, else "/".

    So a link to the sign-in cannot send anyone elsewhere.
    """
    if path.partition("?")[0] not in PAGES:
        return "/"
    return f"{path}?{query}" if query else path
