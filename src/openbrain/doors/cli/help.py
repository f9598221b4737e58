"""The lists of commands: a short one for `brain --help`, and `brain help --all`."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from openbrain.base.wording import first_sentence
from openbrain.core.declaration import HelpGroup
from openbrain.doors.cli.own_commands import OWN_COMMANDS
from openbrain.features.catalogue import OPERATIONS

_WIDTH = 80
_OPENING = """\
Usage: brain COMMAND [ARGS]...

One long-term memory for you and your AI assistants. Start with: brain setup"""
_SHORT_CLOSING = """\
Every command takes --json and --help; brain --version shows the version.
For the other commands: brain help --all"""
_FULL_CLOSING = """\
Before a command
  --vault DIR           Attach this folder as the vault.
  --toolset vault       Read the line as big-brain would.
  --version             Show the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Show it, to copy or to change.

Every command takes --json and --help."""


class _Entry(NamedTuple):
    name: str
    group: HelpGroup | None
    summary: str
    help_line: str | None = None
    comes_first: bool = False


def short_help() -> str:
    chosen = [each._replace(summary=each.help_line) for each in _entries() if each.help_line]
    return _page(chosen, _SHORT_CLOSING)


def full_help() -> str:
    return _page(list(_entries()), _FULL_CLOSING)


def _entries() -> Iterator[_Entry]:
    nouns = {name: each for each in OPERATIONS.values() for name in each.command_names}
    for operation in OPERATIONS.values():
        name, *others = operation.command_names
        group = operation.help_group or nouns[name.split()[0]].help_group
        also = f" Also: {', '.join(others)}." if others else ""
        yield _Entry(
            name, group, operation.summary + also, operation.help_line, operation.starts_alone
        )
    for name, command in OWN_COMMANDS.items():
        text = command.body if isinstance(command.body, str) else command.body.__doc__
        yield _Entry(name, command.help_group, first_sentence(text or ""), command.help_line)
        for verb in command.verbs:
            summary = first_sentence(verb.__doc__ or "")
            yield _Entry(f"{name} {verb.__name__}", command.help_group, summary)


def _page(entries: list[_Entry], closing: str) -> str:
    indent = max(len(each.name) for each in entries) + 4
    sections = [_OPENING]
    for group in HelpGroup:
        lines = [
            textwrap.fill(
                each.summary,
                _WIDTH,
                initial_indent=f"  {each.name}".ljust(indent),
                subsequent_indent=" " * indent,
            )
            for each in sorted(entries, key=lambda each: (not each.comes_first, each.name))
            if each.group is group
        ]
        if lines:
            sections.append("\n".join([group.value, *lines]))
    return "\n\n".join([*sections, closing])
