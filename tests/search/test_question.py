from datetime import UTC, datetime

import pytest

from openbrain.search.question import understood

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "field", "value"),
    [
        ("what did I decide in March", "kinds", ("decision",)),
        ("ideas from last week", "kinds", ("insight",)),
        ("where is the passport", "kinds", ()),
        ("when did I last see the dentist", "wants_latest", True),
        ("latest on the roof", "wants_latest", True),
        ("what broke last week", "wants_latest", False),
        ("what is Bo's last name", "wants_latest", False),
        ("who used to run payroll", "looks_back", True),
        ("what was the rent before it went up", "looks_back", True),
        ("what to pack before the flight", "looks_back", False),
        ("what is the blue key used to open", "looks_back", False),
        ("Who runs payroll? I was told before but forgot", "looks_back", False),
        ("who runs the original payroll system", "looks_back", False),
        ("Where was the wifi password for the old laptop?", "looks_back", False),
        ("What is the previous rent?", "looks_back", True),
        ("what was my old address", "looks_back", True),
        ("who was the previous owner", "looks_back", True),
        ("how old was the boiler", "looks_back", False),
        ("what changed this week", "asks_what_changed", True),
        ("what's the new address", "asks_what_changed", False),
        ("which books was I recommended", "wants_several", True),
        ("list my allergies", "wants_several", True),
        ("what address do I use", "wants_several", False),
        ("which bus do I take", "wants_several", False),
        ("what time does the pool open", "wants_several", False),
    ],
)
def test_what_a_query_asks_for(query, field, value):
    assert getattr(understood(query, NOW), field) == value


def test_only_a_period_that_is_over_asks_about_the_past():
    assert understood("who ran payroll in March", NOW).held_until.month in (3, 4)
    assert understood("who runs payroll this month", NOW).held_until is None
