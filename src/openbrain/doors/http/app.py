"""The routes, behind the gate."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from openbrain.base.errors import BrainError
from openbrain.core.runtime import Runtime
from openbrain.doors.http.calling import Switchboard
from openbrain.doors.http.gate import Gate
from openbrain.doors.http.mcp_endpoint import McpEndpoint
from openbrain.doors.http.oauth import OAuth
from openbrain.doors.http.replies import failure, refusal
from openbrain.doors.http.rest import Rest
from openbrain.doors.slack.webhook import Webhook
from openbrain.doors.web.site import Site, static_files

_STYLE = Path(__file__).with_name("templates") / "entrance.css"


def build_app(runtime: Runtime, *, toolset: str = "default", is_exposed: bool = False) -> Starlette:
    switchboard, oauth = Switchboard(runtime), OAuth(runtime)
    mcp, for_machines = McpEndpoint(switchboard, toolset), oauth.machine_routes()
    slack = Webhook(runtime)
    entrance = [
        *for_machines,
        *oauth.browser_routes(),
        Route("/entrance.css", lambda _: FileResponse(_STYLE)),
    ]

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.sessions.run():
            with slack.working():
                yield

    rest = Rest(switchboard)
    pages = Site(switchboard, rest).routes()
    origins = runtime.settings.server.allowed_origins
    cors = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["POST"],
        allow_headers=["*"],
        expose_headers=["retry-after", "www-authenticate"],
    )
    gate = Middleware(
        Gate,
        runtime,
        is_exposed=is_exposed,
        page_paths={each.path for each in pages},
        open_paths={"/openapi.json", *(each.path for each in entrance)},
        signed_paths={slack.route.path},
        any_origin={each.path for each in for_machines},
    )
    app = Starlette(
        # A stateless server has nothing to stream, so /mcp takes no GET.
        routes=[
            *entrance,
            *rest.routes(),
            slack.route,
            *pages,
            static_files(),
            Route("/mcp", mcp, methods=["POST"]),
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
        advice = "Operations are POST /api/v1/NAME; /openapi.json lists them."
        return refusal(
            error.status_code, "invalid_input", f"{error.detail}. {advice}", **(error.headers or {})
        )
    return refusal(
        500,
        "internal",
        f"An internal error ({type(error).__name__}); the server's log has it. Please report it.",
    )
