"""Registering the server, the skills and the hooks with one client, and taking them out again."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from openbrain.base.errors import SettingsError
from openbrain.base.files import ORDINARY
from openbrain.doors.setup.changes import Changes, fingerprint
from openbrain.doors.setup.clients import Client
from openbrain.doors.setup.config_files import ConfigFile

SERVER = "openbrain"
SKILLS = ("brain", "capture", "weekly", "open-brain")

# By the choice that installs them, the events and their matchers.
HOOKS: dict[str, dict[str, str | None]] = {
    "hooks": {"SessionStart": None},
    "record": {"Stop": None, "SessionEnd": None},
    "record_tools": {"PostToolUse": "Bash|Edit|Write|MultiEdit|NotebookEdit|apply_patch"},
    "recall": {"UserPromptSubmit": None},
}

_OUR_HOOK = re.compile(r"(?:^|[\s/\\'\"])(?:open)?brain(?:\.exe)?['\"]? hook (?:claude|codex)\b")
_TIMEOUTS = {"SessionEnd": 3}  # The most that Codex allows there.
_USUAL_TIMEOUT = 10


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]

    def server(self, client: Client) -> dict[str, Any]:
        environment = self.environment | {"OPENBRAIN_AGENT": client.name}
        entry = {"command": self.command[0], "args": [*self.command[1:], "mcp"], "env": environment}
        return {"type": "stdio"} | entry if client.says_type else entry

    def hook(self, client: Client) -> str:
        words = [*self.command, "hook", client.command or ""]
        if sys.platform == "win32":
            return subprocess.list2cmdline([*words, "--home", self.environment["OPENBRAIN_HOME"]])
        pinned = (f"{name}={shlex.quote(value)}" for name, value in self.environment.items())
        return " ".join([*pinned, shlex.join(words)])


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
        config.set((*path, "args"), new["args"] + old["args"][old["args"].index("mcp") + 1 :])
        for name, value in new["env"].items():
            config.set((*path, "env", name), value)
    return _saved(changes, config)


def installed_choices(changes: Changes, client: Client) -> set[str]:
    hooks = changes.config(client.hooks_file).get("hooks") if client.hooks_file else None
    listed = hooks.items() if isinstance(hooks, dict) else ()
    present = {event for event, groups in listed if _without_ours(groups) != groups}
    return {choice for choice, events in HOOKS.items() if present & events.keys()}


def set_hooks(changes: Changes, client: Client, launch: Launch | None, choices: set[str]) -> bool:
    assert client.hooks_file
    config = changes.config(client.hooks_file)
    for choice, events in HOOKS.items():
        for event, matcher in events.items():
            old = config.get("hooks", event) or []
            groups = _without_ours(old)
            if launch and choice in choices:
                handler = {
                    "type": "command",
                    "command": launch.hook(client),
                    "timeout": _TIMEOUTS.get(event, _USUAL_TIMEOUT),
                }
                ours = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
                groups = old if ours in old and len(old) == len(groups) + 1 else [*groups, ours]
            if groups != old:
                config.set(("hooks", event), groups or None)
    return _saved(changes, config)


def set_skills(
    changes: Changes, folder: Path, written: dict[str, Any], *, remove: bool
) -> tuple[bool, list[str]]:
    """Install or remove our skills.

    Returns whether any changed, and the names of those that are the user's own.
    """
    is_changed, theirs = False, []
    for name in SKILLS:
        path = folder / name / "SKILL.md"
        ours = (resources.files(__package__) / "skills" / name / "SKILL.md").read_bytes()
        found = changes.read(path)
        if found in (None, ours) or fingerprint(found) == written.get(str(path.resolve()), {}).get(
            "written"
        ):
            is_changed |= changes.write(path, None if remove else ours, ORDINARY)
        else:
            theirs.append(name)
    return is_changed, theirs


def _saved(changes: Changes, config: ConfigFile) -> bool:
    return bool(config.data) and changes.write(config.path, config.data)


def _is_ours(entry: Any) -> bool:
    if not (isinstance(entry, dict) and isinstance(entry.get("args"), list)):
        return False
    words = [Path(str(entry.get("command"))).stem, *entry["args"]]
    return "mcp" in entry["args"] and ("brain" in words or "openbrain" in words)


def _without_ours(groups: Any) -> Any:
    if not isinstance(groups, list):
        raise SettingsError(
            "Its hooks are not lists, so they were left alone. Correct them, and try again."
        )
    kept = []
    for group in groups:
        handlers = group.get("hooks") or [] if isinstance(group, dict) else []
        others = [
            e
            for e in handlers
            if not (isinstance(e, dict) and _OUR_HOOK.search(str(e.get("command"))))
        ]
        if others == handlers:
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept
