"""Opening the zip that a Word, PowerPoint or EPUB file is."""

import io
import zipfile
from xml.etree import ElementTree

from openbrain.formats.documents.content import (
    LARGEST_FILE,
    LARGEST_MARKUP,
    UnreadableError,
    too_large,
)

_MARKUP = (".xml", ".rels", ".html", ".xhtml", ".htm", ".opf")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # Office wraps an encrypted file in its old format.


def open_package(data: bytes) -> zipfile.ZipFile:
    """The zip, if it is within the limits. No part unpacks to more than it declares."""
    if data.startswith(_OLD_OFFICE):
        raise UnreadableError(
            "is encrypted, or in Office's old format. Open it, and save a copy with no password "
            "as .docx, .pptx or PDF."
        )
    package = zipfile.ZipFile(io.BytesIO(data))
    parts = package.infolist()
    if sum(e.file_size for e in parts if e.filename.lower().endswith(_MARKUP)) > LARGEST_MARKUP:
        raise too_large("has text that unpacks to", LARGEST_MARKUP)
    if sum(each.file_size for each in parts) > 2 * LARGEST_FILE:
        raise too_large("unpacks to", 2 * LARGEST_FILE)
    return package


def xml_in(package: zipfile.ZipFile, name: str) -> ElementTree.Element:
    with package.open(name) as part:
        return ElementTree.parse(part).getroot()


def property_of(properties: ElementTree.Element, name: str) -> str:
    return properties.findtext(f".//{{*}}{name}", "").strip()
