"""The deadline that a to-do gives."""

from datetime import UTC, date, datetime

import pytest

from openbrain.language.deadlines import deadline_in

WEDNESDAY = datetime(2025, 12, 3, 12).astimezone()

DUE = {
    "2025-12-03": "call today|tonight!|by EOD|this wed|heute Abend|ce soir|stasera|vanavond",
    "2025-12-04": "tmrw|by 9 tomorrow|EOD tomorrow|slides for tomorrow's talk|bis morgen|amanhã|"
    "mañana por la mañana|before Thursday's pay run|by thurs.",
    "2025-12-05": "by fri|this Friday|by noon Friday|übermorgen|até sexta|entro venerdì|bis Fr.|"
    "avant vendredi|antes del viernes|voor vrijdag|vendredi prochain|Friday 10|due:Friday|"
    "book Monday's room for Tuesday by Friday|the notes from Monday, send Friday",
    "2025-12-06": "by sat|pick up the cake sat|by the weekend|by 6/12|due 12/6",
    "2025-12-07": "this week|EOW|by end of week|this weekend|bis Ende der Woche|deze week",
    "2025-12-08": "call the dentist mon|in 3 working days|next Monday",
    "2025-12-10": "Wednesday|a week today|in a week",
    "2025-12-12": "next Friday|Friday next week|next week on Friday|Friday week|a week on Friday",
    "2025-12-13": "within 10 days|en diez días",
    "2025-12-14": "next week|by the end of next week|la semaine prochaine|nächste Woche",
    "2025-12-17": "in two weeks|in 2 wks|in a fortnight|in a couple of weeks|over twee weken",
    "2025-12-18": "before Dec 18|by the 18th|18 Dec|18th of December|2025-12-18|bis 18.12.|12/18|"
    "Thu 18 Dec|Thursday the 18th|December 18, 2025|18.12.2025|bis zum 18.|"
    "pour le 18|até dia 18|el 18 de diciembre|am 18. Dezember|Thursday 18",
    "2025-12-31": "EOM|by end of month|end of quarter|by year end|avant la fin du mois|"
    "Ende des Monats",
    "2026-01-02": "on the 2nd|by Jan 2",
    "2026-01-03": "in a month",
    "2026-03-31": "by end of March|by March|end of Q1|bis Ende März",
    "2026-05-02": "by 2 May|May 2nd|on May 2",
}
NO_DEADLINE = (
    "reply to the mail from last Friday|broken since Monday|write up Monday's call|every Friday|"
    "on Fridays|we may march|I sat on it|put it in the sun|add 1/2 cup|ship v1.2|upgrade to 3.12.|"
    "go to the 3rd floor|by the 3rd attempt|these 2 may break|24/7 cover|by 31 February|"
    "as discussed on Monday|it was due Friday|the invoice of 28 Nov|2024-12-18|jeden Freitag|"
    "lundi dernier|llamar por la mañana|appeler mon frère|get it reviewed by Jan|pay $18.12|"
    "render it in 3D|plan next year's budget|by 6/7|see docs/friday.md|by the 99th|"
)


@pytest.mark.parametrize(
    ("words", "day"), [(words, day) for day, row in DUE.items() for words in row.split("|")]
)
def test_a_deadline_counts_from_when_it_was_said(words, day):
    assert deadline_in(words, WEDNESDAY) == date.fromisoformat(day)


@pytest.mark.parametrize("words", NO_DEADLINE.split("|"))
def test_what_is_past_recurring_or_only_looks_like_a_date_is_none(words):
    assert deadline_in(words, WEDNESDAY) is None


def test_the_day_is_the_local_one():
    late = datetime(2025, 12, 3, 23, 59).astimezone().astimezone(UTC)
    assert deadline_in("tomorrow", late) == date(2025, 12, 4)


def test_the_end_of_the_calendar_is_no_error():
    assert deadline_in("in 3 weeks", datetime(9999, 12, 28, tzinfo=UTC)) is None
