"""`brain spool`: the writes that wait on this machine. No store is opened."""

from typing import Annotated

import typer

from openbrain.base.paths import find_home
from openbrain.base.spool import CAPTURES, FOLDER, SLACK, Spool
from openbrain.core.reply import Reply
from openbrain.domain.settings import load_settings
from openbrain.doors.cli.commands import JsonFlag, show


class Waiting(Reply):
    waiting: int
    refused: int
    of_other_tokens: int
    folder: str


def spool(
    retry: Annotated[bool, typer.Option("--retry", help="Send the refused ones again.")] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Send those of other tokens with this one.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Count the writes that wait on this machine. The next command sends them."""
    settings = load_settings(home := find_home())
    own = Spool(str(home), settings.url, settings.token)
    every = own, Spool(str(home), door=SLACK), Spool(str(home), door=CAPTURES)
    for each in every if retry else ():
        each.retry_refused()
    if adopt:
        own.adopt()
    found = Waiting(
        waiting=sum(len(each.waiting()) for each in every),
        refused=sum(len(each.refused()) for each in every),
        of_other_tokens=len(own.of_other_tokens()),
        folder=str(home / FOLDER),
    )
    show(found, json)
