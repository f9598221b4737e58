"""Stores to fit the ranking on, each with its queries. No model was trained on any of them."""

import json
import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from diaries import Note, split_writers
from queries import read_queries
from validate import opened_with, rows_of

from openbrain.formats.recall_set import MEMORIES, read_questions

PAGES = Path(__file__).with_name("pages")

_SMALL = (2, 5, 14)  # Notes.


class Trial(NamedTuple):
    sort: str
    category: str
    query: str
    relevant: frozenset[str]  # Refs.
    answer: str = ""
    until: datetime | None = None  # Nothing later is searched.


class Store(NamedTuple):
    name: str
    home: Path
    now: datetime
    trials: list[Trial]


def stores(folder: Path, conversations: list[Path]) -> Iterator[Store]:
    """Diaries, collections of pages and conversations; then stores that mix the three.

    One that is in the folder already is not built again.
    """
    diaries = [_diary(folder, name, notes) for name, notes in split_writers()[1].items()]
    pages = {path: _page_rows(path) for path in sorted(PAGES.glob("*.txt"))}
    talks = {path: _rows_in(path / MEMORIES) for path in conversations}
    yield from diaries
    for path, rows in pages.items():
        yield _imported(folder / path.stem, rows, _trials("document", path.stem, "page "))
    for path, rows in talks.items():
        yield _imported(folder / path.name, rows, _talk_trials(path, rows))
    for diary, (page, page_rows), (talk, talk_rows) in zip(
        diaries[::-1], pages.items(), talks.items(), strict=False
    ):
        home = folder / f"mixed-{diary.name}"
        if not home.exists():
            shutil.copytree(diary.home, home)
            _import(home, page_rows + talk_rows)
        trials = diary.trials + _trials("document", page.stem, "page ")
        trials += _talk_trials(talk, talk_rows)[::2]
        yield Store(home.name, home, diary.now, [e for e in trials if not e.until])


def _diary(folder: Path, name: str, notes: list[Note]) -> Store:
    home = folder / name
    is_new = not home.exists()
    with opened_with(notes, home) as brain:
        for row in rows_of(notes) if is_new else ():
            brain.capture(**row)
        brain.jobs_run()
    trials = _trials("note", name, "")
    small = [each for size in _SMALL for each in _in_the_first_days(notes, trials, size)]
    now = datetime.combine(notes[-1].day + timedelta(days=2), time.min, UTC)
    return Store(name, home, now, trials + small + _changes_by_month(notes))


def _in_the_first_days(notes: list[Note], trials: list[Trial], size: int) -> list[Trial]:
    """Queries to a store of about that size, where most have no answer yet."""
    until = datetime.combine(notes[size - 1].day, time.max, UTC)
    had = {str(place) for place, note in enumerate(notes) if note.day <= until.date()}
    plain = [each for each in trials if each.category in ("direct", "paraphrase", "past")]
    answerable = [each for each in plain if each.relevant <= had]
    others = [each._replace(relevant=frozenset()) for each in plain if not each.relevant & had]
    return [e._replace(category="small", until=until) for e in answerable + others[size::9]]


def _changes_by_month(notes: list[Note]) -> list[Trial]:
    months: dict[str, set[str]] = {}
    for place, note in enumerate(notes):
        if note.ends:
            months.setdefault(f"{note.day:%B}", set()).add(str(place))
    return [
        Trial("note", "changed", f"what changed in {month}", frozenset(refs))
        for month, refs in list(months.items())[-2:]
    ]


def _trials(sort: str, name: str, prefix: str) -> list[Trial]:
    return [
        Trial(sort, category, query, frozenset(f"{prefix}{n}" for n in relevant), answer)
        for category, query, relevant, answer in read_queries(name)
    ]


def _talk_trials(folder: Path, rows: list[dict[str, Any]]) -> list[Trial]:
    """Its questions; and every fifth again, asked before anything had answered it."""
    said = {row["ref"]: datetime.fromisoformat(row["created_at"]) for row in rows}
    trials = [Trial("turn", "talk", e.query, frozenset(e.relevant)) for e in read_questions(folder)]
    return trials + [
        Trial("turn", "unanswerable", each.query, frozenset(), until=first - timedelta(days=1))
        for each in trials[::5]
        if each.relevant <= said.keys() and each.relevant
        if (first := min(said[ref] for ref in each.relevant)) > min(said.values())
    ]


def _page_rows(path: Path) -> list[dict[str, Any]]:
    pages = re.split(r"^=== (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    return [
        {"ref": f"page {place}", "title": title, "text": text.strip(), "created_at": "2025-01-01"}
        for place, (title, text) in enumerate(zip(pages[::2], pages[1::2], strict=True))
    ]


def _rows_in(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _imported(home: Path, rows: list[dict[str, Any]], trials: list[Trial]) -> Store:
    if not home.exists():
        _import(home, rows)
    return Store(home.name, home, datetime(2026, 1, 1, tzinfo=UTC), trials)


def _import(home: Path, rows: list[dict[str, Any]]) -> None:
    with opened_with([], home) as brain:
        file = home / "rows.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        brain.import_(file)
