"""What the history shows of a change, and how far an undo of it reaches."""

import pytest

from openbrain import ConflictError
from support.helpers import texts

PARAGRAPH = " ".join(f"Sentence {n} is about the kiln." for n in range(60))


@pytest.fixture(params=["plain", "notes"])
def any_brain(request, store):
    return request.getfixturevalue(request.param)


def agent(brain):
    return brain.acting_as(agent="codex", is_person=False, session="friday")


def test_the_history_shows_each_edit_however_far_in(plain):
    saved = plain.capture(PARAGRAPH)
    plain.update(saved.id, text=PARAGRAPH.replace("30 is", "30 was").replace("55 is", "55 is not"))
    step = plain.history(saved.id).history[0]
    assert [("30 is" in e, "55 is about" in e) for e in step.before["text"].split("\n")] == [
        (True, False),
        (False, True),
    ]
    assert ("30 was" in step.after["text"], "55 is not" in step.after["text"]) == (True, True)
    assert "Sentence 10 " not in step.after["text"]


def test_a_history_says_how_many_edits_it_leaves_out(plain):
    lines = [f"Line {n} says {'much ' * 30}about it." for n in range(100)]
    saved = plain.capture("\n".join(lines))
    plain.update(saved.id, text="\n".join(e.replace("Line", "Row") for e in lines))
    *shown, rest = plain.history(saved.id).history[0].after["text"].split("(and ")
    assert shown[0].count("Row") + int(rest.split()[0]) == 100


def test_one_row_of_an_import_is_undone_alone(plain, write_rows):
    batch = plain.import_(write_rows({"text": "Kiln"}, {"text": "Clay"}, {"text": "Glaze"})).batch
    (clay,) = plain.search("clay").results
    assert plain.history(clay.id).history[0].reach == 3
    assert plain.undo(clay.id, batch=batch).undone == 1
    assert sorted(texts(plain.browse())) == ["Glaze", "Kiln"]
    assert [each.undone for each in plain.history(clay.id).history] == [False, True]
    assert [e.undone for e in plain.activity().activity if e.batch] == [{"import": 1}]
    assert plain.undo(batch=batch).undone == 2


def test_undoing_a_session_names_what_it_leaves_and_hides_no_task_of_the_users(any_brain):
    brain, codex = any_brain, agent(any_brain)
    codex.capture("Berth ids are strings")
    brain.rules_approve(codex.capture("Never deploy on Friday", kind="rule").id)
    codex.project_create("Webhooks")
    codex.task_create("Add a retry test", project="Webhooks")
    brain.task_update(codex.task_create("Read the log", project="Webhooks").id, status="blocked")
    brain.task_create("Call the terminal", project="Webhooks")

    undone = brain.undo(session="friday", actor="codex")
    left = {"Never deploy on Friday", "Read the log", "Webhooks"}
    assert {each.title for each in undone.left} == left
    assert all(each in undone.notices[0] for each in (*left, "has been approved since"))
    assert sorted(each.text for each in brain.task_list().tasks) == [
        "Call the terminal",
        "Read the log",
    ]
    assert texts(brain.search("berth")) == []
    assert brain.undo(session="friday", actor="codex").undone == 0


def test_a_deleted_checkbox_is_restored_as_it_was(notes, vault):
    vault["Plan.md"] = (
        "## Tasks\n\n- [ ] Order clay 📅 2025-07-01\n- [ ] Sweep\n\n## Log\n\nQuiet.\n"
    )
    clay = notes.task_list().tasks[0]
    notes.forget(clay.id)
    notes.note_append("Plan", "Busy.")
    assert notes.undelete(clay.id).status == "active"
    assert "- [ ] Sweep\n- [ ] Order clay 📅 2025-07-01\n\n## Log" in vault["Plan.md"]
    assert notes.task_list().tasks[0].id == clay.id

    notes.forget("Plan")
    with pytest.raises(ConflictError, match="Restore that first"):
        notes.undelete(clay.id)


def test_a_memory_whose_replacement_was_deleted_can_be_current_again(plain):
    old = plain.capture("We ship on Monday")
    new = plain.capture("We ship on Tuesday", supersedes=old.id)
    assert plain.undelete(old.id).status == "superseded"
    plain.forget(new.id)
    assert plain.undelete(old.id).valid_until is None
    assert texts(plain.search("ship")) == ["We ship on Monday"]


def test_superseding_twice_points_to_the_replacement_that_still_stands(plain):
    old = plain.capture("We ship on Monday")
    plain.capture("We ship on Tuesday", supersedes=old.id)
    again = plain.capture("We ship on Friday", supersedes=old.id)
    assert any('still current: "We ship on Tuesday"' in each for each in again.notices)


def test_a_restored_row_is_not_imported_again(plain, write_rows):
    rows = write_rows({"text": "Kiln"})
    (kiln,) = plain.undo(batch=plain.import_(rows).batch).memories
    plain.undelete(kiln.id)
    assert plain.import_(rows).imported == 0


def test_a_capture_that_supersedes_counts_once_and_what_is_undone_is_not_listed(plain):
    old = plain.capture("We ship on Monday")
    agent(plain).capture("We ship on Tuesday", supersedes=old.id)
    plain.undo(change=agent(plain).capture("A slip").change)
    stint = next(each for each in plain.activity().activity if each.actor == "codex")
    assert (stint.actions, stint.undone) == ({"capture": 2, "replace": 1}, {"capture": 1})
    assert {each.title for each in stint.latest} == {"We ship on Monday", "We ship on Tuesday"}
    assert len(plain.history(session="friday", brief=True).history) == 3


def test_the_history_of_a_long_list_has_only_what_changed(plain):
    hub, *others = (plain.capture(f"Memory {n}") for n in range(14))
    for each in others:
        plain.link(hub.id, each.id)
    step = plain.history(hub.id).history[0]
    assert (step.before, step.after) == ({"links": []}, {"links": [["related", others[-1].id]]})
