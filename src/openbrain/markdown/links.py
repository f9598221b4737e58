"""Links between notes: finding them, resolving them, and pointing them somewhere else."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from openbrain.base.folding import caseless
from openbrain.domain.details import FRONTMATTER, names_in, properties_of
from openbrain.domain.memory import SUPERSEDES, Memory
from openbrain.markdown.syntax import structure

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\n\0]{1,500}?)(?:\\?[|#][^\[\]\n]{0,500})?\]\]"
    r"|\]\((?:<(?P<angled>[^<>#\n\0]{1,500})(?:#[^<>\n]*)?>"
    r"|(?P<url>(?:[^\s()#\0]|\([^\s()]*\)){1,1000}+)(?:#[^\s)]{0,1000}+)?)(?: +\"[^\"\n]*\")?\)"
    r"|(?m:^) {0,3}\[[^\]^\n]{1,200}\]: +(?P<defined>[^\s#<\0]{1,1000}\.md)\b"
)
_HAS_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_ATTACHMENT = re.compile(r"\.(?!md$)[a-zA-Z][a-zA-Z0-9]{1,9}$|\.3gp$", re.IGNORECASE)


class Link(NamedTuple):
    target: str  # Without its heading and label.
    form: str  # wiki, or one of the three that markdown has.
    start: int
    end: int

    @property
    def may_be_attachment(self) -> bool:
        return bool(_ATTACHMENT.search(self.target))


def links_in(body: str) -> list[Link]:
    return _found(structure(body).prose) if "[[" in body or "](" in body or "]:" in body else []


def links_of(note: Memory) -> list[Link]:
    return _found(str(note.details.get(FRONTMATTER, ""))) + links_in(note.text)


def relinked(text: str, new_target: Callable[[Link], str | None], *, is_header: bool) -> str:
    pieces, position = [], 0
    for link in _found(text) if is_header else links_in(text):
        if target := new_target(link):
            written = quote(target, safe="/,!&+@") if link.form in ("url", "defined") else target
            if is_header and text.endswith(("'", "'[["), 0, link.start):
                written = written.replace("'", "''")
            pieces += [text[position : link.start], written]
            position = link.end
    return "".join([*pieces, text[position:]])


def name_key(name: str) -> str:
    """What a link and the note that it names have in common."""
    return _folded(name).rpartition("/")[2].strip()[:200]


def names_of(memory: Memory) -> list[str]:
    """A memory's title and aliases."""
    properties = properties_of(memory)
    aliases = names_in(properties.get("aliases") or properties.get("alias"))
    return [*filter(None, [memory.title]), *aliases]


def superseded_names(note: Memory) -> list[str]:
    """The names under `supersedes` that a person wrote as links, where we write ids."""
    names = names_in(properties_of(note).get(SUPERSEDES))
    return [name for name in names if not UUID.fullmatch(name)]


def stem_of(path: str) -> str:
    return path.rpartition("/")[2][:-3]


class Resolver:
    """Finds a link's note: by path, then by file name as Obsidian does, then by title or alias."""

    def __init__(self, notes: Iterable[tuple[str, list[str], bool]]) -> None:
        """Index the notes, each given as its path, its other names, and whether it is archived."""
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path, names, _ in sorted(notes, key=lambda note: (note[2], len(note[0]), note[0])):
            self._by_stem[name_key(path)].append(path)
            for name in dict.fromkeys(map(_folded, names)):
                self._by_name[name].append(path)

    def resolve(self, target: str, source: str = "") -> str | None:
        return next(iter(self.candidates(target, source)), None)

    def candidates(self, target: str, source: str = "") -> list[str]:
        """The paths that a link may mean, the likeliest first.

        More than one means that the name is ambiguous.
        """
        return self.files(target, source) or self._by_name.get(_folded(target), [])

    def files(self, target: str, source: str = "") -> list[str]:
        namesakes = self._by_stem.get(name_key(target), [])
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        for place in (beside, target.lstrip("/")):
            exact = [path for path in namesakes if place in (path, path[:-3])]
            if exact := exact or [path for path in namesakes if _folded(path) == _folded(place)]:
                return exact
        return [path for path in namesakes if _folded(path).endswith(f"/{_folded(target)}")]


def _found(text: str) -> list[Link]:
    links = []
    for match in _LINK.finditer(text):
        form = next(name for name in ("wiki", "angled", "url", "defined") if match[name])
        target = (match[form] if form == "wiki" else unquote(match[form], errors="replace")).strip()
        if target and "\0" not in target and (form == "wiki" or not _HAS_SCHEME.match(target)):
            links.append(Link(target, form, *match.span(form)))
    return links


def _folded(name: str) -> str:
    return caseless(name).strip().removesuffix(".md")
