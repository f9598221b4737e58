import pytest
from sqlalchemy import select

from openbrain import Brain
from openbrain.base import masking
from openbrain.base.spool import Spool
from openbrain.store import pages
from openbrain.store.schema import metadata
from support.helpers import claude_turn, texts
from support.secrets import VALUE

RULE = "stored-secret"
CLEAR, MASKED = f"Router. **Password:** {VALUE}", "Router. **Password:** [masked secret]"


@pytest.fixture
def earlier_rules():
    """Rules that find nothing, until `undo` is called."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masking, "_WORDS", ())
        patch.setattr(masking, "EDITION", 1)
        yield patch


def places_that_hold_it(brain, home):
    value = VALUE.lower()[:-2]  # As a stem or a typo would.
    with brain.runtime.database.reading() as connection:
        rows = {name: connection.execute(select(e)).all() for name, e in metadata.tables.items()}
    files = [each for each in home.rglob("*") if each.is_file()]
    return [name for name in rows if value in str([*map(tuple, rows[name])]).lower()] + [
        each.name for each in files if value.encode() in each.read_bytes().lower()
    ]


def test_the_doctor_masks_stored_secrets_everywhere_but_only_by_name(earlier_rules, brain, home):
    other = brain.capture("The weather is fine")
    now = brain.capture(CLEAR, title=f"Router {VALUE}", tags=VALUE)
    past = brain.capture(f"sshpass -p {VALUE} ssh nas")
    brain.update(past.id, text="The NAS takes a key now")
    brain.link(now.id, other.id)
    for query in (VALUE, f"{VALUE[:-1]}y", "weather"):
        brain.search(query, mode="keyword")
    page = pages.WikiPage(
        "default", "", "router", 1, [{"text": f"Use {VALUE}."}], [], "llm", brain.runtime.clock()
    )
    with brain.runtime.database.writing() as connection:
        pages.add(connection, page)
    waiting = Spool(str(home), "http://away.invalid", "t")
    waiting.put({"operation": "capture", "arguments": {"text": CLEAR}})
    earlier_rules.undo()

    found = brain.doctor(rule=RULE).findings
    assert [each.message.split()[0] for each in found] == [now.id[:8], past.id[:8]]
    assert "in its history" in found[1].message
    assert f"--fix --rule {RULE}" in found[0].message
    assert VALUE not in str(found)
    assert brain.doctor(fix=True).by_rule[RULE] == 2

    mended = brain.doctor(fix=True, rule=RULE)
    assert (mended.fixed, mended.findings, mended.errors) == (2, [], 0)
    assert any("git history" in each for each in mended.notices)
    assert places_that_hold_it(brain, home) == []
    kept = brain.fetch(now.id)
    assert (kept.text, kept.title, len(kept.links)) == (MASKED, "Router [masked secret]", 1)
    assert [each.query for each in brain.search_history().searches] == ["weather"]
    assert waiting.read(waiting.waiting()[0])["arguments"] == {"text": MASKED}
    assert texts(brain.search("router", mode="keyword")) == [MASKED]
    assert brain.status().pending_vectors == 0
    brain.undo(past.id)
    assert brain.fetch(past.id).text == "sshpass -p [masked password] ssh nas"


def test_a_note_is_read_again_and_its_file_is_left_alone(earlier_rules, notes, vault, home):
    file = vault.root / "Router.md"
    file.write_text(f"{CLEAR}\n\n- [ ] Change the password: {VALUE}\n")
    written, id = file.read_bytes(), notes.fetch("Router").id
    earlier_rules.undo()
    assert notes.fetch(id).text.startswith(MASKED)
    assert {each.path for each in notes.doctor(rule=RULE).findings} == {"Router.md"}
    assert notes.doctor(fix=True, rule=RULE).findings == []
    assert places_that_hold_it(notes, home) == []
    assert file.read_bytes() == written
    notes.update(id, tags="network")
    assert CLEAR in file.read_text()


def test_a_file_name_that_holds_the_secret_is_named(earlier_rules, notes, vault, home):
    file = vault.root / notes.capture(CLEAR).path
    earlier_rules.undo()
    mended = notes.doctor(fix=True, rule=RULE)
    assert any("Rename that file" in each for each in mended.notices)
    assert mended.findings == []
    assert VALUE not in str(mended.notices)
    file.rename(file.with_name("Router.md"))
    assert notes.doctor(fix=True, rule=RULE).fixed == 1
    assert places_that_hold_it(notes, home) == []


def test_a_turn_that_only_starts_like_a_masked_one_is_not_taken_for_it(plain, tmp_path):
    token, file = "ghp_" + "a1B2" * 9, tmp_path / "session.jsonl"
    said = [token, "Now rotate it", f"Use {token} for staging", f"Use {token} for production"]
    for total in range(1, len(said) + 1):
        file.write_text("".join(claude_turn("user", text) for text in said[:total]))
        assert plain.import_(file).imported == 1


def test_rows_that_were_imported_in_clear_get_no_twin(no_models, earlier_rules, brain, write_rows):
    rows = write_rows({"text": CLEAR})
    brain.import_(rows)
    earlier_rules.undo()
    assert brain.import_(rows).imported == 0
    brain.doctor(fix=True, rule=RULE)
    assert brain.import_(rows).imported == 0


def test_nothing_is_offered_while_masking_is_off(no_models, configure, home):
    configure("mask_secrets = false")
    with Brain.open(home) as brain:
        id = brain.capture(CLEAR).id
        assert brain.doctor(fix=True, rule=RULE).findings == []
        assert brain.fetch(id).text == CLEAR


def test_a_turn_that_was_stored_under_other_rules_is_not_imported_again(
    no_models, brain, write_rows, monkeypatch
):
    said = {"type": "user", "uuid": "u1", "sessionId": "s", "timestamp": "2025-01-02T03:04:05Z"}
    transcript = write_rows(said | {"message": {"content": "Das Passwort: Sommer2024!"}})
    with monkeypatch.context() as earlier:
        earlier.setattr(masking, "find_secrets", lambda _: [])
        assert brain.import_(transcript).imported == 1

    assert brain.import_(transcript).skipped == 1
