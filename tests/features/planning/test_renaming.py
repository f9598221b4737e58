"""Projects with long names, what they left under shorter ones, and moving it."""

import pytest

from openbrain import Brain, InvalidInputError, NotFoundError
from openbrain.features.planning import renaming
from support.helpers import texts
from support.sessions import ClaudeSession

OLD, NEW, OTHER = "_git/backend", "acme/shop/backend", "globex/bank/backend"


def test_what_is_under_a_former_name_is_pointed_to_and_never_shown_as_its_own(brain):
    brain.capture("Acme pays 90 euros an hour", project=OLD)
    brain.project_create("Backend", goal="Serve Acme's shop", repos=[NEW])
    acme, globex = (brain.acting_as(project=each) for each in (NEW, OTHER))
    command = f"`brain project rename {OLD} {NEW} --dry-run`"
    assert command in acme.search("euros").notices[-1]
    assert command in acme.context().text
    assert texts(acme.search("euros", project=OLD))[0] == "Acme pays 90 euros an hour"
    assert "Acme" not in globex.context().text

    assert brain.project_rename(OLD, NEW).moved == 1
    assert texts(acme.search("euros"))[0] == "Acme pays 90 euros an hour"
    assert "rename" not in acme.context().text + globex.context().text
    assert texts(globex.search("euros", strict=True)) == []


def test_all_of_a_project_moves_and_one_undo_moves_it_back(brain, monkeypatch):
    monkeypatch.setattr(renaming, "_AT_ONCE", 2)
    old, new = (brain.acting_as(project=each) for each in (OLD, NEW))
    session = ClaudeSession().user("Cache the tax rates").edit("tax.py").reply("It is cached.")
    brain.import_(session.path, project=OLD)
    old.capture("Always round half up", kind="rule")
    old.task_create("Send the invoice")
    old.session_start("main")
    old.session_event("main", "Started on refunds")
    brain.capture("Globex pays 120 euros", project=OTHER)
    before = old.context(session="main").text

    change = brain.project_rename(OLD, NEW).change
    assert texts(old.browse(within="all", strict=True)) == []
    for shown in ("tax.py", "round half up", "Send the invoice", "Started on refunds"):
        assert shown in new.context(session="main").text
    assert brain.import_(session.path, project=NEW).imported == 0

    brain.undo(change=change)
    assert old.context(session="main").text == before
    assert texts(new.browse(within="all", strict=True)) == []


def test_notes_documents_and_pages_move_too(home, vault, tmp_path, no_models):
    (folder := tmp_path / "docs").mkdir()
    (folder / "rates.md").write_text("# Rates\n\nNinety euros.")
    with Brain.open(home, vault=vault.root, project=OLD) as brain:
        note = brain.capture("Refunds take a week", tags=["refunds"])
        for text in ("Refunds go to the card", "Refunds need a receipt"):
            brain.capture(text, tags=["refunds"])
        brain.forget(brain.capture("A slip of the pen").id)
        brain.task_create("Send the invoice")
        brain.project_create("Shop", repos=[OLD, "acme/site"])
        brain.sources_add(folder, project=OLD)
        brain.wiki_refresh("refunds")
        assert brain.project_rename(OLD, NEW).pages == 1

        (folder / "rates.md").write_text("# Rates\n\nA hundred euros.")
        new = brain.acting_as(project=NEW)
        assert f"brain_project: {NEW}" in vault[note.path]
        assert not any(OLD.encode() in v for k, v in vault.snapshot().items() if k[0] != ".")
        assert new.project_list().projects[0].repos == [NEW, "acme/site"]
        assert "Send the invoice" in new.context().text
        (document,) = new.browse(kind="document", all_projects=True).memories
        assert (document.project, "hundred" in document.text) == (NEW, True)
        assert [each.project for each in new.wiki_list().pages] == [NEW]


def test_a_wrong_name_is_explained(brain):
    brain.capture("Refunds take a week", project="acme/shop")
    with pytest.raises(NotFoundError, match="acme/shop"):
        brain.project_rename("acme/shpo", "acme/store")
    with pytest.raises(InvalidInputError, match="two names"):
        brain.project_rename("acme/shop", "acme/shop")


def test_a_name_that_two_clients_shared_is_listed_and_split_by_session(brain):
    for name, said in (("a", "Acme pays 90 euros"), ("g", "Globex pays 120 euros")):
        brain.import_(ClaudeSession(name).user(f"We decided that {said}.").path, project=OLD)
    brain.distil()
    brain.project_create("Shop", repos=[OLD])
    plan = brain.project_rename(OLD, NEW, dry_run=True)
    assert sorted(each.session for each in plan.sessions) == ["a", "g"]
    assert ([each.title for each in plan.project_notes], plan.change) == (["Shop"], None)

    brain.project_rename(OLD, OTHER, session="g")
    brain.project_rename(OLD, NEW)
    acme, globex = (brain.acting_as(project=each).context().text for each in (NEW, OTHER))
    assert ("Acme" in acme, "Globex" in acme) == (True, False)
    assert ("Acme" in globex, "Globex" in globex) == (False, True)
    drawn = {each.project: each.text for each in brain.candidates().candidates}
    assert ("Acme" in drawn[NEW], "Globex" in drawn[OTHER]) == (True, True)


def test_a_project_note_alone_is_pointed_to_and_renamed_and_an_assistant_is_told_of_rules(plain):
    plain.project_create("Platform", repos=["services/api"])
    here = plain.acting_as(project="acme/services/api")
    assert "rename services/api" in here.context().text
    plain.project_rename("services/api", "acme/services/api")
    assert "Platform" in here.context().text

    here.capture("Always round half up", kind="rule")
    codex = plain.acting_as(agent="codex", is_person=False)
    assert "approved again" in codex.project_rename("acme/services/api", "acme/api").notices[0]
