"""Run the MCP conformance scenarios against `brain serve`. They send no token, so a proxy adds
it."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
)


def proxy_to(address: str, token: str) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            upstream = http.client.HTTPConnection(address)
            upstream.request(
                self.command,
                self.path,
                body,
                dict(self.headers) | {"Authorization": f"Bearer {token}"},
            )
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.send_header("connection", "close")
            self.end_headers()
            self.wfile.write(reply.read())
            upstream.close()

        do_GET = do_DELETE = do_POST  # noqa: N815

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "openbrain", "serve", "--port", "0", "--json"]
        server = subprocess.Popen(
            command, env=os.environ | {"OPENBRAIN_HOME": f"{folder}/home"}, stdout=subprocess.PIPE
        )
        try:
            assert server.stdout
            started = json.loads(server.stdout.readline())
            proxy = proxy_to(started["url"].removeprefix("http://"), started["token"])
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{proxy.server_port}/mcp"
            for scenario in SCENARIOS:
                subprocess.run(
                    ["conformance", "server", "--url", url, "--scenario", scenario],
                    cwd=folder,
                    check=True,
                    timeout=120,
                )
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
