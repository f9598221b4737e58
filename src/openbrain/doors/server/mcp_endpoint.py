"""MCP over stateless Streamable HTTP."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from openbrain.base.errors import BrainError, InvalidInputError
from openbrain.client.brain import Brain
from openbrain.domain.settings import Replies
from openbrain.doors.http.dispatcher import Dispatcher, check_contract
from openbrain.doors.http.replies import for_outsiders
from openbrain.doors.mcp.answering import Answer, Answerer
from openbrain.doors.mcp.tools import Offered, offered
from openbrain.features.access.authentication import principal_of


class McpEndpoint(Answerer):
    def __init__(self, dispatcher: Dispatcher, toolset: str, replies: str) -> None:
        super().__init__(toolset, replies)
        self._dispatcher = dispatcher
        self._tools = offered(toolset, dispatcher.runtime.settings.mcp)
        # The gate has checked Host and Origin, for every route alike.
        self.sessions = StreamableHTTPSessionManager(
            self.server(), json_response=True, stateless=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        check_contract(Request(scope).headers)
        if Request(scope).query_params.get("replies") not in (None, *get_args(Replies)):
            raise InvalidInputError("replies is full or brief. Correct the URL.")
        await self.sessions.handle_request(scope, receive, send)

    def tools(self, request: Any) -> Offered:
        return self._tools

    def listed_tools(self, request: Any) -> Offered:
        principal = principal_of(self._dispatcher.runtime, request.request.state.credential)
        return {name: each for name, each in self._tools.items() if principal.has(each.right)}

    def brain(self, request: Any) -> Brain:
        caller = self._dispatcher.caller(request.request, "mcp")
        return self._dispatcher.brain(replace(caller, reply_tokens=self.reply_tokens))

    def is_brief(self, request: Any) -> bool:
        asked = request.request.query_params.get("replies")
        return asked == "brief" if asked else super().is_brief(request)

    def explain(self, error: BrainError) -> str:
        return str(for_outsiders(error))

    async def in_thread(self, work: Callable[[], Answer]) -> Answer:
        return await self._dispatcher.in_thread(work)
