"""An operation as a command. The operation validates the values, so here they are all text."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from openbrain.base.agents import calling_agent
from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError
from openbrain.base.paths import find_home, named_vault
from openbrain.base.project import detect_project
from openbrain.client.target import open_target, run
from openbrain.core.context import OWNER
from openbrain.core.operation import REQUIRED, Operation, Parameter
from openbrain.core.principal import Caller, Principal
from openbrain.core.reply import Reply
from openbrain.domain.fields import LONGEST_TEXT, as_list
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.doors.cli.terminal import ProgressBars, print_json

if TYPE_CHECKING:
    from openbrain.client.target import Target

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_Namespace = Annotated[
    str | None, typer.Option("--namespace", metavar="NAME", help="Instead of the configured one.")
]

_Vault = Annotated[
    str | None, typer.Option("--vault", metavar="DIR", help="Attach this folder as the vault.")
]


def use_vault(folder: str | None) -> None:
    if folder:
        os.environ["OPENBRAIN_VAULT"] = folder


VaultFolder = Annotated[
    str | None,
    typer.Option(callback=use_vault, metavar="DIR", help="Attach this folder as the vault."),
]


NOT_AN_OPTION = "\0"  # Hides a leading dash from the parser; no real argument can hold it.

_OTHER_SPELLINGS = {
    "limit": ["-n"],
    "kind": ["-k"],
    "tags": ["--tag", "-t"],
    "people": ["--person"],
    "project": ["-p"],
    "colour": ["--color"],
    "confirm": ["--yes", "-y"],
}
_SENTENCES = ("text", "query", "question", "summary")  # They may be typed without quotes.
_DATES = (
    "since",
    "until",
    "as_of",
    "known_at",
    "created_at",
    "valid_from",
    "valid_until",
    "due",
    "due_by",
    "scheduled",
    "day",
    "expires",
)


@dataclass(frozen=True)
class Invocation:
    """One use of a command, with the home open."""

    operation: Operation[..., Any]
    target: "Target"
    caller: Caller
    arguments: dict[str, Any]
    as_json: bool

    def call(self, **more: Any) -> Reply:
        reply: Reply = run(self.target, self.operation, self.caller, self.arguments | more)
        return reply


# It carries out a command, and returns the reply that is still to be shown.
Dialogue = Callable[[Invocation], Reply | None]


def command_for(
    operation: Operation[..., Any], dialogue: Dialogue = Invocation.call
) -> Callable[..., None]:
    """A function whose signature gives typer the operation's arguments."""
    has_namespace = any(each.name == "namespace" for each in operation.parameters)

    def command(
        parsed: typer.Context,
        json: bool,
        vault: str | None,
        **given: Any,
    ) -> None:
        if parsed.invoked_subcommand:
            return
        group = parsed.parent.params if parsed.parent else {}
        json, vault = json or group.get("json", False), vault or group.get("vault")
        # An operation may have a `namespace` of its own, as that of a new token.
        namespace = None if has_namespace else given["namespace"] or group.get("namespace")
        arguments = {
            each.name: _value(each, value)
            for each in operation.parameters
            if (value := given[each.python_name]) not in (None, False, [], ())
        }
        with opened(namespace, vault) as (target, caller):
            if reply := dialogue(Invocation(operation, target, caller, arguments, json)):
                show(reply, json)
            if reply and operation.may_spool:  # An everyday write.
                _back_up_if_overdue(target)
        if reply and (failure := reply.failure()):
            sys.exit(f"brain: {failure}")

    def keyword(name: str, annotation: Any, default: Any = REQUIRED) -> inspect.Parameter:
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(name, kind, annotation=annotation, default=default)

    parameters = [
        keyword("parsed", typer.Context),
        *(keyword(each.python_name, *_declared(each)) for each in operation.parameters),
    ]
    if not has_namespace:
        parameters.append(keyword("namespace", _Namespace, None))
    parameters += [keyword("vault", _Vault, None), keyword("json", JsonFlag, False)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _back_up_if_overdue(target: "Target") -> None:
    from openbrain.core.automatic_backups import make_up_for_the_routine
    from openbrain.core.runtime import Runtime

    if isinstance(target, Runtime):
        make_up_for_the_routine(target)


@contextmanager
def opened(namespace: str | None, vault: str | None) -> Iterator[tuple["Target", Caller]]:
    if namespace is not None and not re.match(NAMESPACE_PATTERN, namespace):
        raise InvalidInputError(
            f"{namespace!r} cannot name a namespace. Use letters, digits and . _ - : @"
        )
    principal = Principal(OWNER, namespace) if namespace else None
    with closing(open_target(find_home())) as target, ProgressBars() as progress:
        project, agent = detect_project(Path()), calling_agent()
        yield (
            target,
            Caller(
                source="cli",
                agent=agent,
                is_person=not agent,
                folder=".",
                principal=principal,
                project=project,
                vault=named_vault(vault),
                progress=progress,
            ),
        )


def show(reply: Reply, as_json: bool) -> None:
    ProgressBars.clear()
    if as_json:
        print_json(reply.model_dump_json())
    else:
        from openbrain.doors.cli.render import render

        render(reply)


def _declared(parameter: Parameter) -> tuple[Any, Any]:
    """A parameter's annotation and default, as typer wants them."""
    name, help = parameter.name, parameter.description
    types = list(_types_in(parameter.annotation))
    is_list = any(get_origin(each) is list for each in types)
    default = REQUIRED if parameter.default is REQUIRED else None
    if parameter.is_positional:
        if name == "text":
            help += " - reads stdin."
        as_text = list[str] if name in _SENTENCES or is_list else str
        return Annotated[as_text, typer.Argument(metavar=name.upper(), help=help)], default

    flags = [f"--{name.replace('_', '-')}", *_OTHER_SPELLINGS.get(name, [])]
    if bool in types:
        return Annotated[bool, typer.Option(*flags, help=help)], False
    choices = [value for each in types if get_origin(each) is Literal for value in get_args(each)]
    if parameter.default and parameter.default is not REQUIRED:
        help += f" Default: {parameter.default}."
    option = typer.Option(
        *flags,
        help=help,
        metavar="|".join(choices) or _placeholder(name, types, is_list),
        autocompletion=(lambda: choices) if choices else None,
    )
    return Annotated[list[str] if is_list else str, option], default


def _placeholder(name: str, types: list[Any], is_list: bool) -> str:
    if name in _DATES:
        return "DATE"
    if is_list:
        return "A,B"
    return "N" if types in ([int], [float]) else "TEXT"


def _types_in(annotation: Any) -> Iterator[Any]:
    """The alternatives of a type, without `Annotated` and `None`."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _types_in(get_args(annotation)[0])
    elif origin not in (None, Literal, list, dict):
        for alternative in get_args(annotation):
            yield from _types_in(alternative)
    elif annotation is not type(None):
        yield annotation


def _value(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, bool):
        return value
    given = [
        each.removeprefix(NOT_AN_OPTION) for each in ([value] if isinstance(value, str) else value)
    ]
    if parameter.name == "text" and given == ["-"]:
        return decode(sys.stdin.buffer.read(4 * LONGEST_TEXT + 8))
    if isinstance(value, str) or parameter.name in _SENTENCES:
        return " ".join(given)
    return given if parameter.is_positional else [item for each in given for item in as_list(each)]
