"""Keeping every link on its note when a note moves."""

import posixpath
from collections.abc import Callable

from openbrain.base.folding import caseless
from openbrain.markdown import canvas, frontmatter
from openbrain.markdown.links import Link, Resolver, relinked, stem_of


class Move:
    def __init__(
        self,
        paths: dict[str, bool],
        old: str,
        new: str,
        is_archived: bool,
        exists: Callable[[str], bool],
    ) -> None:
        """Prepare the move of a note from `old` to `new`.

        `paths` are those of all notes before the move, each with whether it is archived.
        """
        self._old, self._new, self._exists = old, new, exists
        staying = [(path, list[str](), archived) for path, archived in paths.items() if path != old]
        self._before = Resolver([*staying, (old, [], paths.get(old, False))])
        self._after = Resolver([*staying, (new, [], is_archived)])

    def applied_to(self, text: str, source: str) -> str:
        """The text of the note that was at `source`, with only the links that need it changed."""
        header, body = frontmatter.split(text)
        return "".join(
            relinked(part, lambda link: self._target(link, source), is_header=part is header)
            for part in (header, body)
        )

    def applied_to_canvas(self, text: str, source: str) -> str:
        def card(path: str) -> str:
            is_namesake = caseless(path) == caseless(self._old)
            is_meant = is_namesake and self._before.files(f"/{path}")[:1] == [self._old]
            return self._new if is_meant else path

        return canvas.rewritten(text, card, lambda words: self.applied_to(words, source))

    def _target(self, link: Link, source: str) -> str | None:
        new_source = self._moved(source)
        meant = next(iter(self._before.files(link.target, source)), None)
        is_relative = link.form != "wiki" or link.target.startswith(".")
        if meant is None:  # An attachment, if anything.
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), link.target))
            is_affected = is_relative and source != new_source and self._exists(beside)
            return _from(new_source, beside) if is_affected else None
        wanted = self._moved(meant)
        # Other programs follow a markdown link by its path alone, so a right one must stay right.
        by_path = link.form != "wiki" and _from(source, meant) == posixpath.normpath(link.target)
        if by_path:
            target = _from(new_source, wanted)
            return None if target == posixpath.normpath(link.target) else target
        if self._after.files(link.target, new_source)[:1] == [wanted]:
            return None
        is_plain = "/" not in link.target and self._after.files(stem_of(wanted), new_source) == [
            wanted
        ]
        suffix = ".md" if link.target.lower().endswith(".md") else ""
        return (stem_of(wanted) if is_plain else wanted[:-3]) + suffix

    def _moved(self, path: str) -> str:
        return self._new if path == self._old else path


def _from(source: str, target: str) -> str:
    return posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}")
