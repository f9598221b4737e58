"""Keeping a door running under the user's service manager: systemd or launchd."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError, SettingsError
from openbrain.base.files import replacing
from openbrain.base.paths import models_folder
from openbrain.core.reply import Reply
from openbrain.domain.settings import ENVIRONMENT, OPENAI_URL, Settings, load_settings
from openbrain.doors.setup import program
from openbrain.doors.setup.changes import Changes, Outcome, Report, Step
from openbrain.doors.setup.config_files import bytes_of

_SETTLE_SECONDS = 4.0  # Long enough for a bad start to fail, and over before the restart.
_RESTART_SECONDS = 10
_PATIENCE_SECONDS = 120
_OTHERWISE = "Run `brain {door}` under a supervisor of your own, or use the container image."


class ServiceReport(Report):
    definition: str | None = None
    token: str | None = None


class ServiceStatus(Reply):
    name: str
    state: Literal["running", "stopped", "not installed"]
    file: str
    log: str


@dataclass(frozen=True)
class Manager(ABC):
    """One door's service, as one kind of service manager knows it."""

    door: str
    home: Path

    @property
    def variables_file(self) -> Path:
        """Secrets stay in the home: people keep their units in repositories of dotfiles."""
        return self.home / f"service-{self.door}.env"

    @property
    def pinned(self) -> dict[str, str]:
        return {"OPENBRAIN_HOME": str(self.home), "OPENBRAIN_MODELS": str(models_folder())}

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @property
    @abstractmethod
    def log(self) -> str:
        """The command that shows it."""

    @abstractmethod
    def definition(self, command: list[str]) -> bytes: ...

    @abstractmethod
    def check(self) -> None:
        """Fail unless this manager runs for the user."""

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def enable(self) -> None:
        """From now on, it starts when the user logs in."""

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def _require(self, *probe: str) -> None:
        if (done := _ask(*probe)).returncode:
            raise SettingsError(
                f"No service manager answers for this user ({probe[0]}: {_cause(done)}). Log in "
                f"directly, not through su or sudo. Or: {_OTHERWISE.format(door=self.door)}"
            )


class Systemd(Manager):
    _CONTROL = ("systemctl", "--user")

    @property
    def name(self) -> str:
        return f"openbrain-{self.door}.service"

    @property
    def file(self) -> Path:
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(config, "systemd", "user", self.name)

    @property
    def log(self) -> str:
        return f"journalctl --user -u {self.name}"

    def definition(self, command: list[str]) -> bytes:
        if re.search(r"""['"\\]""", command[0]):  # systemd takes these only in an argument.
            command = ["/usr/bin/env", *command]
        # It expands $ in arguments alone, and reads the path of an EnvironmentFile as a glob.
        words = [command[0], *(each.replace("$", "$$") for each in command[1:])]
        variables = re.sub(r"[\\*?\[]", r"\\\g<0>", str(self.variables_file))
        lines = (
            "[Unit]",
            f"Description=Open Brain ({self.door})",
            "# A database that is away for an hour is no reason to give up.",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            f"ExecStart={' '.join(map(self._quoted, words))}",
            *(f"Environment={self._quoted(f'{k}={v}')}" for k, v in self.pinned.items()),
            f"EnvironmentFile={variables}",
            "Restart=on-failure",
            f"RestartSec={_RESTART_SECONDS}",
            "",
            "[Install]",
            "WantedBy=default.target",
        )
        return "".join(f"{line}\n" for line in lines).replace("%", "%%").encode()

    def check(self) -> None:
        self._require(*self._CONTROL, "show", "--property=Version")

    def is_running(self) -> bool:
        return _ask(*self._CONTROL, "is-active", self.name).returncode == 0

    def enable(self) -> None:
        _order(*self._CONTROL, "enable", self.name)

    def restart(self) -> None:
        _order(*self._CONTROL, "daemon-reload")
        _order(*self._CONTROL, "restart", self.name)

    def remove(self) -> None:
        _order(*self._CONTROL, "disable", "--now", self.name)
        self.file.unlink(missing_ok=True)  # Disabling removes one that is a link.
        _order(*self._CONTROL, "daemon-reload")

    @staticmethod
    def _quoted(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Launchd(Manager):
    @property
    def name(self) -> str:
        return f"openbrain.{self.door}"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"

    @property
    def log(self) -> str:
        return shlex.join(("tail", str(self._log_file)))

    def definition(self, command: list[str]) -> bytes:
        # launchd cannot read variables from a file, so a shell does.
        loader = ["/bin/sh", "-ac", '. "$0" && exec "$@"', str(self.variables_file)]
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": [*loader, *command],
                "EnvironmentVariables": self.pinned,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ThrottleInterval": _RESTART_SECONDS,
                "ProcessType": "Interactive",  # Any other has its CPU and disk throttled.
                "StandardOutPath": str(self._log_file),
                "StandardErrorPath": str(self._log_file),
            }
        )

    def check(self) -> None:
        self._require("launchctl", "print", self._domain)

    def is_running(self) -> bool:
        return "state = running" in _ask("launchctl", "print", self._target).stdout

    def enable(self) -> None:
        _order("launchctl", "enable", self._target)

    def restart(self) -> None:
        self._unload()
        _order("launchctl", "bootstrap", self._domain, str(self.file))

    def remove(self) -> None:
        self._unload()
        self.file.unlink()

    @property
    def _log_file(self) -> Path:
        return self.home / f"service-{self.door}.log"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{self.name}"

    def _is_loaded(self) -> bool:
        return _ask("launchctl", "print", self._target).returncode == 0

    def _unload(self) -> None:
        if self._is_loaded():
            _order("launchctl", "bootout", self._target)
        # That returns while the program is still stopping, and loading it again would fail.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._is_loaded() and time.monotonic() < deadline:
            time.sleep(0.2)


def manager_for(door: str, home: Path) -> Manager:
    kind = {"linux": Systemd, "darwin": Launchd}.get(sys.platform)
    if kind is None:
        raise SettingsError(f"Services need systemd or launchd. {_OTHERWISE.format(door=door)}")
    return kind(door, home)


def install(manager: Manager, options: list[str], *, dry_run: bool = False) -> ServiceReport:
    for word in (*manager.pinned.values(), *options):
        if not word.isprintable():
            raise InvalidInputError(f"A service cannot be given {word!r}. Choose a plainer name.")
    if not dry_run:
        manager.check()
    variables = _carried_variables(manager)
    lines = "".join(f"{k}={shlex.quote(v)}\n" for k, v in sorted(variables.items())).encode()
    is_copied = program.is_throwaway() and not dry_run
    command = program.install_durably(manager.home) if is_copied else program.own_command()
    definition = manager.definition([*command, manager.door, *options])
    changes = Changes(manager.home)
    has_new_definition = changes.write(manager.file, definition)
    has_new_variables = bytes_of(manager.variables_file) != lines
    report = ServiceReport(
        steps=[
            _step("program", program.is_throwaway(), dry_run, shlex.join(command)),
            _step("definition", has_new_definition, dry_run, str(manager.file)),
            _step("variables", has_new_variables, dry_run, ", ".join(variables) or "None."),
        ]
    )
    if dry_run:
        report.definition = definition.decode()
        return report
    changes.apply()
    report.notices += [f"The earlier definition is now {e}." for e in changes.backups.values()]
    _write_variables(manager.variables_file, lines)
    if manager.door == "serve":
        report.token = _first_token(manager.home)
    is_stale = is_copied or has_new_definition or has_new_variables
    report.steps.append(_start(manager, is_stale=is_stale))
    if isinstance(manager, Systemd) and has_new_definition:
        report.notices.append(
            "It runs while you are logged in; always, after `loginctl enable-linger`."
        )
    return report


def uninstall(manager: Manager, *, dry_run: bool = False) -> Report:
    if not manager.file.exists():
        return Report(steps=[Step(name="service", outcome="skipped", detail="None is installed.")])
    if not dry_run:
        manager.check()
        try:
            manager.remove()
            manager.variables_file.unlink(missing_ok=True)
        except OSError as error:
            raise SettingsError(
                f"Cannot remove {error.filename}: {error.strerror}. Check its folder's mode."
            ) from error
    return Report(steps=[_step("service", True, dry_run, f"Stop and remove {manager.file}")])


def status(manager: Manager) -> ServiceStatus:
    found = ServiceStatus(
        name=manager.name, state="not installed", file=str(manager.file), log=manager.log
    )
    if manager.file.exists():
        manager.check()
        found.state = "running" if manager.is_running() else "stopped"
    return found


def _step(name: str, is_change: bool, dry_run: bool, detail: str) -> Step:
    outcome: Outcome = "kept" if not is_change else "planned" if dry_run else "done"
    return Step(name=name, outcome=outcome, detail=detail)


def _carried_variables(manager: Manager) -> dict[str, str]:
    """Those of an earlier install stay, so that a repeat from a bare shell keeps the database."""
    try:
        words = shlex.split(decode(bytes_of(manager.variables_file) or b""), comments=True)
        earlier = dict(word.split("=", 1) for word in words)
    except ValueError:
        raise SettingsError(
            f"Cannot read {manager.variables_file}. Write each line as NAME='value'."
        ) from None
    # From here on, this process sees the settings and the store that the service will.
    os.environ.update({k: v for k, v in earlier.items() if not os.environ.get(k)})
    names = {*earlier, *_relevant_variables(load_settings(manager.home))}
    return {name: os.environ[name] for name in sorted(names) if os.environ.get(name)}


def _relevant_variables(settings: Settings) -> set[str]:
    # A project is the shell's own: a service answers callers from every project.
    names = {name for key, each in ENVIRONMENT.items() if key != "project" for name in each}
    for endpoint, is_openai in (
        (settings.embedding, settings.embedding.provider == "openai"),
        (settings.llm, bool(settings.llm.model)),
    ):
        if endpoint.api_key_variable:
            names.add(endpoint.api_key_variable)
        elif is_openai and (endpoint.url or OPENAI_URL).rstrip("/") == OPENAI_URL:
            names.add("OPENAI_API_KEY")
    return names


def _write_variables(path: Path, lines: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(lines)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}. Check its folder.") from error


def _first_token(home: Path) -> str | None:
    """Left to the server, it would be printed into a log."""
    from openbrain.client.brain import Brain
    from openbrain.features.tokens import first_token

    with Brain.open(home) as brain:
        return first_token(brain.runtime)


def _start(manager: Manager, *, is_stale: bool) -> Step:
    """A failure is a step and not an error, so that the token is still shown."""
    try:
        manager.enable()
        if not is_stale and manager.is_running():
            return Step(name="service", outcome="kept", detail=f"{manager.name} is running.")
        manager.restart()
    except SettingsError as error:
        return Step(name="service", outcome="failed", detail=str(error))
    time.sleep(_SETTLE_SECONDS)
    if manager.is_running():
        return Step(name="service", outcome="done", detail=f"{manager.name} is running.")
    detail = f"It stopped at once, and will be tried again. See why with: {manager.log}"
    return Step(name="service", outcome="failed", detail=detail)


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", getattr(error, "strerror", str(error)))


def _order(*command: str) -> None:
    if (done := _ask(*command)).returncode:
        raise SettingsError(
            f"`{shlex.join(command)}` failed: {_cause(done)}. Correct that, and try again."
        )


def _cause(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.split()).rstrip(".") or f"exit status {done.returncode}"
