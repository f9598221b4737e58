"""Starting the server, and stopping it."""

import ipaddress
import json
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn

from openbrain.base.errors import SettingsError
from openbrain.base.paths import find_home
from openbrain.client.brain import Brain
from openbrain.domain.settings import load_settings
from openbrain.doors.compat import PORTS
from openbrain.doors.server.app import build_app
from openbrain.features.access.preset_tokens import adopt_presets
from openbrain.features.access.tokens import first_token
from openbrain.features.access.web_sessions import sign_in_link

_USUAL_PORT = 8765
_MOST_CONNECTIONS = 2000


def serve_http(
    host: str,
    port: int | None,
    toolset: str | None,
    replies: str | None = None,
    *,
    as_json: bool = False,
) -> None:
    def announce(brain: Brain, url: str) -> None:
        adopt_presets(brain.runtime)
        token = first_token(brain.runtime)
        lines = [f"Serving {url}, with MCP at /mcp."]
        if token:
            lines += ["This first token is an admin's, and is not shown again:", token]
        print(json.dumps({"url": url, "token": token}) if as_json else "\n".join(lines), flush=True)

    chosen = toolset or load_settings(find_home()).server.toolset
    _serve(
        host, PORTS.get(chosen, _USUAL_PORT) if port is None else port, chosen, announce, replies
    )


def serve_ui(port: int, *, opens_browser: bool, as_json: bool) -> None:
    """Serve the web app, and show a link that signs in.

    Whoever can start this can open the database anyway, so they need not sign in.
    """

    def show(link: str, advice: str) -> None:
        print(json.dumps({"url": link}) if as_json else f"{link}\n{advice}", flush=True)
        if opens_browser:  # A browser in a terminal would keep the server from starting.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=not server).start()

    def announce(brain: Brain, url: str) -> None:
        show(
            f"{url}/?key={sign_in_link(brain.runtime)}",
            "This link signs you in once. Ctrl+C stops the app.",
        )

    if server := load_settings(find_home()).url:
        show(server, "This machine uses that server; sign in there.")
    else:
        _serve("127.0.0.1", port, "default", announce)


def _serve(
    host: str,
    port: int,
    toolset: str,
    announce: Callable[[Brain, str], None],
    replies: str | None = None,
) -> None:
    with _listening(host, port) as listener, Brain.open(find_home()) as brain:
        address, port = listener.getsockname()[:2]
        is_exposed = not ipaddress.ip_address(address).is_loopback
        if brain.caller.vault:
            brain.vault_attach(Path(brain.caller.vault))
        app = build_app(brain.runtime, toolset=toolset, replies=replies, is_exposed=is_exposed)
        announce(brain, f"http://{f'[{address}]' if ':' in address else address}:{port}")
        if is_exposed:
            print("Other machines can connect, over plain HTTP. Put TLS in front.", file=sys.stderr)
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        brain.start_worker()
        proxies = list(brain.runtime.settings.server.trusted_proxies)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # An address may hold a code.
            proxy_headers=bool(proxies),
            forwarded_allow_ips=proxies,
            server_header=False,
            ws="none",
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=10,
        )
        # Uvicorn raises a signal again once it has stopped, which would skip closing the store.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
