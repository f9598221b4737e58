"""MCP over stateless Streamable HTTP."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from openbrain.base.errors import BrainError, InvalidInputError
from openbrain.client.brain import Brain
from openbrain.domain.settings import Replies
from openbrain.doors.http.dispatcher import Dispatcher, check_contract
from openbrain.doors.http.replies import for_outsiders
from openbrain.doors.mcp.answering import Answer, Answerer
from openbrain.doors.mcp.tools import Offered, offered
from openbrain.features.access.authentication import principal_of
from openbrain.features.access.remote_sessions import session_for

CONNECTION = "mcp-session-id"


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
        headers = Request(scope).headers

        async def send_with_name(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[CONNECTION] = secrets.token_hex(16)
            await send(message)

        # A client sends the name back from then on. We keep nothing under it. Only a handshake
        # comes with no version, and the protocol's later versions have neither.
        is_handshake = CONNECTION not in headers and "mcp-protocol-version" not in headers
        await self.sessions.handle_request(scope, receive, send_with_name if is_handshake else send)

    def tools(self, request: Any) -> Offered:
        return self._tools

    def listed_tools(self, request: Any) -> Offered:
        principal = principal_of(self._dispatcher.runtime, request.request.state.credential)
        return {name: each for name, each in self._tools.items() if principal.has(each.right)}

    def brain(self, request: Any) -> Brain:
        sent: Request = request.request
        caller = self._dispatcher.caller(sent, "mcp")
        session = caller.session or session_for(
            self._dispatcher.runtime, sent.state.credential, caller, sent.headers.get(CONNECTION)
        )
        return self._dispatcher.brain(
            replace(caller, session=session, reply_tokens=self.reply_tokens)
        )

    def is_brief(self, request: Any) -> bool:
        asked = request.request.query_params.get("replies")
        return asked == "brief" if asked else super().is_brief(request)

    def explain(self, error: BrainError) -> str:
        return str(for_outsiders(error))

    async def in_thread(self, work: Callable[[], Answer]) -> Answer:
        return await self._dispatcher.in_thread(work)
