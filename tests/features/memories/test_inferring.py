"""Reading notes as people write them, with the real models."""

import shutil

import pytest

from openbrain import Brain, ConflictError
from openbrain.core import routines
from openbrain.core.context import Context
from openbrain.core.principal import Principal
from openbrain.features.memories.inferring import CATCH_UP, store_inferred
from openbrain.store import jobs, memories
from support.helpers import on_sqlite, texts
from support.places import ROOT

OWED = "I owe Priya feedback before Dec 18"


@on_sqlite
def test_a_kind_is_told_without_a_giveaway_word(brain):
    kinds = {
        "We decided to drop Safari 14": "decision",
        "going with the blue tiles, cheaper and in stock": "decision",
        "Should cafés get a wholesale price?": "question",
        "TODO: renew the domain": "action",
        "pay the rent": "action",
        "I decided to quit": "decision",
        "we decided to wait": "decision",
        "Met Ana": "meeting",
        "Caching was the problem": "insight",
        "call mum": "action",
        "router pw sunflower9": "reference",
        "Met with Ana about hiring": "meeting",
        "Turns out the cache was never warm": "insight",
        "The runbook is at https://example.invalid/run": "reference",
        "Pay day is the 28th": "fact",
        "can't stand coriander": "preference",
    }
    assert {text: brain.suggest_tags(text).kind for text in kinds} == kinds


@on_sqlite
def test_people_are_found_whole_in_any_case_and_nothing_else_is(brain):
    people = {
        "Dr. Okafor wants the blood test repeated": ["Dr. Okafor"],
        "Yep Jon, see you Fri": ["Jon"],
        "Must check Books.base# on Fri": [],
        "asked ingrid about the keys": ["Ingrid"],
    }
    assert {text: brain.suggest_tags(text).people for text in people} == people


def test_a_commitment_has_its_date_and_its_people(brain):
    owed = brain.capture(OWED, created_at="2024-12-02")
    assert (owed.kind, owed.people, owed.tags) == ("action", ["Priya"], [])
    assert brain.fetch(owed.id).details["action_items"] == [
        {"text": OWED, "done": False, "due": "2024-12-18", "owed_to": "Priya"}
    ]
    promised = brain.capture("Good call today. Tom will send the numbers by Friday.")
    (item,) = brain.fetch(promised.id).details["action_items"]
    assert (item["owner"], item["due"]) == ("Tom", "2025-06-20")


@on_sqlite
def test_each_line_under_a_heading_is_a_to_do_and_what_is_done_is_none(brain):
    expected = {
        "TODO:\n- renew domain\n- pay VAT\n- ~~ring Olu~~": ["Renew domain", "Pay VAT"],
        "## Next steps\n\n1. contract to legal\n2. pricing": ["Contract to legal", "Pricing"],
        "todo\r\npay rent\r\nfix bike\r\n\r\nThe weather was lovely.": ["Pay rent", "Fix bike"],
        "Action items:\n- Send the deck\n  to Ana\n- Book room": [
            "Send the deck to Ana",
            "Book room",
        ],
        "Action items:\n- the deck\n\n- a room\n\n- the cert": ["The deck", "A room", "The cert"],
        "Action items:\n- Talk to Ana. Ask about the\n  budget\n- Book room": [
            "Talk to Ana. Ask about the budget",
            "Book room",
        ],
        "Action items:\n- Send the deck to Ana and ask about\nthe budget\n- the cert": [
            "Send the deck to Ana and ask about the budget",
            "The cert",
        ],
        "Action items:\n- [x] Emailed Bo. He was happy and\n  said so\n- [ ] a room": ["A room"],
        "Next steps:\nSend the deck. Book a room.": ["Send the deck", "Book a room"],
        "Packing\n- [ ] tent\n- [ ] \n\nThe weather was lovely.": ["Tent"],
        "Our template:\n```\n- [ ] add tests\n```": [],
        "Our template:\n~~~\n- [ ] add tests\n~~~": [],
        "Notes\n\n    I need to call Bo.\n\n```\nx\n```": ["Call Bo"],
        "Action items:\nNone": [],
        "Action-packed film last night, loved it": [],
        "Met Bo\n- [ ] the deck\n- [x] the room": ["The deck"],
        "DONE: send Priya the feedback": [],
        "sent Priya the feedback": [],
        "emailed Tom the contract": [],
    }
    assert {text: brain.capture(text).action_items for text in expected} == expected


def test_what_was_saved_with_no_model_is_read_once_there_is_one(brain):
    brain.models_use("none")
    saved = brain.capture("I owe Priya feedback by Friday")
    brain.jobs_run()
    assert brain.fetch(saved.id).kind == "note"
    brain.models_use("e5-small-v2")
    brain.jobs_run()
    assert (brain.fetch(saved.id).kind, brain.fetch(saved.id).people) == ("action", ["Priya"])


def test_a_guessed_preference_is_no_standing_instruction(brain):
    guessed = brain.capture("I prefer short answers with no emoji")
    stated = brain.capture("I prefer tabs to spaces", kind="preference")
    assert guessed.kind == "preference"
    assert [each.id for each in brain.rules().rules] == [stated.id]
    sections = {each.id: each.section for each in brain.context().citations}
    assert (sections[guessed.id], sections[stated.id]) == ("memories", "preferences")


@on_sqlite
def test_a_new_tag_is_a_thing_that_recurs(brain):
    for text in ("The invoice from Cloudflare came in March", "Der Vermieter kommt am Freitag"):
        assert brain.capture(text).tags == []
    brain.capture("We moved the backups to Cloudflare in March")
    brain.capture("Der Vermieter hat die Heizung am Freitag repariert")
    brain.jobs_run()
    assert brain.capture("cloudflare was down again in March").tags == ["cloudflare"]
    assert brain.capture("Der Vermieter will am Freitag mehr Miete").tags == []


@on_sqlite
def test_a_persons_note_contact_and_aliases_are_one_entity(brain, vault):
    vault["people/Priya Nair.md"] = "---\naliases: [Pri]\n---\nLeads the design team.\n"
    brain.vault_attach(vault.root)
    brain.contacts_save("Priya Nair", email="priya@example.com")
    brain.capture("Lunch with Pri about the new logo")
    brain.capture("priya wants the mockups in Figma")
    brain.jobs_run()
    (person,) = brain.entities(type="person").entities
    assert (person.name, person.memories, person.aliases) == ("Priya Nair", 3, ["Pri", "Priya"])


@on_sqlite
def test_the_heads_work_with_another_embedder(brain, endpoint, configure):
    configure(f"[embedding]\nprovider = 'openai'\nmodel = 'fake'\nurl = '{endpoint.url}/v1'")
    saved = brain.capture(OWED)
    assert (saved.kind, saved.people, saved.inferred["kind"]) == ("action", ["Priya"], "local")


def test_with_no_model_only_what_is_spelled_out_is_found_and_it_says_so(no_models, brain):
    brain.capture("Our designer", people=["Priya"])
    saved = brain.capture("Saw Priya and Tom. TODO: send the draft by Friday")
    assert (saved.kind, saved.people) == ("note", ["Priya"])
    assert (saved.action_items, saved.inferred["kind"]) == (["Send the draft by Friday"], "rule")
    assert "No model is set" in saved.notices[0]


def test_an_edit_infers_again_and_keeps_what_was_given(brain):
    saved = brain.capture(OWED, tags=["reviews"])
    edited = brain.update(saved.id, text="Marek is the new landlord")
    assert (edited.kind, edited.people, edited.tags) == ("fact", ["Marek"], ["reviews"])
    assert brain.actions().actions == []
    brain.note_append(saved.id, "I need to send him the meter reading.")
    brain.jobs_run()
    assert [each.text for each in brain.actions().actions] == ["Send him the meter reading"]


@on_sqlite
def test_what_was_set_in_the_frontmatter_is_not_guessed_again(brain, vault):
    brain.vault_attach(vault.root)
    saved = brain.capture("We chose Rabbit for the mail queue, said Marta")
    brain.note_set(saved.id, ["type=reference", "tags=[mine]", "people=[Zoe]"])
    brain.note_append(saved.id, "It runs on the old box.")
    brain.jobs_run()
    got = brain.fetch(saved.id)
    assert (got.kind, got.tags, got.people) == ("reference", ["mine"], ["Zoe"])


def test_a_to_do_that_an_edit_adds_is_dated_from_the_edit_and_moves_no_other(brain):
    text = "TODO: measure the shed by Friday\nTODO: ring the council"
    saved = brain.capture(text, created_at="2025-01-07")
    brain.actions_resolve(saved.id, item=2)
    brain.update(saved.id, text=f"{text}\nTODO: order the timber by Friday")
    brain.jobs_run()
    items = brain.fetch(saved.id).details["action_items"]
    assert [(e["due"], e["done"]) for e in items] == [
        ("2025-01-10", False),
        (None, True),
        ("2025-06-20", False),
    ]


def test_an_edit_during_its_job_gets_a_job_of_its_own(brain, monkeypatch):
    saved, seen = brain.capture("The kiln is electric"), []

    def check(context, batch):
        seen.append(batch[0].text)
        if len(seen) == 1:
            brain.update(saved.id, text="The kiln burns gas")

    monkeypatch.setitem(routines.FOLLOW_UPS, jobs.CHECK, check)
    brain.jobs_run()
    assert seen == ["The kiln is electric", "The kiln burns gas"]


def test_an_import_is_read_in_the_background_and_that_is_nobodys_change(brain, write_rows):
    rows = [{"text": OWED, "ref": "a"}, {"text": "Met with Ana", "ref": "b", "kind": "fact"}]
    done = brain.import_(write_rows(*rows))
    assert brain.fetch("a").kind == "note"
    brain.jobs_run()
    read = [brain.fetch(ref) for ref in "ab"]
    assert [(e.kind, e.people) for e in read] == [("action", ["Priya"]), ("fact", ["Ana"])]
    brain.update("b", title="Hiring", if_version=1)
    with pytest.raises(ConflictError, match="version"):
        brain.update("b", title="Again", if_version=1)
    brain.undo()
    assert brain.undo(batch=done.batch).undone == 2


@on_sqlite
def test_a_file_that_its_owner_edited_is_not_rewritten(brain, vault):
    brain.vault_attach(vault.root)
    saved = brain.capture("Marek is the new landlord")
    vault[saved.path] += "\nI need to send Ines the meter reading.\n"
    files = vault.snapshot()
    brain.jobs_run()
    assert vault.snapshot() == files
    assert [each.text for each in brain.actions().actions] == ["Send Ines the meter reading"]


def test_a_released_store_catches_up_and_one_undo_takes_that_back(home, tmp_path):
    stored = ROOT / "tests" / "released" / "0002"
    home.mkdir()
    shutil.copy(stored / "brain.db", home)

    def fields():
        listed = rows.browse(limit=100).memories
        return {each.text: (each.kind, each.tags, each.people) for each in listed}

    with Brain.open(home) as brain:
        rows = brain.acting_as(principal=Principal("owner", "rows"))
        context = Context.of(rows.runtime, rows.caller)
        with context.reading() as connection:
            (greeting,) = memories.with_text(connection, "rows", "Grüße aus Köln, 你好")
        # The released store happens to hold no wrong guess.
        store_inferred(context, greeting, {"kind": "decision", "tags": ["dec"]}, "local")
        before, (conflict,) = fields(), rows.conflicts_list().conflicts
        given = {
            each.text: each.kind
            for each in rows.browse(limit=100).memories
            if "kind" not in rows.fetch(each.id).details.get("inferred", {})
        }
        rows.jobs_run()
        after = fields()
        assert before[greeting.text] == ("decision", ["dec"], [])
        kind, tags, _ = after[greeting.text]
        assert kind != "decision"
        assert tags == []
        assert {text: after[text][0] for text in given} == given
        (judged_again,) = rows.conflicts_list().conflicts
        assert judged_again.id == conflict.id
        assert judged_again.reason != conflict.reason
        rows.undo(session=CATCH_UP)
        rows.jobs_run()
        assert fields() == before


@on_sqlite
def test_a_checkbox_in_the_vault_is_a_task_and_not_also_a_to_do(notes):
    assert notes.capture("Met Bo\n- [ ] the deck").action_items == []
    assert [each.text for each in notes.task_list().tasks] == ["the deck"]


@on_sqlite
def test_the_checkboxes_of_an_adopted_memory_become_tasks_only(brain, tmp_path):
    assert brain.capture("Met Bo\n- [ ] the deck").action_items == ["The deck"]
    brain.vault_init(tmp_path / "vault")
    brain.vault_adopt()
    brain.jobs_run()
    assert (texts(brain.actions()), texts(brain.task_list())) == ([], ["the deck"])
    brain.undo()
    brain.jobs_run()
    assert (texts(brain.actions()), texts(brain.task_list())) == (["The deck"], [])


@on_sqlite
def test_a_to_do_takes_no_date_or_owner_from_the_clause_beside_it(brain):
    brain.capture(
        "Lease ends 31 March; need to call the landlord tomorrow.", created_at="2025-01-06"
    )
    brain.capture(
        "Ana is away until Friday; Bo will send the deck by 20 May", created_at="2025-01-06"
    )
    found = {(str(each.due), each.owner) for each in brain.actions().actions}
    assert found == {("2025-01-07", None), ("2025-05-20", "Bo")}


@on_sqlite
def test_a_to_do_keeps_the_words_that_explain_it(brain):
    for text in (
        "Sam lent me 50 euros, and I have to pay him back by Friday",
        "My passport expired; need to renew it",
        "If the tests pass, and Ana agrees, deploy on Friday",
    ):
        assert brain.capture(text).action_items == [text]
