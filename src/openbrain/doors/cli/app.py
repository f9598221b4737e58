"""How a command line finds its command."""

import json
import re
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

import openbrain
from openbrain import features
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import REGISTRY, Operation
from openbrain.doors.cli.commands import (
    NOT_AN_OPTION,
    JsonFlag,
    VaultFolder,
    command_for,
    use_vault,
)

_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?|--?", re.DOTALL)
_THEIR_TIME = re.compile(r"now-\d+[hd]$")


def run(arguments: list[str]) -> None:
    options, arguments = _split_leading_options(arguments)
    use_vault(options.get("--vault"))
    toolset = options.get("--toolset")
    line = _prepared(arguments)
    parser = _parser_for(line)
    if toolset or not _understands(parser, line):
        from openbrain.doors.compat.command_lines import in_our_words

        line = _prepared(in_our_words(arguments, toolset))
        parser = _parser_for(line)
    parser(line, prog_name="brain", windows_expand_args=False)


def build(word: str | None = None) -> typer.Typer:
    """Make the commands. With a first word that is ours, make only its own, which is quicker."""
    app = typer.Typer(
        cls=_Root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    if word and (alone := _starting_alone(word)):
        app.command(word, **_help_of(alone))(command_for(alone))
        return app

    from openbrain.doors.cli.own_commands import OWN_COMMANDS
    from openbrain.features.catalogue import OPERATIONS

    named = {name: each for each in OPERATIONS.values() for name in each.command_names}
    words = sorted(name for name in (*named, *OWN_COMMANDS) if " " not in name)
    for each in [word] if word in words else words:
        if each in OWN_COMMANDS:
            OWN_COMMANDS[each].add_to(app, each)
        else:
            _add_with_verbs(app, each, named)
    app.command("help")(_help)
    return app


class _Root(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        from openbrain.doors.cli.help import short_help

        formatter.write(short_help())


def _split_leading_options(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Take off the options that come before the command, as they decide how the rest is read."""
    options, rest = {}, list(arguments)
    while rest and rest[0].partition("=")[0] in ("--toolset", "--vault"):
        flag, has_value, value = rest.pop(0).partition("=")
        options[flag] = value if has_value or not rest else rest.pop(0)
    return options, rest


def _prepared(arguments: list[str]) -> list[str]:
    """The line with the capture that a bare text implies, and no text that looks like a flag."""
    # A space tells a thought from a mistyped command.
    if arguments and len(arguments[0].split()) > 1 and not _LIKE_AN_OPTION.fullmatch(arguments[0]):
        arguments = ["capture", *arguments]
    # A text such as "- buy milk" is not an option.
    return [
        NOT_AN_OPTION + each
        if each.startswith("-") and not _LIKE_AN_OPTION.fullmatch(each)
        else each
        for each in arguments
    ]


def _parser_for(line: list[str]) -> Any:
    return get_command(build(line[0] if line else None))


def _understands(parser: Any, line: list[str]) -> bool:
    """Whether the line's command, flags and times are all ours, and not another system's."""
    if any(map(_THEIR_TIME.search, line)):
        return False
    while line and not line[0].startswith("-") and isinstance(parser, TyperGroup):
        if line[0] not in parser.commands:
            return False
        parser, line = parser.commands[line[0]], line[1:]
    known = {flag for each in parser.params for flag in (*each.opts, *each.secondary_opts)}
    flags = takewhile(lambda each: each != "--", (e for e in line if e.startswith("-")))
    return {each.partition("=")[0] for each in flags} <= {*known, "-", "-h", "--help"}


def _starting_alone(word: str) -> Operation[..., Any] | None:
    """The operation of that name, if it can run with only its own file imported."""
    for file in Path(features.__path__[0]).glob(f"*/{word}.py") if word.isalpha() else ():
        import_module(f"{features.__name__}.{file.parent.name}.{file.stem}")
    found = REGISTRY.get(word)
    return found if found and found.starts_alone else None


def _add_with_verbs(app: typer.Typer, word: str, named: dict[str, Operation[..., Any]]) -> None:
    """Add a command. With verbs, as `task` has `add`, it is a group that also runs by itself."""
    from openbrain.doors.cli.dialogues import command_with_dialogue

    operation = named[word]
    verbs = sorted(name for name in named if name.startswith(f"{word} "))
    if not verbs:
        is_alias = word != operation.command_names[0]
        is_hidden = is_alias or operation.help_group is HelpGroup.PLUMBING
        app.command(word, hidden=is_hidden, **_help_of(operation))(command_with_dialogue(operation))
        return
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(command_with_dialogue(operation))
    for name in verbs:
        member = named[name]
        is_alias = name != next(each for each in member.command_names if " " in each)
        group.command(name.split()[1], hidden=is_alias, help=member.description)(
            command_with_dialogue(member)
        )
    app.add_typer(group, name=word, **_help_of(operation))


def _help_of(operation: Operation[..., Any]) -> dict[str, Any]:
    return {"help": operation.description, "short_help": operation.summary}


def _help(
    command: Annotated[list[str] | None, typer.Argument(help="Such as: task add.")] = None,
    every: Annotated[bool, typer.Option("--all", help="List every command.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the commands, or explain one."""
    from openbrain.doors.cli.help import full_help, short_help

    if command:
        run([*command, "--help"])
    text = full_help() if every else short_help()
    print(json.dumps({"text": text}) if as_json else text)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"brain {openbrain.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    vault: VaultFolder = None,
    toolset: Annotated[
        str | None, typer.Option(metavar="vault", help="Read the line as big-brain would.")
    ] = None,
) -> None:
    """Options that come before any command."""
