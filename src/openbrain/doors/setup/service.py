"""Keeping a door running under the user's service manager: systemd or launchd."""

import os
import shlex
import sys
import time
from pathlib import Path
from typing import Literal

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError, SettingsError
from openbrain.base.files import replacing
from openbrain.core.reply import Reply
from openbrain.domain.keys import key_variables, save_keys
from openbrain.domain.keys import saved_keys as keys_in
from openbrain.domain.settings import ENVIRONMENT, load_settings
from openbrain.doors.setup import program
from openbrain.doors.setup.changes import Changes, Outcome, Report, Step
from openbrain.doors.setup.config_files import bytes_of
from openbrain.doors.setup.service_managers import WITHOUT_A_MANAGER, Launchd, Manager, Systemd

_OF_OTHER_SYSTEMS = ("AUTH_TOKEN_", "BIG_BRAIN_MCP_TOKEN", "OPENBRAIN_BRAIN_KEY")  # Their tokens.
_SETTLE_SECONDS = 4.0  # Long enough for a bad start to fail, and over before the restart.


class ServiceReport(Report):
    definition: str | None = None
    token: str | None = None


class ServiceStatus(Reply):
    name: str
    state: Literal["running", "stopped", "not installed"]
    file: str
    log: str


def manager_for(door: str, home: Path) -> Manager:
    kind = {"linux": Systemd, "darwin": Launchd}.get(sys.platform)
    if kind is None:
        raise SettingsError(
            f"Services need systemd or launchd. {WITHOUT_A_MANAGER.format(door=door)}"
        )
    return kind(door, home)


def install(manager: Manager, options: list[str], *, dry_run: bool = False) -> ServiceReport:
    for word in (*manager.pinned.values(), *options):
        if not word.isprintable():
            raise InvalidInputError(f"A service cannot be given {word!r}. Choose a plainer name.")
    if not dry_run:
        manager.check()
    in_this_shell = {name for name, value in os.environ.items() if value}
    variables, settings = _carried_variables(manager), load_settings(manager.home)
    # An earlier version kept keys among the variables, where they would outlast a new one.
    for name in key_variables(settings.embedding, settings.llm):
        variables.pop(name, None)
        if name not in in_this_shell and name in keys_in(manager.home):
            os.environ.pop(name, None)
    saved_keys = [] if dry_run else save_keys(manager.home, settings.embedding, settings.llm)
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
    report.notices += saved_keys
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
    """The environment variables that the service gets.

    Those of an earlier install stay, so that a repeat from a bare shell keeps the database.
    """
    try:
        words = shlex.split(decode(bytes_of(manager.variables_file) or b""), comments=True)
        earlier = dict(word.split("=", 1) for word in words)
    except ValueError:
        raise SettingsError(
            f"Cannot read {manager.variables_file}. Write each line as NAME='value'."
        ) from None
    # From here on, this process sees the settings and the store that the service will.
    os.environ.update({k: v for k, v in earlier.items() if not os.environ.get(k)})
    names = {*earlier, *_relevant_variables()}
    return {name: os.environ[name] for name in sorted(names) if os.environ.get(name)}


def _relevant_variables() -> set[str]:
    # A project is the shell's own: a service answers callers from every project.
    names = {name for key, each in ENVIRONMENT.items() if key != "project" for name in each}
    names.update(name for name in os.environ if name.startswith(_OF_OTHER_SYSTEMS))
    return names


def _write_variables(path: Path, lines: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(lines)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}. Check its folder.") from error


def _first_token(home: Path) -> str | None:
    """Make an admin's token, if nobody could get in otherwise.

    Left to the server, it would be printed into a log.
    """
    from openbrain.client.brain import Brain
    from openbrain.features.access.tokens import first_token

    with Brain.open(home) as brain:
        return first_token(brain.runtime)


def _start(manager: Manager, *, is_stale: bool) -> Step:
    """Enable the service, and restart it unless it is running and up to date.

    A failure is a step and not an error, so that the token is still shown.
    """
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
