"""From a file's content to a document: its title, its own date, and what has superseded it."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.domain.details import names_in
from openbrain.domain.documents import Document
from openbrain.domain.fields import LONGEST_NAME, storable
from openbrain.domain.time import DateOrder, parse_recorded
from openbrain.formats.documents.content import Content, UnreadableError
from openbrain.markdown import frontmatter
from openbrain.markdown.document import with_lf

_HEAD = 1500  # Characters in which a document speaks of itself.
_MOST_TAGS = 15
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_HEADING = re.compile(r"(?m)^#{1,2} +(?!(?:Page|Slide) \d)(\S.*)|^(\S.*)\n={3,} *$")
_NO_TITLE = re.compile(
    r"(?i)(?:untitled|document|presentation|slide|word document|powerpoint[ -][a-z]++|about:blank)"
    r"[ \d]*+$|microsoft (?:word|powerpoint) - |.*\.(?:docx?|pptx?|pdf|html?|odt|tex|dvi|indd|txt)$"
)
_LABEL = r"(?im)^[-*|> ]{{0,6}}(?:{})[*_ ]{{0,3}}[:|][*_ |]{{0,6}}(.{{1,300}})"
_DATE = "date|datum|fecha|data"
_OWN_DATE = re.compile(_LABEL.format(_DATE) + rf"|^#{{1,6}} (?:{_DATE})\n{{1,2}}(.{{1,300}})")
_ASIDE = re.compile(r"<!--.*|\((?!UTC|GMT).*")
_CODE = re.compile(r"(?m)^(?:```|~~~).*+(?:\n(?!```|~~~).*+)*+(?:\n.*+)?")
_STATUS = re.compile(
    _LABEL.format("status") + r"|^(?:#{1,6} )?status\n[-=\n]{0,40}((?:.+\n*){1,4})"
)
_SUPERSEDED = re.compile(
    r"(?im)(?:^|[,;.(] ?)[^\w\n{]{0,6}(?:now |deprecated\W{1,3})?"
    r"super[sc]eded(?:[*: _-]{1,4}by\b(.*)|\W*$)"
)
_SUPERSEDED_BY = re.compile(r"(?im)^[^\w\n{]{0,6}super[sc]eded[ _-]by\b(.*)")
_LINK = re.compile(r"\]\(<?([^)>#]+)|\[\[([^\]|#]+)|([\w.-]{1,200}\.(?:md|rst|adoc|html|pdf|docx))")
_NUMBER = re.compile(r"\d{1,9}")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


def read_markdown(text: str) -> Content:
    header, body = frontmatter.split(with_lf(text))
    try:
        values = {str(key).lower(): value for key, value in frontmatter.read(header).items()}
    except frontmatter.BrokenError:
        return Content(header + body)

    def take(*names: str) -> str:
        return next((", ".join(names_in([values.pop(e)])) for e in names if values.get(e)), "")

    successor = values.pop("superseded_by", None) or values.pop("superseded-by", None)
    content = Content(
        body,
        title=take("title"),
        date=take("date", "created", "published"),
        url=take("url"),
        tags=tuple(names_in(values.pop("tags", None))),
        status=f"Superseded by {successor}" if successor else str(values.get("status") or ""),
    )
    others = (
        f"{key}: {', '.join(own)}" for key, value in values.items() if (own := names_in(value))
    )
    return content._replace(text="\n\n".join([body.rstrip(), "\n".join(others)]))


def described(
    content: Content,
    name: str,
    place: str,
    order: DateOrder | None,
    neighbours: Callable[[], Iterable[str]],
) -> Document:
    """`neighbours` gives the names of the files beside it, of which one may be its successor."""
    if not (text := _clean(content.text) or _clean(content.title)):
        raise UnreadableError("has no text. If it has pictures of text, they need OCR.")
    head, file = _CODE.sub("", text[:_HEAD]), PurePosixPath(name)
    dates = [content.date, *("-".join(each) for each in _DATE_IN_NAME.findall(file.name))]
    if not content.identity:  # In an email, such lines are of a message that it quotes.
        dates[:0] = [_ASIDE.sub("", "".join(e)).strip("*_| ") for e in _OWN_DATE.findall(head)[:1]]
    successor = None if content.identity else _successor_in(content.status, head)
    if successor:
        other = _file_named(successor, file.name, neighbours())
        successor = other and posixpath.normpath(posixpath.join(place, "..", other))
    tags = (shorten(_clean(each).lstrip("#"), 60) for each in content.tags)
    return Document(
        text=text,
        title=shorten(_title_of(content, head, file.stem), LONGEST_NAME),
        name=name[-LONGEST_NAME:],
        place=f"message {content.identity}" if content.identity else place,
        dated=_first_date(dates, order),
        author=shorten(_clean(content.author), LONGEST_NAME) or None,
        url=content.url if re.fullmatch(r"https?://\S{1,2000}", content.url) else None,
        tags=list(filter(None, tags))[:_MOST_TAGS],
        superseded_by=successor,
    )


def _clean(text: str) -> str:
    plain = unicodedata.normalize("NFC", storable(with_lf(text))).translate(_LIGATURES)
    lines = (each.rstrip() for each in plain.replace("\xa0", " ").replace("\ufeff", "").split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _title_of(content: Content, head: str, file_name: str) -> str:
    """A reader may offer several, a line each. Programs fill in titles that say nothing."""
    headings = ("".join(each).strip("# ") for each in _HEADING.findall(head)[:1])
    for each in chain(_clean(content.title).split("\n"), headings):
        if each.strip() and (content.identity or not (_NO_TITLE.match(each) or each == file_name)):
            return each
    return file_name


def _first_date(written: list[str], order: DateOrder | None) -> datetime | None:
    for each in filter(_NUMBER.search, written):
        with suppress(InvalidInputError):  # Such as 01/02/2024, which is not guessed at.
            if (moment := parse_recorded(each, order).start).year > 1601:  # Windows' zero.
                return moment
    return None


def _successor_in(status: str, head: str) -> str | None:
    """The words after its own "Superseded by"; none if it is only said to be superseded."""
    stated = [status, *("".join(each).partition("\n#")[0] for each in _STATUS.findall(head)[:1])]
    for each in stated:
        is_a_template = each.count(" | ") > 1 or each.count(" / ") > 1 or "{" in each
        if (found := _SUPERSEDED.search(each)) and not is_a_template:
            return (found[1] or "").strip()
    found = _SUPERSEDED_BY.search(head)
    return found[1].strip() if found and _is_filled_in(found[1]) else None


def _is_filled_in(words: str) -> bool:
    return not re.fullmatch(r"(?i)\W*+(?:none|n/?a|nothing|tbd|adr\W?[nx]+)?\W*", words[:40])


def _file_named(words: str, own: str, neighbours: Iterable[str]) -> str:
    """The path, from its folder, of the file that a link or a number names."""
    linked = unquote("".join(link.groups(""))).strip() if (link := _LINK.search(words)) else ""
    if "/" in linked and "://" not in linked:
        return linked
    others = sorted(each for each in neighbours if each != own)
    for each in others:
        if linked and linked in (each, PurePosixPath(each).stem):
            return each
    if not (wanted := _NUMBER.search(words)) or re.fullmatch(r"(?:19|20)\d\d", wanted[0]):
        return ""  # A year is in many names.
    numbered = [e for e in others if (n := _NUMBER.search(e)) and int(n[0]) == int(wanted[0])]
    return numbered[0] if len(numbered) == 1 else ""
