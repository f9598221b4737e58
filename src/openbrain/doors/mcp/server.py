"""The stdio server. It answers the handshake before it has imported the core or opened anything."""

import os
import secrets
import sys
import threading
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
from mcp.server.stdio import stdio_server

from openbrain.base.agents import agent_name
from openbrain.base.errors import BrainError, SettingsError
from openbrain.base.paths import find_home, named_vault
from openbrain.base.project import detect_project
from openbrain.doors.mcp.answering import Answerer
from openbrain.doors.mcp.foreign import OWN_TOOLSETS

if TYPE_CHECKING:
    from openbrain.client.brain import Brain
    from openbrain.doors.mcp.tools import Offered

_WARM_UP_AFTER_SECONDS = 1.0


class Door(Answerer):
    """One client's way into one home."""

    def __init__(
        self,
        home: Path,
        toolset: str = "default",
        project: str | None = None,
        folder: str | None = None,
        replies: str = "full",
    ) -> None:
        super().__init__(toolset, replies)
        self._home = home
        self._project = project
        self._folder = folder
        self._brain: Brain | None = None
        self._operations: Offered | None = None
        # Two locks, so that listing the tools never waits for the database.
        self._importing, self._opening = threading.Lock(), threading.Lock()

    def warm_up(self) -> None:
        """Open the store and start on waiting jobs. The first call reports any failure."""
        with suppress(BrainError):
            self._open()

    def close(self) -> None:
        if self._brain:
            self._brain.close()

    def tools(self, request: Any) -> "Offered":
        with self._importing:
            if self._operations is None:
                from openbrain.domain.settings import load_settings
                from openbrain.doors.mcp.tools import offered

                self._operations = offered(self.toolset, load_settings(self._home).mcp)
            return self._operations

    def listed_tools(self, request: Any) -> "Offered":
        try:
            return self.tools(request)
        except SettingsError:  # Clients hide a failed listing; a failed call reaches the user.
            from openbrain.domain.settings import McpSettings
            from openbrain.doors.mcp.tools import offered

            return offered(self.toolset, McpSettings())

    def brain(self, request: Any) -> "Brain":
        client = request.session.client_params
        agent = os.environ.get("OPENBRAIN_AGENT") or (client.client_info.name if client else "mcp")
        return self._open().acting_as(agent=agent_name(agent))

    def _open(self) -> "Brain":
        self.tools(None)
        with self._opening:
            if self._brain is None:
                from openbrain.client.brain import Brain
                from openbrain.client.target import open_target
                from openbrain.core.principal import DOWNLOAD_PATIENCE_SECONDS, Caller

                caller = Caller(
                    source="mcp",
                    project=self._project,
                    folder=self._folder,
                    vault=named_vault(),
                    session=f"mcp-{secrets.token_hex(4)}",
                    reply_tokens=self.reply_tokens,
                    download_patience=DOWNLOAD_PATIENCE_SECONDS,
                )
                self._brain = Brain(open_target(self._home), caller)
                self._brain.start_worker()
            return self._brain


def serve_stdio(toolset: str = "default", replies: str = "full") -> None:
    # Claude Code names the project's folder; other clients start the server inside it.
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    # The other systems take no project from git, so it would hide what was imported from them.
    project = detect_project(folder) if toolset in OWN_TOOLSETS else None
    door = Door(find_home(), toolset, project, str(folder), replies)
    warm_up = threading.Timer(_WARM_UP_AFTER_SECONDS, door.warm_up)
    warm_up.daemon = True

    async def serve() -> None:
        server = door.server()
        # The SDK points descriptor 1 at stderr while it serves. A `print` could still sit in
        # Python's buffer until after that, so the stream is redirected too.
        async with stdio_server() as (reader, writer):
            with redirect_stdout(sys.stderr):
                warm_up.start()
                await server.run(reader, writer, server.create_initialization_options())

    try:
        anyio.run(serve)
    finally:
        warm_up.cancel()
        door.close()
