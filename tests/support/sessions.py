"""Transcripts in the forms that Claude Code and Codex write, and running hooks as they do."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.cli import Cli


def hook(client, event, cwd, **fields):
    given = {"hook_event_name": event, "session_id": "s1", "cwd": str(cwd)} | fields
    done = Cli().run("hook", client, stdin=json.dumps(given, default=str).encode())
    assert done.returncode == 0
    return json.loads(done.stdout or "{}")


def injected(*arguments, **fields):
    return hook(*arguments, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def said(brain, author=None):
    """The texts of the stored turns, in order."""
    found = brain.browse(within="conversations", author=author, oldest_first=True, limit=100)
    return [each.text for each in found.memories]


def talk(brain, session, *words, project=None):
    """Record turns, the user's and the assistant's in turn."""
    turns = [
        {"role": ("user", "assistant")[n % 2], "text": text, "key": str(n)}
        for n, text in enumerate(words)
    ]
    brain.call("record", {"turns": turns, "session": session, "project": project})


class _Session:
    client = ""

    def __init__(self, name, folder, day):
        self.name, self.folder, self.path = name, str(folder), Path(f"{name}.jsonl").absolute()
        self._now = datetime(2025, 6, day, 10, tzinfo=UTC)
        self.path.write_text("")

    def write(self, **record):
        self._now += timedelta(minutes=1)
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": self._now.isoformat()} | record) + "\n")
        return self

    def stop(self, event="Stop"):
        hook(self.client, event, self.folder, session_id=self.name, transcript_path=self.path)
        return self


class ClaudeSession(_Session):
    client = "claude"

    def __init__(self, name="s1", folder="/gone/shop", branch="main", day=10):
        super().__init__(name, folder, day)
        self.branch, self.last = branch, None

    def add(self, type, **more):
        parent, self.last = self.last, str(uuid.uuid4())
        shared = {"sessionId": self.name, "cwd": self.folder, "gitBranch": self.branch}
        return self.write(parentUuid=parent, type=type, uuid=self.last, **shared, **more)

    def user(self, content, **more):
        return self.add("user", message={"role": "user", "content": content}, **more)

    def reply(self, text):
        return self.add("assistant", message={"content": [{"type": "text", "text": text}]})

    def tool(self, name, output="", *, fails=False, details=None, **given):
        call = {"type": "tool_use", "id": self.last, "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": self.last, "content": output}
        self.add("assistant", message={"content": [call]})
        return self.user([result | {"is_error": fails}], toolUseResult=details)

    def edit(self, *names):
        for name in names:
            self.tool("Edit", file_path=f"{self.folder}/{name}")
        return self


class CodexSession(_Session):
    client = "codex"

    def __init__(self, name="c1", folder="/gone/shop", day=10, **meta):
        super().__init__(name, folder, day)
        self.write(type="session_meta", payload={"id": name, "cwd": self.folder} | meta)

    def event(self, type, **more):
        return self.write(type="event_msg", payload={"type": type} | more)

    def item(self, type, **more):
        return self.write(type="response_item", payload={"type": type} | more)

    def message(self, role, *texts):
        blocks = [{"type": "input_text", "text": each} for each in texts]
        return self.item("message", role=role, content=blocks)

    def user(self, text):
        return self.message("user", text).event("user_message", message=text)

    def reply(self, text):
        return self.event("agent_message", message=text).message("assistant", text)

    def tool(self, name, output="", **given):
        self.item("function_call", name=name, call_id=name, arguments=json.dumps(given))
        return self.item("function_call_output", call_id=name, output=output)
