"""Web pages, and EPUB books, which are made of them."""

import posixpath
import re
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from openbrain.base.encoding import decode_as
from openbrain.formats.documents.content import Content, Tick, UnreadableError, within_length
from openbrain.formats.documents.packages import open_package, property_of, xml_in

_UNSEEN = (
    "head, script, style, noscript, template, svg, iframe, select, dialog, a.headerlink, "
    "[hidden], [style*='display:none'], [style*='display: none']"
)
_FURNITURE = (
    "nav, body > footer, [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "div[id*=cookie-banner], div[id*=cookie-notice], div[id*=cookie-consent], "
    "[class*=cookie-banner], [class*=cookie-notice], .mw-editsection"
)
_DATES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.created")
_PUBLISHED = re.compile(r'"datePublished"\s{0,3}:\s{0,3}"([^"]{8,40})"')
_MOSTLY = 0.5  # The share of a page's words from which its one article is all that matters.

# Of a link or a picture only the words are kept: addresses would crowd them out of a passage.
_CONVERTER = MarkdownConverter(
    heading_style="ATX",
    bullets="-",
    strip=["a", "b", "strong", "i", "em"],
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
    newline_style="spaces",
    wrap=True,
    wrap_width=None,
)


def read_page(data: bytes, tick: Tick, encoding: str | None = None) -> Content:
    page = BeautifulSoup(_decoded(data, encoding), "lxml")
    said = {
        str(each.get("property") or each.get("name") or each.get("itemprop")).lower(): value
        for each in page.find_all("meta")
        if (value := str(each.get("content") or ""))
    }
    title = said.get("og:title") or (page.title.get_text() if page.title else "")
    date = next((said[name] for name in _DATES if name in said), "") or _date_in_data(page)
    link = page.select_one("link[rel=canonical][href]")
    url = str(link["href"]) if link else said.get("og:url", "")
    body = _without_furniture(page)
    if (heading := body.h1) and (own := " ".join(heading.get_text().split())) in title:
        title = own or title  # Without the site's name.
    if time := body.select_one("time[datetime]"):
        date = date or str(time["datetime"])
    return Content(_markdown_of(body), title=" ".join(title.split()), date=date, url=url)


def read_book(data: bytes, tick: Tick) -> Content:
    book = open_package(data)
    location = xml_in(book, "META-INF/container.xml").findall(".//{*}rootfile")[0].attrib
    about = xml_in(book, location["full-path"])
    files = {each.get("id"): each.attrib["href"] for each in about.findall(".//{*}item")}
    names = [
        posixpath.normpath(posixpath.join(location["full-path"], "..", unquote(files[id])))
        for id in dict.fromkeys(each.get("idref") for each in about.findall(".//{*}itemref"))
    ]
    if "META-INF/encryption.xml" in book.namelist():  # It may only hide the fonts.
        locked = xml_in(book, "META-INF/encryption.xml").findall(".//{*}CipherReference")
        if any(unquote(each.get("URI", "")) in names for each in locked):
            raise UnreadableError("is encrypted by its seller (DRM). Get a copy without that.")
    chapters: list[str] = []
    for number, name in enumerate(names, 1):
        chapters.append(as_markdown(_decoded(book.read(name), None)))
        within_length(sum(map(len, chapters)))
        tick(number, len(names))
    return Content(
        "\n\n".join(filter(None, chapters)),
        title=property_of(about, "title"),
        date=property_of(about, "date"),
        author=property_of(about, "creator"),
    )


def as_markdown(html: str) -> str:
    page = BeautifulSoup(html, "lxml")
    _remove(page, _UNSEEN)
    return _markdown_of(page)


def _decoded(data: bytes, encoding: str | None) -> str:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    return decode_as(data, encoding, declared)


def _date_in_data(page: BeautifulSoup) -> str:
    scripts = (each.get_text() for each in page.select("script[type='application/ld+json']"))
    return next((found[1] for each in scripts if (found := _PUBLISHED.search(each))), "")


def _without_furniture(page: BeautifulSoup) -> Tag:
    """The part that its reader came for, where the page marks it; else all but its menus."""
    _remove(page, f"{_UNSEEN}, {_FURNITURE}")
    whole = len(page.get_text(strip=True))
    for selector, share in (("main, [role=main]", 0.1), ("article", _MOSTLY)):
        found = page.select(selector)
        if len(found) == 1 and len(found[0].get_text(strip=True)) > share * whole:
            return found[0]
    return page


def _remove(page: Tag, selector: str) -> None:
    for each in page.select(selector):
        if each.name not in ("html", "body"):  # Some are hidden until a script has run.
            each.extract()


def _markdown_of(part: Tag) -> str:
    for picture in part.select("img"):
        picture.replace_with(str(picture.get("alt") or ""))
    for table in part.select("table:has(table, h1, h2, h3), table[role=presentation]"):
        for cell in [table, *table.select(":scope > tr, :scope > * > tr")]:  # It is only layout.
            for each in (cell, *cell.find_all(("tbody", "td", "th"), recursive=False)):
                each.name = "div"
    return _CONVERTER.convert_soup(part)
