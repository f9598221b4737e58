"""What is current comes first, and the question says when something else should."""

import pytest

from support.helpers import texts

OTHERS = [
    "The dog needs his rabies shot",
    "Taxes are due in April",
    "The boiler is serviced by Hartley Gas",
    "Bins go out on Tuesday night",
    "The flat's spare key is with the newsagent",
]
OLD, NEW = "Priya rents the upstairs flat", "Owen and Bea moved in on Saturday"


@pytest.fixture
def filled(brain, write_rows):
    brain.import_(write_rows(*({"text": text, "created_at": "2025-01-02"} for text in OTHERS)))
    return brain


def test_an_update_inherits_the_relevance_of_what_it_probably_ends(filled):
    old, new = "The launch is on 2 April", "launch slips to the 9th"
    filled.capture(old, created_at="2025-02-01")
    filled.capture(new, created_at="2025-03-01")
    assert texts(filled.search("The launch is on which day?", as_ranked=True))[0] == old
    filled.audit()
    for effort in ("fast", "best"):
        first, second = filled.search(
            "The launch is on which day?", effort=effort, explain=True
        ).results[:2]
        assert (first.text, second.text) == (new, old)
        assert first.signals["inherits"] > 0
        assert (second.conflicts[0].other, second.weak) == (first.id, False)
    filled.conflicts_resolve(first.conflicts[0].id, "both_true")
    hits = filled.search("The launch is on which day?", explain=True).results
    assert not any("inherits" in hit.signals for hit in hits)


def test_a_false_conflict_does_not_put_an_irrelevant_note_first(filled, llm):
    right, wrong = "The checkout launches on 14 May", "ingrid is the security lead"
    llm.reply = lambda data: {
        "reason": "They differ.",
        "contradicts": [each["text"] for each in data["notes"]] == [right, wrong],
        "severity": 3,
        "confidence": 0.6,
    }
    for text, day in ((right, "2024-02-01"), (wrong, "2024-03-01")):
        filled.capture(text, created_at=day)
    filled.audit(all=True)
    first, second = filled.search("when does the checkout launch?").results[:2]
    assert (first.text, second.text) == (right, wrong)
    assert second.conflicts[0].other == first.id


def test_a_successor_is_found_by_the_words_of_what_it_superseded(filled):
    old = filled.capture(OLD, created_at="2025-01-10")
    filled.capture(NEW, created_at="2025-05-03", supersedes=old.id)
    for effort in ("fast", "best"):
        found = texts(filled.search("who rents the upstairs flat?", effort=effort))
        assert (found[0], OLD in found) == (NEW, False)


@pytest.mark.parametrize(
    "query", ["who rented the upstairs flat in March?", "who used to rent the upstairs flat?"]
)
def test_a_question_about_the_past_gets_what_held_then(filled, query):
    old = filled.capture(OLD, created_at="2025-01-10")
    new = filled.capture(NEW, created_at="2025-05-03", supersedes=old.id)
    first = filled.search(query).results[0]
    assert (first.text, first.superseded_by) == (OLD, [new.id])
    assert "since superseded" in filled.ask(query).answer


def test_a_superseded_claim_leads_to_its_successor_and_is_not_shown(filled):
    note = (
        "Met the landlord about the building today and went through the list. Priya rents the "
        "upstairs flat. The roof will be mended in the autumn, once the scaffolding is free."
    )
    old = filled.capture(note, created_at="2025-01-10")
    new = "Owen rents the upstairs flat now"
    filled.capture(new, created_at="2025-05-03", supersedes=old.id)
    found = texts(filled.search("does Priya rent upstairs?"))
    assert found[0] == new
    assert not any("Priya" in text for text in found)


def test_a_question_may_ask_for_a_kind_the_latest_or_what_changed(filled, write_rows):
    rows = [
        ("Going with the oak floor", "decision", "2025-03-04"),
        ("Cannot decide anything in this heat", "note", "2025-03-09"),
        ("Sticking with the old van", "decision", "2025-04-20"),
        *(
            (f"Ran 5k round the park in {n} minutes", "note", f"2024-{n - 20:02}-01")
            for n in range(21, 33)
        ),
    ]
    filled.import_(write_rows(*({"text": t, "kind": k, "created_at": d} for t, k, d in rows)))
    assert texts(filled.search("what did I decide in March?"))[0] == "Going with the oak floor"
    assert "32 minutes" in texts(filled.search("my latest 5k"))[0]
    old = filled.capture(OLD, created_at="2025-01-10")
    filled.capture(NEW, supersedes=old.id)
    filled.capture("Changed the bedsheets and watered the plants")
    assert texts(filled.search("what changed this week?"))[0] == NEW


def test_a_question_follows_what_a_page_points_to(brain, write_rows):
    rows = [
        {"title": "Garden committee", "text": "It meets monthly. Members: [[Ife]], [[Marek]]."},
        {"title": "Ife", "text": "A retired vet who keeps bees."},
        {"ref": "Marek", "text": "Teaches the cello and lives at number nine."},
        {"title": "Sunil", "text": "A plumber. He joined the [[Garden committee]] in May."},
        *({"text": f"The {n} committee sits in the garden room"} for n in ("parking", "rent")),
        *({"text": f"Resident {n} is a teacher who sits on the stairs"} for n in range(70)),
    ]
    brain.import_(write_rows(*rows))
    hits = brain.search("who is on the garden committee?", explain=True, effort="fast", limit=80)
    linked = {hit.ref or hit.title for hit in hits.results if hit.signals.get("linked", 0) > 0}
    assert linked >= {"Ife", "Marek", "Sunil"}
    hits = brain.search("garden committee", explain=True).results
    assert not any("linked" in hit.signals for hit in hits)
