"""Grading candidates on a terminal, a key each."""

import sys
from typing import TYPE_CHECKING

import typer

from openbrain.client.brain import Brain
from openbrain.core.principal import Caller
from openbrain.doors.cli.cards import plain, say
from openbrain.doors.cli.commands import show
from openbrain.doors.cli.layouts.agents import candidate_lines

if TYPE_CHECKING:
    from openbrain.client.target import Target

_VERDICTS = {"p": "promote", "r": "reject", "u": "unsure", "d": "duplicate"}
_KEYS = "[p]romote  [e]dit and promote  [r]eject  [u]nsure  [d]uplicate  [s]kip  [z] undo  [q]uit"


def grade_by_keyboard(target: "Target", caller: Caller, as_json: bool) -> None:
    brain = Brain(target, caller)
    brain.distil()
    if as_json or not sys.stdin.isatty():
        show(brain.candidates(), as_json)
        return
    skipped, changes = 0, list[str]()
    while (queue := brain.candidates(limit=1, offset=skipped)).candidates:
        (candidate,) = queue.candidates
        say(
            "",
            plain(f"{queue.total - skipped} to grade", "dim"),
            *candidate_lines(candidate),
            plain(_KEYS, "cyan"),
        )
        while (key := typer.getchar().lower()) not in (*_VERDICTS, *"eszq"):
            continue
        if key == "q":
            return
        if key == "s":
            skipped += 1
        elif key == "z" and changes:
            brain.undo(change=changes.pop())
        elif key != "z":
            text = typer.prompt("Better wording", default=candidate.text) if key == "e" else None
            changes.append(
                brain.call(
                    "grade",
                    {"verdict": _VERDICTS.get(key, "promote"), "ids": [candidate.id], "text": text},
                )["change"]
            )
    say("Nothing is left to grade.")
