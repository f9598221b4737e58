"""Action items show beside the tasks, and are finished as tasks are."""

import json
from datetime import date, timedelta

import pytest

from openbrain import InvalidInputError, NotFoundError

pytestmark = pytest.mark.usefixtures("no_models")

INFERRED = {"action_items": "local"}


@pytest.fixture
def today(clock):
    return clock().astimezone().date()


@pytest.fixture
def note(brain, write_rows, clock):
    """Store a note with these items, and return its id."""

    def store(text, *items, days_ago=0, inferred=INFERRED, **fields):
        said = (clock() - timedelta(days=days_ago)).isoformat()
        details = {"action_items": list(items), "inferred": inferred}
        row = {"text": text, "ref": text, "created_at": said, "details": details}
        brain.import_(write_rows(row | fields))
        return brain.fetch(text).id

    return store


def item(text, due=None, **others):
    return {"text": text, "done": False, "due": due and str(due)} | others


def test_the_most_urgent_are_first_and_old_guesses_show_only_when_asked_for(brain, note, today):
    note("Long ago", item("Faded"), item("Lapsed", today - timedelta(400)), days_ago=500)
    note("Stated", item("Given"), days_ago=500, inferred={})
    id = note(
        "Planning",
        item("Undated"),
        item("Soon", today + timedelta(2), owner="Tom", owed_to="Ana"),
        item("Late", today - timedelta(1)),
    )
    listed = [each.text for each in brain.actions().actions]
    assert listed == ["Late", "Soon", "Undated", "Given", "Faded", "Lapsed"]
    overview, pack = brain.overview().text, brain.context().text
    assert "## Overdue\n- Late (" in overview
    soon = f"due {today + timedelta(2)}, Tom, owed to Ana, inferred"
    assert f"## Within a week\n- Soon ({soon}, {id[:8]}:2)" in overview
    assert f"{soon}, handle {id[:8]}:2" in pack
    for text in (overview, pack):
        assert "Given" in text
        assert "Faded" not in text
        assert "Lapsed" not in text


def test_many_items_do_not_crowd_out_a_task(brain, note, today):
    note("Many", *(item(f"Guess {number}", today) for number in range(40)))
    brain.task_create("A real task", due="in 3 days")
    text = brain.overview().text
    assert (text.count("Guess"), "A real task" in text, "and 35 more" in text) == (5, True, True)


def test_the_pack_keeps_to_its_lens_and_still_shows_the_note(brain, note):
    note("Shop talk", item("Fix the cart"), project="shop")
    note("Blog talk", item("Fix the feed"), project="blog")
    text = brain.context(project="shop").text
    assert ("the cart" in text, "Shop talk" in text, "the feed" in text) == (True, True, False)


def test_task_update_finishes_reopens_and_corrects_one(brain, note, today):
    id = note("Planning", item("Book the room"), item("Invite Ana"))
    first, second = (each.handle for each in brain.actions().actions)
    with pytest.raises(InvalidInputError, match="fits 2 action items"):
        brain.task_done(id)
    assert brain.task_update(second, status="done").status == "done"
    assert brain.task_done(second).change is None
    assert [each.handle for each in brain.actions().actions] == [first]
    brain.task_update(second, status="open", due="today")
    brain.task_done("the room")
    (left,) = brain.actions().actions
    assert (left.handle, left.due, left.inferred) == (second, today, False)
    with pytest.raises(InvalidInputError, match="--as-task"):
        brain.task_update(second, priority="high")
    with pytest.raises(NotFoundError, match="has 2 action items"):
        brain.task_done(f"{id[:8]}:3")


def test_a_task_made_of_one_keeps_its_date_and_owner(brain, note):
    id = note("Call", item("Send the numbers", "2031-03-07", owner="Tom"))
    brain.actions_resolve(f"{id[:8]}:1", as_task=True)
    (task,) = brain.task_list().tasks
    assert (task.due, task.assignee) == (date(2031, 3, 7), "Tom")


def test_an_item_of_an_earlier_release_gets_its_deadline(brain, note, today, tmp_path):
    id = note("Old", {"text": "Pay tomorrow"}, {"text": "Ring"}, days_ago=3)
    due = today - timedelta(2)
    assert [each.due for each in brain.actions().actions] == [due, None]
    brain.actions_resolve(id, item=2)
    brain.export(str(tmp_path / "out.jsonl"))
    row = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])
    assert row["details"]["action_items"] == [item("Pay tomorrow", due), item("Ring", done=True)]


def test_an_action_is_its_own_item_unless_its_kind_is_a_guess(brain, note, today):
    note("Rent, tomorrow", kind="action", inferred={})
    note("Maybe one", kind="action", inferred={"kind": "local"})
    (own,) = brain.actions().actions
    assert (own.text, own.due) == ("Rent, tomorrow", today + timedelta(1))
