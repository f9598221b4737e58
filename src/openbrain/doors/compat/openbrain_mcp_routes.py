"""The HTTP routes of openbrain-mcp, and its short form of a request."""

import json
from contextlib import suppress
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.core.principal import Right
from openbrain.doors.compat.openbrain_mcp import TOOLS
from openbrain.doors.compat.routes import run_tool
from openbrain.doors.compat.toolset import Row, Tool, ToolBrain, renamed
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import replaying
from openbrain.doors.http.rest import Rest, arguments_in

_PRIVATE = {"cache-control": "no-store"}


class WithShortForm:
    """Takes `{"tool": NAME, ...}`, and leaves JSON-RPC to the MCP endpoint."""

    def __init__(self, dispatcher: Dispatcher, mcp: ASGIApp) -> None:
        self._dispatcher, self._mcp = dispatcher, mcp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, given = Request(scope, receive), {}
        with suppress(InvalidInputError):
            given = arguments_in(await request.body())
        if "tool" in given and "jsonrpc" not in given:
            result = await _run(self._dispatcher, request, str(given.pop("tool")), given)
            await JSONResponse(result, headers=_PRIVATE)(scope, receive, send)
        else:
            await self._mcp(scope, replaying(await request.body(), receive), send)


def routes(dispatcher: Dispatcher, rest: Rest) -> list[Route]:
    async def stream(request: Request) -> Response:
        given = request.query_params
        arguments = arguments_in(given.get("args", "").encode())
        result = await _run(dispatcher, request, given.get("tool", ""), arguments)
        return Response(f"data: {json.dumps(result)}\n\n", 200, _PRIVATE, "text/event-stream")

    async def export(request: Request) -> Response:
        return JSONResponse(
            await _run(dispatcher, request, "export_thoughts", {}), headers=_PRIVATE
        )

    async def embeddings(request: Request) -> Response:
        found = await run_tool(dispatcher, request, Tool(_embeddings, Right.READ), {})
        return JSONResponse(found.result, headers=_PRIVATE)

    return [
        Route("/mcp/sse", stream),
        Route("/export", export),
        Route("/backup", rest.backup),
        Route("/api/embeddings", embeddings),
    ]


async def _run(dispatcher: Dispatcher, request: Request, name: str, arguments: Row) -> Any:
    if name not in TOOLS.tools:
        raise NotFoundError(f"There is no tool {name[:60]!r}. Use one of {', '.join(TOOLS.tools)}.")
    return (await run_tool(dispatcher, request, TOOLS.tools[name], arguments)).result


def _embeddings(brain: ToolBrain) -> list[Row]:
    named = {"id": "number", "content": "text", "task_type": "kind", "embedding": "vector"}
    return [renamed(each, "tags", **named) for each in brain.embeddings().embeddings]
