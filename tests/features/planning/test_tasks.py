"""Tasks, projects and the daily log behave alike with a vault and without."""

from datetime import UTC, date, datetime

import pytest

from openbrain import Brain, InvalidInputError, NotFoundError
from openbrain.domain.time import parse_day_ahead
from support.helpers import on_sqlite, texts


@pytest.fixture(params=["rows", "vault"])
def either(request, no_models, store, home, vault, clock):
    with Brain.open(
        home, vault=vault.root if request.param == "vault" else None, clock=clock
    ) as brain:
        yield brain


@pytest.mark.parametrize(
    ("words", "day"),
    [
        *(("friday", "06-20"), ("Wed", "06-18"), ("by monday", "06-23"), ("next friday", "06-20")),
        *(("tomorrow", "06-19"), ("in 2 weeks", "07-02"), ("end of month", "06-30")),
        *(
            ("next week", "06-29"),
            ("3 July", "07-03"),
            ("yesterday", "06-17"),
            ("2025-01-01", "01-01"),
        ),
    ],
)
def test_a_deadline_in_plain_words(words, day):
    wednesday = datetime(2025, 6, 18, 12, tzinfo=UTC)
    assert str(parse_day_ahead(words, wednesday)) == f"2025-{day}"


def test_the_life_of_a_task(either):
    reason = either.capture("Refunds need transactions")
    either.task_create("Someday")
    task = either.task_create(
        "Call Ana", due="friday", priority=2, assignee="Bo", links=reason.id, tags="sales"
    )
    assert (task.due, task.priority, task.links, task.tags) == (
        date(2025, 6, 20),
        "high",
        [reason.id],
        ["sales"],
    )
    assert [e.id for e in either.task_list().tasks][:1] == [task.id]
    for only in ({"assignee": "bo"}, {"tag": "sales"}, {"due_by": "sunday"}):
        assert [e.id for e in either.task_list(**only).tasks] == [task.id]

    either.task_update("call ana", status="blocked", comment="She is away")
    reworded = either.task_update(task.id, text="Write to the bank", due="", status="in progress")
    assert (reworded.id, reworded.due, reworded.assignee) == (task.id, None, "Bo")
    assert either.task_done("bank").done_on == date(2025, 6, 18)
    assert texts(either.task_list()) == ["Someday"]
    steps = [(e.status, e.comment) for e in either.task_show(task.id).history]
    assert steps == [
        ("open", None),
        ("blocked", "She is away"),
        ("in_progress", None),
        ("done", None),
    ]
    either.undo()
    assert either.task_show(task.id).status == "in_progress"
    either.forget(task.id)
    assert texts(either.task_list(status="all")) == ["Someday"]
    either.undo()
    assert either.task_show(task.id).text == "Write to the bank"


@on_sqlite
def test_finishing_a_recurring_task_adds_the_next(either):
    first = either.task_create("Water plants", due="2025-06-20", recurrence="every week")
    done = either.task_done("water")
    assert (done.id, done.status, done.next.due) == (first.id, "done", date(2025, 6, 27))
    assert either.task_done(first.id).next is None
    either.undo()
    assert [(e.id, e.status) for e in either.task_list(status="all").tasks] == [(first.id, "open")]
    with pytest.raises(InvalidInputError, match="as a recurrence"):
        either.task_create("Odd", recurrence="now and then")


@on_sqlite
def test_projects_and_the_overview(either):
    either.project_create("Shop", goal="Sell pots", repos="acme/shop", due="2025-07-01")
    either.acting_as(project="acme/shop").task_create("Fix the cart", scheduled="tomorrow")
    either.project_update("Old idea", create=True)
    either.task_create("Late and dropped", project="old idea", due="2020-01-01")
    either.task_create("Late", due="2020-01-01")
    either.project_update("old idea", status="dropped", log="No time")
    with pytest.raises(NotFoundError, match="Did you mean 'Shop'"):
        either.project_update("Shopp", status="done")
    shop, dropped = either.project_list().projects
    assert (shop.goal, shop.next_tasks[0].text, dropped.status) == (
        "Sell pots",
        "Fix the cart",
        "dropped",
    )
    assert either.fetch(dropped.id).text.endswith("— No time")
    assert texts(either.task_list(project="Shop")) == ["Fix the cart"]
    text = either.overview().text
    assert all(
        part in text
        for part in ("Late (due 2020", "scheduled 2025-06-19", "Shop (1 open, due 2025-07-01)")
    )
    assert "Late and dropped" not in text
    assert either.project_update("Shop", goal="Sell bowls", status="done").goal == "Sell bowls"
    assert either.fetch("Shop").details["properties"]["completed"] == "2025-06-18"


@on_sqlite
def test_the_daily_log(either):
    first = either.daily_log("One")
    second = either.daily_log("Two\nlines")
    assert first.id == second.id == either.daily_log().id
    assert either.daily_log().change is None
    assert "— One\n- 2025-06-18 " in second.text
    assert "Two\n  lines\n\n## Tasks" in second.text


@on_sqlite
def test_a_checkbox_is_listed_as_a_task_and_found_as_its_note(notes, vault):
    vault["a.md"] = (
        "---\nx: 1\n---\n- [ ] twin\n- [ ] twin\n1. [ ] feed the zebra 🔁 every day 🆔 z1 📅 "
        "2025-06-18 ^b\n"
    )
    first, second = [e for e in notes.task_list().tasks if e.text == "twin"]
    assert (first.line, notes.status().memories, len(notes.search("zebra").results)) == (4, 1, 1)
    assert "feed the zebra" in texts(notes.search("zebra", kind="task"))
    with pytest.raises(InvalidInputError, match="fits 2 tasks"):
        notes.task_done("twin")
    notes.task_done(first.id)
    notes.task_done("zebra")
    assert vault["a.md"].splitlines()[3:] == [
        "- [x] twin ✅ 2025-06-18",
        "- [ ] twin",
        "1. [ ] feed the zebra 🔁 every day 📅 2025-06-19",
        "1. [x] feed the zebra 🔁 every day 🆔 z1 📅 2025-06-18 ✅ 2025-06-18 ^b",
    ]
    assert notes.task_show("twin").id == second.id


@on_sqlite
def test_the_overview_stays_short_and_shows_every_section(notes, vault):
    vault["late.md"] = "".join(f"- [ ] {'long ' * 30}{n} 📅 2020-01-01\n" for n in range(300))
    for number in range(30):
        vault[f"projects/{'p' * 100}{number}.md"] = "- [ ] next step 📅 2025-06-20"
        vault[f"inbox/{number}.md"] = "idea"
    text = notes.overview().text
    assert len(text) < 4000
    assert all(
        f"## {each}\n- " in text
        for each in ("Overdue", "Within a week", "Active projects", "Inbox")
    )
