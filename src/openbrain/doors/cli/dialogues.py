"""The few commands that talk to the terminal as well as calling their operation."""

import sys
from collections.abc import Callable
from typing import Any

import typer

from openbrain.base.encoding import decode
from openbrain.base.wording import count
from openbrain.core.operation import Operation
from openbrain.core.reply import Reply
from openbrain.doors.cli.commands import Dialogue, Invocation, command_for, show
from openbrain.features.access.users import user_password
from openbrain.features.agents.grading import grade
from openbrain.features.memories.purge import purge
from openbrain.features.transfer.importing import import_


def command_with_dialogue(operation: Operation[..., Any]) -> Callable[..., None]:
    return command_for(operation, _DIALOGUES.get(operation.name, Invocation.call))


def _import_from_stdin(invocation: Invocation) -> Reply:
    if invocation.arguments["path"] == "-":
        return invocation.call(path="/dev/stdin")
    return invocation.call()


def _ask_for_password(invocation: Invocation) -> Reply:
    """Read the password from the terminal, so that it need not be in the shell's history."""
    if "password" in invocation.arguments:
        return invocation.call()
    if sys.stdin.isatty():
        typed = typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        typed = decode(sys.stdin.buffer.readline()).rstrip("\r\n")
    return invocation.call(password=typed)


def _grade_by_keyboard(invocation: Invocation) -> Reply | None:
    if invocation.arguments:
        return invocation.call()
    from openbrain.doors.cli.grading import grade_by_keyboard

    grade_by_keyboard(invocation.target, invocation.caller, invocation.as_json)
    return None


def _confirm_purge(invocation: Invocation) -> Reply:
    preview = invocation.call()
    if invocation.as_json or preview["purged"] or not preview["matched"] or not sys.stdin.isatty():
        return preview
    show(preview.model_copy(update={"notices": []}), as_json=False)
    if not typer.confirm(f"Erase {count(preview['matched'], 'memory')} for good?"):
        raise typer.Abort
    return invocation.call(confirm=True, expect=preview["matched"])


_DIALOGUES: dict[str, Dialogue] = {
    import_.name: _import_from_stdin,
    user_password.name: _ask_for_password,
    grade.name: _grade_by_keyboard,
    purge.name: _confirm_purge,
}
