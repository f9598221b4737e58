"""The operations' messages, for a reader who has buttons and no terminal."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlencode


class Offer(NamedTuple):
    """A button that runs an operation, or else a link."""

    label: str
    operation: str = ""
    arguments: dict[str, Any] | None = None
    href: str = ""
    right: str = "read"


class Said(NamedTuple):
    text: str
    offers: list[Offer]


Offering = Callable[[re.Match[str], dict[str, str]], list[Offer]]

_ID = "([0-9a-f]{8})"
_SENTENCES = re.compile(r"(?<=[.!?]) (?=[A-Z`])")
_OF_A_TERMINAL = re.compile(r"`brain\b| --[a-z]|\b(?:effort|mode|within)=|\btask_update\b")
# These mend the server's own folders and files, which a page cannot.
_ON_THE_SERVER = re.compile(r"`brain (?:vault|models|rescue|spool|doctor --fix|restore)")
_ASK_THERE = "Whoever runs the server can mend this there."


def _always(*offers: Offer) -> Offering:
    return lambda *_: list(offers)


def _searching(label: str, **changes: str) -> Offering:
    """The same search or question, with another setting."""
    return lambda _, given: [Offer(label, href=f"?{urlencode(given | changes)}")]


def _superseding(label: str, **more: bool) -> Offering:
    return lambda ids, _: [
        Offer(label, "supersede", {"old": ids[1], "new": ids[2], **more}, right="write")
    ]


_CATCH_UP = _always(Offer("Catch up now", "jobs_run", right="admin"))
_NOTHING = _always()

# A piece of advice, the words that take its place, and what is offered with them.
_INSTEAD: list[tuple[str, str, Offering]] = [
    (
        r"^(?:\S+ has yet to read|Search by meaning does not cover) .*",
        "Search by meaning is still catching up, so it may miss something.",
        _CATCH_UP,
    ),
    (r" Choose one with `brain models use`\.$", "", _NOTHING),
    (r"^The list names .*|^by_\w+ lists .*|^This page is stale\. Refresh it.*", "", _NOTHING),
    (r"^\w+ needs the \w+ right, .*", "Your role does not allow that. Ask an admin.", _NOTHING),
    (rf"^{_ID}, which it replaced, is", "What it replaced is", _NOTHING),
    (r"after `brain jobs run`", "in a little while", _CATCH_UP),
    (r"[.;](?: Run)? `brain jobs run`[a-z ]*(?=\.$)", "", _CATCH_UP),
    (r" Run `brain reindex`\.", "", _always(Offer("Rebuild it", "reindex", right="admin"))),
    (
        r" Run `brain jobs run backup`\.",
        "",
        _always(Offer("Back up now", "jobs_run", {"name": "backup"}, right="admin")),
    ),
    (
        r" Search with within=conversations\.",
        "",
        _searching("Look in conversations", within="conversations"),
    ),
    (r" mode=semantic shows.*", "", _searching("Show the nearest anyway", mode="semantic")),
    (r"; search with all_projects to see them", "", _searching("Look everywhere", project="")),
    (r"Ranked as with effort=fast\.", "These are in a quick order, not the best.", _NOTHING),
    (
        r"Conversations are raw: .*",
        "They came in as conversations. Only what you keep of them becomes a memory.",
        _always(
            Offer("Read them", href="/conversations"),
            Offer("Find what to keep", "distil", href="/grade", right="write"),
        ),
    ),
    (
        rf"{_ID}, which it replaced, stays superseded\. To make .*",
        "What it replaced is not current either.",
        lambda id, _: [Offer("Make that current again", "undelete", {"id": id[1]}, right="write")],
    ),
    (
        rf"The part of {_ID} that it replaced stays superseded\. To make .*",
        "The part that it replaced is not current either.",
        lambda id, _: [Offer("Make that current again", "undelete", {"id": id[1]}, right="write")],
    ),
    (
        rf" To end it all, supersede it with whole: `brain supersede {_ID} {_ID} --whole`\.$",
        "",
        _superseding("End all of it", whole=True),
    ),
    (
        rf" To end that too\W[a-z ]*`brain supersede {_ID} {_ID}`\.$",
        "",
        _superseding("End that too"),
    ),
    (r"run `brain undo` and correct it with `brain update`", "undo this and edit it", _NOTHING),
    (
        r"once the user approves it with `brain rules approve`",
        "once a person approves it",
        _always(Offer("See the rules that wait", href="/activity")),
    ),
    (r"with undo or `brain undelete`", "with Restore", _NOTHING),
    (r"(?<!\w)is forgotten\b", "is in the trash", _NOTHING),
    (
        r" `brain browse --status deleted` lists .*",
        "",
        _always(Offer("Open the trash", href="/browse?status=deleted")),
    ),
    (r"`brain topics` and `brain entities` show what has enough", "Try a wider topic", _NOTHING),
    (
        r", or import with --date-order.*",
        ", or choose the order of dates, and import again.",
        _NOTHING,
    ),
    (r"name the file's code page, as in --encoding \w+", "save the file as UTF-8", _NOTHING),
    (r"`brain sources` names ", "There are ", _always(Offer("See which", href="/documents"))),
    (r"Change it with task_update", "Change it under Tasks", _NOTHING),
    (r"or forget the memory", "or delete the memory", _NOTHING),
    (rf"(?:(?<=^)|(?<=All of )|(?<=rest of )){_ID}\b", "that memory", _NOTHING),
    (rf'(?<=") \({_ID}\)', "", _NOTHING),
]


def for_the_web(message: str, may: Callable[[str], bool], given: dict[str, str]) -> Said:
    """The message with offers in place of its commands. `given` is the page's query."""
    offers = []
    for pattern, words, offering in _INSTEAD:
        if match := re.search(pattern, message):
            offers += [each for each in offering(match, given) if may(each.right)]
            message = re.sub(pattern, words, message)
    lines = (" ".join(filter(None, map(_plain, _SENTENCES.split(e)))) for e in message.split("\n"))
    text = "\n".join(filter(None, lines))
    if _ON_THE_SERVER.search(message):
        text = f"{text} {_ASK_THERE}".strip()
    if text.startswith("that memory"):
        text = f"T{text[1:]}"
    return Said(text, offers)


def _plain(sentence: str) -> str:
    """The sentence without the clauses that are for a terminal."""
    if not _OF_A_TERMINAL.search(sentence):
        return sentence
    clauses = [each for each in sentence.split("; ") if not _OF_A_TERMINAL.search(each)]
    return f"{'; '.join(clauses).rstrip('.')}." if clauses else ""
