"""Documents to import. Those in `made` are from real programs; `make.sh` makes them again."""

import io
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
MADE = HERE / "made"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def with_part(package, name, content):
    """A Word, PowerPoint or EPUB file with that part added or replaced."""
    with zipfile.ZipFile(package) as archive:
        return zipped({each: archive.read(each) for each in archive.namelist()} | {name: content})


def scanned(*, before=None):
    """A PDF whose last page is only a picture."""
    import pypdfium2
    from PIL import Image

    picture, data = io.BytesIO(), io.BytesIO()
    Image.new("L", (200, 300), 200).save(picture, "PDF")
    pdf = pypdfium2.PdfDocument.new()
    for each in filter(None, (before, picture.getvalue())):
        pdf.import_pages(pypdfium2.PdfDocument(each))
    pdf.save(data)
    return data.getvalue()


def decision(number, title, date, status, body):
    """An architecture decision record, as adr-tools writes one."""
    return (
        f"# {number}. {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Context\n\n"
        f"The issue motivating this decision.\n\n## Decision\n\n{body}\n"
    )
