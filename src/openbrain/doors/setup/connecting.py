"""Registering the server, the skills and the hooks with one client, and taking them out again."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path, PureWindowsPath
from typing import Any

from openbrain.base.errors import SettingsError
from openbrain.base.files import ORDINARY
from openbrain.doors.setup.changes import Changes, fingerprint
from openbrain.doors.setup.clients import Client
from openbrain.doors.setup.config_files import ConfigFile
from openbrain.doors.setup.hook_settings import without_ours

SERVER = "openbrain"
PLUGIN = "open-brain"
SKILLS = ("brain", "capture", "weekly", "tidy", "open-brain")

_BRIEF = ["--replies", "brief"]


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]

    def server(self, client: Client) -> dict[str, Any]:
        environment = self.environment | {"OPENBRAIN_AGENT": client.name}
        entry = {
            "command": self.command[0],
            "args": [*self.command[1:], "mcp", *_BRIEF],
            "env": environment,
        }
        return {"type": "stdio"} | entry if client.says_type else entry


def register(changes: Changes, client: Client, launch: Launch | None) -> bool:
    """Put our server in the client's settings, or with no launch take it out.

    What the user added to our entry stays. Returns whether the file changes.
    """
    config, path = changes.config(client.servers_file), (client.servers_key, SERVER)
    old = config.get(*path)
    if old and not _is_ours(old):
        if launch is None:
            return False
        raise SettingsError(
            f"{config.path} has another server called {SERVER!r}. Rename or remove it."
        )
    if launch is None or not old:
        config.set(path, launch and launch.server(client))
    else:
        new = launch.server(client)
        config.set((*path, "command"), new["command"])
        options = old["args"][old["args"].index("mcp") + 1 :]
        if not any(str(each).startswith("--replies") for each in options):
            options += _BRIEF
        config.set((*path, "args"), [*launch.command[1:], "mcp", *options])
        for name, value in new["env"].items():
            config.set((*path, "env", name), value)
    return _saved(changes, config)


def has_plugin(changes: Changes, client: Client) -> bool:
    """Whether our plugin gives it the server, the skills and the hooks already."""
    enabled = changes.config(client.hooks_file).get("enabledPlugins") if client.hooks_file else None
    plugins = enabled.items() if isinstance(enabled, dict) else ()
    return any(is_on and name.partition("@")[0] == PLUGIN for name, is_on in plugins)


def installed_choices(changes: Changes, client: Client) -> set[str]:
    if not (client.hooks and client.hooks_file):
        return set()
    hooks = changes.config(client.hooks_file).get("hooks")
    listed = hooks if isinstance(hooks, dict) else {}
    return {
        choice
        for choice, events in client.hooks.events.items()
        if any(without_ours(listed[e]) != listed[e] for e in events if e in listed)
    }


def set_hooks(changes: Changes, client: Client, launch: Launch | None, choices: set[str]) -> bool:
    assert client.hooks
    assert client.hooks_file
    config = changes.config(client.hooks_file)
    for choice, events in client.hooks.events.items():
        for event, matcher in events.items():
            old = config.get("hooks", event) or []
            entries = without_ours(old)
            if launch and choice in choices:
                words = [*launch.command, "hook", client.command or ""]
                handler = client.hooks.handler(words, launch.environment)
                ours = client.hooks.entry(event, matcher, handler)
                entries = old if ours in old and len(old) == len(entries) + 1 else [*entries, ours]
                if client.hooks.is_flat and config.get("version") is None:
                    config.set(("version",), 1)
            if entries != old:
                config.set(("hooks", event), entries or None)
    return _saved(changes, config)


def skill(name: str) -> bytes:
    return (resources.files(__package__) / "skills" / name / "SKILL.md").read_bytes()


def set_skills(
    changes: Changes, folder: Path, written: dict[str, Any], *, remove: bool
) -> tuple[bool, list[str]]:
    """Install or remove our skills.

    Returns whether any changed, and the names of those that are the user's own.
    """
    is_changed, theirs = False, []
    for name in SKILLS:
        path = folder / name / "SKILL.md"
        ours = skill(name)
        found = changes.read(path)
        if found in (None, ours) or fingerprint(found) == written.get(str(path.resolve()), {}).get(
            "written"
        ):
            is_changed |= changes.write(path, None if remove else ours, ORDINARY)
        else:
            theirs.append(name)
    return is_changed, theirs


def _saved(changes: Changes, config: ConfigFile) -> bool:
    has_content = bool(config.data or changes.read(config.path))  # Ours may have been all of it.
    return has_content and changes.write(config.path, config.data)


def _is_ours(entry: Any) -> bool:
    if not (isinstance(entry, dict) and isinstance(entry.get("args"), list)):
        return False
    # Such a path reads both kinds of slash.
    words = [PureWindowsPath(str(entry.get("command"))).stem, *entry["args"]]
    return "mcp" in entry["args"] and ("brain" in words or "openbrain" in words)
