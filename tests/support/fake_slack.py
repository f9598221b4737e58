"""Slack's side: the Web API, and Socket Mode's WebSocket."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from websockets import ConnectionClosed
from websockets.sync.server import serve


class FakeSlack:
    def __enter__(self):
        self.posts, self.sockets, self.acks = queue.Queue(), queue.Queue(), queue.Queue()
        self.throttled = 0
        self.may_answer = threading.Event()
        self.may_answer.set()
        fake = self

        class Api(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, reply = fake._api(self.path, self.headers["authorization"], body)
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("retry-after", "0")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *arguments):
                pass

        self._servers = (
            ThreadingHTTPServer(("127.0.0.1", 0), Api),
            serve(self._socket, "127.0.0.1", 0),
        )
        self.url, self._socket_url = (
            f"{scheme}://127.0.0.1:{each.socket.getsockname()[1]}/"
            for scheme, each in zip(("http", "ws"), self._servers, strict=True)
        )
        for each in self._servers:
            threading.Thread(target=each.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        for each in self._servers:
            each.shutdown()
        self._servers[0].server_close()

    def _api(self, path, authorization, body):
        self.may_answer.wait()
        wanted = "xapp-1" if path == "/apps.connections.open" else "xoxb-1"
        if authorization != f"Bearer {wanted}":
            return 200, {"ok": False, "error": "invalid_auth"}
        if path == "/chat.postMessage":
            if self.throttled:
                self.throttled -= 1
                return 429, {"ok": False, "error": "ratelimited"}
            self.posts.put(json.loads(body))
        return 200, {"ok": True, "url": f"{self._socket_url}link?a=1", "user": {"real_name": "Ana"}}

    def _socket(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        self.sockets.put(socket)
        try:
            for said in socket:
                self.acks.put(json.loads(said)["envelope_id"])
        except ConnectionClosed:
            return
