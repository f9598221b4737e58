"""No message reaches a page with a command in it, and no step of a history in our own words."""

import ast
import re

import pytest

from openbrain.doors.web import words
from openbrain.doors.web.advice import for_the_web
from support.places import ROOT

SOURCES = [
    file
    for package in ("core", "features", "formats", "markdown", "models", "store", "domain")
    for file in (ROOT / "src" / "openbrain" / package).rglob("*.py")
]


def messages():
    """Every string in the source, with an id for whatever is filled in."""
    for file in SOURCES:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.JoinedStr | ast.Constant):
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                yield "".join(
                    str(e.value) if isinstance(e, ast.Constant) else "1a2b3c4d" for e in parts
                )


def test_every_message_loses_its_commands():
    terminal = re.compile(r"`brain | --[a-z]|within=|mode=")
    advice = [each for each in messages() if terminal.search(each)]
    shown = [for_the_web(each, lambda _: True, {}).text for each in advice]
    assert (len(advice) > 80, [each for each in shown if terminal.search(each)]) == (True, [])


@pytest.mark.parametrize(
    ("message", "text", "offers"),
    [
        (
            "Still to be read: 3. `brain jobs run` does it now.",
            "Still to be read: 3.",
            ["Catch up now"],
        ),
        (
            "There is nothing to undo. `brain history` lists the changes.",
            "There is nothing to undo.",
            [],
        ),
        ("Your notes are saved; `brain doctor` says more.", "Your notes are saved.", []),
        (
            'Only "Pay 60." ended; the rest of 1a2b3c4d still holds. To end it all, supersede it '
            "with whole: `brain supersede 1a2b3c4d 5e6f7a8b --whole`.",
            'Only "Pay 60." ended; the rest of that memory still holds.',
            ["End all of it"],
        ),
    ],
)
def test_a_command_becomes_a_button_for_those_who_may_press_it(message, text, offers):
    said = for_the_web(message, lambda _: True, {})
    assert (said.text, [each.label for each in said.offers]) == (text, offers)
    assert for_the_web(message, lambda right: right == "read", {}).offers == []


def test_every_action_has_everyday_words():
    pattern = re.compile(r'writing\(\s*\w+,\s*"([a-z ]+)"')
    actions = {action for file in SOURCES for action in pattern.findall(file.read_text())}
    assert (len(actions) > 30, actions - words.DONE.keys()) == (True, set())
