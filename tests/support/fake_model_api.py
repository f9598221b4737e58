"""A stand-in for the model APIs of Claude Code, Codex and Gemini CLI, which follows a script.

It is also their proxy, which refuses everything, so that they reach nothing else.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A step in which the model uses a tool. Any other step is a reply, as text."""

    tool: str
    arguments: dict | str


class FakeModelApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []  # Those of the agent's own loop, which offer tools.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def events(self, path, body):
        step = "Nothing to add."
        if '"tools": [{' in json.dumps(body):
            self.requests.append(body)
            step = self.script.pop(0) if self.script else step
        id = f"n{len(self.requests)}"
        if "/messages" in path:
            return _anthropic(step, id)
        return _openai(step, id) if "/responses" in path else _google(step)


def _anthropic(step, id):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "fake"}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, id):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{id}", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments)}
    if isinstance(step, Call):
        item |= {"call_id": f"call_{id}", "name": step.tool}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id}},
    ]


def _google(step):
    part = {"text": step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_model = self.path.startswith("/") and "count" not in self.path
        if not is_model:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.events(self.path, json.loads(data)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_CONNECT = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass
