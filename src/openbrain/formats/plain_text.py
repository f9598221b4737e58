"""A thought per line, with an optional date in front."""

import re
from collections.abc import Iterator
from typing import IO

from openbrain.formats.lines import lines_of
from openbrain.formats.record import BadRecord, Record

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"(?:\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?|\d\d?(?P<b>[-/.])\d\d?(?P=b)\d{4}"
    rf"|{_DAY} {_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}})"
    r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[ap]m\b)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_LEADING_DATE = re.compile(
    rf"(?:[-*•] )?(?P<open>[\[(])?(?P<date>{_DATE})(?(open)[\])]|(?=[\s:,|]))"
    r"\s*+(?:[:,|]|[-–—](?=\s))?\s*+(?=\S)",
    re.IGNORECASE,
)


def read_plain_text(file: IO[str]) -> Iterator[Record | BadRecord]:
    too_long: list[BadRecord] = []
    for number, line in enumerate(lines_of(file, too_long), start=1):
        if text := line.strip().strip("\ufeff\x1a"):
            if dated := _LEADING_DATE.match(text):
                yield Record(number, {"created_at": dated["date"], "text": text[dated.end() :]})
            else:
                yield Record(number, {"text": text})
    yield from too_long
