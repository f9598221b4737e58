"""What a reader makes of one document, and how large that may be.

The process that converts documents starts from here, so this imports next to nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

LARGEST_FILE = 200_000_000  # Bytes.
LARGEST_MARKUP = 50_000_000  # Bytes of HTML, XML or plain text, which take far more to parse.
LONGEST_DOCUMENT = 5_000_000  # Characters; about 2,000 pages.

Tick = Callable[[int, int], None]  # Told how many of how many pages are read.


class UnreadableError(Exception):
    """Its message goes on from the file's name, with the cause and the next step."""


class Content(NamedTuple):
    text: str
    title: str = ""
    date: str = ""  # As the file gives it.
    author: str = ""
    url: str = ""
    tags: tuple[str, ...] = ()
    status: str = ""
    identity: str = ""  # Of a message, which is the same in any mailbox.
    remark: str = ""  # What was left out of it.


def table_lines(rows: list[list[str]], *, has_head: bool) -> list[str]:
    rule = [["---"] * len(rows[0])] if has_head else []
    return [f"| {' | '.join(row)} |" for row in (rows[0], *rule, *rows[1:])]


def too_large(what: str, most: int, unit: str = "bytes") -> UnreadableError:
    return UnreadableError(f"{what} more than {most:,} {unit}. Split it, and import the parts.")


def within_length(characters: int) -> None:
    if characters > LONGEST_DOCUMENT:
        raise too_large("has", LONGEST_DOCUMENT, "characters of text")
