"""The commands that are no operation: they set up this machine, or open another door."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import typer

from openbrain.core.declaration import HelpGroup
from openbrain.doors.cli import rescue, servers, service, setup, spool
from openbrain.doors.cli.commands import JsonFlag


def demo(json: JsonFlag = False) -> None:
    """Import a small sample into a throwaway home, and show real searches."""
    from openbrain.doors.cli.demo import show_demo

    show_demo(json)


@dataclass(frozen=True)
class Command:
    """A function, or a description and the functions that are its verbs."""

    body: Callable[..., None] | str
    help_group: HelpGroup
    help_line: str | None = None  # With one, it is in the short help too.
    verbs: Sequence[Callable[..., None]] = ()

    def add_to(self, app: typer.Typer, word: str) -> None:
        if callable(self.body):
            app.command(word)(self.body)
            return
        group = typer.Typer(rich_markup_mode=None, no_args_is_help=True)
        for verb in self.verbs:
            group.command()(verb)
        app.add_typer(group, name=word, help=self.body)


OWN_COMMANDS = {
    "ui": Command(servers.ui, HelpGroup.EVERYDAY, "Do all of this in a browser"),
    "setup": Command(setup.setup, HelpGroup.SET_UP, "Make a vault, and connect your assistants"),
    "demo": Command(demo, HelpGroup.SET_UP, "See it search a small sample"),
    "instructions": Command(setup.instructions, HelpGroup.SET_UP),
    "agents": Command(
        "Keep your assistants' instructions, skills and settings in the vault.",
        HelpGroup.ASSISTANTS,
        verbs=(setup.status, setup.install, setup.save, setup.render),
    ),
    "mcp": Command(servers.mcp, HelpGroup.ASSISTANTS, "Serve an assistant over MCP"),
    "serve": Command(servers.serve, HelpGroup.SERVER, "Serve MCP, REST and the web app over HTTP"),
    "service": Command(
        "Keep a server running, with systemd or launchd.",
        HelpGroup.SERVER,
        verbs=(service.install, service.uninstall, service.status),
    ),
    "rescue": Command(rescue.rescue, HelpGroup.DATA),
    "spool": Command(spool.spool, HelpGroup.SERVER),
    "slack": Command(servers.slack, HelpGroup.SERVER),
    "nats": Command(servers.nats, HelpGroup.SERVER),
    "hook": Command(servers.hook, HelpGroup.PLUMBING),
}
