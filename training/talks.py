"""Reading the conversations in `talks/`; README.md has their format."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("talks")

_KEPT = re.compile(r"\[\[(decision|preference|correction|fact)(\^?): ?(.+?)\]\](?!\])", re.DOTALL)
_ANSWERED = re.compile(r"\{\{(.+?)\}\}(?!\})", re.DOTALL)
_LEFT_OUT_EVERY = 7


class Mark(NamedTuple):
    kind: str
    leans: bool  # On what the assistant said.
    text: str


class Message(NamedTuple):
    """One of the user's, with what the assistant said last."""

    text: str
    marks: list[Mark]
    previous: str
    answered: str  # The part of that which a mark leans on.


def split_talks() -> tuple[list[list[Message]], list[list[Message]]]:
    """The conversations to train on, and those that are left out."""
    training, left_out = [], []
    for file in sorted(FOLDER.glob("*.txt")):
        talks = re.split(r"(?m)^# .*\n", file.read_text(encoding="utf-8"))[1:]
        for number, talk in enumerate(talks, 1):
            (training if number % _LEFT_OUT_EVERY else left_out).append(_messages_in(talk))
    return training, left_out


def _messages_in(talk: str) -> list[Message]:
    messages, previous = [], ""
    for line in talk.splitlines():
        text = line[2:].replace("\\n", "\n")
        if line.startswith("A|"):
            previous = text
        elif line.startswith("U|"):
            marks = [Mark(kind, bool(leans), said) for kind, leans, said in _KEPT.findall(text)]
            answered = "\n".join(_ANSWERED.findall(previous))
            plain = _KEPT.sub(r"\3", text), _ANSWERED.sub(r"\1", previous)
            messages.append(Message(plain[0], marks, plain[1], answered))
            previous = ""
    return messages
