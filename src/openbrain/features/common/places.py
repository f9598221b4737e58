"""Where in a note or a document a passage is."""

from openbrain.core.reply import Value
from openbrain.domain.documents import PAGE_MARK, is_document, page_at
from openbrain.domain.memory import Memory

_LOOKED_BACK = 20_000  # Characters. To parse all of a book would take longer than the search.


class Place(Value):
    heading: str | None = None  # The one over the match; in a PDF, its page.
    page: int | None = None  # Or slide, counted from the first of the file.
    starts_at: int | None = None  # In a document: the `offset` from which `fetch` reads on.


def place_of(memory: Memory, passage: str, words: list[str]) -> Place:
    text = memory.text
    if not is_document(memory):
        has_headings = memory.path and any(sign in text for sign in ("# ", "==", "--"))
        return Place(heading=_heading(text, passage, words) if has_headings else None)
    start = text.find(passage)
    if start < 0:  # One of its sentences has ended, and is left out of the passage.
        start = text.find(max(passage.split("\n"), key=len)[:60])
    if start < 0:
        return Place()
    if page := page_at(text, start):
        return Place(heading=page.heading, page=page.number, starts_at=start)
    section = max(text.rfind("\n#", 0, start), 0) if start > _LOOKED_BACK else 0
    before = text[section:start][:_LOOKED_BACK]
    return Place(heading=_heading(f"{before}\n{passage}", passage, words), starts_at=start)


def words_of(memory: Memory, passage: str) -> str:
    """The passage without the line that opens its page, which is its place and not its text."""
    mark = PAGE_MARK.match(passage) if is_document(memory) else None
    return (mark and passage[mark.end() :].strip()) or passage


def _heading(text: str, passage: str, words: list[str]) -> str | None:
    from openbrain.markdown.syntax import heading_at

    return heading_at(text, passage, words)
