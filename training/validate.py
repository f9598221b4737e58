"""Score the shipped code on the writers and conversations that training leaves out."""

import argparse
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from diaries import Note, split_writers
from talks import split_talks

from openbrain import Brain
from openbrain.language.statements import statements
from openbrain.models.sifter import Sifter


class Score:
    """Counts of what was found, what was true, and what was both."""

    def __init__(self) -> None:
        self.counts = Counter[str]()

    def add(self, found: set[Any], true: set[Any]) -> None:
        self.counts.update(found=len(found), true=len(true), both=len(found & true))

    def figures(self) -> dict[str, float]:
        found, true, both = (self.counts[name] for name in ("found", "true", "both"))
        shares = {
            "precision": (both, found),
            "recall": (both, true),
            "f1": (2 * both, found + true),
        }
        return {name: round(part / max(whole, 1), 3) for name, (part, whole) in shares.items()}


@contextmanager
def opened_with(diary: list[Note], home: Path, *, as_import: bool = False) -> Iterator[Brain]:
    """A brain with the default settings, which is empty unless the diary is imported."""
    for name in [each for each in os.environ if each.startswith("OPENBRAIN_")]:
        if name != "OPENBRAIN_MODELS":
            del os.environ[name]
    with Brain.open(home) as brain:
        if as_import:
            file = home / "diary.jsonl"
            file.write_text("".join(json.dumps(row) + "\n" for row in rows_of(diary)))
            brain.import_(file)
        yield brain


def live_through(diary: list[Note], brain: Brain, scores: dict[str, Score]) -> None:
    changes = {(str(e.older), str(n)) for n, note in enumerate(diary) for e in note.ends}
    replies = [brain.capture(**row) for row in rows_of(diary)]
    scores["may_end"].add({(e.ref, reply.ref) for reply in replies for e in reply.may_end}, changes)
    brain.jobs_run()
    opened = brain.conflicts_list(limit=1000).conflicts
    scores["conflicts"].add({(each.older.ref, each.newer.ref) for each in opened}, changes)
    for note, reply in zip(diary, replies, strict=True):
        got = brain.fetch(reply.id)
        items = got.details.get("action_items", [])
        scores["kind"].add({got.kind in note.kinds}, {True})
        named = {each.role: _first_name(note.text[each.start : each.end]) for each in note.people}
        people = {_first_name(note.text[each.start : each.end]) for each in note.people}
        scores["people"].add(set(map(_first_name, got.people)), people)
        scores["to-do"].add({bool(items)} - {False}, {bool(note.to_dos)} - {False})
        dues = {each.due.isoformat() for each in note.to_dos if each.due}
        scores["due"].add({item["due"] for item in items if item.get("due")}, dues)
        for field, role in (("owner", "owes"), ("owed_to", "is owed")):
            found = {_first_name(item[field]) for item in items if item.get(field)}
            scores[field].add(found, {named[role]} if role in named else set())


def score_of_sifting() -> Score:
    """By message: whether something in it is kept, and whether something should be."""
    score, sifter = Score(), Sifter()
    for message in (each for talk in split_talks()[1] for each in talk):
        found = statements(message.text, message.previous, sifter)
        score.add({"lasts"} if found else set(), {"lasts"} if message.marks else set())
    return score


def rows_of(diary: list[Note]) -> list[dict[str, Any]]:
    return [
        {"text": note.text, "ref": str(place), "created_at": f"{note.day}T09:00"}
        for place, note in enumerate(diary)
    ]


def _first_name(name: str) -> str:
    return re.sub(r"^(dr|mr|mrs|ms|prof)\.? ", "", name.casefold()).split()[0]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    scores: dict[str, Score] = defaultdict(Score)
    for diary in split_writers()[1].values():
        with tempfile.TemporaryDirectory() as home, opened_with(diary, Path(home)) as brain:
            live_through(diary, brain, scores)
    scores["statements"] = score_of_sifting()
    print(json.dumps({name: score.figures() for name, score in scores.items()}))


if __name__ == "__main__":
    main()
