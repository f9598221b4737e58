"""Another system's wiki. Its pages, their sources and their rejections come from three tables."""

from collections import defaultdict
from typing import Any

from openbrain.base.folding import slug
from openbrain.formats.systems.mapping import PageSource, WikiPage


class Wiki:
    def __init__(self) -> None:
        self._pages: list[tuple[int, WikiPage]] = []
        self._sources: dict[str, list[str]] = defaultdict(list)
        self._rejections: dict[str, list[str]] = defaultdict(list)

    def add(self, line: int, page: WikiPage) -> None:
        self._pages.append((line, page))

    def add_source(self, source: PageSource) -> None:
        self._sources[source.page].append(source.memory)

    def reject(self, page: str, reason: str) -> None:
        self._rejections[page].append(reason)

    def oldest_first(self) -> list[tuple[int, WikiPage]]:
        """Each with its line. A store takes a version only if it is newer than those it has."""
        return sorted(self._pages, key=lambda each: each[1].compiled_at)

    def exported(self, page: WikiPage, ids: dict[str, str]) -> dict[str, Any] | None:
        """The page as our export has it, given our id for each of that system's.

        None if it has no sources or lacks one, as nobody could then tell what it repeats.
        """
        cited = (ref for _, refs in page.paragraphs for ref in refs)
        sources = list(dict.fromkeys((*cited, *self._sources[page.id])))
        if not sources or any(each not in ids for each in sources):
            return None
        return {
            "project": "",
            "slug": slug(page.slug),
            # A summary cites nothing. It must go with any source that is forgotten.
            "paragraphs": [
                {"text": text, "citations": [ids[each] for each in refs or sources]}
                for text, refs in page.paragraphs
            ],
            "sources": [ids[each] for each in sources],
            "level": "llm",
            "compiled_at": page.compiled_at,
            "rejection": "; ".join(self._rejections[page.id]) or None,
        }
