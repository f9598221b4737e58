"""A PDF, page by page, in the order in which its maker wrote the text."""

import re
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from openbrain.formats.documents.content import Content, Tick, UnreadableError, within_length
from openbrain.formats.documents.layout import Line, Word, page_of

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:\d\d)?(Z|[+-]\d\d'?\d\d)?)?")
_HYPHEN = "[\x02\ufffe\xad]"  # PDFium's marks for one at a line's end.
_SPLIT_WORD = re.compile(rf"\b(\w++){_HYPHEN}\s?(\w++)")
_TOUCHING = 0.15  # Of the height of a line.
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
                if text := page_of(_lines_of(letters)):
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
        _with_whole_words("\n\n".join(pages)),
        title=f"{about['Title']}\n{largest_words}",
        date=_as_iso(about["CreationDate"]),
        remark=named and f"has scanned pages, which were left out ({named}). OCR would read them.",
    )


def _lines_of(letters: pypdfium2.PdfTextPage) -> list[Line]:
    """PDFium also breaks lines inside a row, and even inside a word; those are joined again."""
    lines: list[Line] = []
    written = list(re.finditer(r"(?<!\s)(\s*+)(\S+)", letters.get_text_range()))
    typed = [_is_typed(letters, each.start()) for each in written]
    has_spaces = 3 * sum(typed) > len(typed)  # TeX places every word.
    for found, follows_a_space in zip(written, typed, strict=True):
        word = _word_at(letters, *found.span(2), found[2])
        word = word._replace(is_apart=has_spaces and not follows_a_space)
        last = lines[-1][-1] if lines else None
        gap = (word.left - last.right) / last.height if last else 0
        is_beside = last and abs(word.bottom - last.bottom) < last.height / 4 and gap > -_TOUCHING
        if not last or ("\n" in found[1] and not is_beside):
            lines.append([word])
        elif found[1] == "\r\n" and gap < _TOUCHING:
            lines[-1][-1] = last._replace(text=last.text + word.text, right=word.right)
        else:
            lines[-1].append(word)
    return lines


def _is_typed(letters: pypdfium2.PdfTextPage, at: int) -> bool:
    """Whether the file has this character, which PDFium may have added for a gap."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(letters, at)
    return bool(raw.FPDFText_IsGenerated(letters, index) == 0)


def _word_at(letters: pypdfium2.PdfTextPage, start: int, end: int, text: str) -> Word:
    indexes = [raw.FPDFText_GetCharIndexFromTextIndex(letters, at) for at in (start, end - 1)]
    (left, _, first_ends, _), (_, bottom, right, top) = (
        letters.get_charbox(max(each, 0), loose=True) for each in indexes
    )
    # It may go on in the next line, or be written from right to left.
    return Word(text, left, bottom, max(right, first_ends), max(top - bottom, 1))


def _with_whole_words(text: str) -> str:
    """Join what a line's end has split. Between two of the text's own words, the hyphen stays."""
    known = set(re.findall(r"\w++", _SPLIT_WORD.sub(" ", text).lower()))

    def joined(split: re.Match[str]) -> str:
        one, other = split[1].lower(), split[2].lower()
        are_words = {one, other} <= known and min(len(one), len(other)) > 2
        has_hyphen = one + other not in known and (are_words or not split[2][:1].islower())
        return "-".join(split.groups()) if has_hyphen else split[1] + split[2]

    return re.sub(_HYPHEN, "", _SPLIT_WORD.sub(joined, text))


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
