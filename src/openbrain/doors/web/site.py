"""The web app's routes: signing in, pages, and what their scripts call."""

import hmac
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from anyio.to_thread import run_sync
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from openbrain.base.errors import (
    BrainError,
    InvalidInputError,
    NotAllowedError,
    NotSignedInError,
    TooManyError,
)
from openbrain.client import wire
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import STATIC, base_url, cookie_name
from openbrain.doors.http.replies import failure, for_outsiders, refusal
from openbrain.doors.http.rest import Rest, arguments_in
from openbrain.doors.web.pages import PAGES, Page
from openbrain.doors.web.uploads import Uploads
from openbrain.doors.web.visit import (
    HEADERS,
    ON_THIS_MACHINE,
    STATIC_FOLDER,
    Visit,
    csrf_token,
    render,
)
from openbrain.features.access import web_sessions
from openbrain.features.access.authentication import sign_in

Handler = Callable[[Request], Awaitable[Response]]


class _RevalidatedFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "no-cache"  # So that an upgrade shows at once.
        return response


def static_files() -> Mount:
    return Mount(STATIC.rstrip("/"), _RevalidatedFiles(directory=STATIC_FOLDER))


class Site:
    def __init__(self, dispatcher: Dispatcher, rest: Rest) -> None:
        self._dispatcher, self._rest, self._runtime = dispatcher, rest, dispatcher.runtime
        self._uploads = Uploads(self._runtime)

    def routes(self) -> list[Route]:
        shown = {path: partial(self._show, page) for path, page in PAGES.items()}
        downloads = {"/export.jsonl": self._export, "/backup.zip": self._rest.backup}
        actions = {"/do": self._do, "/upload": self._upload, "/sign-out": self._sign_out}
        return [
            Route("/sign-in", self._sign_in, methods=["GET", "POST"]),
            *(Route(path, self._signed_in(handle)) for path, handle in (shown | downloads).items()),
            *(
                Route(path, self._from_our_pages(handle), methods=["POST"])
                for path, handle in actions.items()
            ),
        ]

    def _signed_in(self, handle: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            if key := request.query_params.get("key"):
                rest = request.url.remove_query_params("key")
                return await self._start_session(
                    request,
                    partial(web_sessions.session_for_key, self._runtime, key),
                    _own_page(rest.path, rest.query),
                )
            if not request.state.credential:
                wanted = _own_page(request.url.path, request.url.query)
                return RedirectResponse(f"/sign-in?next={quote(wanted, safe='')}", 303)
            return await handle(request)

        return guarded

    def _from_our_pages(self, handle: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            if not request.state.credential:
                raise NotSignedInError(
                    "You are signed out. Sign in again in another tab, reload, and repeat this."
                )
            if not hmac.compare_digest(
                request.headers.get("x-csrf-token", "").encode(), csrf_token(request).encode()
            ):
                raise NotAllowedError(
                    "This did not come from one of our pages. Reload, and try again."
                )
            return await handle(request)

        return guarded

    def _visit(self, request: Request) -> Visit:
        return Visit(self._dispatcher, request, self._dispatcher.caller(request, "web"))

    async def _show(self, page: Page, request: Request) -> Response:
        def shown() -> Response:
            visit = self._visit(request)
            try:
                return page(visit)
            except BrainError as error:
                return visit.page(
                    "problem", wire.STATUS.get(error.code, 500), message=str(for_outsiders(error))
                )

        return await self._dispatcher.in_thread(shown)

    async def _do(self, request: Request) -> Response:
        visit, name = self._visit(request), request.query_params.get("operation", "")
        arguments = arguments_in(await request.body())
        run = partial(self._dispatcher.call, visit.caller, name, arguments)
        if name in ON_THIS_MACHINE:
            run = partial(visit.call_on_this_machine, name, **arguments)
        try:
            reply = await self._dispatcher.in_thread(run)
        except BrainError as error:
            response = failure(error)
            said = visit.said(str(for_outsiders(error))).text
            headers = {k: v for k, v in response.headers.items() if k == "retry-after"}
            return refusal(response.status_code, error.code, said, **headers)
        return JSONResponse(visit.with_offers(reply.model_dump(mode="json")), headers=HEADERS)

    async def _export(self, request: Request) -> Response:
        visit = self._visit(request)
        first = await self._dispatcher.in_thread(partial(visit.call, "export_rows"))

        def lines() -> Iterator[str]:
            page = first
            while page.next is not None:
                yield "".join(page.lines)
                page = visit.call("export_rows", after=page.next)
            yield "".join(page.lines)

        return StreamingResponse(
            lines(),
            media_type="application/x-ndjson",
            headers=HEADERS | {"content-disposition": 'attachment; filename="brain.jsonl"'},
        )

    async def _upload(self, request: Request) -> Response:
        visit, owner, given = (
            self._visit(request),
            request.state.credential.id,
            request.query_params,
        )
        if not visit.may("write"):
            raise NotAllowedError("Importing needs the write right. Ask an admin for it.")
        id = given.get("id") or self._uploads.begin(owner, given.get("name", ""))
        if "offset" in given:
            offset, changed_at = given["offset"][:15], given.get("changed_at", "0")[:10]
            if not (offset.isdecimal() and changed_at.isdecimal()):
                raise InvalidInputError("The offset or the time is no number. Start again.")
            piece, path = await request.body(), given.get("path", "")
            await run_sync(self._uploads.add, owner, id, int(offset), piece, path, int(changed_at))
        elif "start" in given:
            self._uploads.start(
                owner,
                id,
                visit.caller,
                {name: given.get(name) or None for name in ("keep", "date_order")},
            )
        return JSONResponse(visit.with_offers({"id": id} | self._uploads.state(owner, id)))

    async def _sign_in(self, request: Request) -> Response:
        if request.method == "GET":
            given = request.query_params
            error = "That link is wrong, old or used. Run `brain ui` again, or sign in."
            return render(
                "sign_in", error=given.get("spent") and error, name="", next=given.get("next", "/")
            )
        form = {key: str(value) for key, value in (await request.form()).items()}

        def start() -> str:
            return web_sessions.start_session(
                self._runtime,
                sign_in(self._runtime, form.get("name", ""), form.get("password", "")),
            )

        return await self._start_session(
            request, start, _own_page(form.get("next", "/")), form.get("name", "")
        )

    async def _start_session(
        self, request: Request, start: Callable[[], str], next: str, name: str = ""
    ) -> Response:
        try:
            secret = await run_sync(start)
        except (NotSignedInError, TooManyError) as error:
            if (
                request.method == "GET"
            ):  # A spent link. Its key leaves the address bar all the same.
                spent = f"/sign-in?spent=1&next={quote(next, safe='')}"
                return RedirectResponse(next if request.state.credential else spent, 303, HEADERS)
            return render(
                "sign_in", wire.STATUS[error.code], error=str(error), name=name, next=next
            )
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

    async def _sign_out(self, request: Request) -> Response:
        await run_sync(web_sessions.end_session, self._runtime, request.state.credential)
        response = JSONResponse({})
        response.delete_cookie(cookie_name(request))
        return response


def _own_page(path: str, query: str = "") -> str:
    """The address if it is one of our pages, else "/".

    So a link to the sign-in cannot send anyone elsewhere.
    """
    if path.partition("?")[0] not in PAGES:
        return "/"
    return f"{path}?{query}" if query else path
