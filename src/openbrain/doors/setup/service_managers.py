"""What differs between systemd and launchd."""

import os
import plistlib
import re
import shlex
import subprocess
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from openbrain.base.errors import SettingsError
from openbrain.base.paths import models_folder

_RESTART_SECONDS = 10
_PATIENCE_SECONDS = 120
WITHOUT_A_MANAGER = "Run `brain {door}` under a supervisor of your own, or use the container image."


@dataclass(frozen=True)
class Manager(ABC):
    """One door's service, as one kind of service manager knows it."""

    door: str
    home: Path

    @property
    def variables_file(self) -> Path:
        """The file of the service's variables.

        Secrets stay in the home, as people keep their units in repositories of dotfiles.
        """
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
        """The command that shows the service's log."""

    @abstractmethod
    def definition(self, command: list[str]) -> bytes: ...

    @abstractmethod
    def check(self) -> None:
        """Fail unless this manager runs for the user."""

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def enable(self) -> None:
        """Have the service start whenever the user logs in."""

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def _require(self, *probe: str) -> None:
        if (done := _run(*probe)).returncode:
            raise SettingsError(
                f"No service manager answers for this user ({probe[0]}: {_cause(done)}). Log in "
                f"directly, not through su or sudo. Or: {WITHOUT_A_MANAGER.format(door=self.door)}"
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
        return _run(*self._CONTROL, "is-active", self.name).returncode == 0

    def enable(self) -> None:
        _run_or_fail(*self._CONTROL, "enable", self.name)

    def restart(self) -> None:
        _run_or_fail(*self._CONTROL, "daemon-reload")
        _run_or_fail(*self._CONTROL, "restart", self.name)

    def remove(self) -> None:
        _run_or_fail(*self._CONTROL, "disable", "--now", self.name)
        self.file.unlink(missing_ok=True)  # Disabling removes one that is a link.
        _run_or_fail(*self._CONTROL, "daemon-reload")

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
        return "state = running" in _run("launchctl", "print", self._target).stdout

    def enable(self) -> None:
        _run_or_fail("launchctl", "enable", self._target)

    def restart(self) -> None:
        self._unload()
        _run_or_fail("launchctl", "bootstrap", self._domain, str(self.file))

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
        return _run("launchctl", "print", self._target).returncode == 0

    def _unload(self) -> None:
        if self._is_loaded():
            _run_or_fail("launchctl", "bootout", self._target)
        # That returns while the program is still stopping, and loading it again would fail.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._is_loaded() and time.monotonic() < deadline:
            time.sleep(0.2)


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", getattr(error, "strerror", str(error)))


def _run_or_fail(*command: str) -> None:
    if (done := _run(*command)).returncode:
        raise SettingsError(
            f"`{shlex.join(command)}` failed: {_cause(done)}. Correct that, and try again."
        )


def _cause(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.split()).rstrip(".") or f"exit status {done.returncode}"
