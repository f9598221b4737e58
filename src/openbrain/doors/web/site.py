"""The web app's routes: pages, downloads, and what their scripts call."""

import hmac
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

from anyio.to_thread import run_sync
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from openbrain.base.errors import (
    BrainError,
    InvalidInputError,
    NotAllowedError,
    NotSignedInError,
)
from openbrain.client import wire
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import STATIC
from openbrain.doors.http.replies import failure, for_outsiders
from openbrain.doors.http.rest import Rest, arguments_in
from openbrain.doors.web.entrance import Entrance
from openbrain.doors.web.pages import PAGES, Page
from openbrain.doors.web.uploads import Uploads
from openbrain.doors.web.visit import HEADERS, ON_THIS_MACHINE, STATIC_FOLDER, Visit, csrf_token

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
        self._uploads, self._entrance = Uploads(self._runtime), Entrance(self._runtime)

    def routes(self) -> list[Route]:
        shown = {path: partial(self._show, page) for path, page in PAGES.items()}
        actions = {"/do": self._do, "/upload": self._upload}
        return [
            *self._entrance.routes(),
            Route("/sign-out", self._sign_out, methods=["POST"]),
            Route("/export.jsonl", self._signed_in(self._export, "/capture")),
            Route("/backup.zip", self._signed_in(self._rest.backup, "/settings?tab=upkeep")),
            *(Route(path, self._signed_in(handle)) for path, handle in shown.items()),
            *(
                Route(path, self._from_our_pages(handle), methods=["POST"])
                for path, handle in actions.items()
            ),
        ]

    def _signed_in(self, handle: Handler, offered_at: str | None = None) -> Handler:
        """Guard a page or a download. A sign-in leads back to the page that offers a download."""

        async def guarded(request: Request) -> Response:
            if request.state.credential and not request.query_params.get("key"):
                return await handle(request)
            return await self._entrance.let_in(request, offered_at)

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
            return failure(error, lambda message: visit.said(message).text)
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

    async def _sign_out(self, request: Request) -> Response:
        """Sign out. With a session that has ended already, there is nothing to forge."""
        leave = self._entrance.sign_out
        return await (self._from_our_pages(leave) if request.state.credential else leave)(request)
