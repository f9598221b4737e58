"""A PDF, page by page, in the order in which its maker wrote the text."""

import re
from contextlib import closing
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

from openbrain.formats.documents.content import Content, Tick, UnreadableError, within_length

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:\d\d)?(Z|[+-]\d\d'?\d\d)?)?")
_SPLIT_WORD = re.compile("[\x02\ufffe\xad]\n?")  # PDFium's marks for a hyphen at a line's end.
_OPENS_AN_ITEM = re.compile(r"[•◦▪*|–-] |\d{1,3}[.)] ")
_FULL_LINE = 0.7  # Of the length of a page's longer lines.
_CELL_GAP = 0.65  # Of the height of a line.
_TITLE_WITHIN = 600  # Characters of the first page.
_MOST_PAGES_NAMED = 10


def read_pdf(data: bytes, tick: Tick) -> Content:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UnreadableError(
                "is encrypted. Open it with its password, and save a copy without one."
            ) from error
        raise
    with closing(pdf):
        pages, scanned, largest_words, length = [], [], "", 0
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as letters:
                within_length(length := length + letters.count_chars())
                if text := _flowed(_lines_of(letters)):
                    pages.append(f"## Page {number}\n\n{text}")
                    largest_words = largest_words or _in_largest_type(letters)
                elif next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None):
                    scanned.append(str(number))
            tick(number, len(pdf))
        about = pdf.get_metadata_dict()
    if not pages:
        raise UnreadableError(
            "has no text: it is scanned, or only pictures. Run it through OCR, such as ocrmypdf."
        )
    named = ", ".join(scanned[:_MOST_PAGES_NAMED]) + (" …" if scanned[_MOST_PAGES_NAMED:] else "")
    return Content(
        "\n\n".join(pages),
        title=f"{about['Title']}\n{largest_words}",
        date=_as_iso(about["CreationDate"]),
        remark=named and f"has scanned pages, which were left out ({named}). OCR would read them.",
    )


def _lines_of(letters: pypdfium2.PdfTextPage) -> list[str]:
    """The page's lines. Two or more that wide gaps divide are written as the rows of a table."""
    divided = [_cells(letters, e) for e in re.finditer(r"\S[^\r\n]*", letters.get_text_range())]
    may_be_rows = [False, *(len(each) > 1 for each in divided), False]
    lines = []
    for number, cells in enumerate(divided, 1):
        is_row = may_be_rows[number] and (may_be_rows[number - 1] or may_be_rows[number + 1])
        lines.append(f"| {' | '.join(cells)} |" if is_row else " ".join(cells))
        if is_row and not may_be_rows[number - 1] and not re.search(r"\d", cells[-1]):
            lines.append("| --- " * len(cells) + "|")  # It names the columns.
    return [each for each in _SPLIT_WORD.sub("", "\n".join(lines)).split("\n") if each]


def _cells(letters: pypdfium2.PdfTextPage, line: re.Match[str]) -> list[str]:
    words, start = list(re.finditer(r"\S+", line[0])), line.start()
    gaps = [_gap(letters, start + a.end() - 1, start + b.start()) for a, b in pairwise(words)]
    are_even = not gaps or max(gaps) < 1.5 * min(gaps)  # Justified text may have them all wide.
    cells = [[words[0][0]]]
    for gap, (word, following) in zip(gaps, pairwise(words), strict=True):
        may_be_wide = are_even or word[0][-1] in ".!?" or _OPENS_AN_ITEM.match(f"{word[0]} ")
        if gap > (3 * _CELL_GAP if may_be_wide else _CELL_GAP):
            cells.append([])
        cells[-1].append(following[0])
    return [" ".join(each) for each in cells]


def _gap(letters: pypdfium2.PdfTextPage, one: int, other: int) -> float:
    """The space between the characters at these places in the text, in heights of a line."""
    indexes = [raw.FPDFText_GetCharIndexFromTextIndex(letters, at) for at in (one, other)]
    if min(indexes) < 0:
        return 0
    (_, bottom, end, top), (start, *_) = (letters.get_charbox(e, loose=True) for e in indexes)
    return float(max(start - end, 0) / max(top - bottom, 1))


def _flowed(lines: list[str]) -> str:
    """The page with a line for each paragraph, so that a sentence can be quoted whole."""
    if not lines:
        return ""
    full = _FULL_LINE * sorted(map(len, lines))[len(lines) * 3 // 4]
    parts = [lines[0]]
    for line, following in pairwise(lines):
        is_open = line[-1] not in ".!?:。|" and not _OPENS_AN_ITEM.match(following)
        is_wrapped = len(line) >= full and not _is_row(line, following)
        if not (is_open and (following[0].islower() or is_wrapped)):
            parts.append("\n")
        elif not re.search(r"\w-$", line[-2:]):
            parts.append(" ")
        parts.append(following)
    return "".join(parts)


def _is_row(line: str, following: str) -> bool:
    """Whether both may be rows of a table: they end in figures, or have few words."""
    ends_in_figures = all(re.search(r"\d\W{0,3}$", each[-5:]) for each in (line, following))
    return ends_in_figures or line.count(" ") < 4


def _in_largest_type(letters: pypdfium2.PdfTextPage) -> str:
    """The first words in the page's largest type, unless all of it is that large."""
    count = min(letters.count_chars(), _TITLE_WITHIN)
    spelled = [chr(raw.FPDFText_GetUnicode(letters, at)) for at in range(count)]
    heights = {
        at: round(top - bottom)
        for at, (_, bottom, _, top) in (
            (at, letters.get_charbox(at, loose=True)) for at in range(count)
        )
        if spelled[at].isalnum()
    }
    if len(set(heights.values())) < 2:
        return ""
    least = 0.95 * max(heights.values())
    start = next(at for at, height in heights.items() if height >= least)
    end = next((at for at, height in heights.items() if at > start and height < least), count)
    return " ".join("".join(spelled[start:end]).split())


def _as_iso(date: str) -> str:
    if not (parts := _DATE.match(date)):
        return ""
    year, month, day, hour, minute, zone = parts.groups("")
    time = f"T{hour}:{minute}{zone.replace(chr(39), '')}" if hour else ""
    return f"{year}-{month}-{day}{time}"
