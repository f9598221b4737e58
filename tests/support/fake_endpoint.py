"""A stand-in for OpenAI and Ollama, whose vectors count letters.

`fake_providers` has those that behave otherwise.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import ascii_lowercase


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"total_tokens": 10}}, {}


class FakeEndpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.scripted = []  # (status, body, headers), used up before any real answer.
        self.key = None  # The one that it asks for.
        self.pages = {}  # By path, what a GET finds.
        self.longest_input = 10_000
        self.reply = lambda data: {}  # What the chat model says to the quoted data.
        self.letters = ascii_lowercase
        self.awake = threading.Event()  # While it is clear, requests hang.
        self.awake.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def chat(self, body):
        content = self.reply(json.loads(body["messages"][-1]["content"]))
        return completion(json.dumps(content))

    def check_key(self, path, headers):
        """A refusal, if the request lacks the key."""
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return 401, {"error": {"message": f"Incorrect API key: {headers['Authorization']}"}}, {}
        return None

    def answer(self, path, body):
        self.awake.wait()
        if self.scripted:
            return self.scripted.pop(0)
        if "/chat/completions" in path:
            return self.chat(body)
        return self.embed(path, body)

    def embed(self, path, body):
        if max(map(len, body["input"])) > self.longest_input:
            return 500, {"error": {"message": "input is too large to process"}}, {}
        vectors = [[text.lower().count(c) + 0.01 for c in self.letters] for text in body["input"]]
        if path == "/api/embed":
            return 200, {"embeddings": vectors}, {}
        rows = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return 200, {"data": rows[::-1]}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            {"path": self.path, "key": self.headers["Authorization"], **body}
        )
        refusal = self.server.check_key(self.path, self.headers)
        self._send(*(refusal or self.server.answer(self.path, body)))

    def do_HEAD(self):
        self.server.requests.append({"path": self.path})
        self._send(404, None, {})

    def do_GET(self):
        self.server.requests.append({"path": self.path})
        page = self.server.pages.get(self.path)
        self._send(200 if page else 404, page, {})

    def _send(self, status, body, headers):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
