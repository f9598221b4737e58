"""What a reader has found wrong with a wiki page, carried from one version to the next."""

from typing import Any

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.base.wording import count
from openbrain.store.pages import WikiPage

Stored = dict[str, Any]  # A paragraph.


def marked(paragraph: Stored, *, is_struck: bool) -> Stored:
    plain = {name: value for name, value in paragraph.items() if name != "struck"}
    return plain | {"struck": True} if is_struck else plain


def struck_in(page: WikiPage) -> dict[str, Stored]:
    return {each["text"]: each for each in page.paragraphs if each.get("struck")}


def carried_over(paragraphs: list[Stored], last: WikiPage, sources: set[str]) -> list[Stored]:
    """The new paragraphs, with the last version's strikes for as long as their sources last."""
    struck, again = struck_in(last), {each["text"] for each in paragraphs}
    others = [e for e in struck.values() if e["text"] not in again and sources >= {*e["citations"]}]
    return [marked(each, is_struck=each["text"] in struck) for each in paragraphs] + others


def unanswered_rejection(paragraphs: list[Stored], last: WikiPage) -> str | None:
    """The last version's rejection, unless something that it said has gone."""
    before, now = ({e["text"] for e in own} for own in (last.paragraphs, paragraphs))
    return last.rejection if before <= now else None


def number_of(page: WikiPage, named: str | int) -> int:
    """That of the one paragraph which has this number, or else these words."""
    digits = str(named).removeprefix("#")
    if digits.isdecimal() and 1 <= int(digits) <= len(page.paragraphs):
        return int(digits)
    fitting = [n for n, e in enumerate(page.paragraphs, 1) if fold(str(named)) in fold(e["text"])]
    if len(fitting) != 1:
        raise InvalidInputError(
            f"{named!r} fits {count(len(fitting), 'paragraph')}. Give words that only one has."
        )
    return fitting[0]
