"""Reading the labelled diaries. Run it on some files to check them."""

import re
import sys
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from openbrain.models.reader import KINDS

FOLDER = Path(__file__).with_name("diaries")
# Nothing is trained on these. They calibrate the judge, and give the figures.
LEFT_OUT = (
    *("berlin-devops", "coding-assistant-shop", "landlord-parent"),
    *("night-nurse", "old-colleagues-chat", "phd-ecology", "product-manager"),
    *("civil-servant", "miami-caterer", "mobile-developer", "montreal-designer"),
    *("museum-curator", "startup-cfo", "support-lead", "zurich-physio"),
)

_MARK = re.compile(r"(\{[<>]?|\}|\[\[|(?:@\d{4}-\d\d-\d\d)?\]\])")
_CHANGE = re.compile(r'\s*(\d+)(?: "([^"]+)" "([^"]+)")?\s*(?:;|$)')
_ROLES = {"{": "named", "{<": "owes", "{>": "is owed"}


class Person(NamedTuple):
    start: int
    end: int
    role: str


class ToDo(NamedTuple):
    start: int
    end: int
    due: date | None


class Ending(NamedTuple):
    older: int  # Its place in the diary.
    older_at: int  # Where in each text the change is.
    newer_at: int


@dataclass
class Note:
    day: date
    kinds: list[str]
    text: str = ""
    people: list[Person] = field(default_factory=list)
    to_dos: list[ToDo] = field(default_factory=list)
    ends: list[Ending] = field(default_factory=list)


def split_writers() -> tuple[dict[str, list[Note]], dict[str, list[Note]]]:
    """By writer, the diaries to train on and those that are left out."""
    every = {path.stem: read_diary(path) for path in sorted(FOLDER.glob("*.txt"))}
    left_out = {name: every.pop(name) for name in LEFT_OUT}
    return every, left_out


def read_diary(path: Path) -> list[Note]:
    notes: list[Note] = []
    problems = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            try:
                notes.append(_note(line, notes))
            except ValueError as error:
                problems.append(f"{path.name}, note {line.partition('|')[0]}: {error}")
                notes.append(Note(date.min, []))
    if problems:
        raise ValueError("\n".join(problems))
    return notes


def _note(line: str, earlier: list[Note]) -> Note:
    number, day, kinds, marked, changes = line.split("|")
    if int(number) != len(earlier) + 1:
        raise ValueError(f"its number should be {len(earlier) + 1}")
    note = Note(date.fromisoformat(day), kinds.split(","))
    if not set(note.kinds) <= set(KINDS):
        raise ValueError(f"{kinds} is not among the kinds")
    _read_marks(marked.replace("\\n", "\n"), note)
    if _CHANGE.sub("", changes):
        raise ValueError(f"cannot read the changes {changes}")
    for older, old_words, new_words in _CHANGE.findall(changes):
        if not 0 < int(older) <= len(earlier):
            raise ValueError(f"{older} is no earlier note")
        places = earlier[int(older) - 1].text.find(old_words), note.text.find(new_words)
        if -1 in places:
            raise ValueError(f"the quoted words are not in note {older} and in this one")
        note.ends.append(Ending(int(older) - 1, *places))
    return note


def _read_marks(marked: str, note: Note) -> None:
    """Give the note its plain text, and the people and to-dos that are marked in it."""
    opened: list[tuple[str, int]] = []
    for piece in _MARK.split(marked):
        here = len(note.text)
        if not _MARK.fullmatch(piece):
            note.text += piece
        elif piece == "[[" or piece in _ROLES:
            opened.append((piece, here))
        elif not opened or (opened[-1][0] in _ROLES) != (piece == "}"):
            raise ValueError(f"{piece} closes nothing")
        elif piece == "}":
            mark, start = opened.pop()
            note.people.append(Person(start, here, _ROLES[mark]))
        else:
            due = date.fromisoformat(piece[1:11]) if piece.startswith("@") else None
            note.to_dos.append(ToDo(opened.pop()[1], here, due))
    if opened:
        raise ValueError(f"{opened[-1][0]} is not closed")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        diary = read_diary(Path(name))
        kinds = {kind: sum(note.kinds[0] == kind for note in diary) for kind in KINDS}
        print(name, len(diary), "notes,", sum(len(note.ends) for note in diary), "changes,", kinds)
