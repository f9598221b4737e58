"""Word and PowerPoint files."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from openbrain.formats.documents.content import Content, Tick, table_lines
from openbrain.formats.documents.packages import open_package, property_of, xml_in
from openbrain.formats.documents.web import as_markdown

_PROPERTIES = "docProps/core.xml"
_STYLES = "p[style-name='Title'] => h1:fresh"


def read_word(data: bytes, tick: Tick) -> Content:
    import mammoth

    package = open_package(data)
    html = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_STYLES, convert_image=_as_its_description
    ).value
    return _with_properties(as_markdown(html), package)


def read_slides(data: bytes, tick: Tick) -> Content:
    import pptx

    package = open_package(data)
    slides, parts, first_title = pptx.Presentation(io.BytesIO(data)).slides, [], ""
    for number, slide in enumerate(slides, 1):
        heading = slide.shapes.title
        title = " ".join(heading.text.split()) if heading and heading.has_text_frame else ""
        lines = list(_texts_in(each for each in slide.shapes if each != heading))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes and notes.text.strip():
            lines.append(f"Notes: {notes.text}")
        if title or lines:
            parts += [f"## Slide {number}: {title}".removesuffix(": "), *lines]
        first_title = first_title or title
        tick(number, len(slides))
    content = _with_properties("\n\n".join(parts).replace("\v", "\n"), package)
    return content._replace(title=f"{content.title}\n{first_title}")


def _texts_in(shapes: Any) -> Iterator[str]:
    """The words in these shapes, from the top down."""
    for shape in sorted(shapes, key=lambda each: (each.top or 0, each.left or 0)):
        if hasattr(shape, "shapes"):  # A group.
            yield from _texts_in(shape.shapes)
        elif getattr(shape, "has_table", False):
            rows = [[" ".join(e.text.split()) for e in row.cells] for row in shape.table.rows]
            yield "\n".join(table_lines(rows, has_head=True))
        elif shape.has_text_frame and shape.text.strip():
            yield shape.text.strip()


def _as_its_description(image: Any) -> list[Any]:
    import mammoth.html

    return [mammoth.html.text(image.alt_text)] if image.alt_text else []


def _with_properties(text: str, package: zipfile.ZipFile) -> Content:
    if _PROPERTIES not in package.namelist():
        return Content(text)
    properties = xml_in(package, _PROPERTIES)
    return Content(
        text,
        title=property_of(properties, "title"),
        date=property_of(properties, "created"),
        tags=tuple(re.split("[,;]", property_of(properties, "keywords"))),
    )
