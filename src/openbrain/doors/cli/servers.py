"""The commands that open another door: they answer programs, and not a terminal."""

import json as json_module
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from openbrain.base.extras import require_extra
from openbrain.domain.settings import Replies, ToolsetName
from openbrain.doors.cli.commands import JsonFlag, VaultFolder

if TYPE_CHECKING:
    from openbrain.core.runtime import Runtime

_REPLIES = "brief spends fewer of a model's tokens; full has every field, for programs."


def serve(
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            envvar=["OPENBRAIN_PORT", "BIG_BRAIN_MCP_PORT"],
            help="Instead of 8765; 0 takes any that is free.",
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(envvar="BIG_BRAIN_MCP_HOST", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    toolset: Annotated[ToolsetName | None, typer.Option(help="The one at /mcp.")] = None,
    replies: Annotated[Replies | None, typer.Option(help=_REPLIES)] = None,
    vault: VaultFolder = None,
    json: JsonFlag = False,
) -> None:
    """Serve MCP and REST over HTTP, for all of your devices or for a team."""
    from openbrain.doors.server.serving import serve_http

    serve_http(host, port, toolset, replies, as_json=json)


def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open it, or only print its link.")] = True,
    vault: VaultFolder = None,
    json: JsonFlag = False,
) -> None:
    """Open the web app, signed in."""
    from openbrain.doors.server.serving import serve_ui

    serve_ui(port, opens_browser=browser, as_json=json)


def hook(
    client: Annotated[
        Literal["claude", "codex", "cursor", "gemini"],
        typer.Argument(metavar="claude|codex|cursor|gemini"),
    ],
) -> None:
    """Handle a hook's event, given as JSON on stdin. It always exits 0."""
    from openbrain.doors.hooks import run_hook

    run_hook([client])


def mcp(
    toolset: Annotated[
        ToolsetName,
        typer.Option(help="all adds the families that are off; the rest are other systems' names."),
    ] = "default",
    replies: Annotated[Replies, typer.Option(help=_REPLIES)] = "full",
    vault: VaultFolder = None,
    json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Serve an assistant over MCP, on stdin and stdout."""
    from openbrain.doors.mcp.server import serve_stdio

    serve_stdio(toolset, replies)


def slack(json: JsonFlag = False) -> None:
    """Remember what is said in Slack's channels, by Socket Mode."""
    require_extra("slack")
    from openbrain.doors.slack.socket_mode import listen

    with _running() as runtime:
        listen(runtime, _announcer(json))


def nats(json: JsonFlag = False) -> None:
    """Answer operations on a NATS bus."""
    require_extra("nats")
    import asyncio

    from openbrain.doors.nats.responder import Responder

    with _running() as runtime:
        asyncio.run(Responder(runtime).run(_announcer(json)))


@contextmanager
def _running() -> Iterator["Runtime"]:
    from openbrain.client.brain import Brain

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the store is closed.
    with Brain.open() as brain:
        brain.start_worker()
        yield brain.runtime


def _announcer(as_json: bool) -> Callable[[list[str]], None]:
    def announce(places: list[str]) -> None:
        plain = f"Listening to {', '.join(places)}."
        print(json_module.dumps({"listening": places}) if as_json else plain, flush=True)

    return announce
