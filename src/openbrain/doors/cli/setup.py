"""The commands that configure other programs."""

import json as json_format
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from openbrain.base.agents import calling_agent
from openbrain.base.errors import InvalidInputError, VaultError
from openbrain.base.paths import find_home
from openbrain.domain.fields import as_list
from openbrain.doors.cli.commands import JsonFlag, opened, show
from openbrain.doors.cli.terminal import ProgressBars, print_json

if TYPE_CHECKING:
    from openbrain.doors.setup.changes import Report, Step
    from openbrain.doors.setup.profiles import Profiles


def _flag(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False)


_CLIENTS = {"claude": "claude-code", "agy": "antigravity"}  # As `brain agents` calls them.

_DryRun = Annotated[bool, _flag("Only show what would change.", "--dry-run", "-n")]
_Replace = Annotated[bool, _flag("Back up and replace what was edited by hand.", "--replace")]
_Prune = Annotated[bool, _flag("Remove unedited copies of what is gone.", "--prune")]
_Agents = Annotated[
    list[str] | None, typer.Argument(help="claude, codex or agy; else all that have a profile.")
]


def setup(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="The vault; by default the attached one, or ~/brain."),
    ] = None,
    no_vault: Annotated[bool, _flag("Keep everything in the database.", "--no-vault")] = False,
    adopt: Annotated[
        bool, _flag("Take the folder even if it does not look like notes.", "--adopt")
    ] = False,
    client: Annotated[list[str] | None, _flag("Only these, found or not.", "--client")] = None,
    hooks: Annotated[bool | None, _flag("Give context when a session starts. On at first.")] = None,
    record: Annotated[bool | None, _flag("Record sessions. A terminal asks, once.")] = None,
    past: Annotated[
        bool | None,
        _flag("Bring in past sessions and Claude Code's memory files. A terminal asks, once."),
    ] = None,
    record_tools: Annotated[bool | None, _flag("Note edits and commands.")] = None,
    recall: Annotated[bool | None, _flag("Add clearly relevant memories to each prompt.")] = None,
    dry_run: _DryRun = False,
    undo: Annotated[bool, _flag("Disconnect the assistants again.", "--undo")] = False,
    json: JsonFlag = False,
) -> None:
    """Make a vault, fetch the models, and connect the assistants that are installed."""
    from openbrain.doors.setup.wizard import Setup

    if folder and no_vault:
        raise InvalidInputError("Give either a folder or --no-vault.")
    choices = {"hooks": hooks, "record": record, "record_tools": record_tools, "recall": recall}
    choices["past"] = past
    can_ask = (
        sys.stdin.isatty() and sys.stdout.isatty() and not (json or dry_run or calling_agent())
    )
    with ProgressBars() as progress:
        run = Setup(
            find_home(),
            dry_run,
            [_CLIENTS.get(e.strip(), e.strip()) for each in client or () for e in as_list(each)],
            progress,
            _confirm if can_ask else None,
        )
        report = (
            run.undo()
            if undo
            else run.install(folder, with_vault=not no_vault, adopt=adopt, choices=choices)
        )
    _show_report(report, json)


def _confirm(question: str) -> bool:
    ProgressBars.clear()
    return typer.confirm(question, default=True)


def instructions(
    github: Annotated[
        bool, _flag("For a chat that reads the vault through GitHub.", "--github")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Print instructions to paste into any other assistant."""
    from openbrain.doors.setup.instructions import THROUGH_GITHUB, WITH_TOOLS

    text = THROUGH_GITHUB if github else WITH_TOOLS
    print_json(json_format.dumps({"text": text}) if json else text.rstrip())


def status(agents: _Agents = None, json: JsonFlag = False) -> None:
    """Show what install would change."""
    with _profiles(json, may_fail=False) as (profiles, _, steps):
        steps += profiles.install(agents or [], dry_run=True, replace=False, prune=False)


def install(
    agents: _Agents = None,
    dry_run: _DryRun = False,
    replace: _Replace = False,
    prune: _Prune = False,
    json: JsonFlag = False,
) -> None:
    """Apply the vault's profiles to this machine."""
    with _profiles(json) as (profiles, _, steps):
        steps += profiles.install(agents or [], dry_run=dry_run, replace=replace, prune=prune)


def save(
    agent: Annotated[str, typer.Argument(help="claude, codex or agy.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders of that agent's.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        _flag("A key of its settings, such as model or hooks.Stop.", "--setting", "-s"),
    ] = None,
    force: Annotated[bool, _flag("Replace another version in the vault.", "--force")] = False,
    json: JsonFlag = False,
) -> None:
    """Copy an agent's instructions, skills, files or single settings into the vault."""
    with _profiles(json) as (profiles, _, steps):
        steps += profiles.save(agent, paths or [], setting or [], force=force)


def render(
    check: Annotated[
        bool, _flag("Fail if a copy is out of date, and write nothing.", "--check")
    ] = False,
    replace: _Replace = False,
    prune: _Prune = False,
    json: JsonFlag = False,
) -> None:
    """Write each agent's copy of the skills in agents/skills."""
    from openbrain.doors.setup import rendering

    with _profiles(json) as (profiles, folder, steps):
        steps += rendering.render(
            profiles.changes, folder, check=check, replace=replace, prune=prune
        )


@contextmanager
def _profiles(
    as_json: bool, *, may_fail: bool = True
) -> Iterator[tuple["Profiles", Path, list["Step"]]]:
    from openbrain.client.brain import Brain
    from openbrain.doors.setup.changes import Report
    from openbrain.doors.setup.profiles import Profiles

    with opened(None, None) as (target, caller):
        brain = Brain(target, caller)
        runtime = brain.runtime
        brain.vault()
        if not (vault := runtime.vaults.of(runtime.settings.namespace)):
            raise VaultError(
                "Profiles live in a vault. Run `brain setup` or `brain vault attach` first."
            )
        folder = vault.root / vault.layout.folders["agents"]
        profiles, report = Profiles(runtime.home, folder), Report(steps=[])
        yield profiles, folder, report.steps
        own = [
            e.relative_to(vault.root).as_posix()
            for e in profiles.changes.applied
            if e.is_relative_to(vault.root)
        ]
        report.notices += vault.git_sync.after_write(own, "save") if own else []
    if not report.steps:
        report.notices.append(
            f"There is nothing to do. The profiles are in {folder}; `brain agents save claude` "
            "starts one."
        )
    _show_report(report, as_json, may_fail=may_fail)


def _show_report(report: "Report", as_json: bool, *, may_fail: bool = True) -> None:
    show(report, as_json)
    if may_fail and (failure := report.failure()):
        sys.exit(f"brain: {failure}")
