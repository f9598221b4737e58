import time
from datetime import UTC, datetime

import pytest

from openbrain import InvalidInputError
from openbrain.domain.time import parse_period, parse_recorded

WEDNESDAY = datetime(2025, 6, 18, 16, tzinfo=UTC)


@pytest.fixture(autouse=True)
def new_york():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2024", "2024-01-01 00:00", "2024-12-31 23:59"),
        ("2024-02", "2024-02-01 00:00", "2024-02-29 23:59"),
        ("2024-03-10", "2024-03-10 00:00", "2024-03-10 23:59"),
        ("2024-03-01T12:00Z", "2024-03-01 07:00", "2024-03-01 07:00"),
        ("March 2024", "2024-03-01 00:00", "2024-03-31 23:59"),
        ("5 March 2024", "2024-03-05 00:00", "2024-03-05 23:59"),
        ("today", "2025-06-18 00:00", "2025-06-18 23:59"),
        ("Yesterday", "2025-06-17 00:00", "2025-06-17 23:59"),
        ("last friday", "2025-06-13 00:00", "2025-06-13 23:59"),
        ("last wednesday", "2025-06-11 00:00", "2025-06-11 23:59"),
        ("next friday", "2025-06-20 00:00", "2025-06-20 23:59"),
        ("last week", "2025-06-09 00:00", "2025-06-15 23:59"),
        ("last month", "2025-05-01 00:00", "2025-05-31 23:59"),
        ("next month", "2025-07-01 00:00", "2025-07-31 23:59"),
        ("3 weeks ago", "2025-05-28 00:00", "2025-05-28 23:59"),
        ("3 months ago", "2025-03-18 00:00", "2025-03-18 23:59"),
        ("in 1 year", "2026-06-18 00:00", "2026-06-18 23:59"),
        ("this saturday", "2025-06-21 00:00", "2025-06-21 23:59"),
        ("this monday", "2025-06-16 00:00", "2025-06-16 23:59"),
        ("Q1 2024", "2024-01-01 00:00", "2024-03-31 23:59"),
        ("2 hours ago", "2025-06-18 10:00", "2025-06-18 10:00"),
    ],
)
def test_a_date_is_a_local_period(text, start, end):
    assert [f"{each.astimezone():%Y-%m-%d %H:%M}" for each in parse_period(text, WEDNESDAY)] == [
        start,
        end,
    ]


@pytest.mark.parametrize(
    "text",
    ["soon-ish", "2024-13", "2024-13-01", "2024-02-30", "7", "0000", "9" * 200, "01/02/2024"],
)
def test_what_is_not_one_date_is_refused(text):
    with pytest.raises(InvalidInputError):
        parse_period(text, WEDNESDAY)


@pytest.mark.parametrize(
    "value",
    [
        1709294400,
        "1709294400000",
        "2024-03-01 07:00",
        "Fri, 01 Mar 2024 12:00:00 GMT",
        "01.03.2024 07:00",
        "2024/03/01 7:00 AM",
    ],
)
def test_files_spell_one_moment_in_many_ways(value):
    assert parse_recorded(value).start == datetime(2024, 3, 1, 12, tzinfo=UTC)
