"""The real application on a real port, in a thread, so that a test can move its clock."""

import socket
import threading
import time

import httpx
import uvicorn

from openbrain import Brain
from openbrain.doors.server.app import build_app


class LiveServer:
    def __init__(self, home, clock):
        self.home, self.port = home, 0
        self.brain = Brain.open(home, clock=clock)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self.brain.close()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url)
        app = build_app(self.brain.runtime, toolset="all")
        self._server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, proxy_headers=False, ws="none")
        )
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.01)

    def stop(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()

    def configure(self, text):
        (self.home / "config.toml").write_text(text)
        self.brain.runtime.refresh()

    def token(self, name="laptop", **options):
        return self.brain.token_create(name, **options).token

    def post(self, token, operation, headers=(), /, **arguments):
        headers = {"authorization": f"Bearer {token}"} | dict(headers)
        return self.http.post(f"/api/v1/{operation}", json=arguments, headers=headers)
