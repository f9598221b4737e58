"""`brain service`: a door that starts at login, and again after a failure."""

import re
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from openbrain.base.errors import InvalidInputError
from openbrain.base.paths import find_home
from openbrain.doors.cli.commands import JsonFlag, show

if TYPE_CHECKING:
    from openbrain.doors.setup.service import ServiceReport

_Door = Annotated[
    Literal["serve", "slack", "nats"],
    typer.Argument(metavar="COMMAND", help="What the service runs."),
]
_DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Only show what would change.")]


def install(
    door: _Door = "serve",
    host: Annotated[str | None, typer.Option(help="As for serve.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="As for serve.")] = None,
    dry_run: _DryRun = False,
    json: JsonFlag = False,
) -> None:
    """Start it now, at every login, and after a failure."""
    from openbrain.doors.setup import service

    options = _listening_options(door, host, port)
    report = service.install(service.manager_for(door, find_home()), options, dry_run=dry_run)
    if json:
        show(report, as_json=True)
    else:
        _print(report)
    if failure := report.failure():
        sys.exit(f"brain: {failure}")


def uninstall(door: _Door = "serve", dry_run: _DryRun = False, json: JsonFlag = False) -> None:
    """Stop it and remove it. Your memories stay."""
    from openbrain.doors.setup import service

    show(service.uninstall(service.manager_for(door, find_home()), dry_run=dry_run), json)


def status(door: _Door = "serve", json: JsonFlag = False) -> None:
    """Show whether it runs, and where its log is."""
    from openbrain.doors.setup import service

    show(service.status(service.manager_for(door, find_home())), json)


def _listening_options(door: str, host: str | None, port: int | None) -> list[str]:
    if host is not None and not re.fullmatch(r"[\w.:%-]+", host):
        raise InvalidInputError(f"{host!r} is not an address. Give one such as 0.0.0.0.")
    options = [f"--{name}={value}" for name, value in (("host", host), ("port", port)) if value]
    if options and door != "serve":
        raise InvalidInputError(f"`brain {door}` listens on no port. Leave out --host and --port.")
    return options


def _print(report: "ServiceReport") -> None:
    """Show the report, with the definition and the token as plain text.

    People copy those two, and a table would fold them.
    """
    show(report.model_copy(update={"definition": None, "token": None}), as_json=False)
    if report.definition:
        print(f"\n{report.definition}", end="")
    if report.token:
        print(f"This first token is an admin's, and is not shown again:\n{report.token}")
