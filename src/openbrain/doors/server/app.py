"""The routes, behind the gate."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import get_args

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from openbrain.base.errors import BrainError
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import ToolsetName
from openbrain.doors.compat import openbrain_mcp_routes, thoughts_routes
from openbrain.doors.compat.agents import routes as agents_routes
from openbrain.doors.http.dispatcher import Dispatcher
from openbrain.doors.http.gate import STYLE, Gate
from openbrain.doors.http.oauth import OAuth
from openbrain.doors.http.replies import NO_SUCH_PAGE, failure, refusal, wants_page
from openbrain.doors.http.rest import Rest
from openbrain.doors.server.mcp_endpoint import CONNECTION, McpEndpoint
from openbrain.doors.slack.webhook import Webhook
from openbrain.doors.web.site import Site, static_files

_STYLE = Path(__file__).parents[1] / "http" / "templates" / "entrance.css"


def build_app(
    runtime: Runtime,
    *,
    toolset: str | None = None,
    replies: str | None = None,
    is_exposed: bool = False,
) -> Starlette:
    dispatcher, oauth = Dispatcher(runtime), OAuth(runtime)
    toolset, for_machines = toolset or runtime.settings.server.toolset, oauth.machine_routes()
    replies = replies or runtime.settings.server.replies
    endpoints = {name: McpEndpoint(dispatcher, name, replies) for name in get_args(ToolsetName)}
    apps: dict[str, ASGIApp] = {**endpoints}
    apps["openbrain-mcp"] = openbrain_mcp_routes.WithShortForm(dispatcher, apps["openbrain-mcp"])
    slack = Webhook(runtime)
    open_routes = [*for_machines, *oauth.browser_routes()]

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for each in endpoints.values():
                await running.enter_async_context(each.sessions.run())
            running.enter_context(slack.working())
            yield

    rest = Rest(dispatcher)
    pages = Site(dispatcher, rest).routes()
    origins = runtime.settings.server.allowed_origins
    cors = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["POST"],
        allow_headers=["*"],
        expose_headers=["retry-after", "www-authenticate", CONNECTION],
    )
    gate = Middleware(
        Gate,
        runtime,
        is_exposed=is_exposed,
        page_paths={each.path for each in pages},
        open_paths={"/openapi.json", *(each.path for each in open_routes)},
        signed_paths={slack.route.path},
        any_origin={each.path for each in for_machines},
    )
    app = Starlette(
        # A stateless server has nothing to stream, so /mcp takes no GET.
        routes=[
            *open_routes,
            *thoughts_routes.routes(dispatcher),
            *openbrain_mcp_routes.routes(dispatcher, rest),
            *agents_routes.routes(dispatcher),
            *rest.routes(),
            slack.route,
            *pages,
            static_files(),
            Route(STYLE, lambda _: FileResponse(_STYLE)),
            Route("/mcp", apps[toolset], methods=["POST"]),
            *(Route(f"/mcp/{name}", each, methods=["POST"]) for name, each in apps.items()),
            # A client that ends its connection may say so. There is nothing to forget.
            *(
                Route(path, lambda _: Response(status_code=204), methods=["DELETE"])
                for path in ("/mcp", *(f"/mcp/{name}" for name in apps))
            ),
        ],
        middleware=[cors, gate] if origins else [gate],
        exception_handlers={
            BrainError: _explained,
            HTTPException: _explained,
            Exception: _explained,
        },
        lifespan=lifespan,
    )
    app.state.runtime = runtime
    return app


async def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, BrainError):
        return failure(error)
    if isinstance(error, HTTPException):
        message = f"{error.detail}. Operations are POST /api/v1/NAME; /openapi.json lists them."
        if wants_page(request.scope):
            is_missing = error.status_code in (404, 405)
            message = NO_SUCH_PAGE if is_missing else f"{error.detail} Go back, and try again."
        return refusal(error.status_code, "invalid_input", message, **(error.headers or {}))
    return refusal(
        500,
        "internal",
        f"An internal error ({type(error).__name__}); the server's log has it. Please report it.",
    )
