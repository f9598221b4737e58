import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import mcp
import pytest

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def texts(reply):
    return [item.text for item in reply[reply.ITEMS]]


def mcp_process(*options, code=None, cwd=None):
    """The official client, on a real `brain mcp`."""
    arguments = ["-c", code] if code else ["-m", "openbrain"]
    return mcp.Client(
        mcp.StdioServerParameters(
            command=sys.executable,
            args=[*arguments, "mcp", *options],
            env=dict(os.environ),
            cwd=cwd,
        )
    )


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


@asynccontextmanager
async def foreign_tools(toolset, total):
    """Gives a function that calls a tool and reads its text. Every tool has to be called."""
    async with mcp_process("--toolset", toolset) as client:
        uncalled = {each.name for each in (await client.list_tools()).tools}
        assert len(uncalled) == total

        async def call(tool, /, *, fails=False, **arguments):
            uncalled.discard(tool)
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            assert result.is_error == fails, text
            return json.loads(text) if text.startswith(("{", "[")) else text

        call.client = client
        yield call
        assert not uncalled


def repository(folder, name):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    folder.mkdir()
    for command in (
        "init -q",
        f"remote add origin git@example.com:{name}.git",
        "commit -q --allow-empty -m start",
    ):
        subprocess.run(["git", *identity, "-C", folder, *command.split()], check=True)
    return folder


def claude_turn(role, text, **more):
    content = (
        text
        if role == "user"
        else [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]
    )
    record = {
        "parentUuid": None,
        "type": role,
        "sessionId": "s1",
        "message": {"role": role, "content": content},
    }
    return json.dumps(record | {"timestamp": "2025-06-18T10:00:00.000Z"} | more) + "\n"


def codex_turn(kind, text):
    item = {"type": kind, "content": [{"type": "Text", "text": text}]}
    payload = (
        {"type": kind, "message": text} if "_" in kind else {"type": "item_completed", "item": item}
    )
    return (
        json.dumps({"timestamp": "2025-06-18T10:00:00Z", "type": "event_msg", "payload": payload})
        + "\n"
    )


def set_up_as_on_windows(home, program, client_name):
    """Connect one client, with all of its hooks, as set-up would on Windows."""
    from openbrain.doors.setup import changes, clients, connecting, hook_settings

    home.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        for module in (clients, hook_settings):
            patch.setattr(module, "sys", SimpleNamespace(platform="win32"))
        client, planned = clients.known_clients()[client_name], changes.Changes(home)
        launch = connecting.Launch(program, {"OPENBRAIN_HOME": str(home)})
        connecting.register(planned, client, launch)
        if client.hooks:
            connecting.set_hooks(planned, client, launch, set(hook_settings.CHOICES))
        planned.apply()
