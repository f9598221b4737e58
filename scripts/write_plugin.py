"""Write the Claude Code plugin and its marketplace file, from the skills and hooks of set-up."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

import openbrain
from openbrain.doors.setup import connecting
from openbrain.doors.setup.clients import known_clients

ROOT = Path(__file__).parents[1]
FOLDER = "clients/claude-plugin"
_CHOICES = ("hooks", "record")


def files() -> dict[str, bytes]:
    """By its path in the repository, each file's content."""
    client = known_clients()["claude-code"]
    assert client.hooks
    about = {"name": connecting.PLUGIN, "description": metadata.metadata("openbrain")["Summary"]}
    makers = {"name": "Open Brain"}
    hooks = {
        event: [client.hooks.entry(event, matcher, {"command": "brain hook claude"})]
        for choice in _CHOICES
        for event, matcher in client.hooks.events[choice].items()
    }
    server = connecting.Launch(["brain"], {}).server(client)
    described: dict[str, Any] = {
        ".claude-plugin/marketplace.json": about
        | {"owner": makers, "plugins": [about | {"source": f"./{FOLDER}"}]},
        f"{FOLDER}/.claude-plugin/plugin.json": about
        | {"version": openbrain.__version__, "author": makers, "license": "MIT"},
        f"{FOLDER}/hooks/hooks.json": {"hooks": hooks},
        f"{FOLDER}/.mcp.json": {"mcpServers": {connecting.SERVER: server}},
    }
    written = {path: f"{json.dumps(each, indent=2)}\n".encode() for path, each in described.items()}
    return written | {
        f"{FOLDER}/skills/{e}/SKILL.md": connecting.skill(e) for e in connecting.SKILLS
    }


def write() -> None:
    for path, content in files().items():
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / path).write_bytes(content)
