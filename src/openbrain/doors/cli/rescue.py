"""`brain rescue`: a new store from a damaged one."""

from pathlib import Path
from typing import Annotated

import typer

from openbrain.base.paths import find_home
from openbrain.doors.cli.commands import JsonFlag, show
from openbrain.doors.cli.terminal import ProgressBars


def rescue(
    yes: Annotated[bool, typer.Option("--yes", help="Do it; without this, only say how.")] = False,
    backup: Annotated[
        Path | None, typer.Option(help="A backup to fill gaps from, if not the last automatic one.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Set a damaged store aside, build a new one from all that is left, and name what is lost."""
    from openbrain.features.admin import rescuing

    with ProgressBars() as progress:
        show(rescuing.rescue(find_home(), confirm=yes, backup=backup, progress=progress), json)
