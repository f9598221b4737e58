"""Agent profiles: each assistant's instructions, skills, files and settings, kept in the vault.

Only the instructions are linked. Everything else can hold something that runs, so it is copied, and
a change that git has pulled does nothing until `install`.
"""

import fnmatch
import json
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError
from openbrain.base.files import ORDINARY
from openbrain.base.masking import Masker, find_secrets
from openbrain.base.spool import read_or_none, write_private
from openbrain.base.wording import did_you_mean, shorten
from openbrain.doors.setup import merging
from openbrain.doors.setup.changes import Changes, Outcome, Step, fingerprint
from openbrain.doors.setup.clients import known_clients
from openbrain.doors.setup.config_files import ConfigFile, bytes_of
from openbrain.doors.setup.hook_settings import is_our_hook

INSTRUCTIONS = "instructions.md"

_STATE = "profiles.json"
_PRIVATE = (
    *("*credential*", "auth.json", "*oauth*", ".env*", "*.pem", "*.key", "id_*", ".claude.json"),
    *(
        "settings*.json",
        "history*",
        "*cache*",
        "*.db",
        "*.sqlite*",
        "*.jsonl",
        "*.log",
        "sessions",
        "projects",
        "shell-snapshots",
    ),
)


@dataclass(frozen=True)
class Agent:
    name: str
    folder: Path
    instructions: Path
    skills: Path
    settings: tuple[Path, ...]


def known_agents() -> dict[str, Agent]:
    clients = known_clients()
    claude, codex, agy = (clients[name].folder for name in ("claude-code", "codex", "antigravity"))
    agents = (
        Agent(
            "claude", claude, claude / "CLAUDE.md", claude / "skills", (claude / "settings.json",)
        ),
        Agent(
            "codex",
            codex,
            codex / "AGENTS.md",
            Path.home() / ".agents" / "skills",
            (codex / "config.toml", codex / "hooks.json"),
        ),
        Agent(
            "agy",
            agy,
            agy / "AGENTS.md",
            agy / "skills",
            (agy.parent / "antigravity-cli" / "settings.json",),
        ),
    )
    return {each.name: each for each in agents}


def agent_called(name: str) -> Agent:
    if name not in (known := known_agents()):
        raise InvalidInputError(
            f"There is no agent {name!r}.{did_you_mean(name, known)} Use {', '.join(known)}."
        )
    return known[name]


def files_under(folder: Path) -> list[Path]:
    if folder.is_dir():
        found = sorted(folder.rglob("*"))
    elif folder.exists():
        found = [folder]
    else:
        found = []
    if linked := next((each for each in (folder, *found) if each.is_symlink()), None):
        raise InvalidInputError(
            f"{linked} is a symbolic link, which a profile cannot hold. Put the file itself there."
        )
    return [each for each in found if each.is_file()]


def mode_of(file: Path) -> int:
    is_executable = file.stat().st_mode & stat.S_IXUSR
    return ORDINARY | 0o111 if is_executable else ORDINARY


class Profiles:
    def __init__(self, home: Path, folder: Path) -> None:
        self._home, self._folder = home, folder
        self._state: dict[str, Any] = read_or_none(str(home / _STATE)) or {}
        self.changes = Changes(home)

    def install(self, names: list[str], *, dry_run: bool, replace: bool, prune: bool) -> list[Step]:
        """Apply the vault's profiles to this machine.

        What was edited on this machine is a conflict, and stays unless `replace`.
        """
        agents = list(map(agent_called, names)) or [
            e for e in known_agents().values() if (self._folder / e.name).is_dir()
        ]
        found: list[tuple[str, Outcome, str]] = []
        for agent in agents:
            files_under(self._folder / agent.name)
            found += [
                *self._link(agent, replace),
                *self._copy(agent, replace, prune),
                *self._merge(agent, replace),
            ]
            if (override := agent.folder / "AGENTS.override.md").exists() and agent.name == "codex":
                found.append(
                    (
                        str(override),
                        "skipped",
                        "Codex reads this instead of the profile's instructions.",
                    )
                )
        if not dry_run:
            self._finish()
        return [
            Step(name=n, outcome="planned" if dry_run and o == "done" else o, detail=d)
            for n, o, d in found
        ]

    def save(self, name: str, paths: list[Path], keys: list[str], *, force: bool) -> list[Step]:
        """Copy an agent's files and settings into the vault.

        With nothing named: the instructions, and whatever was installed and then edited here.
        """
        agent = agent_called(name)
        if not (paths or keys):
            installed = map(Path, self._state.get(name, {}).get("files", {}))
            paths = [
                each
                for each in (agent.instructions, *installed)
                if each.is_file() and not each.is_symlink()
            ]
        places = (
            each if each.exists() else agent.folder / each for each in map(Path.expanduser, paths)
        )
        steps = [
            self._save_file(agent, file, force)
            for place in places
            for file in _existing(Path(os.path.normpath(place.absolute())))
        ]
        steps += [self._save_setting(agent, key) for key in keys]
        self._finish()
        return steps

    def _link(self, agent: Agent, replace: bool) -> Iterator[tuple[str, Outcome, str]]:
        source, place = self._folder / agent.name / INSTRUCTIONS, agent.instructions
        is_ours = place.is_symlink() and place.readlink() == source
        if not source.is_file():
            if is_ours:
                self.changes.link(place, None)
                yield str(place), "done", "Remove the dead link."
        elif is_ours:
            yield str(place), "kept", ""
        elif replace or bytes_of(place) in (None, source.read_bytes()):
            self.changes.link(place, source)
            yield str(place), "done", f"Link to {source}."
        else:
            yield (
                str(place),
                "conflict",
                "It differs from the vault's. Save it with --force, or install with --replace.",
            )

    def _copy(self, agent: Agent, replace: bool, prune: bool) -> Iterator[tuple[str, Outcome, str]]:
        profile, applied = self._folder / agent.name, self._state_of(agent, "files")
        sources = {
            place / file.relative_to(profile / part): file
            for part, place in (("skills", agent.skills), ("files", agent.folder))
            for file in files_under(profile / part)
        }
        bundled = read_or_none(str(self._home / "setup.json")) or {}
        for place, source in sources.items():
            wanted, own = source.read_bytes(), fingerprint(bytes_of(place))
            is_unedited = own in (
                None,
                applied.get(str(place)),
                bundled.get(str(place), {}).get("written"),
            )
            if place in agent.settings or not (
                replace or is_unedited or own == fingerprint(wanted)
            ):
                yield (
                    str(place),
                    "conflict",
                    "It was edited here. Save it, or install with --replace.",
                )
                continue
            is_changed = self.changes.write(place, wanted, mode_of(source))
            applied[str(place)] = fingerprint(wanted)
            if is_changed:
                yield str(place), "done", "Copy from the vault."
            else:
                yield str(place), "kept", ""
        for gone in applied.keys() - set(map(str, sources)):
            if prune and fingerprint(bytes_of(Path(gone))) in (None, applied.pop(gone)):
                self.changes.write(Path(gone), None)
                yield gone, "done", "Remove it, as the vault has."
            elif not prune:
                yield gone, "skipped", "The vault no longer has it; --prune removes it."

    def _merge(self, agent: Agent, replace: bool) -> Iterator[tuple[str, Outcome, str]]:
        for place in agent.settings:
            source, applied = (
                self._folder / agent.name / place.name,
                self._state_of(agent, "settings"),
            )
            wanted = merging.entries_of(ConfigFile(source, bytes_of(source)).values)
            config = self.changes.config(place)
            applied[place.name], changed, conflicts = merging.merge(
                config, wanted, applied.get(place.name, {}), replace=replace
            )
            if changed:
                self.changes.write(place, config.data)
            for name in changed:
                value = (
                    shorten(json.dumps(wanted[name], default=str), 300)
                    if name in wanted
                    else "removed"
                )
                yield f"{place}: {merging.label(name)}", "done", value
            for name in conflicts:
                yield (
                    f"{place}: {merging.label(name)}",
                    "conflict",
                    "It was changed here. Save it with --setting, or install with --replace.",
                )

    def _save_file(self, agent: Agent, file: Path, force: bool) -> Step:
        profile = self._folder / agent.name
        if file in agent.settings:
            raise InvalidInputError(
                f"{file} also holds what is private. Save single keys with --setting."
            )
        if file == agent.instructions:
            target = profile / INSTRUCTIONS
        elif file.is_relative_to(agent.skills):
            target = profile / "skills" / file.relative_to(agent.skills)
        elif file.is_relative_to(agent.folder) and ".." not in file.parts:
            target = profile / "files" / file.relative_to(agent.folder)
        else:
            raise InvalidInputError(
                f"{file} is not under {agent.folder}. Name a file of that agent's."
            )
        parts = target.relative_to(profile).parts[1:]
        if any(
            fnmatch.fnmatch(part.lower(), pattern)
            for part in (parts[-1:] if file.is_relative_to(agent.skills) else parts)
            for pattern in _PRIVATE
        ):
            raise InvalidInputError(
                f"{file} looks like a credential, a history or a cache, so nothing was saved."
            )
        data, applied = file.read_bytes(), self._state_of(agent, "files")
        if secrets := find_secrets(decode(data)):
            raise InvalidInputError(
                f"{file} holds a secret ({secrets[0].label}), so nothing was saved. Take it "
                "out first."
            )
        if not force and fingerprint(bytes_of(target)) not in (
            None,
            fingerprint(data),
            applied.get(str(file)),
        ):
            return Step(
                name=str(file),
                outcome="conflict",
                detail="The vault has another version; --force replaces it.",
            )
        is_changed = self.changes.write(target, data, mode_of(file))
        if file == agent.instructions:
            self.changes.link(file, target)
        else:
            applied[str(file)] = fingerprint(data)
        return Step(name=str(file), outcome="done" if is_changed else "kept", detail=str(target))

    def _save_setting(self, agent: Agent, key: str) -> Step:
        for place in agent.settings:
            local = merging.entries_of(self.changes.config(place).values)
            # Our own hooks and server name this machine's paths; `brain setup` writes those.
            chosen = {
                n: v
                for n, v in local.items()
                if f"{merging.label(n)}.".startswith(f"{key}.")
                and not is_our_hook(v)
                and '"openbrain"' not in n
            }
            if not chosen:
                continue
            masker = Masker()
            masker.value([{merging.label(name): value} for name, value in chosen.items()])
            masker.value([" ".join(map(str, e)) for e in chosen.values() if isinstance(e, list)])
            if masker.found:
                raise InvalidInputError(
                    f"{key} holds a secret ({next(iter(masker.found))}), so nothing was saved."
                )
            fragment = self.changes.config(self._folder / agent.name / place.name)
            gone = {
                n: None
                for n in merging.entries_of(fragment.values)
                if f"{merging.label(n)}.".startswith(f"{key}.") and n not in chosen
            }
            for name, value in (gone | chosen).items():
                merging.put(fragment, name, value)
            self._state_of(agent, "settings").setdefault(place.name, {}).update(chosen)
            is_changed = self.changes.write(fragment.path, fragment.data, ORDINARY)
            return Step(
                name=key, outcome="done" if is_changed else "kept", detail=str(fragment.path)
            )
        raise InvalidInputError(
            f"{agent.name} has no setting {key!r} on this machine. Check its spelling."
        )

    def _state_of(self, agent: Agent, part: str) -> dict[str, Any]:
        own: dict[str, Any] = self._state.setdefault(agent.name, {}).setdefault(part, {})
        return own

    def _finish(self) -> None:
        self.changes.apply()
        write_private(str(self._home / _STATE), json.loads(json.dumps(self._state, default=str)))


def _existing(place: Path) -> list[Path]:
    if not place.exists():
        raise InvalidInputError(f"There is no {place}. Name a file or folder of that agent's.")
    return files_under(place)
