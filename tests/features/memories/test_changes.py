import pytest

from openbrain import ConflictError, InvalidInputError, NotFoundError
from support.helpers import texts


def test_an_update_is_found_by_its_new_words_only(brain):
    saved = brain.capture("The office is in Lisbon", tags="place,old")
    updated = brain.update(
        saved.id, text="The office is in Porto", add_tags="new", remove_tags="OLD"
    )
    assert (updated.version, updated.tags) == (2, ["place", "new"])
    assert texts(brain.search("Lisbon", mode="keyword")) == []
    assert texts(brain.search("Porto", tags="new")) == ["The office is in Porto"]
    assert texts(brain.browse(tags="old")) == []
    assert brain.fetch(saved.id, version=1).text == "The office is in Lisbon"


def test_an_update_that_changes_nothing_adds_no_version(brain):
    saved = brain.capture("Same", title="T")
    assert brain.update(saved.id, text="Same").change is None
    assert brain.update(saved.id, title="").title == "Same"
    with pytest.raises(InvalidInputError, match="Nothing to update"):
        brain.update(saved.id)


def test_a_change_can_depend_on_the_version_that_was_read(brain):
    saved = brain.capture("One")
    brain.update(saved.id, text="Two", if_version=1)
    with pytest.raises(ConflictError, match="at version 2, not 1"):
        brain.update(saved.id, text="Three", if_version=1)
    with pytest.raises(ConflictError):
        brain.forget(saved.id, if_version=1)
    assert texts(brain.browse()) == ["Two"]


def test_forget_and_archive_hide_and_their_opposites_restore(brain):
    saved = brain.capture("Kiwi season starts in May")
    brain.archive(saved.id)
    assert texts(brain.browse()) == []
    assert len(brain.search("kiwi", include_archived=True).results) == 1
    brain.forget(saved.id)
    assert brain.forget(saved.id).change is None
    assert (brain.status().memories, brain.browse(status="deleted").total) == (0, 1)
    assert texts(brain.search("kiwi", include_archived=True)) == []
    with pytest.raises(ConflictError, match="undelete"):
        brain.update(saved.id, text="x")
    assert brain.undelete(saved.id).status == "archived"
    assert brain.unarchive(saved.id).status == "active"
    assert len(brain.search("kiwi").results) == 1


def test_superseding_ends_the_older_memory(brain):
    old = brain.capture("We deploy on Heroku", created_at="2024-01-10")
    new = brain.capture("We deploy on Hetzner", created_at="2024-06-10")
    brain.supersede(old.id, new.id)
    assert texts(brain.search("deploy")) == [new.text]
    both = {hit.id: hit for hit in brain.search("deploy", include_superseded=True).results}
    assert both[old.id].superseded_by == [new.id]
    assert both[old.id].valid_until == new.created_at
    assert texts(brain.search("deploy", as_of="2024-03")) == [old.text]
    assert texts(brain.search("deploy", as_of="2024-07")) == [new.text]
    assert texts(brain.search("deploy", as_of="2023")) == []


def test_supersession_has_no_cycles(brain):
    a, b, c = (brain.capture(text).id for text in "ABC")
    brain.supersede(a, b)
    brain.supersede(b, c)
    with pytest.raises(ConflictError, match="already supersedes it"):
        brain.supersede(c, a)
    with pytest.raises(ConflictError):
        brain.link(a, b, type="supersedes")
    with pytest.raises(InvalidInputError, match="itself"):
        brain.supersede(c, c)
    assert texts(brain.browse()) == ["C"]


def test_an_undo_cannot_close_a_cycle(brain):
    a, b = (brain.capture(text).id for text in "AB")
    brain.supersede(a, b)
    unlinked = brain.unlink(a, b)
    assert unlinked.target.status == "active"
    brain.supersede(b, a)
    with pytest.raises(ConflictError):
        brain.undo(change=unlinked.change)


def test_links_show_at_both_ends_and_related_gives_reasons(brain):
    main = brain.capture("The invoice job retries three times", tags="billing")
    cited = brain.capture("Stripe's manual, chapter nine")
    alike = brain.capture("Invoices are retried by a nightly job")
    tagged = brain.capture("VAT returns go out quarterly", tags="Billing")
    brain.capture("Zebras sleep standing up")
    brain.link(main.id, cited.id, type="cites")
    assert [(e.type, e.direction, e.id) for e in brain.fetch(cited.id).links] == [
        ("cites", "from", main.id)
    ]
    reasons = {each.id: " ".join(each.reasons) for each in brain.related(main.id).related}
    assert reasons.keys() == {cited.id, alike.id, tagged.id}
    assert "linked: cites" in reasons[cited.id]
    assert "similar in meaning" in reasons[alike.id]
    assert "shared words: Invoices, retried, job" in reasons[alike.id]
    assert "shared tags: Billing" in reasons[tagged.id]
    brain.forget(cited.id)
    assert brain.fetch(main.id).links == []


def test_known_at_sees_the_words_tags_and_status_of_the_past(brain, clock):
    before_anything = clock()
    saved = brain.capture("The budget is nine thousand", tags="draft")
    gone = brain.capture("The budget meeting is cancelled")
    then = clock()
    brain.update(saved.id, text="The allowance is twelve thousand", tags="final")
    brain.forget(gone.id)
    brain.capture("A budget that was learned of later", created_at="2020-01-01")
    for _ in ("as written", "rebuilt"):
        assert set(texts(brain.search("budget", known_at=then))) == {saved.text, gone.text}
        assert texts(brain.search("nine", mode="keyword", known_at=then)) == [saved.text]
        assert texts(brain.search("twelve", mode="keyword", known_at=then)) == []
        assert texts(brain.browse(tags="draft", known_at=then)) == [saved.text]
        assert texts(brain.search("budget", known_at=before_anything)) == []
        brain.reindex()


def test_history_says_what_changed(brain):
    saved = brain.capture("Old words", kind="note", action_items=[])
    brain.capture("Unrelated")
    brain.update(saved.id, text="New words")
    newest, oldest = brain.history(saved.id).history
    assert (newest.action, newest.before, newest.after) == (
        "update",
        {"text": "Old words"},
        {"text": "New words"},
    )
    assert (oldest.action, oldest.version, oldest.change) == ("capture", 1, saved.change)
    assert brain.history(limit=2).next_offset == 2


def test_undo_steps_back_and_can_be_undone(brain):
    saved = brain.capture("First")
    brain.update(saved.id, text="Second")
    brain.update(saved.id, text="Third")
    redo = brain.undo().change
    assert texts(brain.browse()) == ["Second"]
    brain.undo(change=redo)
    assert texts(brain.browse()) == ["Third"]
    for expected in (["Second"], ["First"], []):
        brain.undo(saved.id)
        assert texts(brain.browse()) == expected
    with pytest.raises(NotFoundError, match="nothing to undo"):
        brain.undo()
    assert brain.undelete(saved.id).text == "First"


def test_undoing_a_supersession_restores_both(brain):
    old = brain.capture("Old")
    brain.capture("New", supersedes=old.id)
    assert brain.undo(old.id).undone == 2
    restored = brain.fetch(old.id)
    assert (restored.status, restored.valid_until, restored.links) == ("active", None, [])
    assert texts(brain.browse()) == ["Old"]


def test_an_earlier_change_is_undone_only_if_its_fields_are_untouched(brain):
    saved = brain.capture("One")
    retagged = brain.update(saved.id, tags="a")
    reworded = brain.update(saved.id, text="Two")
    brain.update(saved.id, text="Three")
    brain.undo(change=retagged.change[:8])
    assert (brain.fetch(saved.id).tags, brain.fetch(saved.id).text) == ([], "Three")
    with pytest.raises(ConflictError, match="changed again"):
        brain.undo(change=reworded.change)


def test_a_session_is_undone_without_losing_later_work(brain):
    kept, contested = brain.capture("Mine"), brain.capture("Shared")
    agent = brain.acting_as(session="agent")
    agent.update(kept.id, text="Spoiled")
    agent.update(contested.id, text="Spoiled too")
    agent.capture("Noise")
    brain.update(contested.id, text="Repaired")
    undone = brain.undo(session="agent")
    assert (undone.undone, undone.skipped) == (2, 1)
    assert sorted(texts(brain.browse())) == ["Mine", "Repaired"]


def test_an_assistant_undoes_its_own_last_step(brain):
    agent = brain.acting_as(session="agent")
    agent.capture("The agent's")
    brain.capture("The user's")
    agent.undo()
    assert texts(brain.browse()) == ["The user's"]


def test_an_import_is_undone_whole_or_by_row_and_can_be_repeated(brain, write_rows):
    path = write_rows({"text": "a", "ref": "a"}, {"text": "b"}, {"text": "c"})
    batch = brain.import_(path).batch
    assert brain.undo("a").undone == 1
    assert brain.undo(batch=batch[:8]).undone == 2
    assert brain.import_(path).imported == 3
    assert brain.undo().undone == 3


def test_a_capture_belongs_to_the_door_s_session_and_to_its_own(brain):
    agent = brain.acting_as(session="agent")
    agent.capture("Important")
    agent.capture("Oops", session="chat")
    agent.undo()
    agent.capture("Oops again", session="chat")
    brain.undo(session="chat")
    assert texts(brain.browse()) == ["Important"]


def test_undoing_a_capture_spares_what_someone_has_rewritten(brain):
    draft = brain.capture("Draft", session="s")
    brain.update(draft.id, text="Rewritten")
    assert brain.undo(session="s").skipped == 1
    with pytest.raises(InvalidInputError, match="not empty"):
        brain.undo(session="")
    assert texts(brain.browse()) == ["Rewritten"]


def test_a_memory_is_reopened_as_it_was_once_nothing_supersedes_it(brain):
    old = brain.capture("Old", valid_until="2030-01-01")
    first, second = (brain.capture(text) for text in ("First", "Second"))
    change = brain.supersede(old.id, first.id).change
    brain.supersede(old.id, second.id)
    brain.undo(change=change)
    assert brain.fetch(old.id).status == "superseded"
    assert old.id[:8] in brain.purge(second.id, confirm=True).notices[0]
    reopened = brain.undelete(old.id)
    assert (reopened.status, reopened.valid_until) == ("active", old.valid_until)


def test_a_memory_holds_until_its_successor_starts(brain, clock):
    old = brain.capture("The office is in Berlin")
    new = brain.capture("The office is in Paris", valid_from="2026-01-01", supersedes=old.id)
    assert set(texts(brain.search("office"))) == {old.text, new.text}
    clock.advance(days=365)
    assert texts(brain.search("office")) == [new.text]
