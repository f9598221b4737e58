"""Which files are documents, and of what kind."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from openbrain.base.encoding import decode

KINDS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    ".epub": "book",
    ".eml": "mail",
    ".mbox": "mailbox",
    **dict.fromkeys((".html", ".htm", ".xhtml"), "page"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".rst", ".adoc"), "text"),
}
# People take these for documents too, so an import names them.
UNREAD = (".doc", ".ppt", ".odt", ".odp", ".rtf", ".pages", ".msg", ".mht", ".mhtml")

_HEAD = 1 << 16
_PARTS = {
    "word/document.xml": "word",
    "ppt/presentation.xml": "slides",
    "META-INF/container.xml": "book",
}
_STARTS = {
    "page": re.compile(
        r"(?is)\A\s*+(?><\?xml[^>]*+>\s*+|<!--.{0,500}?-->\s*+){0,3}<(?:!doctype html|html|head)\b"
    ),
    "mailbox": re.compile(r"\AFrom \S+ +\w{3} \w{3} [ \d]\d \d\d:.*\n[\w-]+: "),
    "mail": re.compile(
        r"(?s)\A(?:Return-Path|Delivered-To|Received|MIME-Version|Message-ID): .*\nFrom: "
    ),
}
_HAS_STRUCTURE = re.compile(
    r"(?m)\A\s*+---[ \t]*+\n[\s#]*+[\w\"'][^\n:]{0,80}:|^#{1,6} +\S|^\S.*\n(?:={3,}|-{4,})\s*$"
    r"|^(?:```|~~~)|^\|?[ :]*+-{3,}[ :]*+\|"
)
_IS_JSON = re.compile(r'\s*+(?:```\w{0,10}\s*+)?(?:\[\s*+[{"]|\{\s*+")')


def kind_of(name: str, file: IO[bytes]) -> str | None:
    """The content decides where it can, since files are often misnamed."""
    named, head = KINDS.get(Path(name).suffix.lower()), file.read(_HEAD)
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as package:
            parts = set(package.namelist())
            return next((kind for part, kind in _PARTS.items() if part in parts), named)
        return named
    if named in ("pdf", "word", "slides", "book", "markdown"):
        return named  # A login page that was saved under such a name is no document.
    text = decode(head)
    return next((kind for kind, start in _STARTS.items() if start.match(text)), named)


def is_document(path: Path) -> bool:
    """Whether a file that is named alone is one. Lines of text, even in a .md file, are rows."""
    if path.suffix.lower() in UNREAD:
        return True
    with path.open("rb") as file:
        kind = kind_of(path.name, file)
        file.seek(0)
        text = "\n".join(decode(file.read(_HEAD)).splitlines()) if kind == "markdown" else ""
    if kind == "markdown":
        return bool(_HAS_STRUCTURE.search(text)) and not _IS_JSON.match(text)
    return kind not in (None, "text") or path.suffix.lower() in (".rst", ".adoc")
