"""REST: an operation a route, with its OpenAPI description; and the routes for operators."""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

import anyio
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

import openbrain
from openbrain.base.errors import InvalidInputError, TooManyError, first_line
from openbrain.client import wire
from openbrain.doors.http.dispatcher import Dispatcher, check_contract
from openbrain.doors.http.replies import refusal
from openbrain.features.access.callers import require_operator
from openbrain.features.admin.background_jobs import is_reachable
from openbrain.features.admin.contract import schemas
from openbrain.features.transfer.backups import backup

_READY_FOR_SECONDS = 1.0


class Rest:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._checked, self._is_ready = 0.0, False
        self._backing_up = anyio.Lock()

    def routes(self) -> list[Route]:
        return [
            Route("/health", lambda _: JSONResponse({"status": "ok"})),
            Route("/ready", self._ready),
            Route("/metrics", self._metrics),
            Route("/openapi.json", lambda _: JSONResponse(_openapi())),
            Route(f"{wire.API}/backup", self.backup, methods=["GET", "POST"]),
            Route(wire.API + "/{operation}", self._operation, methods=["POST"]),
        ]

    async def backup(self, request: Request) -> Response:
        """Make a backup and send it. The server chooses the file, and the caller gets its bytes."""
        caller, runtime = self._dispatcher.caller(request, "api"), self._dispatcher.runtime
        if request.method == "POST" and arguments_in(await request.body()):
            raise InvalidInputError("A backup takes no arguments here: it is the response's body.")
        if self._backing_up.locked():
            raise TooManyError("A backup is being made. Try again when it is done.", 10)
        async with self._backing_up:
            # An open file outlives its name, so nothing is left behind if the caller hangs up.
            with tempfile.TemporaryDirectory(
                dir=runtime.home, prefix=".download-", ignore_cleanup_errors=True
            ) as folder:
                path = Path(folder) / "backup.zip"
                made = await self._dispatcher.in_thread(
                    lambda: backup.run(runtime, caller, {"path": path})
                )
                file = path.open("rb")
        headers = {
            "content-disposition": 'attachment; filename="brain-backup.zip"',
            "content-length": str(made.size),
        }
        return StreamingResponse(_pieces(file), media_type="application/zip", headers=headers)

    async def _operation(self, request: Request) -> Response:
        name, dispatcher = request.path_params["operation"], self._dispatcher
        check_contract(request.headers, name)
        caller, arguments = dispatcher.caller(request, "api"), arguments_in(await request.body())
        reply = await dispatcher.in_thread(
            lambda: dispatcher.call(caller, name, arguments).model_dump_json()
        )
        return Response(reply, media_type="application/json", headers={"cache-control": "no-store"})

    async def _ready(self, request: Request) -> Response:
        """Answer whether the store can be reached.

        Anyone may ask, so the database is asked once a second at most.
        """
        if time.monotonic() - self._checked > _READY_FOR_SECONDS:
            self._checked = time.monotonic()
            self._is_ready = await anyio.to_thread.run_sync(is_reachable, self._dispatcher.runtime)
        if self._is_ready:
            return JSONResponse({"status": "ready"})
        return refusal(503, "store", "The store cannot be reached.", retry_after="1")

    async def _metrics(self, request: Request) -> Response:
        require_operator(request.state.credential)
        return Response(
            await anyio.to_thread.run_sync(self._dispatcher.metrics),
            media_type=CONTENT_TYPE_LATEST,
        )


def arguments_in(body: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"The body is not valid JSON ({first_line(error)}). Correct it."
        ) from None
    if not isinstance(arguments, dict):
        raise InvalidInputError('The body must be a JSON object, such as {"query": "…"}.')
    return arguments


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while piece := file.read(1 << 20):
            yield piece


@cache
def _openapi() -> dict[str, Any]:
    def content(schema: dict[str, Any]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}}

    text = {"type": "string"}
    error = {
        "type": "object",
        "properties": {"error": {"type": "object", "properties": {"code": text, "message": text}}},
    }
    paths = {
        f"{wire.API}/{name}": {
            "post": {
                "operationId": name,
                "description": f"{each['description']} Needs the right: {each['right']}.",
                "requestBody": content(each["input"]),
                "responses": {
                    "200": {"description": "The result.", **content(each["output"])},
                    "default": {"$ref": "#/components/responses/error"},
                },
            }
        }
        for name, each in schemas().items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Open Brain", "version": openbrain.__version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {
                "error": {"description": "The cause, and the next step.", **content(error)}
            },
        },
    }
