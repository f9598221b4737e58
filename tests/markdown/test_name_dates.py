"""Dates in the names of files."""

from datetime import date

import pytest

from openbrain.markdown.locales import LOCALES
from openbrain.markdown.moments import formatted, parsed
from openbrain.markdown.name_dates import date_in

DAY = date(2024, 5, 7)


@pytest.mark.parametrize(
    "name",
    [
        *("Meeting 2024-05-07", "2024_05_07", "Call (2024.5.7) notes", "202405071030 Glaze"),
        *("IMG_20240507_101500", "20240507T1030", "Protokoll 07.05.2024", "May 7th, 2024"),
        *("Talk 7 May 2024", "7. Mai 2024", "7 de mayo de 2024", "会議2024年5月7日", "2024/05/07"),
        *("2024-05-07 to 2024-06-01", "2023-01-01/Call 2024-05-07"),
    ],
)
def test_a_date_anywhere_in_a_name(name):
    assert date_in(f"{name}.md", "YYYY-MM-DD") == DAY


@pytest.mark.parametrize(
    "name",
    ["Order 9920240507", "Page a20240507f", "2024-13-40", "Season 2011-12", "v1.2.3", "05-07-2024"],
)
def test_other_numbers_are_no_date(name):
    assert date_in(f"{name}.md", "YYYY-MM-DD") is None


def test_the_format_of_daily_notes_settles_the_order():
    assert date_in("Call 05-07-2024.md", "MM-DD-YYYY") == DAY
    assert date_in("Call 07-05-2024.md", "DD.MM.YYYY") == DAY
    assert date_in("Call 25-05-2024.md", "YYYY-MM-DD") == date(2024, 5, 25)


@pytest.mark.parametrize("pattern", ["YYYY/MMMM/DD dddd", "ddd, Do MMM YY", "dd D MMMM YYYY"])
def test_what_is_written_in_any_language_is_read_back(pattern):
    for locale in LOCALES.values():
        for day in (date(2024, month, 2 * month) for month in range(1, 13)):
            assert parsed(formatted(day, pattern, locale), pattern) == day
